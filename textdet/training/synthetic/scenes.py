"""Synthetic scenes: signs, captions and lettering on a backdrop, with exact word quads."""

from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import cv2
import numpy as np

from textdet.evaluation.labels import Labels
from textdet.geometry import areas, boxes_of_quads, heights, intersections, quads_of_boxes
from textdet.training.synthetic import paint
from textdet.training.synthetic.backdrops import backdrop, flat_backdrop
from textdet.training.synthetic.camera import degrade, smooth_noise
from textdet.training.synthetic.phrases import Script
from textdet.training.synthetic.typeset import Block, typeset

LEGIBLE_HEIGHT = 6  # px; lower words are labelled as ignored
BLOCKS = 9  # tried in a scene

Style = Callable[[Random, Block, int, np.ndarray], paint.Layers]


def legible(quads: np.ndarray, width: int, height: int) -> np.ndarray:
    """Which words are high enough, and nearly whole, in a picture of this size."""
    frame = quads_of_boxes(np.array([[0, 0, width, height]], np.float32))
    return (intersections(quads, frame)[:, 0] >= 0.9 * areas(quads)) & (heights(quads) >= LEGIBLE_HEIGHT)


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
    if kind > 0.62 and not is_column:
        if kind < 0.75:  # a wall seen from the side: uprights stay upright
            points[:, 1] += points[:, 0] * rng.gauss(0, 0.25)
        elif kind < 0.85:
            angle += rng.gauss(0, 0.25)
        else:
            angle += rng.choice([rng.uniform(-1.57, 1.57), rng.uniform(-3.14, 3.14), rng.choice([-1.57, 1.57])])
    cos, sin = np.cos(angle), np.sin(angle)
    return points @ np.array([[cos, sin], [-sin, cos]])


def _add_block(
    rng: Random, image: np.ndarray, size: float, taken: list[np.ndarray], style: Style, script: Script | None
) -> np.ndarray:
    """Paint one block if there is room, and return its words' quads."""
    height, width = image.shape[:2]
    drawn_size = int(np.clip(size * 1.3, 12, 64))
    block = typeset(rng, drawn_size, 0.8 * width * drawn_size / size, script, on_screen=style is paint.screen)
    outline = quads_of_boxes(np.array([0, 0, *block.ink.shape[::-1]], np.float32))
    posed = _pose(rng, outline, size / drawn_size, block.is_column, level=style is not paint.sign)
    posed *= min(1.15 * (np.array([width, height]) / np.ptp(posed, axis=0)).min(), 1)
    half = np.minimum(np.abs(posed).max(axis=0) * 0.9, [width / 2, height / 2])
    for _ in range(12):
        centre = [rng.uniform(half[0], width - half[0]), rng.uniform(half[1], height - half[1])]
        corners = (posed + centre).astype(np.float32)
        if not taken or not intersections(corners[None], np.array(taken)).any():
            break
    else:
        return np.empty((0, 4, 2), np.float32)
    taken.append(corners)
    left, top, right, bottom = np.clip(boxes_of_quads(corners), 0, [width, height] * 2).round().astype(int)
    target = image[top:bottom, left:right]
    # warpPerspective puts pixel centres, not corners, on whole numbers.
    warp = cv2.getPerspectiveTransform(outline - 0.5, (corners - [left, top] - 0.5).astype(np.float32))
    sprite = paint.flatten(style(rng, block, drawn_size, target[::3, ::3].reshape(-1, 3)))
    sprite = cv2.warpPerspective(sprite, warp, (right - left, bottom - top))
    target[:] = target * (1 - sprite[..., 3:]) + sprite[..., :3]
    quads = cv2.perspectiveTransform(block.quads, cv2.getPerspectiveTransform(outline, corners))
    return quads if block.is_text else quads[:0]


def _cast_shadow(rng: Random, image: np.ndarray) -> None:
    """Shade with a sharp edge, as from a pole or a tree."""
    shade = smooth_noise(rng, image.shape[1], image.shape[0], rng.randint(2, 7)) * rng.uniform(3, 30)
    image *= 1 - rng.uniform(0.2, 0.55) * np.clip(shade, 0, 1)[..., None]


def synthetic_scene(
    rng: Random, photos: Sequence[Path] = (), script: Script | None = None, size: tuple[int, int] = (640, 448)
) -> tuple[np.ndarray, Labels]:
    """A uint8 RGB scene and its labels. `photos` are backdrops, and must be free of text."""
    kind = rng.choices(["street", "close-up", "video", "screen"], [46, 22, 22, 10])[0]
    width, height = (rng.randint(240, 400), rng.randint(130, 280)) if kind == "close-up" else size
    image = (flat_backdrop(rng, width, height) if kind == "screen" else backdrop(rng, width, height, photos)).astype(
        "f"
    )
    largest = rng.choice([30, 60, 60, 100])
    sizes = sorted((np.exp(rng.uniform(np.log(10), np.log(largest))) for _ in range(BLOCKS)), reverse=True)
    if kind == "close-up":
        sizes = [height * rng.uniform(0.25, 1.2), *sizes[rng.randint(6, BLOCKS) :]]
    styles: list[Style] = {"video": [paint.overlay, paint.subtitle, paint.sign], "screen": [paint.screen]}.get(
        kind, [paint.sign]
    )
    taken: list[np.ndarray] = []
    quads = np.concatenate([_add_block(rng, image, em, taken, rng.choice(styles), script) for em in sizes])
    by_camera = kind in ("street", "close-up")  # overlays are added after the camera, and escape most of its faults
    if by_camera and rng.random() < 0.15:
        _cast_shadow(rng, image)
    picture = degrade(rng, image.astype(np.uint8), strength=1 if by_camera else 0.3)
    return picture, Labels(quads, ~legible(quads, width, height))
