"""How a block of text is painted: as a sign, as an overlay on video, or on a screen."""

from random import Random

import cv2
import numpy as np

from textdet.geometry import boxes_of_quads
from textdet.training.synthetic.backdrops import pick_colour
from textdet.training.synthetic.camera import smooth_noise
from textdet.training.synthetic.typeset import Block

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
WHITE = np.full(3, 255, np.float32)

# From the back to the front: a mask from 0 to 255, and one colour or one for each pixel.
Layers = list[tuple[np.ndarray, np.ndarray]]


def _contrasting(rng: Random, ground: np.ndarray, least: int = 30) -> np.ndarray:
    """A colour that shows on `ground`: mostly well, sometimes faintly or by its hue alone."""
    if least <= 30 and rng.random() < 0.05:
        for _ in range(20):
            change = pick_colour(rng) - ground
            colour = np.clip(ground + change - change @ LUMA, 0, 255)
            if np.ptp(colour - ground) > 110:
                return colour
    needed = max(rng.choice([30, 60, 90, 110]), least)
    while True:
        colour = pick_colour(rng)
        if abs((colour - ground) @ LUMA) > needed or np.ptp(colour - ground) > 5 * needed:
            return colour


def _grown(ink: np.ndarray, reach: int) -> np.ndarray:
    return cv2.dilate(ink, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2))


def _word_by_word(rng: Random, block: Block, colour: np.ndarray, ground: np.ndarray) -> np.ndarray:
    colours, other = np.full((*block.ink.shape, 3), colour), _contrasting(rng, ground, 60)
    for left, top, right, bottom in boxes_of_quads(block.quads).astype(int):
        colours[top:bottom, left:right] = rng.choice([colour, other])
    return colours


