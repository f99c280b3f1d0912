"""What a word looks like: to pin its box to it, and to tell when it is covered, gone or replaced.

Pictures are compared by their gradients, and only where the word has edges, so neither the light nor a
background that moves behind a caption matters much.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from textdet.geometry import heights, lengths
from tracking.picture import Picture

TEXT_ROWS = 12  # samples over a word's height; one more lies outside each side
MAX_COLUMNS = 240
CELL = 6  # columns: about one letter
MIN_EDGE = 1.0  # grey values a sample. A word with less has nothing to follow
RESHAPE = 0.9  # the likeness from which a box may change shape; what covers part of a word would warp it
# On the shift, stretch and shear of x, then of y: first for a box that may only move, then for a free one.
_DAMPING = np.array([np.diag([0.01, 1e3, 1e3, 0.01, 1e3, 1e3]), np.diag([0.01, 0.05, 0.5, 0.01, 0.05, 0.3])])
STEPS = 5
SEARCH = 14  # samples each way, when looking for a lost word


@dataclass(frozen=True)
class Match:
    quad: np.ndarray
    likeness: float  # 1 for the same picture, near 0 for another
    cells: np.ndarray  # the same, letter by letter


class Template:
    def __init__(self, picture: Picture, quad: np.ndarray) -> None:
        aspect = float(lengths(quad) / max(heights(quad), 1e-3))
        self._shape = TEXT_ROWS + 2, int(np.clip(round(TEXT_ROWS * aspect), CELL, MAX_COLUMNS)) + 2
        self._octave = max(int(np.log2(max(float(heights(quad)), 1) / TEXT_ROWS * 1.25)), 0)
        values, inside = self._cut(picture, quad, 0)
        dy, dx = np.gradient(values)
        edge = np.hypot(dx, dy) * inside
        edge[[0, -1]] = edge[:, [0, -1]] = 0
        self.has_edges = bool(edge.mean() > MIN_EDGE)
        weight = np.minimum(edge / (1.5 * edge.mean() + 1e-6), 1)
        self._layers = np.stack([values, dx, dy, weight]).astype(np.float32)
        v, u = np.meshgrid(*(np.linspace(-1, 1, side) for side in self._shape), indexing="ij")
        slopes = np.stack([dx, dx * u, dx * v, dy, dy * u, dy * v]).reshape(6, -1)
        hessian = slopes * weight.ravel() @ slopes.T
        self._solvers = np.linalg.inv(hessian + _DAMPING * (np.trace(hessian) / 6 + 1))

    def _cut(self, picture: Picture, quad: np.ndarray, margin: int) -> tuple[np.ndarray, np.ndarray]:
        values, inside = np.empty((2, self._shape[0] + 2 * margin, self._shape[1] + 2 * margin), np.float32)
        _sample(picture.octave(self._octave), quad / 2**self._octave, margin + 1, values, inside)
        return values, inside

    def compare(self, picture: Picture, quad: np.ndarray, steps: int = 0) -> Match:
        """How like the word the picture is at `quad`, after `steps` that each move the quad to fit better."""
        small = quad / 2**self._octave
        cells = np.empty((self._shape[1] - 2) // CELL)
        likeness = _align(picture.octave(self._octave), small, self._layers, self._solvers, steps, cells)
        return Match(small * 2**self._octave, likeness, cells)

    def align(self, picture: Picture, quad: np.ndarray) -> Match:
        return self.compare(picture, quad, STEPS)

    def search(self, picture: Picture, quad: np.ndarray) -> Match:
        """The best match within about a word's height of `quad`."""
        around = cv2.Sobel(self._cut(picture, quad, SEARCH)[0], -1, 1, 0, ksize=1)
        column, row = cv2.minMaxLoc(cv2.matchTemplate(around, self._layers[1], cv2.TM_CCORR_NORMED))[3]
        shift = (quad[1] - quad[0]) * (column - SEARCH) / (self._shape[1] - 2) + (quad[3] - quad[0]) * (
            row - SEARCH
        ) / TEXT_ROWS
        return self.align(picture, quad + shift)


@njit(nogil=True, cache=True, fastmath=True)
def _sample(image: np.ndarray, quad: np.ndarray, margin: int, values: np.ndarray, inside: np.ndarray) -> None:
    """Sample a quad and `margin` more samples round it, bilinearly, and note which lie inside the image."""
    height, width = image.shape
    rows, columns = values.shape
    for i in range(rows):
        down = (i + 0.5 - margin) / (rows - 2 * margin)
        x0, y0 = quad[0, 0] + (quad[3, 0] - quad[0, 0]) * down, quad[0, 1] + (quad[3, 1] - quad[0, 1]) * down
        x1, y1 = quad[1, 0] + (quad[2, 0] - quad[1, 0]) * down, quad[1, 1] + (quad[2, 1] - quad[1, 1]) * down
        dx, dy = (x1 - x0) / (columns - 2 * margin), (y1 - y0) / (columns - 2 * margin)
        for j in range(columns):
            x, y = x0 + dx * (j + 0.5 - margin) - 0.5, y0 + dy * (j + 0.5 - margin) - 0.5
            inside[i, j] = (x >= 0) & (x <= width - 1) & (y >= 0) & (y <= height - 1)
            x, y = min(max(x, 0), width - 1), min(max(y, 0), height - 1)
            left, top = np.uint32(min(np.uint32(x), width - 1)), np.uint32(min(np.uint32(y), height - 1))
            right, bottom = np.uint32(min(left + 1, width - 1)), np.uint32(min(top + 1, height - 1))
            upper = image[top, left] * (1 - x + left) + image[top, right] * (x - left)
            lower = image[bottom, left] * (1 - x + left) + image[bottom, right] * (x - left)
            values[i, j] = upper + (lower - upper) * (y - top)


