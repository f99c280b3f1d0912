"""Stable regions of Y, U and V, dark and light: the candidates for letters."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from textdet.component_tree import Tree, component_tree
from textdet.planes import Pyramid
from textdet.table import Table
from textdet.zones import flat_zones

LEVELS = 64
# A region's box must hold for this many levels: 12 of 255 grey values. At 20, blurred words are lost.
STABLE_LEVELS = 3
STABLE_GROWTH = 0.15  # "holds": no side grows by more than a pixel plus this share of the height
CHAIN_GROWTH = 0.35  # nested boxes within this share of each other are the same thing, and one is kept
MIN_AREA = 10  # in pixels of the region's own plane
MIN_HEIGHT = 5
MAX_ASPECT = 14
MIN_FILL = 0.1

# The planes searched: a channel, and the side of its pixel in pixels of Y. At a quarter size, letters that are
# mottled, hollow or made of lamps become solid.
PLANES = (0, 1), (1, 2), (2, 2), (0, 4)

_GREY = np.arange(256)
_LUMA = (_GREY * LEVELS // 256).astype(np.uint8)
_CHROMA = _LUMA[np.clip(2 * _GREY - 128, 0, 255)]  # colour is fainter: double its contrast


@dataclass(frozen=True, eq=False)
class Regions(Table):
    layers: np.ndarray  # (n,) which tree: 2p for the dark regions of PLANES[p], 2p + 1 for the light ones
    boxes: np.ndarray  # (n, 4) float32, in pixels of Y
    spans: np.ndarray  # (n, 2): its range of ranks in that tree

    @property
    def centres(self) -> np.ndarray:
        return (self.boxes[:, :2] + self.boxes[:, 2:]) / 2

    @property
    def sizes(self) -> np.ndarray:
        """(n, 2) width and height."""
        return self.boxes[:, 2:] - self.boxes[:, :2]


def extract_regions(pyramid: Pyramid) -> tuple[Regions, list[Tree]]:
    """The regions, and the tree of each layer."""
    parts, trees = [], []
    for channel, pixel in PLANES:
        zones = flat_zones(cv2.LUT(pyramid.octave(channel, pixel)[0], _CHROMA if channel else _LUMA))
        trees += [component_tree(zones, inverted=light, min_area=MIN_AREA) for light in (False, True)]
    for layer, tree in enumerate(trees):
        nodes = np.flatnonzero(_select_stable(tree.levels, tree.boxes, tree.spans, tree.parents))
        boxes = tree.boxes[nodes].astype(np.float32) * PLANES[layer // 2][1]
        parts.append(Regions(np.full(len(nodes), layer), boxes, tree.spans[nodes]))
    return Regions.concatenate(parts), trees


@njit(nogil=True, cache=True, inline="always")
def _holds(boxes: np.ndarray, inner: int, outer: int, share: float) -> bool:
    """Whether the outer box is no wider and no higher than the inner one, give or take a share of its height."""
    width, height = boxes[inner, 2] - boxes[inner, 0], boxes[inner, 3] - boxes[inner, 1]
    slack = 1 + share * height
    return boxes[outer, 2] - boxes[outer, 0] <= width + slack and boxes[outer, 3] - boxes[outer, 1] <= height + slack


@njit(nogil=True, cache=True)
def _select_stable(levels: np.ndarray, boxes: np.ndarray, spans: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """Mark, in each chain of nested nodes with nearly one box, the stable node whose area varies least."""
    count = len(levels)
    chosen = np.zeros(count, np.bool_)
    best = np.full(count, -1, np.int32)  # the choice so far of the chain that has reached this node
    variation = np.empty(count, np.float32)
    for node in range(count - 1):  # the root is the whole picture
        width, height = boxes[node, 2] - boxes[node, 0], boxes[node, 3] - boxes[node, 1]
        area = spans[node, 1] - spans[node, 0]
        rival = best[node]
        if (
            height >= MIN_HEIGHT
            and max(width, height) <= MAX_ASPECT * min(width, height)
            and area >= MIN_FILL * width * height
        ):
            above = node
            while parents[above] != above and levels[parents[above]] < levels[node] + STABLE_LEVELS:
                above = parents[above]
            variation[node] = (spans[above, 1] - spans[above, 0]) / area
            if _holds(boxes, node, above, STABLE_GROWTH) and (rival < 0 or variation[node] < variation[rival]):
                if rival >= 0:
                    chosen[rival] = False
                chosen[node], best[node] = True, node
        if best[node] >= 0 and _holds(boxes, best[node], parents[node], CHAIN_GROWTH):
            best[parents[node]] = best[node]
    return chosen