def _panel(rng: Random, block: Block, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The masks of a board and of its rim. That of a character or two may be round."""
    height, width = block.ink.shape
    board, rim, pen = np.zeros_like(block.ink), np.zeros_like(block.ink), max(1, size // 14)
    roomy = np.hypot(*(np.ptp(block.quads, axis=(0, 1)) / (width, height))) < 0.85
    for mask, thickness in (board, -1), (rim, pen):
        if roomy and len(block.quads) == 1:
            cv2.ellipse(mask, ((width / 2, height / 2), (width - pen, height - pen), 0), 255, thickness, cv2.LINE_AA)
        else:
            cv2.rectangle(mask, (pen // 2, pen // 2), (width - 1 - pen // 2, height - 1 - pen // 2), 255, thickness)
    return board * rng.choice([1, 1, 1, 0.8]), rim


def sign(rng: Random, block: Block, size: int, ground: np.ndarray) -> Layers:
    """Letters painted, cut or lit, on a board or straight on the `ground` pixels."""
    ink, (height, width) = block.ink, block.ink.shape
    layers: Layers = []
    behind, busy = ground.mean(axis=0), ground.std(axis=0).max() > 35
    has_panel = rng.random() < (0.8 if busy else 0.4)
    if has_panel:
        behind = pick_colour(rng)
    colour = _contrasting(rng, behind)
    if has_panel:
        board, rim = _panel(rng, block, size)
        layers += [(board, behind), (rim * (rng.random() < 0.3), colour)]
    if rng.random() < 0.15:
        ink = cv2.dilate(ink, np.ones((1, 1 + size // rng.randint(10, 16)), np.uint8))
    effect = rng.random() * (0.3 if busy and not has_panel else 1)
    reach, side = max(1, round(size * rng.uniform(0.02, 0.08))), rng.choice([-1, 1])
    if effect < 0.14:
        if rng.random() < 0.4:
            colour = pick_colour(rng)  # the outline alone may carry the contrast
        layers.append((_grown(ink, reach), _contrasting(rng, colour, 60)))
    elif effect < 0.22:
        shadow = np.roll(ink, (reach, reach * side), axis=(0, 1))
        layers.append((cv2.GaussianBlur(shadow, (0, 0), reach * rng.uniform(0.2, 1)), behind * 0.25))
    elif effect < 0.28:  # solid letters, with their sides showing
        sides = np.max([np.roll(ink, (step, step * side), axis=(0, 1)) for step in range(1, reach + 2)], axis=0)
        layers.append((sides, colour * rng.uniform(0.1, 0.6)))
    elif effect < 0.32 and size > 24:  # relief: little but light and shade
        layers += _relief(ink, max(reach // 2, 1), rng.uniform(0.5, 1))
        colour = behind + (colour - behind) * rng.uniform(0, 0.4)
    elif effect < 0.35 and size > 24:  # a matrix of lamps
        pitch = max(3, size // 9)
        ink = ink * ((np.arange(height) % pitch > 0)[:, None] & (np.arange(width) % pitch > 0))
    if rng.random() < 0.2:  # worn paint
        ink = ink * np.clip(0.9 + 0.25 * smooth_noise(rng, width, height, rng.randint(4, 40)), 0.2, 1)
    if (fill := rng.random()) < 0.06:
        colour = _word_by_word(rng, block, colour, behind)
    elif fill < 0.12:  # metal
        colour = np.clip(colour + 45 * smooth_noise(rng, width, height, rng.randint(3, 14))[..., None], 0, 255)
    return [*layers, (ink, colour)]


def _relief(ink: np.ndarray, depth: int, strength: float) -> Layers:
    lit, shaded = (cv2.subtract(np.roll(ink, shift, axis=(0, 1)), ink) * strength for shift in (-depth, depth))
    return [(lit, WHITE), (shaded, 0 * WHITE)]


def overlay(rng: Random, block: Block, size: int, ground: np.ndarray) -> Layers:
    """Subtitles, which are pale with a dark outline, and watermarks, which let the picture through."""
    colour = np.array(rng.choice([WHITE] * 3 + [(255, 235, 60), pick_colour(rng) / 2 + 127]), np.float32)
    outline = _grown(block.ink, max(1, round(size * rng.uniform(0.02, 0.1))))
    if rng.random() < 0.3 and size > 18:
        edge = [(cv2.subtract(outline, block.ink) * rng.uniform(0.15, 0.7), 0 * WHITE)]
        edge = rng.choice([edge, _relief(block.ink, 1 + size // 40, rng.uniform(0.3, 0.8))])
        is_dark = ground.mean(axis=0) @ LUMA < 140
        return [*edge * (not is_dark or rng.random() < 0.5), (block.ink * rng.uniform(0.25, 0.6), colour)]
    darkness, opacity = rng.choice([1, 1, 1, 0.6, 0.3]), rng.choice([1, 1, 1, 1, 0.7])
    return [(outline * darkness * opacity, colour * 0.03), (block.ink * opacity, colour)]


def subtitle(rng: Random, block: Block, size: int, ground: np.ndarray) -> Layers:
    """Pale letters with an outline, a shadow or a dark box, as players draw them. Some are part sung, as in karaoke."""
    colour = np.array(rng.choice([WHITE] * 4 + [(255, 235, 40), pick_colour(rng) / 2 + 127]), np.float32)
    kind, reach = rng.random(), size * rng.uniform(0.03, 0.11)
    border = np.clip(reach + 1 - cv2.distanceTransform((block.ink < 128).view(np.uint8), cv2.DIST_L2, 3), 0, 1) * 255
    layers: Layers = [(border, 0 * WHITE)]
    if kind < 0.15:
        box = np.zeros_like(block.ink)
        pad = round(size * rng.uniform(0.08, 0.4)) if rng.random() < 0.6 else max(box.shape)
        for left, top, right, bottom in boxes_of_quads(block.quads).astype(int).tolist():
            cv2.rectangle(box, (left - pad, top - pad), (right + pad, bottom + pad), rng.choice([130, 180, 255]), -1)
        layers = [(box, 0 * WHITE)]
    elif kind < 0.45:
        shadow = np.roll(border, rng.randint(1, 3), axis=(0, 1)) * rng.uniform(0.5, 1)
        layers = [(cv2.GaussianBlur(shadow, (0, 0), rng.uniform(0.3, 1.5)), 0 * WHITE), *layers * (kind < 0.38)]
    elif kind < 0.52:
        colour = pick_colour(rng)
        layers = [(border, _contrasting(rng, colour, 90))]
    if rng.random() < 0.08:
        is_sung = np.arange(block.ink.shape[1])[None, :, None] < rng.random() * block.ink.shape[1]
        colour = np.where(is_sung, pick_colour(rng) * 0.7 + 76, colour).repeat(len(block.ink), axis=0)
    return [*layers, (block.ink, colour)]


def screen(rng: Random, block: Block, size: int, ground: np.ndarray) -> Layers:
    """Crisp letters on a flat pane; some are made of square pixels."""
    ink, layers, behind = block.ink, [], ground.mean(axis=0)
    if ground.std(axis=0).max() > 10 or rng.random() < 0.3:
        behind = pick_colour(rng)
        layers.append((_panel(rng, block, size)[0], behind))
    if size >= 24 and rng.random() < 0.2:
        scale = rng.uniform(11, 15) / size
        coarse = cv2.resize(ink, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        ink = 255 * (cv2.resize(coarse, ink.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT) > 0.35 * coarse.max())
    colour = _contrasting(rng, behind, 60)
    return [*layers, (ink, _word_by_word(rng, block, colour, behind) if rng.random() < 0.3 else colour)]


def flatten(layers: Layers) -> np.ndarray:
    """(height, width, 4) float32: RGB already multiplied by alpha, then alpha from 0 to 1."""
    sprite = np.zeros((*layers[0][0].shape, 4), np.float32)
    for mask, colour in layers:
        if mask.any():
            paint = np.concatenate([colour, np.ones((*colour.shape[:-1], 1))], axis=-1, dtype=np.float32)
            sprite += np.multiply(mask, 1 / 255, dtype=np.float32)[..., None] * (paint - sprite)
    return sprite
