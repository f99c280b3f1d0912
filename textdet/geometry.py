"""Quads and boxes.

A quad is (4, 2): x, y corners, clockwise from the top left of the text. A box is left, top, right, bottom.
Pixel (0, 0) covers the square from (0, 0) to (1, 1).
"""

import cv2
import numpy as np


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
    return np.linalg.norm(runs(quads), axis=-1)


def heights(quads: np.ndarray) -> np.ndarray:
    return areas(quads) / np.maximum(lengths(quads), 1e-6)


def angles(quads: np.ndarray) -> np.ndarray:
    """The direction of reading in radians, clockwise on screen from the x axis."""
    run = runs(quads)
    return np.arctan2(run[..., 1], run[..., 0])


def axes(angle: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors along text at this angle, and from its top to its bottom."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.stack([cos, sin], axis=-1), np.stack([-sin, cos], axis=-1)


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def transform(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Move points (..., 2) by a 2x3 affine matrix."""
    return points @ matrix[:, :2].T + matrix[:, 2]


def intersections(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(len(a), len(b)): the area that each pair of convex quads shares."""
    p, q = boxes_of_quads(a).T[:, :, None], boxes_of_quads(b).T[:, None]
    near = (p[0] < q[2]) & (q[0] < p[2]) & (p[1] < q[3]) & (q[1] < p[3])
    a, b = a.astype(np.float32), b.astype(np.float32)
    shared = np.zeros(near.shape, np.float32)
    for i, j in zip(*np.nonzero(near), strict=True):
        shared[i, j] = max(cv2.intersectConvexConvex(a[i], b[j])[0], 0)
    return shared


def ious(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(len(a), len(b)): intersection over union of each pair of convex quads."""
    shared = intersections(a, b)
    return shared / np.maximum(areas(a)[:, None] + areas(b) - shared, 1e-6)
