"""Synthetic scenes: signs, captions and lettering on a backdrop, with exact word quads."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import cv2
import numpy as np

from textdet.geometry import areas, boxes_of_quads, heights, intersections, quads_of_boxes
from textdet.labels import Labels
from textdet.training.backdrops import backdrop, pick_colour
from textdet.training.camera import degrade, smooth_noise
from textdet.training.typeset import Block, typeset

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
LEGIBLE_HEIGHT = 6  # px; lower words are labelled as ignored


def _contrasting(rng: Random, ground: np.ndarray) -> np.ndarray:
    """A colour that shows on `ground`: mostly well, sometimes faintly or by its hue alone."""
    needed = rng.choice([30, 60, 90, 110])
    while True:
        colour = pick_colour(rng)
        if abs((colour - ground) @ LUMA) > needed or np.ptp(colour - ground) > 5 * needed:
            return colour


def _layers(rng: Random, block: Block, size: int, ground: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The masks and colours that paint a block over `ground` pixels, from the back to the front."""
    ink = block.ink
    height, width = ink.shape
    layers = []
    behind = ground.mean(axis=0)
    busy = ground.std(axis=0).max() > 35
    has_panel = rng.random() < (0.8 if busy else 0.4)
    if has_panel:
        behind = pick_colour(rng)
        layers.append((np.full_like(ink, rng.choice([255, 255, 255, 200])), behind))
    colour = _contrasting(rng, behind)
    if has_panel and rng.random() < 0.3:
        border = cv2.rectangle(np.zeros_like(ink), (1, 1), (width - 2, height - 2), 255, max(1, size // 14))
        layers.append((border, colour))
    if rng.random() < 0.12:
        ink = cv2.dilate(ink, np.ones((1, 1 + size // 14), np.uint8))
    effect = rng.random() * (0.3 if busy and not has_panel else 1)
    reach = max(1, round(size * rng.uniform(0.02, 0.08)))
    if effect < 0.14:
        pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2)
        if rng.random() < 0.4:
            colour = pick_colour(rng)  # the outline alone may carry the contrast
        layers.append((cv2.dilate(ink, pen), _contrasting(rng, colour)))
    elif effect < 0.25:
        shadow = np.roll(ink, (reach, reach * rng.choice([-1, 1])), axis=(0, 1))
        layers.append((cv2.GaussianBlur(shadow, (0, 0), reach * rng.uniform(0.2, 1)), behind * 0.25))
    elif effect < 0.28 and size > 24:  # a matrix of lamps
        pitch = max(3, size // 9)
        ink = ink * ((np.arange(height) % pitch > 0)[:, None] & (np.arange(width) % pitch > 0))
    if rng.random() < 0.2:  # worn paint
        wear = smooth_noise(rng, width, height, rng.randint(4, 40))
        ink = (ink * np.clip(0.9 + 0.25 * wear, 0.2, 1)).astype(np.uint8)
    return [*layers, (ink, colour)]


def _caption_layers(rng: Random, block: Block, size: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Subtitles and watermarks: pale letters straight on the picture, most with a dark outline."""
    colour = np.array(rng.choice([(255, 255, 255)] * 3 + [(255, 235, 60), pick_colour(rng) / 2 + 127]), np.float32)
    reach = max(1, round(size * rng.uniform(0.02, 0.1)))
    outline = cv2.dilate(block.ink, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2))
    darkness, opacity = rng.choice([1, 1, 1, 0.6, 0.3]), rng.choice([1, 1, 1, 1, 0.7])
    return [
        ((outline * darkness * opacity).astype(np.uint8), colour * 0.03),
        ((block.ink * opacity).astype(np.uint8), colour),
    ]


def _pose(rng: Random, outline: np.ndarray, scale: float, is_column: bool, level: bool) -> np.ndarray:
    """Where the corners of a block go, around the origin: squeezed, sheared, foreshortened and turned."""
    kind = 0 if level else rng.random()
    points = (outline - outline.mean(axis=0)) * scale * [np.exp(rng.gauss(-0.05, 0.2)), 1]
    angle = np.pi / 2 * is_column
    if kind > 0.35:
        slant = np.clip(rng.gauss(0, 0.12), -0.3, 0.3)
        points[:, 1] *= 1 + slant * np.sign(points[:, 0])
        points[:, 0] += points[:, 1] * rng.gauss(0, rng.choice([0.08, 0.08, 0.08, 0.35]))
        angle += rng.gauss(0, 0.04)
    if kind > 0.7 and not is_column:
        if kind < 0.84:  # a wall seen from the side: uprights stay upright
            points[:, 1] += points[:, 0] * rng.gauss(0, 0.25)
        else:
            angle += rng.gauss(0, 0.25) if kind < 0.94 else rng.uniform(-1.57, 1.57)
    cos, sin = np.cos(angle), np.sin(angle)
    return points @ np.array([[cos, sin], [-sin, cos]])


def _add_block(
    rng: Random, image: np.ndarray, size: float, taken: list[np.ndarray], is_caption: bool
) -> np.ndarray | None:
    """Paint one block where there is room, and return its words' quads."""
    height, width = image.shape[:2]
    drawn_size = int(np.clip(size * 1.3, 12, 72))
    block, is_column = typeset(rng, drawn_size, 0.8 * width * drawn_size / size)
    outline = quads_of_boxes(np.array([0, 0, *block.ink.shape[::-1]], np.float32))
    posed = _pose(rng, outline, size / drawn_size, is_column, level=is_caption)
    half = np.minimum(np.abs(posed).max(axis=0) * 0.9, [width / 2, height / 2])
    for _ in range(12):
        centre = [rng.uniform(half[0], width - half[0]), rng.uniform(half[1], height - half[1])]
        corners = (posed + centre).astype(np.float32)
        if not taken or not intersections(corners[None], np.array(taken)).any():
            break
    else:
        return None
    taken.append(corners)
    left, top, right, bottom = np.clip(boxes_of_quads(corners), 0, [width, height] * 2).round().astype(int)
    target = image[top:bottom, left:right]
    # warpPerspective puts pixel centres, not corners, on whole numbers.
    warp = cv2.getPerspectiveTransform(outline - 0.5, (corners - [left, top] - 0.5).astype(np.float32))
    ground = target[::2, ::2].reshape(-1, 3)
    for mask, colour in (
        _caption_layers(rng, block, drawn_size) if is_caption else _layers(rng, block, drawn_size, ground)
    ):
        alpha = cv2.warpPerspective(mask, warp, (right - left, bottom - top)).astype(np.float32) / 255
        target += alpha[..., None] * (colour - target)
    return cv2.perspectiveTransform(block.quads, cv2.getPerspectiveTransform(outline, corners))


def synthetic_scene(
    rng: Random, photos: Sequence[Path] = (), *, width: int = 640, height: int = 448
) -> tuple[np.ndarray, Labels]:
    """A uint8 RGB scene and its labels. `photos` are backdrops, and must be free of text."""
    image = backdrop(rng, width, height, photos).astype(np.float32)
    largest = rng.choice([30, 60, 60, 100, 180])
    sizes = sorted((np.exp(rng.uniform(np.log(10), np.log(largest))) for _ in range(9)), reverse=True)
    taken: list[np.ndarray] = []
    is_video = rng.random() < 0.3  # captions are added after the camera, so they escape most of its faults
    blocks = [_add_block(rng, image, size, taken, is_video and rng.random() < 0.6) for size in sizes]
    quads = np.concatenate([block for block in blocks if block is not None])
    frame = quads_of_boxes(np.array([[0, 0, width, height]], np.float32))
    cut_off = intersections(quads, frame)[:, 0] < 0.9 * areas(quads)
    return degrade(rng, image.astype(np.uint8), strength=0.3 if is_video else 1), Labels(
        quads, cut_off | (heights(quads) < LEGIBLE_HEIGHT)
    )
