"""Sparse optical flow between two frames: how the scene moved, and roughly where some words went."""

from dataclasses import dataclass

import cv2
import numpy as np

from tracking.picture import CODEC_NOISE, Picture

# These measures only have to come close, so they are taken on the first halving that is no wider than this.
FLOW_WIDTH, JUMP_WIDTH = 480, 640
_GRID = np.stack(np.meshgrid(np.linspace(0.08, 0.92, 8), np.linspace(0.1, 0.9, 5)), axis=-1).reshape(-1, 2)
# Three points on a word, as mixes of its corners. They zigzag, so that large letters offer an edge to some.
_ON_WORD = np.array([[0.52, 0.13, 0.07, 0.28], [0.15, 0.15, 0.35, 0.35], [0.13, 0.52, 0.28, 0.07]])
MAX_LAYERS, MIN_LAYER_POINTS = 3, 6
JUMP_MARGIN = 0.15  # of the picture
WINDOW = 8, 8
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05)


@dataclass(frozen=True)
class Flow:
    layers: np.ndarray  # (k, 2, 3) the shift, turn and zoom of each large part of the picture that moves as one
    shifts: np.ndarray  # (n, 2) for each word asked about


def _layers(points: np.ndarray, moved: np.ndarray, tolerance: float) -> np.ndarray:
    layers: list[np.ndarray] = []
    while len(layers) < MAX_LAYERS and len(points) >= MIN_LAYER_POINTS:
        layer, fits = cv2.estimateAffinePartial2D(
            points, moved, ransacReprojThreshold=tolerance, maxIters=60, refineIters=2
        )
        if layer is None or fits.sum() < MIN_LAYER_POINTS or not 0.7 < np.hypot(*layer[0, :2]) < 1.4:
            break  # no camera zooms that fast: it is a cut
        layers.append(layer)
        points, moved = points[fits[:, 0] == 0], moved[fits[:, 0] == 0]
    return np.array(layers or [np.eye(2, 3)])


def measure_flow(before: Picture, after: Picture, quads: np.ndarray, known: tuple[np.ndarray, np.ndarray]) -> Flow:
    """`known` holds the quads, before and after, of other words that have been found already."""
    octave = after.octave_within(FLOW_WIDTH)
    points = np.concatenate([_GRID * after.size, (_ON_WORD @ quads).reshape(-1, 2)]).astype(np.float32)
    small = points / 2**octave
    moved, status, _ = cv2.calcOpticalFlowPyrLK(
        before.plane(0, octave), after.plane(0, octave), small, small.copy(), winSize=WINDOW, criteria=_STOP
    )
    moved, found = moved * 2**octave, status[:, 0] > 0
    sources, targets = (
        np.concatenate([flowed[found], (_ON_WORD @ words).reshape(-1, 2)], dtype=np.float32)
        for flowed, words in zip((points, moved), known, strict=True)
    )
    shifts = np.sort((moved - points)[len(_GRID) :].reshape(-1, 3, 2), axis=1)[:, 1]
    return Flow(_layers(sources, targets, 2.0**octave), shifts)


def measure_jump(before: Picture, after: Picture, quads: np.ndarray) -> np.ndarray:
    """The one shift that best explains the change round these words, by phase correlation.

    Flow slips by a row on a page that scrolls, since rows look alike at the coarse scales where it starts.
    """
    octave = after.octave_within(JUMP_WIDTH)
    corners, reach = quads.reshape(-1, 2), JUMP_MARGIN * np.array(after.size)
    start, stop = (
        np.clip([corners.min(axis=0) - reach, corners.max(axis=0) + reach], 0, after.size).astype(int) >> octave
    )
    old, new = (picture.plane(0, octave)[start[1] : stop[1], start[0] : stop[0]] for picture in (before, after))
    if min(old.shape) < 8:
        return np.zeros(2)
    changed = cv2.dilate(cv2.absdiff(old, new), np.ones((7, 7), np.uint8)) > CODEC_NOISE  # or a still frame would win
    details = [cv2.Laplacian(part, cv2.CV_32F) * changed for part in (old, new)]
    return np.multiply(cv2.phaseCorrelate(details[0], details[1])[0], 2**octave)
