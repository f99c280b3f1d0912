"""The kernels that learn a word's template, and then find and compare it.

Pictures are compared by their gradients, and only where the word has edges, so neither the light nor a
background that moves behind a caption matters much.

Samples lie in flat arrays, a column after another, so that each sum is one plain loop over many at a time.
"""

import numpy as np
from numpy import float32, uint64

from textdet.runtime.kernels import kernel, part

TEXT_ROWS = 12  # samples over a word's height
ROWS = 16  # in a column: one above the word, and the rest below it
MAX_COLUMNS = 192
CELL = 6  # columns: about one letter
MAX_REACH = 15  # samples that a search goes each way
FINE = 128

TEMPLATE = np.dtype(
    [
        ("columns", np.int64),  # of `values` and `weights` that are in use, with a margin of one at each end
        ("plane", np.int64),  # 3 * octave + channel
        ("edges", np.float64),  # the mean gradient, in grey values a sample
        ("solvers", np.float64, (2, 6, 6)),  # from errors to a move: for a box that may only shift, and a free one
        ("values", np.int16, (MAX_COLUMNS + 2) * ROWS),  # in 1 / FINE of a grey value
        ("weights", np.uint8, (MAX_COLUMNS + 2) * ROWS),
    ],
    align=True,
)

# The rows of the scratch space. All but the first two are free once the samples are taken.
SEEN, INSIDE, PLACE, ACROSS, DOWN = range(5)
SCRATCH = 6, (MAX_COLUMNS + 2 * MAX_REACH + 3) * (ROWS + 2 * MAX_REACH + 2)

Plane = tuple[np.ndarray, int, int, int, float]  # flat pixels, width, height, row step, and 1 / a pixel's side
# How hard to look: the samples to search each way (a word is 12 high), the steps of alignment after that, and the
# similarity from which those may change a box's shape.
Effort = tuple[int, int, float]

_HALF, _ONE, _NEXT, _BESIDE = float32(0.5), float32(1), uint64(1), uint64(ROWS)


@part
def _sample(plane: Plane, quad: np.ndarray, columns: int, reach: int, scratch: np.ndarray) -> None:
    """Bilinear samples of a quad and of `reach` + 1 more round it, and whether each lies inside the picture."""
    pixels, width, height, pitch, scale = plane
    margin, rows = reach + 1, ROWS + 2 * reach
    x0, y0 = float32(quad[0, 0] * scale - 0.5), float32(quad[0, 1] * scale - 0.5)
    xu, yu = float32((quad[1, 0] - quad[0, 0]) * scale), float32((quad[1, 1] - quad[0, 1]) * scale)
    xv, yv = float32((quad[3, 0] - quad[0, 0]) * scale), float32((quad[3, 1] - quad[0, 1]) * scale)
    xw, yw = float32((quad[2, 0] - quad[3, 0]) * scale) - xu, float32((quad[2, 1] - quad[3, 1]) * scale) - yu
    right, below, count = min(width - 1, 1), min(height - 1, 1), rows * (columns + 2 * margin)
    last_x, last_y, zero = float32(width - 1), float32(height - 1), float32(0)
    seen, inside, across, down = scratch[SEEN], scratch[INSIDE], scratch[ACROSS], scratch[DOWN]
    places = scratch[PLACE].view(np.uint32)
    for k in range(count):
        j = float32(np.int32((float32(np.int32(k)) + _HALF) / float32(rows)))
        u = (j + float32(0.5 - margin)) / float32(columns)
        v = (float32(np.int32(k)) - j * float32(rows) + float32(0.5 - margin)) / float32(TEXT_ROWS)
        x, y = x0 + xu * u + (xv + xw * u) * v, y0 + yu * u + (yv + yw * u) * v
        inside[k] = (x >= zero) & (x <= last_x) & (y >= zero) & (y <= last_y)
        x, y = min(max(x, zero), last_x), min(max(y, zero), last_y)
        left, top = min(np.int32(x), np.int32(width - 1 - right)), min(np.int32(y), np.int32(height - 1 - below))
        places[k], across[k], down[k] = top * np.int32(pitch) + left, x - float32(left), y - float32(top)
    last = uint64(len(pixels) - 1 - right - below * pitch)  # so that not even a corner that is no number can stray
    for k in range(count):
        upper = min(uint64(places[k]), last)
        lower = upper + uint64(below * pitch)
        a, b = float32(pixels[upper]), float32(pixels[upper + uint64(right)])
        c, d = float32(pixels[lower]), float32(pixels[lower + uint64(right)])
        a, c = a + (b - a) * across[k], c + (d - c) * across[k]
        seen[k] = a + (c - a) * down[k]


@part
def _slopes(values: np.ndarray, k: uint64) -> tuple[float32, float32]:
    return (values[k + _BESIDE] - values[k - _BESIDE]) * _HALF, (values[k + _NEXT] - values[k - _NEXT]) * _HALF


