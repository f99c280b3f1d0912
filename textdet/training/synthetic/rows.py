"""Small pictures with a few rows of known text, for the reader: set, painted and degraded together."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import compress
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from textdet.errors import TextdetError
from textdet.geometry import boxes_of_quads, quads_of_boxes
from textdet.reading.alphabet import FOREIGN, is_right_to_left, spelt
from textdet.training.synthetic import paint
from textdet.training.synthetic.backdrops import flat_backdrop
from textdet.training.synthetic.camera import degrade
from textdet.training.synthetic.faces import Face, faces, families_for, font_of, has_only_capitals, pick_face
from textdet.training.synthetic.languages import ENGLISH, LANGUAGES, Language, is_readable
from textdet.training.synthetic.phrases import ORNAMENTS, pick_ornament
from textdet.training.synthetic.typeset import Block
from textdet.training.synthetic.wording import lone_character, prose, readout, screen_text

SCREEN_SHARE, READOUT_SHARE, LONE_SHARE, LONE_HAN_SHARE = 0.17, 0.012, 0.07, 0.3
ORNAMENT_SHARE = 0.025
# Some subtitle renderers draw the font's box for a missing letter before each lam-alef. U+070E is in no font.
BOXED_LAM_ALEF, BOXED_SHARE = "\u200d\u070e\u200dلا", 0.15
LEGIBLE = 0.66  # similarity. Rows that nobody could read would be most of the loss, and teach nothing
ICONS = [chr(code) for code in range(0xF002, 0xF0A0) if not 0xF031 <= code <= 0xF035]  # FontAwesome's, less its letters


@dataclass(frozen=True)
class Rows:
    image: np.ndarray  # uint8 RGB
    quads: np.ndarray  # (n, 4, 2), tight round the ink
    symbols: list[str]  # what the reader should give for each


@cache
def usable_languages() -> list[Language]:
    """Those with words and a font on this machine."""
    usable = [language for language in LANGUAGES if language.common_letters and families_for(language.common_letters)]
    if ENGLISH not in usable:
        raise TextdetError("training needs a Latin font (see docs/training.md)")
    return usable


@cache
def _named(pattern: str) -> list[Face]:
    return [face for face in faces() if re.match(pattern, face.family)]


def _ink(text: str, font: ImageFont.FreeTypeFont, tracking: float, is_column: bool, right_to_left: bool) -> np.ndarray:
    """A row's ink, cropped tight. A column is laid on its side."""
    size = int(font.size)
    if is_column:
        canvas = Image.new("L", (2 * size, size * (len(text) + 2)))
        for n, letter in enumerate(text, start=1):
            ImageDraw.Draw(canvas).text((size, n * size), letter, 255, font, anchor="mm")
        return np.rot90(np.asarray(canvas.crop(canvas.getbbox())))
    canvas = Image.new("L", (int((1.5 * size + abs(tracking)) * (len(text) + 2)), 3 * size))
    draw, x = ImageDraw.Draw(canvas), float(size)
    for piece in list(text) if tracking else [text]:
        draw.text((x, 2 * size), piece, 255, font, anchor="ls", direction="rtl" if right_to_left else "ltr")
        x += font.getlength(piece) + tracking * (1 + (piece == " ")) if tracking else 0
    left, top, right, bottom = canvas.getbbox() or (0, 0, 0, 0)
    # A row of flat strokes, such as the Chinese "one", is still as high as its letters might be.
    return np.asarray(canvas.crop((left, min(top, int(1.5 * size)), right, max(bottom, 2 * size))))


def _stacked(rng: Random, inks: list[np.ndarray], size: int, with_icons: bool) -> Block:
    margin, pitch, align = 2 * size, int(rng.uniform(0.06, 0.7) * size), rng.choice([0, 0.5])
    widest = max(ink.shape[1] for ink in inks)
    canvas = np.zeros((sum(len(ink) + pitch for ink in inks) + size, widest + 2 * margin), np.uint8)
    top, boxes = size // 2, []
    for ink in inks:
        (height, width), left = ink.shape, margin + int(align * (widest - ink.shape[1]))
        canvas[top : top + height, left : left + width] = ink
        boxes.append((left, top, left + width, top + height))
        top += height + pitch
    if with_icons:
        picture, font = Image.fromarray(canvas), font_of(_named("FontAwesome")[0].file, size)
        for left, top, right, bottom in boxes:
            gap = rng.uniform(0.8, 1.3) * size
            place = rng.choice([left - gap, left - gap, right + gap]), (top + bottom) / 2
            ImageDraw.Draw(picture).text(place, rng.choice(ICONS), 255, font, anchor="mm")
        canvas = np.asarray(picture)
    return Block(canvas, quads_of_boxes(np.array(boxes, np.float32)))


def _subject(rng: Random) -> tuple[Language, Face, Callable[[int], str], bool]:
    """A language, a face, a source of so many letters, and whether they belong on a screen."""
    kind = rng.random()
    if kind < READOUT_SHARE and (displays := _named("DSEG(7|14) (Classic|Modern)")):
        return ENGLISH, rng.choice(displays), lambda _: readout(rng), False
    if kind > 1 - ORNAMENT_SHARE and (families := families_for(ORNAMENTS)):
        return ENGLISH, pick_face(rng, families), partial(pick_ornament, rng), False
    if kind < SCREEN_SHARE:
        families = families_for(ENGLISH.common_letters, rng.random() < 0.4) or families_for(ENGLISH.common_letters)
        return ENGLISH, pick_face(rng, families), partial(screen_text, rng), True
    language = rng.choices(usable_languages(), [language.share for language in usable_languages()])[0]
    face = pick_face(rng, families_for(language.common_letters))
    if rng.random() < {"Latin": LONE_SHARE, "Han": LONE_HAN_SHARE}.get(language.script, 0):
        return language, face, lambda _: lone_character(rng, language), False
    return language, face, partial(prose, rng, language), False


