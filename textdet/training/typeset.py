"""A block of random text as an ink mask, with the tight box of each word."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from textdet.geometry import quads_of_boxes
from textdet.training.phrases import Script, pick_font, pick_script, pick_word

CASES: list[Callable[[str], str]] = [*[str.upper] * 3, *[str.capitalize] * 2, *[str] * 3]


@dataclass(frozen=True)
class Block:
    ink: np.ndarray  # (height, width) uint8, with a margin all round
    quads: np.ndarray  # (n, 4, 2)


@lru_cache(maxsize=256)
def _font(path: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size)


def _word_ink(word: str, font: ImageFont.FreeTypeFont, tracking: float) -> tuple[np.ndarray, int, int, int]:
    """A word's ink, cropped tight; its left and its rise from where the pen starts; and how far the pen moves."""
    size = int(font.size)
    pieces = list(word) if tracking else [word]
    starts = np.cumsum([size] + [font.getlength(piece) + tracking for piece in pieces])
    canvas = Image.new("L", (max(int(starts[-1]), size) + size, 3 * size))
    draw = ImageDraw.Draw(canvas)
    for piece, x in zip(pieces, starts, strict=False):
        draw.text((x, 2 * size), piece, 255, font, anchor="ls")
    box = canvas.getbbox() or (0, 0, 0, 0)
    return np.asarray(canvas.crop(box)), box[0] - size, 2 * size - box[1], int(starts[-1]) - size


def _column(rng: Random, script: Script, size: int) -> list[tuple[np.ndarray, int, int]]:
    """Upright characters under one another, laid on their side so that they read left to right."""
    font = _font(pick_font(rng, script), size)
    word = pick_word(rng, script)
    canvas = Image.new("L", (2 * size, size * (len(word) + 1) * 2))
    pitch = size * rng.uniform(1, 1.3)
    for index, letter in enumerate(word):
        ImageDraw.Draw(canvas).text((size, size + index * pitch), letter, 255, font, anchor="mm")
    return [(np.rot90(np.asarray(canvas.crop(canvas.getbbox()))), 0, 0)]


def _rows(rng: Random, script: Script, size: int, width: float) -> list[tuple[np.ndarray, int, int]]:
    """Words set in lines of at most about `width`: the ink, left and top of each."""
    placed: list[tuple[np.ndarray, int, int]] = []
    align, leading, baseline = rng.choice([0, 0, 0.5]), rng.uniform(0.05, 0.6), 0
    for row in range(rng.choice([1, 1, 1, 2, 2, 3, 4, 6])):
        if row == 0 or rng.random() < 0.3:
            font = _font(pick_font(rng, script), max(8, round(size * (rng.uniform(0.55, 1.3) if row else 1))))
            case = rng.choice(CASES)
            tracking = font.size * rng.choice([0] * 6 + [-0.04, 0.05, 0.1, rng.uniform(0.1, 0.6)])
            tracking *= not script.joined
            space = max(font.getlength(" "), 0.22 * font.size) * rng.choice([0.85, 1, 1, 1, 1.2, 1.6])
            space += max(tracking, 0)
        words: list[tuple[np.ndarray, int, int]] = []
        x = 0
        for _ in range(rng.choice([1, 1, 2, 2, 3, 4, 5, 8]) if script.spaced else rng.choice([1, 1, 2])):
            ink, bearing, rise, advance = _word_ink(case(pick_word(rng, script)), font, tracking)
            if words and x + ink.shape[1] > width:
                break
            if ink.size:
                words.append((ink, x + bearing, rise))
                wide = not script.spaced or rng.random() < 0.06
                x += advance + round(space * (rng.uniform(2.5, 5) if wide else rng.uniform(0.95, 1.1)))
        if words:
            baseline += max(rise for _, _, rise in words) + round(leading * font.size)
            placed += [(ink, left - round(align * x), baseline - rise) for ink, left, rise in words]
            baseline += max(len(ink) - rise for ink, _, rise in words)
    return placed


def typeset(rng: Random, size: int, width: float) -> tuple[Block, bool]:
    """A block with letters `size` px to the em, and whether it is a column to be turned a quarter right."""
    placed: list[tuple[np.ndarray, int, int]] = []
    while not placed:
        script = pick_script(rng)
        is_column = not script.spaced and not script.joined and rng.random() < 0.2
        placed = _column(rng, script, size) if is_column else _rows(rng, script, size, width)
    boxes = np.array([(x, y, x + ink.shape[1], y + ink.shape[0]) for ink, x, y in placed])
    margin = np.array([size * rng.uniform(0.2, 1.2), size * rng.uniform(0.15, 0.8)]).astype(int) + 2
    boxes += np.tile(margin - boxes[:, :2].min(axis=0), 2)
    canvas = np.zeros((boxes[:, 2:].max(axis=0) + margin)[::-1], np.uint8)
    for (ink, _, _), (left, top, right, bottom) in zip(placed, boxes, strict=True):
        canvas[top:bottom, left:right] |= ink
    return Block(canvas, quads_of_boxes(boxes).astype(np.float32)), is_column
