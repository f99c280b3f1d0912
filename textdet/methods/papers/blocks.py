"""Groups of regions as blocks, parallelograms with upright sides, and how a block is split into words."""

import cv2
import numpy as np

from textdet.methods.strips import cut_strip
from textdet.mser.regions import Regions
from textdet.planes import Pyramid

BLOCK_HEIGHT = 48  # px, once normalised
MAX_ASPECT = 60
# A gap parts two words if it is this many times the block's median gap, and this many pixels more. From dev/focused.
GAP_FACTOR, GAP_EXTRA = 2, 5
PAD, PAD_SHARE = 1, 0.05  # px, and heights: a region lacks the soft edge of its letter


def members(group: np.ndarray) -> list[np.ndarray]:
    """The indices in each group, for groups numbered from 0."""
    return np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group)))[:-1]


def blocks_of(regions: Regions, group: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """(k, 4, 2): the quad round each group, whose top and bottom fall by `slopes` for each pixel to the right."""
    level = regions.boxes - (slopes[group] * regions.centres[:, 0])[:, None] * [0, 1, 0, 1]
    low, high = np.full((len(slopes), 2), np.inf), np.full((len(slopes), 2), -np.inf)
    np.minimum.at(low, group, level[:, :2])
    np.maximum.at(high, group, level[:, 2:])
    x = np.column_stack([low[:, 0], high[:, 0], high[:, 0], low[:, 0]])
    y = np.column_stack([low[:, 1], low[:, 1], high[:, 1], high[:, 1]])
    return np.stack([x, y + slopes[:, None] * x], axis=2)


def padded(quads: np.ndarray) -> np.ndarray:
    reach = PAD + PAD_SHARE * (quads[:, 3, 1] - quads[:, 0, 1])
    return quads + reach[:, None, None] * [[-1, -1], [1, -1], [1, 1], [-1, 1]]


def aspects(quads: np.ndarray) -> np.ndarray:
    return (quads[..., 1, 0] - quads[..., 0, 0]) / (quads[..., 3, 1] - quads[..., 0, 1])


def normalised(pyramid: Pyramid, quad: np.ndarray, height: int = BLOCK_HEIGHT, least_width: int = 1) -> np.ndarray:
    """(3, height, width) uint8 YUV: the block as a rectangle, in its own proportions."""
    width = int(np.clip(round(height * aspects(quad).item()), least_width, MAX_ASPECT * height))
    matrix = np.column_stack([(quad[1] - quad[0]) / width, (quad[3] - quad[0]) / height, quad[0]])
    return cut_strip(pyramid, matrix, width, height)


def word_gaps(grey: np.ndarray) -> np.ndarray:
    """The middles of the clearly wider gaps in the vertical projection of Canny's edges, as shares of the width."""
    grey = cv2.normalize(grey, grey.copy(), 0, 255, cv2.NORM_MINMAX)
    edges = np.flatnonzero(np.count_nonzero(cv2.Canny(grey, 180, 300)[3:-3], axis=0))
    widths = np.diff(edges) - 1
    if not widths.any():
        return np.empty(0)
    wide = widths > GAP_FACTOR * np.median(widths[widths > 0]) + GAP_EXTRA
    return (edges[:-1] + 1 + widths / 2)[wide] / grey.shape[1]


def split_into_words(
    pyramid: Pyramid, regions: Regions, group: np.ndarray, quads: np.ndarray
) -> tuple[np.ndarray, ...]:
    """For each region its word, numbered from 0, and for each word its group."""
    place, x = np.zeros(len(regions), int), regions.centres[:, 0]
    for quad, rows in zip(quads, members(group), strict=True):
        if len(rows) > 1:
            gaps = quad[0, 0] + word_gaps(normalised(pyramid, quad)[0]) * (quad[1, 0] - quad[0, 0])
            place[rows] = np.searchsorted(gaps, x[rows])
    _, first, word = np.unique(group * (place.max(initial=0) + 1) + place, return_index=True, return_inverse=True)
    return word, group[first]
