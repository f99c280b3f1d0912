"""The kernels that learn a word's template, and then find and compare it.

Pictures are compared by their gradients, and only where the word has edges, so neither the light nor a
background that moves behind a caption matters much. Quads here are in pixels of `image`.
"""

import numpy as np
from numba import njit

TEXT_ROWS = 12  # samples over a word's height; one more lies outside each side
MAX_COLUMNS = 192
CELL = 6  # columns: about one letter
ROWS = TEXT_ROWS + 2
RESHAPE = 0.9  # the likeness from which a box may change shape; what covers part of a word would warp it

TEMPLATE = np.dtype(
    [
        ("columns", np.int64),  # of `values` and `weights` that are in use, margins included
        ("channel", np.int64),
        ("octave", np.int64),
        ("edges", np.float64),  # the mean gradient, in grey values a sample
        ("solvers", np.float64, (2, 6, 6)),  # from errors to a move: for a box that may only shift, and a free one
        ("values", np.float32, (ROWS, MAX_COLUMNS + 2)),
        ("weights", np.float32, (ROWS, MAX_COLUMNS + 2)),
    ]
)

kernel = njit(nogil=True, cache=True, fastmath=True, error_model="numpy")


@kernel
def _sample(image: np.ndarray, quad: np.ndarray, margin: int, columns: int) -> np.ndarray:
    """Bilinear samples of a quad and `margin` more round it; and under them, whether each lies inside the image."""
    height, width = image.shape
    out = np.empty((2, TEXT_ROWS + 2 * margin, columns + 2 * margin), np.float32)
    for i in range(out.shape[1]):
        down = (i + 0.5 - margin) / TEXT_ROWS
        x0, y0 = quad[0, 0] + (quad[3, 0] - quad[0, 0]) * down, quad[0, 1] + (quad[3, 1] - quad[0, 1]) * down
        x1, y1 = quad[1, 0] + (quad[2, 0] - quad[1, 0]) * down, quad[1, 1] + (quad[2, 1] - quad[1, 1]) * down
        dx, dy = (x1 - x0) / columns, (y1 - y0) / columns
        for j in range(out.shape[2]):
            x, y = x0 + dx * (j + 0.5 - margin) - 0.5, y0 + dy * (j + 0.5 - margin) - 0.5
            out[1, i, j] = (x >= 0) & (x <= width - 1) & (y >= 0) & (y <= height - 1)
            x, y = min(max(x, 0), width - 1), min(max(y, 0), height - 1)
            left, top = np.uint32(min(np.uint32(x), width - 1)), np.uint32(min(np.uint32(y), height - 1))
            right, bottom = np.uint32(min(left + 1, width - 1)), np.uint32(min(top + 1, height - 1))
            upper = image[top, left] * (1 - x + left) + image[top, right] * (x - left)
            lower = image[bottom, left] * (1 - x + left) + image[bottom, right] * (x - left)
            out[0, i, j] = upper + (lower - upper) * (y - top)
    return out


@kernel
def _slopes(values: np.ndarray, i: int, j: int) -> tuple[np.float32, np.float32]:
    half = np.float32(0.5)
    return (values[i, j + 1] - values[i, j - 1]) * half, (values[i + 1, j] - values[i - 1, j]) * half


@kernel
def learn(image: np.ndarray, templates: np.ndarray, rows: np.ndarray, quads: np.ndarray) -> None:
    """Fill in values, weights and edges, and add the Hessian of the six moves to the first solver."""
    for row in rows:
        template = templates[row]
        columns, values, weights = template["columns"], template["values"], template["weights"]
        seen, total = _sample(image, quads[row], np.int64(1), columns - 2), 0.0
        for i in range(ROWS):
            for j in range(columns):
                values[i, j] = seen[0, i, j]
        for i in range(1, ROWS - 1):
            for j in range(1, columns - 1):
                dx, dy = _slopes(values, i, j)
                weights[i, j] = (dx * dx + dy * dy) ** 0.5 * seen[1, i, j]
                total += weights[i, j]
        template["edges"] = total / (ROWS * columns)
        for i in range(1, ROWS - 1):
            for j in range(1, columns - 1):
                weights[i, j] = min(weights[i, j] / (1.5 * template["edges"] + 1e-6), 1)
                dx, dy = _slopes(values, i, j)
                u, v = 2 * j / (columns - 1) - 1, 2 * i / (ROWS - 1) - 1
                moves = (dx * 1.0, dx * u, dx * v, dy * 1.0, dy * u, dy * v)
                for a in range(6):
                    for b in range(6):
                        template["solvers"][0, a, b] += weights[i, j] * moves[a] * moves[b]


