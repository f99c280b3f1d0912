"""Quads, boxes and the pixel grid.

A quad is (4, 2): x, y corners, clockwise from the top left of the text. A box is left, top, right, bottom.
Pixel (0, 0) covers the square from (0, 0) to (1, 1).
"""

import cv2
import numpy as np

from textdet import clipping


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


def overlaps(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair of convex quads that overlap: the index in `a`, that in `b`, and the area shared.

    Only quads on the same rows are compared, so a full page does not cost the square of its words.
    """
    quads = np.array(a, float, order="C"), np.array(b, float, order="C")
    boxes = p, q = np.empty((len(a), 4)), np.empty((len(b), 4))
    for some, own in zip(quads, boxes, strict=True):
        clipping.bound(some, own)
    order = q[:, 1].argsort(kind="stable")
    ranges = np.fmax.accumulate(q[order, 3]).searchsorted(p[:, 1]), q[order, 1].searchsorted(p[:, 3])
    room, scratch = 2 * (len(a) + len(b)), np.empty((2, clipping.MAX_CORNERS, 2))
    while True:
        pairs, shared = np.empty((2, room), np.intp), np.empty(room, np.float32)
        if (count := clipping.pair_up(quads, boxes, order, ranges, pairs, shared, scratch)) <= room:
            return pairs[0, :count], pairs[1, :count], shared[:count]
        room = count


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
