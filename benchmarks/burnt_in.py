"""Subtitles burnt into footage by FFmpeg's libass, in random fonts and styles, with the true cues beside them."""

import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

import pysubs2
from fontTools.ttLib import TTFont

RATE = 25
LEAST_EM = 17  # px: Latin letters are then about 16 px from top to tail
KINDS = "plain", "plain", "plain", "two rows", "repeats", "fade", "top", "karaoke", "typewriter", "watermark"


@dataclass(frozen=True)
class Language:
    code: str
    tesseract: str
    sentences: tuple[str, ...]


def languages() -> list[Language]:
    _, *sections = Path(__file__).with_name("sentences.txt").read_text().split("\n= ")
    return [Language(*head.split(), tuple(rows)) for head, *rows in map(str.splitlines, sections)]


@cache
def fonts_for(folder: Path, language: str) -> dict[str, Path]:
    """The upright faces in a folder that cover a language, by family."""
    listing = subprocess.check_output(
        ["fc-scan", "--format", "%{family[0]}\t%{file}\t%{slant}\t%{weight}\t%{lang}\n", folder], text=True
    )
    rows = sorted(row.split("\t") for row in listing.splitlines())
    # Fonts for East Asia set these letters as wide as their own, and one for Hindi draws boxes.
    if language in ("ru", "el"):
        rows = [row for row in rows if not {"ja", "ko", "zh-cn", "hi"} & set(row[-1].split("|"))]
    return {
        family: Path(file)
        for family, file, slant, weight, covered in rows
        if language in covered.split("|") and slant == "0" and weight in ("80", "100")
        if not re.search("caps|quran", family, re.I)  # those are not for running text
    }


def random_style(rng: Random, family: str, file: Path, em: float) -> pysubs2.SSAStyle:
    style = pysubs2.SSAStyle(fontname=family, bold=rng.random() < 0.25, marginv=round(em * rng.uniform(0.5, 1.2)))
    with TTFont(file, fontNumber=0) as font:  # libass sizes the whole cell, as Windows does
        style.fontsize = em * (font["OS/2"].usWinAscent + font["OS/2"].usWinDescent) / font["head"].unitsPerEm
    style.primarycolor = rng.choice([pysubs2.Color(255, 255, 255)] * 3 + [pysubs2.Color(255, 235, 60)])
    style.secondarycolor = pysubs2.Color(90, 170, 255)
    style.outline, style.shadow = em * rng.uniform(0.05, 0.09), rng.choice([0, 0, em * 0.05])
    if rng.random() < 0.15:  # on a box
        style.borderstyle, style.shadow, style.outlinecolor = 3, 0, pysubs2.Color(0, 0, 0, rng.choice([0, 80]))
    return style


def burn(
    script: pysubs2.SSAFile, footage: Path, fonts: Path, out: Path, size: tuple[int, int], skip: float = 0
) -> None:
    """`fonts` is the folder that holds the style's font. The clip lasts until a little after the last event."""
    script.info |= {
        "PlayResX": str(size[0]),
        "PlayResY": str(size[1]),
        "WrapStyle": "0",
        "ScaledBorderAndShadow": "yes",
    }
    script.save(str(out.with_suffix(".ass")))
    filters = f"fps={RATE},scale={size[0]}:{size[1]},setsar=1,ass={out.with_suffix('.ass').name}:fontsdir={fonts}"
    seconds = max(event.end for event in script) / 1000 + 0.4
    source = ["-stream_loop", "-1", "-ss", str(skip), "-i", str(footage.absolute()), "-t", str(seconds), "-an"]
    encoding = ["-preset", "veryfast", "-crf", "24", "-pix_fmt", "yuv420p", "-threads", "1"]
    subprocess.run(
        ["ffmpeg", "-v", "error", "-y", *source, "-vf", filters, *encoding, out.name], cwd=out.parent, check=True
    )


def _events(kind: str, text: str, first: int, stop: int) -> list[pysubs2.SSAEvent]:
    """One cue, from its first frame until `stop`."""

    def event(start: int, end: int, shown: str) -> pysubs2.SSAEvent:
        return pysubs2.SSAEvent(start * 1000 // RATE, end * 1000 // RATE, shown)

    if kind == "typewriter":  # the rest is there but unseen, so the line stays in place
        typing = [
            event(first + n, first + n + 1, rf"{text[: n + 1]}{{\alpha&HFF&}}{text[n + 1 :]}") for n in range(len(text))
        ]
        return [*typing, event(first + len(text), stop, text)]
    tags = {"fade": r"{\fad(240,240)}", "top": r"{\an8}", "karaoke": rf"{{\kf{(stop - first) * 90 // RATE}}}"}
    return [event(first, stop, tags.get(kind, "") + text)]


def _add_watermark(rng: Random, script: pysubs2.SSAFile, width: int) -> None:
    """A faint name in the subtitles' row, which the longest of them nearly touch."""
    style = script.styles["Default"]
    style.marginl = style.marginr = round(width * 0.28)
    script.styles["Mark"] = mark = pysubs2.SSAStyle(style.fontname, style.fontsize * rng.uniform(0.8, 1.3), bold=True)
    mark.primarycolor, mark.outline, mark.shadow = pysubs2.Color(255, 255, 255, rng.randint(60, 150)), 0, 0
    mark.alignment, mark.marginv = pysubs2.Alignment.BOTTOM_LEFT, style.marginv
    mark.marginl = round(width * 0.73)
    script.append(
        pysubs2.SSAEvent(0, script[-1].end, rng.choice(["filmbox", "TV7 HD", "example.org"]), layer=1, style="Mark")
    )


def make_clip(
    rng: Random, kind: str, sentences: tuple[str, ...], font: tuple[str, Path], footage: Path, out: Path, cues: int = 8
) -> None:
    """Write a clip of one of the `KINDS`, and its true cues as NAME.srt."""
    size = rng.choice([(640, 360), (854, 480), (1280, 720)])
    script, truth, frame = pysubs2.SSAFile(), pysubs2.SSAFile(), rng.randint(0, 12)
    script.styles["Default"] = random_style(rng, *font, max(size[1] * rng.uniform(0.038, 0.062), LEAST_EM))
    texts = rng.sample(sentences, cues)
    for n in range(cues):
        text, gap = texts[n], rng.choice([0, 0, 1, 2, 3, 8, 20])
        if kind == "two rows" and n % 3:
            text += rf"\N{rng.choice(sentences)}"
        elif kind == "repeats" and n % 2:  # the same again, or with one letter changed
            text = texts[n - 1].replace(*rng.choice(["ea", "oa", "ao", "st", "nm", "  "]), 1)
            frame += text == texts[n - 1] and truth[-1].end == frame * 1000 // RATE
        stop = frame + rng.randint(22, 50) + len(text) * (kind == "typewriter")
        script.extend(_events(kind, text, frame, stop))
        truth.extend(_events("plain", text, frame, stop))
        frame = stop + gap
    if kind == "watermark":
        _add_watermark(rng, script, size[0])
    burn(script, footage, font[1].parent, out, size, rng.uniform(0, 3))
    truth.save(str(out.with_suffix(".srt")))
