"""The small pictures from which the region network judges a region."""

import numpy as np
from numba import njit

from textdet.component_tree import Tree
from textdet.planes import Pyramid
from textdet.regions import PLANES, Regions

PATCH_HEIGHT, PATCH_WIDTH = 24, 40
REGION_HEIGHT = 9  # in patch pixels, which leaves room for a neighbour or two on each side
REGION_MAX_WIDTH = 36
CONTRAST_FLOOR = 6  # grey values added to a patch's spread, so that faint noise stays faint


def patch_steps(regions: Regions) -> np.ndarray:
    """The side of one patch pixel, in pixels of the picture."""
    return (regions.sizes / np.array([REGION_MAX_WIDTH, REGION_HEIGHT], np.float32)).max(axis=1)


def draw_masks(trees: list[Tree], regions: Regions, steps: np.ndarray, out: np.ndarray) -> None:
    """Draw each region in the middle of channel 0 of its blank patch, which must have a pixel to spare."""
    for layer, tree in enumerate(trees):
        rows, pixel = np.flatnonzero(regions.layers == layer), PLANES[layer // 2][1]
        _draw_masks(tree.zones, tree.ranks, regions.spans, regions.boxes / pixel, steps / pixel, rows, out)


def cut_patches(pyramid: Pyramid, trees: list[Tree], regions: Regions) -> np.ndarray:
    """(n, 2, height, width) uint8: each region's mask, and its surroundings in its own plane.

    The surroundings are brought to one mean and spread, and inverted if need be so that the region is dark.
    """
    patches = np.zeros((len(regions), 2, PATCH_HEIGHT, PATCH_WIDTH), np.uint8)
    steps, centres = patch_steps(regions), regions.centres
    draw_masks(trees, regions, steps, patches)
    octaves = np.ceil(np.log2(steps / 1.5)).clip(0).astype(int)
    for layer in range(len(trees)):
        in_layer = regions.layers == layer
        for octave in set(octaves[in_layer].tolist()):
            plane, pixel = pyramid.octave(PLANES[layer // 2][0], 2**octave)
            rows = np.flatnonzero(in_layer & (octaves == octave))
            _cut_surroundings(plane, centres / pixel, steps / pixel, 1 - 2 * (layer % 2), rows, patches)
    return patches


@njit(nogil=True, cache=True)
def _draw_masks(
    zones: np.ndarray,
    ranks: np.ndarray,
    spans: np.ndarray,
    boxes: np.ndarray,
    steps: np.ndarray,
    rows: np.ndarray,
    out: np.ndarray,
) -> None:
    """With 2x2 samples a pixel, so that thin strokes show."""
    for n in rows:
        left, top, right, bottom = boxes[n, 0], boxes[n, 1], boxes[n, 2], boxes[n, 3]
        half_step = steps[n] / 2
        reach_x, reach_y = int((right - left) / steps[n]) + 1, int((bottom - top) / steps[n]) + 1
        for i in range(-reach_y, reach_y):
            y = (top + bottom) / 2 + (i + 0.5) * half_step
            for j in range(-reach_x, reach_x):
                x = (left + right) / 2 + (j + 0.5) * half_step
                if top <= y < bottom and left <= x < right:
                    rank = ranks[zones[int(y), int(x)]]
                    inside = (spans[n, 0] <= rank) & (rank < spans[n, 1])
                    out[n, 0, (i + out.shape[2]) >> 1, (j + out.shape[3]) >> 1] += 63 * inside


@njit(nogil=True, cache=True, fastmath=True)
def _cut_surroundings(
    plane: np.ndarray, centres: np.ndarray, steps: np.ndarray, sign: int, rows: np.ndarray, out: np.ndarray
) -> None:
    """Sample the plane round each centre, bilinearly and repeating its edges, into channel 1."""
    height, width = plane.shape
    values = np.empty((PATCH_HEIGHT, PATCH_WIDTH), np.float32)
    before, after = np.empty(PATCH_WIDTH, np.uint32), np.empty(PATCH_WIDTH, np.uint32)
    across = np.empty(PATCH_WIDTH, np.float32)
    for n in rows:
        for j in range(PATCH_WIDTH):
            x = min(max(centres[n, 0] + (j + 0.5 - PATCH_WIDTH / 2) * steps[n] - 0.5, 0), width - 1)
            before[j], after[j], across[j] = int(x), min(int(x) + 1, width - 1), x - int(x)
        total = squares = np.float32(0)
        for i in range(PATCH_HEIGHT):
            y = min(max(centres[n, 1] + (i + 0.5 - PATCH_HEIGHT / 2) * steps[n] - 0.5, 0), height - 1)
            upper, lower, down = plane[int(y)], plane[min(int(y) + 1, height - 1)], np.float32(y - int(y))
            for j in range(PATCH_WIDTH):
                a, b = np.float32(upper[before[j]]), np.float32(upper[after[j]])
                c, d = np.float32(lower[before[j]]), np.float32(lower[after[j]])
                a, c = a + (b - a) * across[j], c + (d - c) * across[j]
                value = a + (c - a) * down
                values[i, j] = value
                total += value
                squares += value * value
        mean = total / values.size
        gain = sign * 40 / (np.sqrt(np.abs(squares / values.size - mean * mean)) + CONTRAST_FLOOR)
        for i in range(PATCH_HEIGHT):
            for j in range(PATCH_WIDTH):
                out[n, 1, i, j] = min(max(128.5 + gain * (values[i, j] - mean), 0), 255)
