"""The small pictures from which the region network judges a region."""

import numpy as np

from textdet.mser.component_tree import Tree
from textdet.mser.regions import PLANES, Regions
from textdet.mser.zones import run_at
from textdet.planes import Pyramid
from textdet.runtime.kernels import kernel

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
        where = tree.zones.starts, tree.zones.before, tree.zones.zones
        _draw_masks(*where, tree.ranks, regions.spans, regions.boxes / pixel, steps / pixel, rows, out)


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


@kernel
def _draw_masks(
    starts: np.ndarray,
    before: np.ndarray,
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
    columns, places, covers = (
        np.empty(2 * width, np.uint32),
        np.empty(2 * width, np.uint32),
        np.empty(2 * width, np.uint32),
    )
    for n in rows:
        left, top, right, bottom = boxes[n, 0], boxes[n, 1], boxes[n, 2], boxes[n, 3]
        start, area, count = spans[n, 0], np.uint32(spans[n, 1] - spans[n, 0]), 0
        for j in range(2 * width):
            x = (left + right + (j + 0.5 - width) * steps[n]) / 2
            if left <= x < right:
                columns[count], places[count] = int(x), j >> 1
                count += 1
        known = -1  # the row of the picture that `covers` is of
        for i in range(2 * height):
            y = (top + bottom + (i + 0.5 - height) * steps[n]) / 2
            if top <= y < bottom:
                for k in range(count if int(y) != known else 0):
                    rank = ranks[zones[run_at(starts, before, np.uint32(y), columns[k])]]
                    covers[k] = 63 * (np.uint32(rank - start) < area)
                known = int(y)
                for k in range(count):
                    out[n, 0, i >> 1, places[k]] += covers[k]


@kernel(fastmath=True)
def _cut_surroundings(
    plane: np.ndarray,
    centres: np.ndarray,
    steps: np.ndarray,
    signs: np.ndarray,
    rows: np.ndarray,
    out: np.ndarray,
) -> None:
    """Sample the plane round each centre, bilinearly and repeating its edges, into channel 1.

    Two rows are blended before they are sampled, since that can be done many pixels at a time.
    """
    height, width = plane.shape
    values, blend = np.empty(PATCH_HEIGHT * PATCH_WIDTH, np.float32), np.empty(width + 1, np.float32)
    before, across = np.empty(PATCH_WIDTH, np.uint32), np.empty(PATCH_WIDTH, np.float32)
    for n in rows:
        for j in range(PATCH_WIDTH):
            x = min(max(centres[n, 0] + (j + 0.5 - PATCH_WIDTH / 2) * steps[n] - 0.5, 0), width - 1)
            before[j], across[j] = int(x), x - int(x)
        first, stop = np.uint64(before[0]), np.uint64(min(before[-1] + 2, width))
        blend[width] = 0
        for i in range(PATCH_HEIGHT):
            y = min(max(centres[n, 1] + (i + 0.5 - PATCH_HEIGHT / 2) * steps[n] - 0.5, 0), height - 1)
            upper, lower, down = np.uint32(y), np.uint32(min(int(y) + 1, height - 1)), np.float32(y - int(y))
            for k in range(first, stop):
                blend[k] = np.float32(plane[upper, k]) * (np.float32(1) - down) + np.float32(plane[lower, k]) * down
            for j in range(PATCH_WIDTH):
                a, b = blend[before[j]], blend[np.uint32(before[j] + 1)]
                values[i * PATCH_WIDTH + j] = a + (b - a) * across[j]
        total = squares = np.float32(0)
        for k in range(len(values)):
            total += values[k]
            squares += values[k] * values[k]
        mean = total / np.float32(len(values))
        gain = np.float32(signs[n] * 40 / (abs(squares / len(values) - mean * mean) ** 0.5 + CONTRAST_FLOOR))
        for i in range(PATCH_HEIGHT):
            for j in range(PATCH_WIDTH):
                value = np.int32(np.float32(128.5) + gain * (values[i * PATCH_WIDTH + j] - mean))
                out[n, 1, i, j] = min(max(value, 0), 255)
