"""A generated screen recording of a code editor: a list of files, typing, a caret, a pointer and one scroll."""

import argparse
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from timing import encode

SIZE, RATE, SECONDS = (1920, 1080), 30, 30
ROWS, ROW_HEIGHT, CODE_LEFT, TOP = 42, 24, 400, 40
SCROLL_AT, SCROLL_ROWS, ROWS_A_SECOND, KEYS_A_SECOND = 12, 12, 15, 6
TYPED = [  # each one's row, when its typing begins, and its text
    (14, 0, "result = self.parse_known_args(arguments, namespace) or default_value"),
    (30, 17, "values = sorted(options.items(), key=weight) if options else None"),
]
COLOURS = "#9cdcfe", "#d4d4d4", "#ce9178"
SOURCE = Path(argparse.__file__)


@lru_cache(maxsize=1)
def _window(scroll: int, keys: tuple[int, ...], caret_row: int | None) -> Image.Image:
    mono, sans = ImageFont.truetype("DejaVuSansMono.ttf", 17), ImageFont.truetype("DejaVuSans.ttf", 15)
    picture, rows = Image.new("RGB", SIZE, "#1e1e1e"), SOURCE.read_text().splitlines()[1700:]
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 0, 300, SIZE[1]), "#252526")
    for n, file in enumerate(sorted(SOURCE.parent.glob("[a-z]*.py"))[:40]):
        pen.text((30, TOP + 25 * n), file.name, "#cccccc", sans)
    for (row, _, text), count in zip(TYPED, keys, strict=True):
        rows[row] = " " * 8 + text[:count]
    for row in range(scroll, scroll + ROWS):
        y = TOP + ROW_HEIGHT * (row - scroll)
        pen.text((CODE_LEFT - 70, y), f"{row + 1:3}", "#858585", mono)
        pen.text((CODE_LEFT, y), rows[row], COLOURS[row % len(COLOURS)], mono)
        if row == caret_row:
            pen.line((x := CODE_LEFT + mono.getlength(rows[row]), y, x, y + 20), "white", 2)
    return picture


def _frames() -> Iterator[np.ndarray]:
    for time in np.arange(RATE * SECONDS) / RATE:
        scroll = int(np.clip((time - SCROLL_AT) * ROWS_A_SECOND, 0, SCROLL_ROWS))
        keys = tuple(int(np.clip((time - start) * KEYS_A_SECOND, 0, len(text))) for _, start, text in TYPED)
        picture = _window(scroll, keys, TYPED[int(time >= SCROLL_AT)][0] if time % 1 < 0.5 else None).copy()
        moved = np.clip(time % 6 - 2, 0, 1.5) + time // 6 * 1.5  # seconds: the pointer moves for 1.5 of every 6
        x, y = 700 + 500 * np.sin(1.3 * moved), 500 + 350 * np.cos(1.7 * moved)
        ImageDraw.Draw(picture).polygon([(x, y), (x, y + 22), (x + 6, y + 16), (x + 15, y + 16)], "white", "black")
        yield np.asarray(picture)


def record_editor(path: Path) -> Path:
    return encode(path, _frames(), SIZE, RATE)
