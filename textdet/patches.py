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
_CHANNELS = np.array([channel for channel, _ in PLANES])


def patch_steps(regions: Regions) -> np.ndarray:
    """The side of one patch pixel, in pixels of the picture."""
    return (regions.sizes / np.array([REGION_MAX_WIDTH, REGION_HEIGHT], np.float32)).max(axis=1)


def draw_masks(trees: list[Tree], regions: Regions, steps: np.ndarray, out: np.ndarray) -> None:
    """Draw each region in the middle of channel 0 of its blank patch."""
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
    sources, signs = 3 * octaves + _CHANNELS[regions.layers // 2], 1 - 2 * (regions.layers % 2)
    for source in set(sources.tolist()):
        plane, pixel = pyramid.octave(source % 3, 2 ** (source // 3))
        _cut_surroundings(plane, centres / pixel, steps / pixel, signs, np.flatnonzero(sources == source), patches)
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
    height, width = out.shape[2:]
    columns, places = np.empty(2 * width, np.uint32), np.empty(2 * width, np.uint32)
    for n in rows:
        left, top, right, bottom = boxes[n, 0], boxes[n, 1], boxes[n, 2], boxes[n, 3]
        start, area, count = spans[n, 0], np.uint32(spans[n, 1] - spans[n, 0]), 0
        for j in range(2 * width):
            x = (left + right + (j + 0.5 - width) * steps[n]) / 2
            if left <= x < right:
                columns[count], places[count] = int(x), j >> 1
                count += 1
        for i in range(2 * height):
            y = (top + bottom + (i + 0.5 - height) * steps[n]) / 2
            if top <= y < bottom:
                row, pixels = zones[int(y)], out[n, 0, i >> 1]
                for k in range(count):
                    pixels[places[k]] += 63 * (np.uint32(ranks[row[columns[k]]] - start) < area)


@njit(nogil=True, cache=True, fastmath=True)
def _cut_surroundings(
    plane: np.ndarray, centres: np.ndarray, steps: np.ndarray, signs: np.ndarray, rows: np.ndarray, out: np.ndarray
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
        gain = signs[n] * 40 / (np.sqrt(np.abs(squares / values.size - mean * mean)) + CONTRAST_FLOOR)
        for i in range(PATCH_HEIGHT):
            for j in range(PATCH_WIDTH):
                out[n, 1, i, j] = min(max(128.5 + gain * (values[i, j] - mean), 0), 255)
