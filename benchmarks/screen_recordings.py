"""Generated screen recordings with e-mail addresses, in this machine's fonts, and the box of every word on every frame.

    python benchmarks/screen_recordings.py OUT [SEED...]

Each seed gives a form that is typed into, a page that scrolls under a header, a terminal, and a desktop on which
notices fade and slide. `benchmarks/redact.py screens OUT` scores them.
"""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from timing import encode

from textdet.training.synthetic.faces import PLAIN_FAMILIES, families_for, font_of, pick_face

SIZE, RATE, SECONDS = (1280, 720), 25, 8
PROSE = """account about order message please review the of and to for with from sent received meeting tomorrow invoice
    team support project update status open closed draft report thanks regards customer ticket reply copy note today"""
NAMES = "anna li omar jane maria ivan kofi yuki tom priya jose ingrid will fatima rossi tanaka smith okafor berg"
THEMES = ("#ffffff", "#202124"), ("#f3f3ee", "#444444"), ("#1e1e1e", "#d4d4d4"), ("#fdf6e3", "#1a4fa0")

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Text:
    whole: str
    x: float
    y: float
    typed: int | None = None  # letters so far
    caret: bool = False
    opacity: float = 1
    window: Box = (0, 0, *SIZE)  # nothing shows outside it


Scene = Callable[[float], Iterator[Text]]


def address(rng: Random) -> str:
    first, last = rng.sample(NAMES.split(), 2)
    user = rng.choice([f"{first}.{last}", f"{first[0]}{last}", f"{first}_{rng.randint(2, 99)}", f"{first[0]}.{last}"])
    return f"{user}@{rng.choice(['example', 'mail.example', 'example-shop'])}.{rng.choice(['com', 'org', 'net'])}"


def prose(rng: Random, count: int, *, with_address: bool = False) -> str:
    words = rng.choices(PROSE.split(), k=count)
    if with_address:
        words.insert(rng.randint(0, count), address(rng))
    return " ".join(words)


def keystrokes(rng: Random, text: str, start: float, pause: float = 0) -> np.ndarray:
    """When each letter is typed. The `pause` comes after one of the first few."""
    gaps = [rng.uniform(0.04, 0.16) for _ in text]
    gaps[rng.randint(1, 4)] += pause
    return start + np.cumsum(gaps)


def form(rng: Random, em: int) -> Scene:
    x, y, step = rng.randint(40, 300), rng.randint(40, 200), em * rng.uniform(1.5, 2.6)
    labels = [prose(rng, rng.randint(1, 2)).capitalize() + ":" for _ in range(7)]
    slow, erased, old, new = (address(rng) for _ in range(4))
    sentence, others = prose(rng, 3, with_address=True), [prose(rng, 4) for _ in range(3)]
    keys = [keystrokes(rng, slow, 0.3, 3), keystrokes(rng, erased, 0.1), keystrokes(rng, sentence, 1.5)]
    change = rng.uniform(2, 6)

    def scene(t: float) -> Iterator[Text]:
        counts = [int((times <= t).sum()) for times in keys]
        counts[1] = max(counts[1] - max(int((t - 4.5) * 12), 0), 2) if t > 4.5 else counts[1]
        values = [slow, erased, sentence, old if t < change else new, others[t > change], others[2], ""]
        for row, (label, value) in enumerate(zip(labels, values, strict=True)):
            yield Text(label, x, y + row * step)
            yield Text(value, x + 14 * em, y + row * step, counts[row] if row < 3 else None, row == 0 and t % 1 < 0.5)

    return scene


def page(rng: Random, em: int) -> Scene:
    step, top, header = em * rng.uniform(1.5, 2.2), rng.randint(70, 130), prose(rng, 5)
    rows = [prose(rng, rng.randint(2, 6), with_address=rng.random() < 0.25) for _ in range(110)]
    moves = [(1 + n + rng.random() / 2, rng.choice([0.01, 0.2, 0.45]), rng.uniform(-90, 260)) for n in range(6)]

    def scene(t: float) -> Iterator[Text]:
        shares = ((min(max((t - start) / seconds, 0), 1), way) for start, seconds, way in moves)
        scroll = 200 + sum(way * share * share * (3 - 2 * share) for share, way in shares)
        yield Text(header, 30, 20)
        for n, row in enumerate(rows):
            yield Text(row, 90, round(top + n * step - scroll), window=(0, top, *SIZE))

    return scene