@part
def _known_slopes(values: np.ndarray, k: uint64) -> tuple[float32, float32]:
    across, down = values[k + _BESIDE] - values[k - _BESIDE], values[k + _NEXT] - values[k - _NEXT]
    return float32(np.int32(across)) * float32(0.5 / FINE), float32(np.int32(down)) * float32(0.5 / FINE)


@part
def _weight(weights: np.ndarray, k: uint64) -> float32:
    return float32(weights[k]) * float32(1 / 255)


@part
def _place(k: uint64, columns: int) -> tuple[float32, float32]:
    """Where a sample lies, from -1 to 1 along the template and down it."""
    j, i = float32(np.int32(k // _BESIDE)), float32(np.int32(k % _BESIDE))
    return j * float32(2 / (columns - 1)) - _ONE, i * float32(2 / (TEXT_ROWS + 1)) - _ONE


@kernel(fastmath=True)
def learn(plane: Plane, code: int, templates: np.ndarray, quads: np.ndarray, scratch: np.ndarray) -> None:
    """For the templates of one plane, fill in values, weights and edges, and put the Hessian of the six moves in
    the first solver."""
    for row in range(len(templates)):
        template = templates[row]
        if template["plane"] != code:
            continue
        columns, values, weights = template["columns"], template["values"], template["weights"]
        _sample(plane, quads[row], columns - 2, np.int64(0), scratch)
        seen, strengths = scratch[SEEN], scratch[INSIDE]
        for k in range(columns * ROWS):
            values[k] = np.int32(seen[k] * float32(FINE) + _HALF)
        first, stop = _BESIDE, uint64((columns - 1) * ROWS)
        total = steep = smooth = float32(1e-6)
        for n in range(first, stop):
            (dx, dy), used = _slopes(seen, n), strengths[n] * float32((n - _NEXT) % _BESIDE < TEXT_ROWS)
            strengths[n] = np.sqrt(dx * dx + dy * dy) * used
            ex, ey = seen[n + _BESIDE] - seen[n], seen[n + _NEXT] - seen[n]
            total += strengths[n]
            steep += (ex * ex + ey * ey) * used
            smooth += strengths[n] * strengths[n]
        template["edges"] = total / ((TEXT_ROWS + 2) * columns)
        # Slopes taken across two samples fall short on a sharp edge, and steps that trust them swing to and fro.
        sharpness, full = (steep / smooth) ** 0.5, float32(1.5 * template["edges"])
        for n in range(first, stop):
            weights[n] = np.int32(min(strengths[n] / full, _ONE) * float32(255) + _HALF)
            (dx, dy), (u, v) = _known_slopes(values, n), _place(n, columns)
            scratch[0, n], scratch[1, n], scratch[2, n] = dx, dx * u, dx * v
            scratch[3, n], scratch[4, n], scratch[5, n] = dy, dy * u, dy * v
        for a in range(6):
            for b in range(a + 1):
                total = float32(0)
                for n in range(first, stop):
                    total += _weight(weights, n) * scratch[a, n] * scratch[b, n]
                template["solvers"][0, a, b] = template["solvers"][0, b, a] = sharpness * total


@part
def _correlate(template: np.ndarray, scratch: np.ndarray, cells: np.ndarray) -> tuple[float, float, float]:
    """Fill `cells`. Return the gradients' correlation, and the gain and offset from the template to what is seen.

    Vertical gradients count half: any word in the same font has its top and its foot in the same rows.
    """
    columns, values, weights = template["columns"], template["values"], template["weights"]
    seen, inside, count = scratch[SEEN], scratch[INSIDE], (columns - 2) // CELL
    total = mean_seen = mean_known = float32(1e-6)
    both = new = old = 1e-6
    for cell in range(count):
        stop = 1 + (cell + 1) * CELL if cell < count - 1 else columns - 1
        a = b = c = float32(0)
        for k in range(uint64((1 + cell * CELL) * ROWS), uint64(stop * ROWS)):
            weight, (dx, dy), (ex, ey) = _weight(weights, k) * inside[k], _slopes(seen, k), _known_slopes(values, k)
            a += weight * (dx * ex + dy * ey * _HALF)
            b += weight * (dx * dx + dy * dy * _HALF)
            c += weight * (ex * ex + ey * ey * _HALF)
            total += weight
            mean_seen += weight * seen[k]
            mean_known += weight * float32(values[k]) * float32(1 / FINE)
        scratch[PLACE, cell], scratch[ACROSS, cell], scratch[DOWN, cell] = a, b, c
        both, new, old = both + float(a), new + float(b), old + float(c)
    gain = (new / old) ** 0.5
    slack = 0.3 * old / count  # so that a nearly empty cell is alike, not noise
    for cell in range(count):
        a, b, c = scratch[PLACE, cell], scratch[ACROSS, cell], scratch[DOWN, cell]
        cells[cell] = (2 * a / gain + slack) / (b * old / new + c + slack)
    faded = 0.01 * old + 0.01  # a word with a tenth of its contrast left is going
    return both / ((new + faded) * old) ** 0.5, gain, (mean_seen - gain * mean_known) / total


@part
def _step(
    template: np.ndarray, scratch: np.ndarray, fit: tuple[float, float, float], is_free: bool, quad: np.ndarray
) -> bool:
    """Move `quad` by one step of inverse-compositional Lucas-Kanade, unless the step is too small to matter."""
    columns, values, weights = template["columns"], template["values"], template["weights"]
    seen, inside, move, gain, offset = scratch[SEEN], scratch[INSIDE], scratch[PLACE], float32(fit[1]), float32(fit[2])
    x = xu = xv = y = yu = yv = float32(0)
    for k in range(_BESIDE, uint64((columns - 1) * ROWS)):
        (dx, dy), (u, v) = _known_slopes(values, k), _place(k, columns)
        limit = abs(dx) + abs(dy)  # more than a shift of one sample explains is something in front
        error = (seen[k] - offset) / gain - float32(values[k]) * float32(1 / FINE)
        error = min(max(error, -limit), limit) * _weight(weights, k) * inside[k]
        x, xu, xv = x + error * dx, xu + error * dx * u, xv + error * dx * v
        y, yu, yv = y + error * dy, yu + error * dy * u, yv + error * dy * v
    largest, s = 0.0, template["solvers"][int(is_free)]
    for a in range(6):
        move[a] = s[a, 0] * x + s[a, 1] * xu + s[a, 2] * xv + s[a, 3] * y + s[a, 4] * yu + s[a, 5] * yv
        largest = max(largest, abs(move[a]))
    if largest < 0.02:
        return False
    for axis in range(2):
        along, down = (quad[1, axis] - quad[0, axis]) / (columns - 2), (quad[3, axis] - quad[0, axis]) / TEXT_ROWS
        for corner in range(4):
            u, v = (_ONE if 0 < corner < 3 else -_ONE), (_ONE if corner > 1 else -_ONE)
            quad[corner, axis] -= along * (move[0] + move[1] * u + move[2] * v)
            quad[corner, axis] -= down * (move[3] + move[4] * u + move[5] * v)
    return True


@part
def _search(plane: Plane, template: np.ndarray, reach: int, quad: np.ndarray, scratch: np.ndarray) -> None:
    """Shift `quad`, by up to `reach` samples each way, to where every second row's upright strokes correlate best."""
    columns, side, rows = template["columns"] - 2, 2 * reach + 1, ROWS + 2 * reach
    _sample(plane, quad, columns, reach, scratch)
    seen, strokes, both, energy = scratch[SEEN], scratch[INSIDE], scratch[ACROSS], scratch[DOWN]
    for k in range(uint64((columns + side - 1) * rows)):
        strokes[k] = (seen[k + uint64(2 * rows + 1)] - seen[k + _NEXT]) * _HALF
    shifts = uint64((side - 1) * rows + side)
    for k in range(shifts):
        both[k] = energy[k] = 0
    for j in range(columns):
        for i in range(0, TEXT_ROWS, 2):
            known, start = _known_slopes(template["values"], uint64((j + 1) * ROWS + i + 1))[0], uint64(j * rows + i)
            for k in range(shifts):
                both[k] += known * strokes[start + k]
                energy[k] += strokes[start + k] * strokes[start + k]
    best = down = along = 0.0
    for y in range(side):
        for x in range(side):
            fit = both[x * rows + y] / (energy[x * rows + y] + 1) ** 0.5
            if fit > best:
                best, down, along = fit, (y - reach) / TEXT_ROWS, (x - reach) / columns
    for axis in range(2):
        shift = (quad[1, axis] - quad[0, axis]) * along + (quad[3, axis] - quad[0, axis]) * down
        for corner in range(4):
            quad[corner, axis] += shift


@kernel(fastmath=True)
def align(
    plane: Plane,
    code: int,
    templates: np.ndarray,
    owners: np.ndarray,
    wanted: np.ndarray,
    effort: Effort,
    found: tuple[np.ndarray, np.ndarray, np.ndarray],
    scratch: np.ndarray,
) -> None:
    """Move each wanted quad onto its owner's template, if that is of this plane, and note how alike they then are."""
    (reach, steps, free_from), (quads, similarity, cells) = effort, found
    for row in range(len(owners)):
        template = templates[owners[row]]
        if not wanted[row] or template["plane"] != code:
            continue
        if reach:
            _search(plane, template, reach, quads[row], scratch)
        for step in range(steps + 1):
            _sample(plane, quads[row], template["columns"] - 2, np.int64(0), scratch)
            fit = _correlate(template, scratch, cells[row])
            similarity[row] = fit[0]
            if step == steps or fit[0] < 0.1 or not _step(template, scratch, fit, fit[0] > free_from, quads[row]):
                break
