"""Sparse optical flow between two frames: how the camera moved, and roughly where each word went."""

from dataclasses import dataclass

import cv2
import numpy as np

from tracking.picture import Picture

_GRID = np.stack(np.meshgrid(np.linspace(0.08, 0.92, 7), np.linspace(0.1, 0.9, 4)), axis=-1).reshape(-1, 2)
# Three points on a word, as mixes of its corners. They zigzag, so that large letters offer an edge to some.
_ON_WORD = np.array([[0.52, 0.13, 0.07, 0.28], [0.15, 0.15, 0.35, 0.35], [0.13, 0.52, 0.28, 0.07]])
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05)


@dataclass(frozen=True)
class Flow:
    camera: np.ndarray  # 2x3: the shift, turn and zoom of most of the picture
    shifts: np.ndarray  # (n, 2) for each word


def measure_flow(before: Picture, after: Picture, quads: np.ndarray) -> Flow:
    octave = after.flow_octave
    points = np.concatenate([_GRID * after.size, (_ON_WORD @ quads).reshape(-1, 2)]).astype(np.float32)
    small = points / 2**octave
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before.octave(octave),
        after.octave(octave),
        small,
        small.copy(),
        winSize=(16, 16),
        maxLevel=3,
        criteria=_STOP,
    )
    moved, found = moved * 2**octave, found[:, 0] > 0
    camera = None
    if found.sum() >= 4:
        camera, _ = cv2.estimateAffinePartial2D(
            points[found], moved[found], ransacReprojThreshold=2.0**octave, maxIters=60
        )
    if camera is None or not 0.7 < np.hypot(*camera[0, :2]) < 1.4:  # no camera zooms that fast: it is a cut
        camera = np.eye(2, 3)
    return Flow(camera, np.sort((moved - points)[len(_GRID) :].reshape(-1, 3, 2), axis=1)[:, 1])