def _ground(rng: Random, backdrop: np.ndarray, width: int, height: int) -> np.ndarray:
    share = rng.uniform(0.3, 1) * min(1, backdrop.shape[1] / width, len(backdrop) / height)
    columns, rows = max(int(width * share), 1), max(int(height * share), 1)
    left, top = rng.randint(0, backdrop.shape[1] - columns), rng.randint(0, len(backdrop) - rows)
    return cv2.resize(backdrop[top : top + rows, left : left + columns], (width, height))


def _similarities(image: np.ndarray, clean: np.ndarray, quads: np.ndarray) -> list[float]:
    """For each row, the correlation of its fine detail with that of a clean copy."""
    seen, known = (picture - cv2.blur(picture, (9, 9)) for picture in (image.astype(np.float32), clean))
    rows = [np.s_[top : bottom + 1, left : right + 1] for left, top, right, bottom in boxes_of_quads(quads).astype(int)]
    return [(seen[row] * known[row]).sum() / (cv2.norm(seen[row]) * cv2.norm(known[row]) + 1) for row in rows]


def synthetic_rows(rng: Random, backdrops: Sequence[np.ndarray]) -> Rows | None:
    """None if the font that was drawn could set none of the text."""
    language, face, say, on_screen = _subject(rng)
    sign_share = 55 if language is ENGLISH else 16
    styles = [paint.subtitle, paint.overlay, paint.sign, paint.screen]
    style = rng.choices(styles, [4, 1, 5, 90] if on_screen else [55, 4, sign_share, 11])[0]
    least_size = 9.5 if language.cased else 13  # to the em: the other scripts have finer detail
    size = rng.choice([20, 24, 28, 32])
    if style is paint.screen and rng.random() < 0.7:  # set at its final size, with the font's hints
        size = round(rng.uniform(least_size, 18))
    font, in_capitals = font_of(face.file, size), rng.random() < (0.4 if style is paint.sign else 0.1 * (not on_screen))
    tracking = (
        size * rng.choice([0] * 9 + [-0.04, 0.08, rng.uniform(0.1, 0.4)]) * language.cased * (style is paint.sign)
    )
    letters = rng.choice([4, 8, 12, 16, 20, 24, 30]) // (2 if language.script in ("Hangul", "Han") else 1)
    is_column = language.script == "Han" and rng.random() < 0.25
    has_boxes = language.script == "Arabic" and rng.random() < BOXED_SHARE

    inks, symbols = [], []
    for _ in range(rng.randint(4, 7)):
        text = say(max(round(letters * rng.uniform(0.6, 1.1)), 1))
        if language.cased and (in_capitals or has_only_capitals(face)):
            text = (text.replace("i", "İ") if language.code == "tr" else text).upper()
        text = " ".join("".join(c for c in text if c in " \u200c" or face.has(c)).split())
        is_foreign = language.script == "foreign"
        is_ornament = bool(text) and text[0] in ORNAMENTS
        if is_ornament or (re.search(r"\w", text) and (is_foreign or is_readable(text))):
            right_to_left = is_right_to_left(text) and rng.random() < 0.7  # libass sets every line from the left
            ink = _ink(
                text.replace("لا", BOXED_LAM_ALEF) if has_boxes else text, font, tracking, is_column, right_to_left
            )
            if ink.size:
                inks.append(ink)
                spelling = re.sub(r"\S+", FOREIGN, text) if is_foreign else spelt(text, right_to_left)
                symbols.append("" if is_ornament else spelling)
    if not inks:
        return None

    block = _stacked(rng, inks, size, style is paint.screen and rng.random() < 0.25 and bool(_named("FontAwesome")))
    if style is not paint.screen and rng.random() < 0.15:  # bold, as players make it of a font that has none
        block = replace(block, ink=cv2.dilate(block.ink, np.ones((rng.randint(1, 2), 2), np.uint8)))
    height, width = block.ink.shape
    ground = (
        flat_backdrop(rng, width, height)
        if style is paint.screen
        else _ground(rng, rng.choice(backdrops), width, height)
    )
    sprite = paint.flatten(style(rng, block, size, ground[::5, ::5].reshape(-1, 3).astype(np.float32)))
    image = (ground * (1 - sprite[..., 3:]) + sprite[..., :3]).clip(0, 255).astype(np.uint8)
    scale = min(rng.choice([size, rng.uniform(least_size + 4, 28), rng.uniform(least_size + 2, 20)]) / size, 1)
    small = max(round(width * scale), 8), max(round(height * scale), 8)
    image = cv2.resize(image, small, interpolation=cv2.INTER_AREA)
    strength = (0.25 if style is not paint.sign else 1 if language is ENGLISH else 0.6) * min(
        size * scale / (22 if language.cased else 32), 1
    )
    if size * scale > least_size + 4 or rng.random() < 0.4:
        image = degrade(rng, image, strength=strength)
    quads = block.quads * np.divide(small, (width, height))
    sprite = cv2.resize(sprite, small, interpolation=cv2.INTER_AREA)
    on_flat_ground = np.array(cv2.mean(ground)[:3], np.float32) * (1 - sprite[..., 3:]) + sprite[..., :3]
    legible = np.array(_similarities(image, on_flat_ground, quads)) > LEGIBLE
    return Rows(image, quads[legible], list(compress(symbols, legible)))
