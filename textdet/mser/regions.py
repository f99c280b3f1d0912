"""MSER: the maximally stable extremal regions of Y, U and V, dark and light, which are the candidates for letters."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from textdet.mser.cells import Cells
from textdet.mser.component_tree import Tree, component_tree
from textdet.mser.levels import quantised
from textdet.mser.zones import flat_zones
from textdet.planes import Pyramid
from textdet.runtime.kernels import kernel, part
from textdet.runtime.table import Table

LEVELS = 36  # 64 find no more words, and take half as long again
# A region's box must hold for this many levels: 14 of 255 grey values. At 20, blurred words are lost.
STABLE_LEVELS = 2
STABLE_GROWTH = 0.15  # "holds": no side grows by more than a pixel plus this share of the height
CHAIN_GROWTH = 0.35  # nested boxes within this share of each other are the same thing, and one is kept
MIN_AREA = 10  # in pixels of the region's own plane
MIN_HEIGHT = 5
MAX_ASPECT = 14
MIN_FILL = 0.1

# The planes searched: a channel, and the side of its pixel in pixels of Y. At a quarter size, letters that are
# mottled, hollow or made of lamps become solid.
COARSE = 4
PLANES = (0, 1), (1, 2), (2, 2), (0, COARSE)
_PIXELS = np.array([pixel for _, pixel in PLANES])
COLOUR_GAIN = 2  # colour is fainter than grey
# Grey values of noise that are smoothed away, since specks on the border of two levels cost time. A picture that had
# to be enlarged needs all its detail, and is left as it is.
GRAIN = 3
# Where only some cells are searched, they may cut a large letter. So the quarter-size plane is always searched whole,
# and its regions of so many px are all kept.
LARGE_HEIGHT = 32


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


def _letter_shaped(tree: Tree) -> np.ndarray:
    """The nodes that could be a letter or a few. The root, which is the whole picture, is not."""
    width, height = tree.boxes[:, 2] - tree.boxes[:, 0], tree.boxes[:, 3] - tree.boxes[:, 1]
    fits = (height >= MIN_HEIGHT) & (np.maximum(width, height) <= MAX_ASPECT * np.minimum(width, height))
    fits[-1:] = False
    return fits & (tree.areas >= MIN_FILL * width * height)


def stable_boxes(tree: Tree) -> np.ndarray:
    """The nodes whose box holds for `STABLE_LEVELS`."""
    above = tree.grown(STABLE_LEVELS - 1)
    return _one_of_each_chain(tree, _letter_shaped(tree), above, tree.areas[above] / tree.areas)


def maximally_stable(tree: Tree, max_variation: float) -> np.ndarray:
    """The nodes whose area grows less over the next level than their parent's and their children's do."""
    variation = tree.areas[tree.grown(1)] / tree.areas - 1
    least = (variation <= variation[tree.parents]) & (variation <= max_variation)
    heirs = 2 * tree.areas > tree.areas[tree.parents]
    least[tree.parents[heirs & (variation < variation[tree.parents])]] = False
    return _one_of_each_chain(tree, least & _letter_shaped(tree), np.arange(len(least)), variation)


def extract_regions(
    pyramid: Pyramid,
    *,
    planes: int = len(PLANES),
    levels: int = LEVELS,
    grain: int = GRAIN,
    select: Callable[[Tree], np.ndarray] = stable_boxes,
    on: Cells | None = None,
) -> tuple[Regions, list[Tree]]:
    """The regions of the first few `PLANES`, and the tree of each layer. If given, only those `on` some cells."""
    parts, trees, grain = [], [], 0 if pyramid.enlarged else grain
    for channel, pixel in PLANES[:planes]:
        gain = COLOUR_GAIN if channel else 1
        image = quantised(pyramid.octave(channel, pixel)[0], levels, grain // gain, gain)
        if on and pixel < COARSE:  # the rest becomes one flat zone, which costs next to nothing
            image = cv2.copyTo(image, on.grown().pixels(image.shape, pixel), np.full_like(image, levels // 2))
        zones = flat_zones(image)
        trees += [component_tree(zones, inverted=light, min_area=MIN_AREA) for light in (False, True)]
    for layer, tree in enumerate(trees):
        nodes = select(tree)
        boxes = tree.boxes[nodes].astype(np.float32) * PLANES[layer // 2][1]
        parts.append(Regions(np.full(len(nodes), layer), boxes, tree.spans[nodes]))
    regions = Regions.concatenate(parts)
    if on:
        is_large = (_PIXELS[regions.layers // 2] == COARSE) & (regions.sizes[:, 1] >= LARGE_HEIGHT)
        regions = regions[is_large | on.touch(regions.boxes)]
    return regions, trees


def _one_of_each_chain(tree: Tree, eligible: np.ndarray, above: np.ndarray, variation: np.ndarray) -> np.ndarray:
    chosen = np.zeros(len(eligible), bool)
    _choose(tree.boxes, tree.parents, eligible, above, variation, np.full(len(eligible), -1), chosen)
    return np.flatnonzero(chosen)


@part
def _holds(boxes: np.ndarray, inner: int, outer: int, share: float) -> bool:
    """Whether the outer box is no wider and no higher than the inner one, give or take a share of its height."""
    width, height = boxes[inner, 2] - boxes[inner, 0], boxes[inner, 3] - boxes[inner, 1]
    slack = 1 + share * height
    return boxes[outer, 2] - boxes[outer, 0] <= width + slack and boxes[outer, 3] - boxes[outer, 1] <= height + slack


@kernel
def _choose(
    boxes: np.ndarray,
    parents: np.ndarray,
    eligible: np.ndarray,
    above: np.ndarray,
    variation: np.ndarray,
    best: np.ndarray,
    chosen: np.ndarray,
) -> None:
    """In each chain of nested nodes with nearly one box, mark the node that varies least.

    It must be eligible, and its box must hold up to the node `above` it. `best` carries a chain's choice upwards.
    """
    for node in range(len(parents)):
        rival = best[node]
        wins = eligible[node] and (rival < 0 or variation[node] < variation[rival])
        if wins and _holds(boxes, node, above[node], STABLE_GROWTH):
            if rival >= 0:
                chosen[rival] = False
            chosen[node], best[node] = True, node
        if best[node] >= 0 and _holds(boxes, best[node], parents[node], CHAIN_GROWTH):
            best[parents[node]] = best[node]
