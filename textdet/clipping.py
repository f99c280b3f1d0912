"""The kernels that find which convex quads overlap, and by how much."""

import numpy as np

from textdet.runtime.kernels import brief_kernel, part

MAX_CORNERS = 64  # each of four cuts can double a polygon that is not convex
LEAST_AREA = 1e-6  # less is rounding, where two quads only touch


@brief_kernel
def bound(quads: np.ndarray, boxes: np.ndarray) -> None:
    """The upright box round each quad."""
    for n in range(len(quads)):
        for axis in range(2):
            a, b, c, d = quads[n, 0, axis], quads[n, 1, axis], quads[n, 2, axis], quads[n, 3, axis]
            boxes[n, axis], boxes[n, axis + 2] = min(a, b, c, d), max(a, b, c, d)


@part
def _signed_area(corners: np.ndarray, count: int) -> float:
    total = 0.0
    for k in range(2, count):
        ax, ay = corners[k - 1, 0] - corners[0, 0], corners[k - 1, 1] - corners[0, 1]
        total += ax * (corners[k, 1] - corners[0, 1]) - ay * (corners[k, 0] - corners[0, 0])
    return total / 2


@part
def _shared_area(quad: np.ndarray, window: np.ndarray, scratch: np.ndarray) -> float:
    """Cut `quad` along each side of the `window` in turn (Sutherland and Hodgman)."""
    inward, count = np.sign(_signed_area(window, 4)), 4
    for k in range(4):
        scratch[0, k, 0], scratch[0, k, 1] = quad[k, 0], quad[k, 1]
    for side in range(4):
        corners, cut, kept = scratch[side % 2], scratch[1 - side % 2], 0
        x, y = window[side - 1, 0], window[side - 1, 1]
        dx, dy = inward * (window[side, 0] - x), inward * (window[side, 1] - y)
        for k in range(count):
            ax, ay = corners[(k or count) - 1, 0], corners[(k or count) - 1, 1]
            bx, by = corners[k, 0], corners[k, 1]
            a_depth, b_depth = dx * (ay - y) - dy * (ax - x), dx * (by - y) - dy * (bx - x)
            if (a_depth < 0) != (b_depth < 0):
                share = a_depth / (a_depth - b_depth)
                cut[kept, 0], cut[kept, 1], kept = ax + share * (bx - ax), ay + share * (by - ay), kept + 1
            if b_depth >= 0:
                cut[kept, 0], cut[kept, 1], kept = bx, by, kept + 1
        count = kept
    return abs(inward * _signed_area(scratch[0], count))


@brief_kernel
def pair_up(
    quads: tuple[np.ndarray, np.ndarray],
    boxes: tuple[np.ndarray, np.ndarray],
    order: np.ndarray,
    ranges: tuple[np.ndarray, np.ndarray],
    pairs: np.ndarray,
    shared: np.ndarray,
    scratch: np.ndarray,
) -> int:
    """Try each quad of the first list with its range of the second, taken in this `order`.

    Note as many overlapping pairs as there is room for, and return how many there are.
    """
    (a, b), (p, q), (starts, stops), count = quads, boxes, ranges, 0
    for i in range(len(a)):
        for j in order[starts[i] : stops[i]]:
            if p[i, 0] < q[j, 2] and q[j, 0] < p[i, 2] and p[i, 1] < q[j, 3]:
                area = _shared_area(a[i], b[j], scratch)
                if area > LEAST_AREA and count < len(shared):
                    pairs[0, count], pairs[1, count], shared[count] = i, j, area
                count += int(area > LEAST_AREA)
    return count
