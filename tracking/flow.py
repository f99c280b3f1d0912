"""Sparse optical flow between two frames: how the scene moved, and roughly where each word went."""

from dataclasses import dataclass

import cv2
import numpy as np

from tracking.picture import Picture

_GRID = np.stack(np.meshgrid(np.linspace(0.08, 0.92, 8), np.linspace(0.1, 0.9, 5)), axis=-1).reshape(-1, 2)
# Three points on a word, as mixes of its corners. They zigzag, so that large letters offer an edge to some.
_ON_WORD = np.array([[0.52, 0.13, 0.07, 0.28], [0.15, 0.15, 0.35, 0.35], [0.13, 0.52, 0.28, 0.07]])
MAX_LAYERS, MIN_LAYER_POINTS = 3, 6
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05)


@dataclass(frozen=True)
class Flow:
    layers: np.ndarray  # (k, 2, 3) the shift, turn and zoom of each large part of the picture that moves as one
    shifts: np.ndarray  # (n, 2) for each word


def measure_flow(before: Picture, after: Picture, quads: np.ndarray) -> Flow:
    octave = after.flow_octave
    points = np.concatenate([_GRID * after.size, (_ON_WORD @ quads).reshape(-1, 2)]).astype(np.float32)
    small = points / 2**octave
    moved, status, _ = cv2.calcOpticalFlowPyrLK(
        before.octave(octave),
        after.octave(octave),
        small,
        small.copy(),
        winSize=(16, 16),
        maxLevel=3,
        criteria=_STOP,
    )
    moved, found = moved * 2**octave, status[:, 0] > 0
    layers: list[np.ndarray] = []
    while len(layers) < MAX_LAYERS and found.sum() >= MIN_LAYER_POINTS:
        layer, fits = cv2.estimateAffinePartial2D(
            points[found], moved[found], ransacReprojThreshold=2.0**octave, maxIters=60
        )
        if layer is None or fits.sum() < MIN_LAYER_POINTS or not 0.7 < np.hypot(*layer[0, :2]) < 1.4:
            break  # no camera zooms that fast: it is a cut
        layers.append(layer)
        found[found.copy()] = fits[:, 0] == 0
    shifts = np.sort((moved - points)[len(_GRID) :].reshape(-1, 3, 2), axis=1)[:, 1]
    return Flow(np.array(layers or [np.eye(2, 3)]), shifts)
