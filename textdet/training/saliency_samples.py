"""Examples for the saliency network: square crops of scenes, and which of their cells hold text."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from textdet.geometry import areas, halve, heights, transform
from textdet.methods.default.saliency import CELL, blocks
from textdet.planes import Planes
from textdet.training.corpus import Scene, load_scene
from textdet.training.recipe import Examples

SIDE = 256
SCENES_PER_ROUND, CROPS = 500, 4  # of each scene: one round a word, and the others anywhere
TURNED = 0.3  # the share of crops that are
MAX_REPEATS = 20  # of a scene in a round, where there are few
# A word that is passed over is lost, where a needless search only costs time. So text weighs more than its ground,
# and each word has a weight of its own besides, which its cells share: small words count most.
TEXT_WEIGHT, WORD_WEIGHT, LARGE_HEIGHT = 3, 60, 48
FINE = 4  # px: quads are drawn at this resolution, and then pooled into cells


def _covered(quads: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(rows, k, columns, k): at k by k points in each cell of a crop, the largest value of the quads that lie there."""
    canvas = np.zeros((SIDE // FINE, SIDE // FINE), np.float32)
    for n in np.argsort(values):
        cv2.fillConvexPoly(canvas, np.round(16 * (quads[n] / FINE - 0.5)).astype(np.int32), float(values[n]), shift=4)
    return canvas.reshape(SIDE // CELL, CELL // FINE, SIDE // CELL, CELL // FINE)


def saliency_targets(scene: Scene, view: np.ndarray) -> np.ndarray:
    """(2, cells, cells) for a crop: whether each cell holds text, and its weight in the loss.

    Cells that a word only grazes, or that hold illegible text, are neither right nor wrong.
    """
    quads, legible = transform(scene.labels.quads, view), ~scene.labels.ignored
    words = quads[legible]
    weights = (TEXT_WEIGHT + WORD_WEIGHT / (1 + areas(words) / CELL**2)) / (1 + heights(words) / LARGE_HEIGHT / 4)
    drawn = _covered(words, weights)
    is_text = (drawn > 0).mean(axis=(1, 3)) > 0.2
    touched = _covered(quads, np.ones(len(quads))).max(axis=(1, 3))
    is_ground = (cv2.dilate(touched, np.ones((1, 3), np.uint8)) == 0) & (not scene.partial)
    return np.stack([is_text, np.where(is_text, drawn.max(axis=(1, 3)), is_ground)], dtype=np.float32)


def _view(rng: np.random.Generator, corner: np.ndarray) -> np.ndarray:
    """The map from a scene to its crop at this corner. Photos show too few tilted words, so some crops are turned."""
    degrees = rng.uniform(-180, 180) * rng.choice([0.3, 1]) if rng.random() < TURNED else 0
    view = cv2.getRotationMatrix2D((corner + SIDE / 2).tolist(), degrees, 1)
    view[:, 2] -= corner
    return view


def _crop(planes: Planes, view: np.ndarray) -> list[np.ndarray]:
    """The edges are repeated where it runs off the picture."""
    return [
        cv2.warpAffine(plane, view / [1, 1, pixel], (SIDE // pixel, SIDE // pixel), borderMode=cv2.BORDER_REPLICATE)
        for plane, pixel in zip(planes.channels, (1, 2, 2), strict=True)
    ]


def _recoloured(rng: np.random.Generator, y: np.ndarray, u: np.ndarray, v: np.ndarray) -> Planes:
    """In other hues, fainter, and now and then as a negative, or with its contrast in colour alone."""
    gain = min(np.exp(rng.normal(0, 0.6)), 1.15) * rng.choice([1, 1, 1, -1])
    hue, saturation = rng.uniform(0, 2 * np.pi) * rng.integers(2), np.exp(rng.normal(-0.15, 0.3))
    mix = saturation * np.array([[np.cos(hue), -np.sin(hue)], [np.sin(hue), np.cos(hue)]])
    if rng.random() < 0.04:
        u, gain = halve(y), gain * rng.uniform(0, 0.15)
    u, v = cv2.split(cv2.transform(cv2.merge([u, v]), np.column_stack([mix, 128 - 128 * mix.sum(axis=1)])))
    level = 128 * (1 - gain) + rng.uniform(-120, 120) * max(1 - abs(gain), 0)
    return Planes(cv2.addWeighted(y, gain, y, 0, level), u, v)


def saliency_round(files: Sequence[Path], seed: int, number: int) -> Examples:
    rng, crops, targets = np.random.default_rng([seed, number]), [], []
    for index in np.resize(rng.permutation(len(files)), min(SCENES_PER_ROUND, MAX_REPEATS * len(files))).tolist():
        scene = load_scene(files[index])
        room = np.maximum(np.subtract(scene.planes.size, SIDE), 0)
        corners = rng.uniform(-SIDE / 4, room + SIDE / 4, (CROPS, 2))
        if len(words := scene.labels.quads[~scene.labels.ignored]):
            corners[0] = rng.choice(words).mean(axis=0) - rng.uniform(0, SIDE, 2)
        for corner in corners.clip(0, room).astype(int)[: 1 if scene.partial else CROPS] // 2 * 2:
            view = _view(rng, corner)
            crops.append(blocks(_recoloured(rng, *_crop(scene.planes, view))))
            targets.append(saliency_targets(scene, view))
    order = rng.permutation(len(crops))
    return np.array(crops)[order], np.array(targets)[order]