@njit(nogil=True, cache=True, fastmath=True)
def _correlate(
    values: np.ndarray, inside: np.ndarray, layers: np.ndarray, cells: np.ndarray
) -> tuple[float, float, float]:
    """Fill `cells`. Return the gradients' correlation, and the gain and offset from the template to `values`.

    Vertical gradients count half: any word in the same font has its top and its foot in the same rows.
    """
    rows, columns = values.shape
    sums = np.zeros((len(cells), 3))
    total = mean_seen = mean_known = 1e-6
    for j in range(1, columns - 1):
        both = seen = known = 0.0
        for i in range(1, rows - 1):
            weight = layers[3, i, j] * inside[i, j]
            dx, dy = (values[i, j + 1] - values[i, j - 1]) / 2, (values[i + 1, j] - values[i - 1, j]) / 2
            both += weight * (dx * layers[1, i, j] + dy * layers[2, i, j] / 2)
            seen += weight * (dx * dx + dy * dy / 2)
            known += weight * (layers[1, i, j] * layers[1, i, j] + layers[2, i, j] * layers[2, i, j] / 2)
            total += weight
            mean_seen += weight * values[i, j]
            mean_known += weight * layers[0, i, j]
        cell = min((j - 1) // CELL, len(cells) - 1)
        sums[cell, 0] += both
        sums[cell, 1] += seen
        sums[cell, 2] += known
    both = seen = known = 1e-6
    for cell in range(len(cells)):
        both, seen, known = both + sums[cell, 0], seen + sums[cell, 1], known + sums[cell, 2]
    gain = (seen / known) ** 0.5
    for cell in range(len(cells)):
        slack = 0.3 * known / len(cells)  # so that a nearly empty cell is alike, not noise
        cells[cell] = (2 * sums[cell, 0] / gain + slack) / (sums[cell, 1] / gain**2 + sums[cell, 2] + slack)
    faded = 0.01 * known + 0.01  # a word with a tenth of its contrast left is going
    return both / ((seen + faded) * known) ** 0.5, gain, (mean_seen - gain * mean_known) / total


@njit(nogil=True, cache=True, fastmath=True)
def _align(
    image: np.ndarray,
    quad: np.ndarray,
    layers: np.ndarray,
    solvers: np.ndarray,
    steps: int,
    cells: np.ndarray,
) -> float:
    """Move `quad` onto the template by inverse-compositional Lucas-Kanade, and return their likeness."""
    _, rows, columns = layers.shape
    values, inside = np.empty((rows, columns), np.float32), np.empty((rows, columns), np.float32)
    pull, move = np.empty(6), np.empty(6)
    while True:
        _sample(image, quad, 1, values, inside)
        likeness, gain, offset = _correlate(values, inside, layers, cells)
        if steps == 0 or likeness < 0.1:
            return likeness
        pull[:] = 0
        for i in range(1, rows - 1):
            for j in range(1, columns - 1):
                dx, dy = layers[1, i, j], layers[2, i, j]
                limit = abs(dx) + abs(dy)  # more than a shift of one sample explains is something in front
                error = min(max((values[i, j] - offset) / gain - layers[0, i, j], -limit), limit)
                error *= layers[3, i, j] * inside[i, j]
                u, v = 2 * j / (columns - 1) - 1, 2 * i / (rows - 1) - 1
                pull[0], pull[1], pull[2] = (
                    pull[0] + error * dx,
                    pull[1] + error * dx * u,
                    pull[2] + error * dx * v,
                )
                pull[3], pull[4], pull[5] = (
                    pull[3] + error * dy,
                    pull[4] + error * dy * u,
                    pull[5] + error * dy * v,
                )
        solver, largest = solvers[int(likeness > RESHAPE)], 0.0
        for a in range(6):
            move[a] = 0
            for b in range(6):
                move[a] += solver[a, b] * pull[b]
            largest = max(largest, abs(move[a]))
        if largest < 0.02:
            return likeness
        for axis in range(2):
            along, down = (
                (quad[1, axis] - quad[0, axis]) / (columns - 2),
                (quad[3, axis] - quad[0, axis]) / (rows - 2),
            )
            for corner in range(4):
                u, v = (1.0 if 0 < corner < 3 else -1.0), (1.0 if corner > 1 else -1.0)
                quad[corner, axis] -= along * (move[0] + move[1] * u + move[2] * v) + down * (
                    move[3] + move[4] * u + move[5] * v
                )
        steps -= 1
