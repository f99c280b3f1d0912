"""Where text may have appeared: sharp edges that came after the last keyframe, and stand still.

Edges that move are not steady, so neither a pan nor a passer-by asks for a keyframe.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from textdet.runtime.kernels import kernel

CHANGED, STEADY, EDGE = 18, 10, 35  # grey values
TILE = 16  # tiles overlap by half, so that no letter falls between them
MIN_NEW_EDGES = 8  # pixels in one tile
MAX_UNSTEADY = 1 / 3  # edges that move, for each new one
MOVED = 0.6  # a tile holds nothing new if shifting it back leaves at most this share of its change

_HALF = TILE // 2


def new_text(plane: np.ndarray, key: np.ndarray, glance: np.ndarray) -> np.ndarray:
    """A mask of tiles, given the plane as it is now, as it was on the keyframe, and as it was at the last glance."""
    height, width = plane.shape
    padded, change = cv2.copyMakeBorder(plane, 1, 1, 1, 1, cv2.BORDER_REPLICATE), cv2.absdiff(plane, key)
    cells = np.zeros((height // _HALF, 2, width // _HALF), np.int16)
    _count_edges(padded, change, cv2.absdiff(plane, glance), np.zeros((2, width // _HALF * _HALF), np.uint8), cells)
    new, unsteady = (cells[1:, :, 1:] + cells[1:, :, :-1] + cells[:-1, :, 1:] + cells[:-1, :, :-1]).swapaxes(0, 1)
    tiles = (new >= MIN_NEW_EDGES) & (unsteady < MAX_UNSTEADY * new)
    if tiles.any():
        tiles[tiles] = ~_only_moved(plane, key, change, np.argwhere(tiles) * _HALF)
    return tiles


def _only_moved(plane: np.ndarray, key: np.ndarray, change: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Whether the tile at each top and left was there on the keyframe, and has crept or stopped since."""
    centres = (corners[:, ::-1] + (TILE - 1) / 2).astype(np.float32, order="C")
    _, found, left = cv2.calcOpticalFlowPyrLK(plane, key, centres, centres.copy(), winSize=(TILE, TILE), maxLevel=2)
    before = sliding_window_view(change, (TILE, TILE))[*corners.T].mean(axis=(1, 2))
    return np.where(found, left, np.inf)[:, 0] < MOVED * before  # OpenCV leaves the other errors unset


@kernel
def _count_edges(
    padded: np.ndarray, change: np.ndarray, motion: np.ndarray, columns: np.ndarray, cells: np.ndarray
) -> None:
    """Count, in each quarter of a tile, the edges that are new and steady, and those that are not steady.

    Only corners and curves count, since a straight edge that slides along itself looks steady.
    """
    new, unsteady = columns[0], columns[1]
    for y in range(len(cells) * _HALF):
        above, own, below, changed, moved = padded[y], padded[y + 1], padded[y + 2], change[y], motion[y]
        for x in range(len(new)):
            across = np.uint8(max(own[x], own[x + 1], own[x + 2]) - min(own[x], own[x + 1], own[x + 2]))
            down = np.uint8(max(above[x + 1], own[x + 1], below[x + 1]) - min(above[x + 1], own[x + 1], below[x + 1]))
            edge = min(across, down) > EDGE
            new[x] += edge & (moved[x] < STEADY) & (changed[x] > CHANGED)
            unsteady[x] += edge & (moved[x] >= STEADY)
        for x in range(len(new) if y % _HALF == _HALF - 1 else 0):
            cells[y // _HALF, 0, x // _HALF] += new[x]
            cells[y // _HALF, 1, x // _HALF] += unsteady[x]
            new[x] = unsteady[x] = 0
