"""How well lines are read, beside RapidOCR and Tesseract: subtitles in 14 languages, screen text and labelled words.

    python benchmarks/reading.py FONTS PHOTOS/dev FOOTAGE... [--seed N] [--ours]

FONTS is a folder with the unpacked packages of unseen-fonts.txt, and FOOTAGE is video without text. Tesseract is told
the language and handed the lines that we found; the others find and read by themselves. `--ours` leaves the peers out.
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

import av
import cv2
import numpy as np
import peer
import pysubs2
from burnt_in import LEAST_EM, RATE, Language, burn, fonts_for, languages, random_style
from PIL import Image, ImageDraw, ImageFont
from rapidfuzz.distance import Levenshtein
from timing import cpu_in_turn

from stream.cli.terminal import print_table
from stream.pipeline.crops import upright
from textdet import Detector, Planes, Words, read_image
from textdet.geometry import heights, quads_of_boxes
from textdet.planes import Pyramid
from textdet.reading.alphabet import plain
from textdet.reading.layout import layout_of
from textdet.reading.line_reader import LineReader
from textdet.reading.pp_ocr import installed_pp_ocr
from textdet.reading.reader import Reader
from textdet.reading.words import is_known, line_text
from textdet.training.reader_samples import transcribed

SIZE, BAND, STYLES, CUES = (1280, 720), 160, 6, 7  # a language gets so many styles, of so many cues each
SCREEN_ROWS = """To: {a}.{b}@example.org
Reply to {a}_{n}@mail.example.com today
https://www.example.com/{a}/{b}.html
Open example.net/{b}?id={n} in a browser
C:\\Users\\{a}\\Documents\\{b}.docx
/home/{a}/projects/{b}/main.py
Connected to 192.0.2.{n} on port 8080
for {a} in range(len({b})):
const {a} = await load("{b}", {n});
if ({a}.size() > {n}) return null;
Invoice {n} is due on 2026-03-14"""
NAMES = "olivia marek hugo lina tariq wendy bill joel kim nguyen report draft budget backup photos alpha config index"

Samples = Iterator[tuple[np.ndarray, str]]  # a picture and its text
DETECTOR, LINES = Detector(), LineReader(careful=True)
ALONE, WITH_EXTRA = (Reader(LINES, helper, thorough=True) for helper in (None, installed_pp_ocr()))


def subtitles(rng: Random, language: Language, fonts: Path, footage: list[Path]) -> Samples:
    """The bottom of frames, from the lowest size up."""
    styles = STYLES * (3 if language.code == "en" else 1)
    for em in np.geomspace(LEAST_EM, 44, styles) * (1 if language.code in "en de fr es ru el" else 1.2):
        family, file = rng.choice(sorted(fonts_for(fonts, language.code).items()))
        script, texts = pysubs2.SSAFile(), rng.sample(language.sentences, CUES)
        script.styles["Default"] = random_style(rng, family, file, em)
        script.extend(pysubs2.SSAEvent(n * 3000 // RATE, (n + 1) * 3000 // RATE, text) for n, text in enumerate(texts))
        with tempfile.TemporaryDirectory() as folder:
            burn(script, rng.choice(footage), file.parent, clip := Path(folder, "clip.mp4"), SIZE, rng.uniform(0, 4))
            with av.open(clip) as video:
                frames = [frame.to_ndarray(format="rgb24")[-BAND:].copy() for frame in video.decode(video=0)]
        yield from zip(frames[1::3], texts, strict=False)


def screens(rng: Random, fonts: Path) -> Samples:
    for em in np.geomspace(10, 18, 132):  # from 9 px high
        text = rng.choice(SCREEN_ROWS.splitlines()).format(
            a=rng.choice(NAMES.split()), b=rng.choice(NAMES.split()), n=rng.randint(1, 250)
        )
        paper, ink = rng.choice(
            [("white", "black"), ("#f3f3f3", "#0645ad"), ("#1e1e1e", "#d4d4d4"), ("#002b36", "#93a1a1")]
        )
        picture, font = (
            Image.new("RGB", (640, 64), paper),
            ImageFont.truetype(rng.choice(sorted(fonts_for(fonts, "en").values())), round(em)),
        )
        ImageDraw.Draw(picture).text((rng.randint(20, 60), rng.randint(16, 28)), text, ink, font)
        yield np.asarray(picture), text


def ours(reader: Reader, image: np.ndarray) -> str:
    read = reader.find_words(Planes.from_rgb(image), DETECTOR.detect(image, part_of=SIZE)).in_reading_order()
    lines = [read[read.lines == line] for line in dict.fromkeys(read.lines.tolist())]
    return " ".join(filter(is_known, (line_text(line.texts.tolist(), line.spaced.tolist()) for line in lines)))


def tesseract(language: str, image: np.ndarray) -> str:
    if not len(words := DETECTOR.detect(image, part_of=SIZE)):
        return ""
    texts = []
    for quad in layout_of(words.quads, words.lines).lines.quads:
        along = (quad[1] - quad[0]) / np.linalg.norm(quad[1] - quad[0]) * heights(quad)
        grey = cv2.cvtColor(upright(image, quad + np.outer([-1, 1, 1, -1], along)), cv2.COLOR_RGB2GRAY)
        grey = cv2.resize(grey, None, fx=(scale := 64 / len(grey)), fy=scale, interpolation=cv2.INTER_CUBIC)
        is_flat = np.ptp(grey[:, :8]) < 20  # a screen; on footage only the brightest pixels are letters
        page = (
            np.pad(grey, 12, "edge") if is_flat else np.pad(255 * (grey < 0.72 * grey.max()), 12, constant_values=255)
        )
        png = cv2.imencode(".png", page.astype(np.uint8))[1].tobytes()
        texts.append(
            subprocess.run(
                ["tesseract", "-", "-", "-l", language, "--psm", "7"], input=png, capture_output=True
            ).stdout.decode()
        )
    return " ".join(texts)


def error_rate(texts: list[str], truths: list[str], *, spaced: bool = True) -> float:
    """In per cent. Quotes, dashes and ellipses count in their plain forms."""
    pairs = [[plain(text).replace(" ", " " * spaced) for text in pair] for pair in zip(texts, truths, strict=True)]
    return 100 * sum(Levenshtein.distance(*pair) for pair in pairs) / sum(len(truth) for _, truth in pairs)


def line_table(options: argparse.Namespace) -> list[tuple]:
    peers = () if options.ours else ("RapidOCR", "Tesseract")
    rows: list[tuple] = [("character errors, %", "lines", "textdet", "with the extra", *peers)]
    for language in [*languages(), Language("screens", "eng", ())]:
        rng = Random(f"{options.seed}/{language.code}")
        made = (
            subtitles(rng, language, options.fonts, options.footage)
            if language.sentences
            else screens(rng, options.fonts)
        )
        images, truths = map(list, zip(*made, strict=True))
        readers: list[Callable[[np.ndarray], str]] = [
            lambda image: ours(ALONE, image),
            lambda image: ours(WITH_EXTRA, image),
        ]
        if not options.ours:
            readers += [peer.text, lambda image, name=language.tesseract: tesseract(name, image)]
        found = [list(map(read, images)) for read in readers]
        spaced = language.code not in ("zh-cn", "ja", "th")
        rows.append((language.code, len(truths), *(error_rate(texts, truths, spaced=spaced) for texts in found)))
        print(*rows[-1], file=sys.stderr)
    addresses = [
        (n, word)
        for n, text in enumerate(truths)
        for word in text.split()
        if "example." in word or (word[0] in "C/" and "." in word) or word.startswith("192.")
    ]
    return [
        *rows,
        (
            "addresses exact, %",
            len(addresses),
            *(100 * np.mean([word in texts[n].split() for n, word in addresses]) for texts in found),
        ),
    ]


def word_table(photos: Path) -> list[tuple]:
    """Each labelled word is read from a crop of its true box. Case and punctuation aside, as is usual."""
    rows: list[tuple] = [("words right", "words", "textdet", "with the extra", "PP-OCRv6")]
    for name in "focused", "incidental", "shops":
        found = []
        for path, quads, texts in transcribed(photos / name):
            image = read_image(path)
            for crop, text in zip((upright(image, quad) for quad in quads), texts, strict=True):
                word = Words(quads_of_boxes(np.array([[0.0, 0, *crop.shape[1::-1]]])), np.ones(1), np.zeros(1))
                readings = (reader.read_words(Planes.from_rgb(crop), word).texts[0] for reader in (ALONE, WITH_EXTRA))
                found.append((text, *readings, peer.word_text(crop)))
        bare = np.array([["".join(filter(str.isalnum, text.casefold())) for text in texts] for texts in found])
        rows.append((name, len(bare), *(bare[:, 1:] == bare[:, :1]).mean(axis=0).tolist()))
    return rows


def time_table(options: argparse.Namespace) -> list[tuple]:
    """One look is what each keyframe's lines get; a careful reading is what `--read` adds."""
    pp_ocr, lines = installed_pp_ocr(), []
    assert pp_ocr
    for image, _ in subtitles(Random(options.seed), languages()[0], options.fonts, options.footage):
        if len(words := DETECTOR.detect(image, part_of=SIZE)):
            lines.append((Pyramid(Planes.from_rgb(image)), layout_of(words.quads, words.lines).lines[:1], 1))
    readers = LineReader().read_strips, LINES.read_strips, pp_ocr.read
    seconds = cpu_in_turn([lambda line, read=read: read(*line) for read in readers], lines)
    rows = zip(
        ("one look", "careful", "PP-OCRv6"), (1000 * seconds).tolist(), (seconds[2] / seconds).tolist(), strict=True
    )
    return [("a line", "CPU ms", "times less than PP-OCRv6"), *rows]


def main() -> None:
    parser = argparse.ArgumentParser()
    for name, count in ("fonts", None), ("photos", None), ("footage", "+"):
        parser.add_argument(name, type=Path, nargs=count)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--ours", action="store_true")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    warnings.simplefilter("ignore")
    for table in line_table(options), word_table(options.photos), time_table(options):
        print_table(table)


if __name__ == "__main__":
    main()
