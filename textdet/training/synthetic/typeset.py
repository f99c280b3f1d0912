"""A block of random text as an ink mask, with the tight box of each word."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from textdet.geometry import quads_of_boxes
from textdet.training.synthetic.faces import families_for, font_of, pick_face
from textdet.training.synthetic.phrases import (
    LATIN,
    ORNAMENTS,
    Script,
    pick_character,
    pick_code,
    pick_font,
    pick_ornament,
    pick_script,
    pick_word,
)

CASES: list[Callable[[str], str]] = [*[str.upper] * 3, *[str.capitalize] * 2, *[str] * 3]


@dataclass(frozen=True)
class Block:
    ink: np.ndarray  # (height, width) uint8, with a margin all round
    quads: np.ndarray  # (n, 4, 2)
    is_column: bool = False  # it lies on its side, to be turned a quarter right
    is_text: bool = True


Placed = list[tuple[np.ndarray, int, int]]  # the ink, left and top of each word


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


def _column(rng: Random, script: Script, size: int) -> Placed:
    """Upright characters under one another, laid on their side so that they read left to right."""
    font = font_of(pick_font(rng, script), size)
    word = pick_word(rng, script).upper()[:8]
    canvas = Image.new("L", (2 * size, size * (len(word) + 1) * 2))
    pitch = size * rng.uniform(0.95, rng.choice([1.15, 1.6])) * (0.9 if script is LATIN else 1)
    for index, letter in enumerate(word):
        ImageDraw.Draw(canvas).text((size, size + index * pitch), letter, 255, font, anchor="mm")
    return [(np.rot90(np.asarray(canvas.crop(canvas.getbbox()))), 0, 0)]


def _rows(rng: Random, script: Script, size: int, width: float, rows: int) -> Placed:
    """Words set in lines of at most about `width`."""
    placed: Placed = []
    align, leading, baseline = rng.choice([0, 0, 0.5]), rng.uniform(0.05, 0.6), 0
    for row in range(rows):
        if row == 0 or rng.random() < 0.3:
            font = font_of(pick_font(rng, script), max(8, round(size * (rng.uniform(0.55, 1.3) if row else 1))))
            case = rng.choice(CASES)
            tracking = font.size * rng.choice([0] * 6 + [-0.04, 0.05, 0.1, rng.uniform(0.1, 0.6)])
            tracking *= not script.joined
            space = max(font.getlength(" "), 0.22 * font.size) * rng.choice([0.7, 0.85, 1, 1, 1, 1.2, 1.6])
            space += max(tracking, 0) + 0.15 * font.size * script.joined
        words: Placed = []
        x = 0
        counts = [1, 1, 2] if not script.spaced else [1, 1, 2, 2, 3, 4, 5, 8] if rows < 7 else [5, 8, 10]
        for _ in range(rng.choice(counts)):
            odd = script is LATIN and words and rng.random() < 0.04  # a word in another face, as in a logo
            face = font_of(pick_font(rng, script), round(font.size * rng.uniform(0.6, 1.2))) if odd else font
            ink, bearing, rise, advance = _word_ink(case(pick_word(rng, script)), face, tracking)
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


def _listing(rng: Random, size: int, width: float) -> Placed:
    """Lines of code."""
    font, placed = font_of(pick_font(rng, LATIN, monospaced=True), size), []
    space, pitch = font.getlength(" "), size * rng.uniform(1.1, 1.6)
    for row in range(rng.randint(2, 7)):
        x = space * 4 * rng.randint(0, 2)
        for _ in range(rng.randint(1, 6)):
            ink, bearing, rise, advance = _word_ink(pick_code(rng, LATIN), font, 0)
            if ink.size and x + advance < width:
                placed.append((ink, round(x) + bearing, round(row * pitch) - rise))
            x += advance + space
    return placed


def _character(rng: Random, script: Script, size: int) -> Placed:
    """One or two characters alone: a score, a door's number, a platform."""
    script = script if script.letters else LATIN
    return [(_word_ink(pick_character(rng, script), font_of(pick_font(rng, script), size), 0)[0], 0, 0)]


def _grid(rng: Random, size: int) -> Placed:
    """Characters in cells of their own: a keypad, a calendar, a table of scores."""
    font, pitch = font_of(pick_font(rng, LATIN), size), size * rng.uniform(1.9, 3.2)
    cells = product(range(rng.randint(2, 5)), range(rng.randint(1, 3)))
    inks = [(_word_ink(pick_character(rng, LATIN), font, 0)[0], column, row) for column, row in cells]
    return [(ink, round(column * pitch - ink.shape[1] / 2), round(row * pitch * 0.8)) for ink, column, row in inks]


def _pattern(rng: Random, size: int) -> Placed:
    """Rows of ornament, which is as regular as text."""
    font = font_of(pick_face(rng, families_for(ORNAMENTS)).file, size)
    ink = _word_ink(pick_ornament(rng, rng.randint(6, 30)), font, size * rng.uniform(0.01, 0.3))[0]
    pitch = round(len(ink) * rng.uniform(1.1, 2))
    return [(ink, 0, row * pitch) for row in range(rng.choice([1, 1, 2, 4]))]


def typeset(rng: Random, size: int, width: float, script: Script | None = None, *, on_screen: bool = False) -> Block:
    """A block with letters `size` px to the em, in any script unless one is given."""
    placed: Placed = []
    while not (placed and all(ink.size for ink, _, _ in placed)):
        chosen, kind = script or pick_script(rng), rng.random()
        is_column = kind < (0.3 if chosen.letters and not chosen.spaced else 0.01 * (not chosen.joined))
        is_pattern = script is None and 0.3 < kind < 0.35 and bool(families_for(ORNAMENTS))
        if is_column:
            placed = _column(rng, chosen, size)
        elif is_pattern:
            placed = _pattern(rng, size)
        elif kind > 0.98 and chosen is LATIN:
            placed = _grid(rng, size)
        elif kind > 0.9 and (chosen is LATIN or chosen.letters):
            placed = _character(rng, chosen, size)
        elif on_screen and chosen is LATIN and kind > 0.65:
            placed = _listing(rng, size, width)
        else:
            placed = _rows(rng, chosen, size, width, rng.choice([1, 1, 1, 1, 2, 2, 3, 4, 7 if size < 32 else 3]))
    boxes = np.array([(x, y, x + ink.shape[1], y + ink.shape[0]) for ink, x, y in placed])
    margin = np.array([size * rng.uniform(0.2, 1.2), size * rng.uniform(0.15, 0.8)]).astype(int) + 2
    boxes += np.tile(margin - boxes[:, :2].min(axis=0), 2)
    canvas = np.zeros((boxes[:, 2:].max(axis=0) + margin)[::-1], np.uint8)
    for (ink, _, _), (left, top, right, bottom) in zip(placed, boxes, strict=True):
        canvas[top:bottom, left:right] |= ink
    return Block(canvas, quads_of_boxes(boxes).astype(np.float32), is_column, is_text=not is_pattern)
