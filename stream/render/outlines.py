"""Outlines that show on any ground: a bright line with a dark rim, just outside each quad."""

import numpy as np

from textdet.runtime.kernels import kernel, part

GAP, RIM = 0.5, 1.0  # px between a quad and its line, and of the rim round the line


@part
def _span(edges: np.ndarray, y: float, reach: float, width: int) -> tuple[int, int]:
    """The start and stop of the pixels in a row that lie within `reach` of every edge's inner side."""
    low, high = 0.0, float(width)
    for n in range(4):
        room = reach - edges[n, 1] * y - edges[n, 2]
        if edges[n, 0] > 1e-6:
            high = min(high, room / edges[n, 0])
        elif edges[n, 0] < -1e-6:
            low = max(low, room / edges[n, 0])
        elif room < 0:
            return 0, 0
    return (int(low + 0.5), int(high + 0.5)) if low < high else (0, 0)


@part
def _find_edges(quad: np.ndarray, pixel: int, edges: np.ndarray) -> None:
    """For each side, the a, b and c by which a x + b y + c is how many px a place in the plane lies outside it."""
    for n in range(4):
        x, y = quad[n, 0], quad[n, 1]
        dx, dy = quad[(n + 1) % 4, 0] - x, quad[(n + 1) % 4, 1] - y
        length = max((dx * dx + dy * dy) ** 0.5, 1e-9)
        a, b = dy / length, -dx / length
        edges[n, 0], edges[n, 1], edges[n, 2] = a * pixel, b * pixel, -a * x - b * y


@part
def _shares(distance: float, width: float, pixel: int) -> tuple[int, int]:
    """How much of a pixel at this distance lies under line and rim, and how much under the line, in 256ths."""
    inside = min(max((GAP - distance) / pixel + 0.5, 0.0), 1.0)
    line = min(max((GAP + width - distance) / pixel + 0.5, 0.0), 1.0)
    rim = min(max((GAP + width + RIM - distance) / pixel + 0.5, 0.0), 1.0)
    return int(256 * (rim - inside)), int(256 * (line - inside))


@kernel
def draw_outlines(
    plane: np.ndarray, pixel: int, quads: np.ndarray, widths: np.ndarray, values: np.ndarray, dark: int
) -> None:
    """Draw in place on a plane whose pixels are `pixel` px. The quads run clockwise; `widths` are their lines'."""
    edges = np.empty((4, 3))
    for n in range(len(quads)):
        _find_edges(quads[n], pixel, edges)
        width, value, reach = widths[n], values[n], GAP + widths[n] + RIM + pixel / 2
        ys = quads[n, 0, 1], quads[n, 1, 1], quads[n, 2, 1], quads[n, 3, 1]
        top, bottom = int((min(ys) - 1.5 * reach) / pixel), int((max(ys) + 1.5 * reach) / pixel) + 1
        xs = quads[n, 0, 0], quads[n, 1, 0], quads[n, 2, 0], quads[n, 3, 0]
        left, right = int((min(xs) - 1.5 * reach) / pixel), int((max(xs) + 1.5 * reach) / pixel) + 1
        for row in range(max(top, 0), min(bottom, plane.shape[0])):
            y = row + 0.5
            start, stop = _span(edges, y, reach, plane.shape[1])
            hole_start, hole_stop = _span(edges, y, GAP - pixel / 2, plane.shape[1])
            a0, a1, a2, a3 = edges[0, 0], edges[1, 0], edges[2, 0], edges[3, 0]
            c0, c1 = edges[0, 1] * y + edges[0, 2], edges[1, 1] * y + edges[1, 2]
            c2, c3 = edges[2, 1] * y + edges[2, 2], edges[3, 1] * y + edges[3, 2]
            for first, last in (start, max(hole_start, start)), (max(hole_stop, start), stop):
                for column in range(np.uint64(max(first, left, 0)), np.uint64(max(min(last, right), 0))):
                    x = column + 0.5
                    covered, line = _shares(max(a0 * x + c0, a1 * x + c1, a2 * x + c2, a3 * x + c3), width, pixel)
                    old = plane[row, column]
                    plane[row, column] = (old * (256 - covered) + dark * (covered - line) + value * line + 128) >> 8