@kernel
def _correlate(seen: np.ndarray, values: np.ndarray, weights: np.ndarray, cells: np.ndarray) -> tuple[float, ...]:
    """Fill `cells`. Return the gradients' correlation, and the gain and offset from `values` to what is seen.

    Vertical gradients count half: any word in the same font has its top and its foot in the same rows.
    """
    columns, now = seen.shape[2], seen[0]
    count = (columns - 2) // CELL
    sums = np.zeros((count, 3))
    total = mean_seen = mean_known = 1e-6
    for j in range(1, columns - 1):
        both = new = old = 0.0
        for i in range(1, ROWS - 1):
            weight, (dx, dy), (ex, ey) = weights[i, j] * seen[1, i, j], _slopes(now, i, j), _slopes(values, i, j)
            both += weight * (dx * ex + dy * ey / 2)
            new += weight * (dx * dx + dy * dy / 2)
            old += weight * (ex * ex + ey * ey / 2)
            total += weight
            mean_seen += weight * now[i, j]
            mean_known += weight * values[i, j]
        cell = min((j - 1) // CELL, count - 1)
        sums[cell, 0] += both
        sums[cell, 1] += new
        sums[cell, 2] += old
    both = new = old = 1e-6
    for cell in range(count):
        both, new, old = both + sums[cell, 0], new + sums[cell, 1], old + sums[cell, 2]
    gain = (new / old) ** 0.5
    slack = 0.3 * old / count  # so that a nearly empty cell is alike, not noise
    for cell in range(count):
        cells[cell] = (2 * sums[cell, 0] / gain + slack) / (sums[cell, 1] * old / new + sums[cell, 2] + slack)
    faded = 0.01 * old + 0.01  # a word with a tenth of its contrast left is going
    return both / ((new + faded) * old) ** 0.5, gain, (mean_seen - gain * mean_known) / total


@kernel
def _step(seen: np.ndarray, template: np.ndarray, fit: tuple[float, ...], quad: np.ndarray) -> bool:
    """Move `quad` by one step of inverse-compositional Lucas-Kanade, unless the step is too small to matter."""
    columns, values, (likeness, gain, offset) = template["columns"], template["values"], fit
    pull, move = np.zeros(6), np.zeros(6)
    for i in range(1, ROWS - 1):
        for j in range(1, columns - 1):
            dx, dy = _slopes(values, i, j)
            limit = abs(dx) + abs(dy)  # more than a shift of one sample explains is something in front
            error = min(max((seen[0, i, j] - offset) / gain - values[i, j], -limit), limit)
            error *= template["weights"][i, j] * seen[1, i, j]
            u, v = 2 * j / (columns - 1) - 1, 2 * i / (ROWS - 1) - 1
            moves = (dx * 1.0, dx * u, dx * v, dy * 1.0, dy * u, dy * v)
            for a in range(6):
                pull[a] += error * moves[a]
    largest = 0.0
    for a in range(6):
        for b in range(6):
            move[a] += template["solvers"][int(likeness > RESHAPE), a, b] * pull[b]
        largest = max(largest, abs(move[a]))
    if largest < 0.02:
        return False
    for axis in range(2):
        along, down = (quad[1, axis] - quad[0, axis]) / (columns - 2), (quad[3, axis] - quad[0, axis]) / TEXT_ROWS
        for corner in range(4):
            u, v = (1.0 if 0 < corner < 3 else -1.0), (1.0 if corner > 1 else -1.0)
            quad[corner, axis] -= along * (move[0] + move[1] * u + move[2] * v)
            quad[corner, axis] -= down * (move[3] + move[4] * u + move[5] * v)
    return True


@kernel
def _search(image: np.ndarray, template: np.ndarray, reach: int, quad: np.ndarray) -> None:
    """Shift `quad`, by up to `reach` samples each way, to where the upright strokes correlate best."""
    columns, side = template["columns"] - 2, 2 * reach + 1
    around = _sample(image, quad, reach + 1, columns)[0]
    strokes = np.empty((TEXT_ROWS + 2 * reach, columns + 2 * reach), np.float32)
    for i in range(strokes.shape[0]):
        for j in range(strokes.shape[1]):
            strokes[i, j] = _slopes(around, i + 1, j + 1)[0]
    both, energy = np.zeros((side, side), np.float32), np.zeros((side, side), np.float32)
    for i in range(0, TEXT_ROWS, 2):
        for j in range(columns):
            known = _slopes(template["values"], i + 1, j + 1)[0]
            for y in range(side):
                for x in range(side):
                    seen = strokes[np.uint32(i + y), np.uint32(j + x)]
                    both[y, x] += known * seen
                    energy[y, x] += seen * seen
    best = down = along = 0.0
    for y in range(side):
        for x in range(side):
            fit = both[y, x] / (energy[y, x] + 1) ** 0.5
            if fit > best:
                best, down, along = fit, (y - reach) / TEXT_ROWS, (x - reach) / columns
    for axis in range(2):
        shift = (quad[1, axis] - quad[0, axis]) * along + (quad[3, axis] - quad[0, axis]) * down
        for corner in range(4):
            quad[corner, axis] += shift


@kernel
def align(
    image: np.ndarray,
    templates: np.ndarray,
    owners: np.ndarray,
    rows: np.ndarray,
    effort: tuple[int, int],
    quads: np.ndarray,
    likeness: np.ndarray,
    cells: np.ndarray,
) -> None:
    """Move each of the `rows` of `quads` onto its owner's template, and note how alike they then are.

    `effort` is how far to search first, and then how many steps to take.
    """
    reach, steps = effort
    for row in rows:
        template = templates[owners[row]]
        if reach:
            _search(image, template, reach, quads[row])
        for step in range(steps + 1):
            seen = _sample(image, quads[row], np.int64(1), template["columns"] - 2)
            fit = _correlate(seen, template["values"], template["weights"], cells[row])
            likeness[row] = fit[0]
            if step == steps or fit[0] < 0.1 or not _step(seen, template, fit, quads[row]):
                break
