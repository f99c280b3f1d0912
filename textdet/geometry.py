"""Quads, boxes and the pixel grid.

A quad is (4, 2): x, y corners, clockwise from the top left of the text. A box is left, top, right, bottom.
Pixel (0, 0) covers the square from (0, 0) to (1, 1).
"""

from typing import Literal

import cv2
import numpy as np


def half_size(a: int, b: int) -> tuple[int, int]:
    return (a + 1) // 2, (b + 1) // 2


def halve(image: np.ndarray) -> np.ndarray:
    """The mean of each 2x2 block. An odd side gets one more row or column first, so the scale is exact."""
    height, width = image.shape[:2]
    if height % 2 or width % 2:
        image = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(image, half_size(width, height), interpolation=cv2.INTER_AREA)


def boxes_of_quads(quads: np.ndarray) -> np.ndarray:
    return np.concatenate([quads.min(axis=-2), quads.max(axis=-2)], axis=-1)


def quads_of_boxes(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., np.array([[0, 1], [2, 1], [2, 3], [0, 3]])]


def areas(quads: np.ndarray) -> np.ndarray:
    return np.abs(cross(quads[..., 2, :] - quads[..., 0, :], quads[..., 3, :] - quads[..., 1, :])) / 2


def runs(quads: np.ndarray) -> np.ndarray:
    """The vector from the middle of each quad's first end to the middle of its last."""
    return (quads[..., 1, :] + quads[..., 2, :] - quads[..., 0, :] - quads[..., 3, :]) / 2


def lengths(quads: np.ndarray) -> np.ndarray:
    run = runs(quads)
    return np.hypot(run[..., 0], run[..., 1])


def heights(quads: np.ndarray) -> np.ndarray:
    return areas(quads) / np.maximum(lengths(quads), 1e-6)


def angles(quads: np.ndarray) -> np.ndarray:
    """The direction of reading in radians, clockwise on screen from the x axis."""
    run = runs(quads)
    return np.arctan2(run[..., 1], run[..., 0])


def axes(angle: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors along text at this angle, and from its top to its bottom."""
    along = np.empty((*np.shape(angle), 2), np.result_type(angle))
    along[..., 0], along[..., 1] = np.cos(angle), np.sin(angle)
    return along, along[..., ::-1] * np.array([-1, 1], np.int8)


def turn_between(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The least turn from lines at angles `a` to lines at `b`. A line has no front, so it is a quarter turn at most."""
    return (b - a + np.pi / 2) % np.pi - np.pi / 2


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def transform(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Move points (..., 2) by a 2x3 affine matrix."""
    return points @ matrix[:, :2].T + matrix[:, 2]


def _starting_within(spans: np.ndarray, starts: np.ndarray, side: Literal["left", "right"]) -> np.ndarray:
    """(2, m): each span (n, 2) with each of the `starts` inside it."""
    order = np.argsort(starts)
    first, last = np.searchsorted(starts[order], spans[:, 0], side), np.searchsorted(starts[order], spans[:, 1])
    counts = np.maximum(last - first, 0)
    span = np.repeat(np.arange(len(spans)), counts)
    return np.stack([span, order[np.arange(len(span)) + (first - np.cumsum(counts) + counts)[span]]])


def overlaps(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair of convex quads that overlap: the index in `a`, that in `b`, and the area shared.

    Only quads on the same rows are compared, so a full page does not cost the square of its words.
    """
    p, q = boxes_of_quads(a), boxes_of_quads(b)
    i, j = np.hstack(
        [_starting_within(p[:, 1::2], q[:, 1], "left"), _starting_within(q[:, 1::2], p[:, 1], "right")[::-1]]
    )
    near = (p[i, 0] < q[j, 2]) & (q[j, 0] < p[i, 2])
    i, j = i[near], j[near]
    pairs = zip(a[i].astype(np.float32), b[j].astype(np.float32), strict=True)
    shared = np.array([cv2.intersectConvexConvex(*pair)[0] for pair in pairs], np.float32)
    return i[shared > 0], j[shared > 0], shared[shared > 0]


def touch_any(quads: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Whether the upright box round each quad overlaps any of the `boxes`."""
    own = boxes_of_quads(quads)[:, None]
    return np.any(np.all((own[..., :2] < boxes[:, 2:]) & (boxes[:, :2] < own[..., 2:]), axis=2), axis=1)


def intersections(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(len(a), len(b)): the area that each pair of convex quads shares."""
    table, (i, j, shared) = np.zeros((len(a), len(b)), np.float32), overlaps(a, b)
    table[i, j] = shared
    return table


def ious(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(len(a), len(b)): intersection over union of each pair of convex quads."""
    shared = intersections(a, b)
    return shared / np.maximum(areas(a)[:, None] + areas(b) - shared, 1e-6)