def terminal(rng: Random, em: int) -> Scene:
    step, start = round(1.35 * em), 0.3
    rows: list[tuple[str, np.ndarray]] = [(prose(rng, 4), np.zeros(99)) for _ in range(14)]
    while start < SECONDS:
        command = "$ " + prose(rng, 1, with_address=True)
        rows.append((command, keys := keystrokes(rng, command, start)))
        for n in range(rng.randint(2, 5)):
            rows.append((prose(rng, 3, with_address=rng.random() < 0.3), np.full(99, keys[-1] + 0.5 + 0.1 * n)))
        start = rows[-1][1][0] + 0.3

    def scene(t: float) -> Iterator[Text]:
        for n, (row, keys) in enumerate([row for row in rows if row[1][0] <= t][-16:]):
            yield Text(row, 24, 40 + n * step, int((keys <= t).sum()))

    return scene


def notices(rng: Random, em: int) -> Scene:
    rows = [prose(rng, 4) for _ in range(6)]
    fading, sliding, brief, hidden = (prose(rng, 2, with_address=True) for _ in range(4))
    fade, blink, alone = rng.uniform(0.2, 1), rng.uniform(1, 7), address(rng)

    def scene(t: float) -> Iterator[Text]:
        yield from (Text(row, 60, 60 + 2 * em * n) for n, row in enumerate(rows))
        yield Text(fading, 500, 420, opacity=min(max(min(t - 1, 5 - t) / fade, 0), 1))
        yield Text(sliding, 700 + 600 * min(max(abs(t - 4) - 1.2, 0) / 0.5, 1) ** 2, 640)
        yield Text(brief, 80, 560, opacity=blink < t < blink + 0.2)
        yield Text(hidden, 60, 480, opacity=not 3 < t < 5)
        yield Text(alone, 760, 330, window=(0, 0, 760 + 6 * em if t < 3 or t > 6 else SIZE[0], SIZE[1]))  # a dialog

    return scene


def draw(picture: Image.Image, text: Text, font: ImageFont.FreeTypeFont, ink: str) -> Iterator[dict]:
    """Returns the words that show, each with the part of its box that does."""
    shown, (left, top, right, bottom) = text.whole[: text.typed], text.window
    if not text.opacity or not top - 2 * font.size < text.y < bottom:
        return
    text, mask = replace(text, x=round(text.x), y=round(text.y)), Image.new("L", (SIZE[0], 2 * int(font.size)))
    pen, start = ImageDraw.Draw(mask), 0
    pen.text((text.x, 0), shown, round(255 * text.opacity), font)
    if text.caret:
        pen.line([(x := text.x + font.getlength(shown) + 1, 0), (x, 1.2 * font.size)], 255)
    rows = max(top - text.y, 0), min(bottom - text.y, mask.height)
    picture.paste(ink, (left, text.y + rows[0]), mask.crop((left, rows[0], right, rows[1])))
    for word, whole in zip(shown.split(), text.whole.split(), strict=False):
        box = np.add(font.getbbox(word), (text.x + font.getlength(shown[:start]), text.y) * 2)
        box, start = box.clip((left, top) * 2, (right, bottom) * 2), start + len(word) + 1
        if (box[2:] > box[:2]).all():
            yield {"text": whole, "box": box.round(1).tolist()}


def record(path: Path, rng: Random, make: Callable[[Random, int], Scene]) -> None:
    families = families_for("abcxyz@_$19", make is terminal)
    plain = [[face for face in family if "Italic" not in face.file.name] for family in families]
    plain = [family for family in plain if family and (make is terminal or PLAIN_FAMILIES.match(family[0].family))]
    em, (paper, ink) = rng.randint(13, 22), rng.choice(THEMES)
    font, scene, truth = font_of(pick_face(rng, plain).file, em), make(rng, em), []

    def frames() -> Iterator[np.ndarray]:
        before = None
        for index in range(RATE * SECONDS):
            if (texts := list(scene(index / RATE))) != before:
                picture, before = Image.new("RGB", SIZE, paper), texts
                words = [word for text in texts for word in draw(picture, text, font, ink)]
            truth.append(words)
            yield np.asarray(picture)

    encode(path, frames(), SIZE, RATE)
    path.with_suffix(".json").write_text(json.dumps(truth))


def main(folder: str, *seeds: str) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    for seed in seeds or "0":
        for make in form, page, terminal, notices:
            record(Path(folder) / f"{make.__name__}_{seed}.mp4", Random(f"{make.__name__}{seed}"), make)


if __name__ == "__main__":
    main(*sys.argv[1:])
