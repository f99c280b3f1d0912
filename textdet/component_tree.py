"""The connected components of an image at every threshold, by union-find over its flat zones."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from textdet.zones import Zones, find_root


@dataclass(frozen=True)
class Tree:
    """Nodes are the 4-connected components of `image <= level`; children come before their parents.

    Zones are ranked so that those of any node are one range: one table gives every mask, with no pixel lists.
    """

    levels: np.ndarray  # (n,) the lowest threshold that gives this very component
    boxes: np.ndarray  # (n, 4)
    spans: np.ndarray  # (n, 2): the node is where `start <= ranks[zones] < stop`, and has stop - start pixels
    parents: np.ndarray  # (n,) the root is its own parent
    ranks: np.ndarray  # for each zone
    zones: np.ndarray  # (height, width)

    @property
    def areas(self) -> np.ndarray:
        return self.spans[:, 1] - self.spans[:, 0]

    def grown(self, levels: int) -> np.ndarray:
        """The node that each has become when the threshold is this much higher."""
        nodes = np.arange(len(self.parents))
        for _ in range(levels):
            nodes = np.where(self.levels[self.parents[nodes]] <= self.levels + levels, self.parents[nodes], nodes)
        return nodes


def component_tree(zones: Zones, *, inverted: bool = False, min_area: int = 1) -> Tree:
    """The tree of an image, or of 255 minus it, less the nodes under `min_area` pixels."""
    order = slice(None, None, -1 if inverted else 1)
    levels = (255 - zones.levels if inverted else zones.levels)[order].copy()
    areas, boxes = zones.areas[order].copy(), np.take(zones.boxes, np.arange(len(levels))[order], axis=0)
    parents = np.arange(len(levels), dtype=np.uint32)
    pairs = np.empty_like(zones.pairs)
    _sort_pairs(zones.pairs, levels, inverted, pairs)
    _merge(pairs, parents.copy(), parents, areas, boxes)
    is_node = levels[parents] != levels
    is_node[-1] = True
    stops = np.empty_like(areas)
    _lay_out(parents, is_node, areas, stops)
    nodes = np.flatnonzero(is_node & (areas >= min_area))
    spans = np.column_stack([stops[nodes] - areas[nodes], stops[nodes]])
    return Tree(
        levels[nodes].astype(np.int32),
        boxes[nodes],
        spans,
        np.searchsorted(nodes, parents[nodes]),
        stops[order] - 1,
        zones.image,
    )


@njit(nogil=True, cache=True)
def _sort_pairs(pairs: np.ndarray, levels: np.ndarray, inverted: bool, out: np.ndarray) -> None:
    """Counting sort by the level at which a pair first touches. `inverted` numbers the zones backwards."""
    last = len(levels) - 1
    following = np.zeros(257, np.uint32)
    for index in range(len(pairs)):
        high = np.uint32(last - pairs[index, 0]) if inverted else pairs[index, 1]
        following[np.uint32(levels[high] + 1)] += 1
    for level in range(256):
        following[level + 1] += following[level]
    for index in range(len(pairs)):
        low, high = pairs[index, 0], pairs[index, 1]
        if inverted:
            low, high = np.uint32(last - high), np.uint32(last - low)
        place = following[levels[high]]
        following[levels[high]] = place + 1
        out[place, 0], out[place, 1] = low, high


@njit(nogil=True, cache=True)
def _merge(pairs: np.ndarray, links: np.ndarray, parents: np.ndarray, areas: np.ndarray, boxes: np.ndarray) -> None:
    """Join the two sides of each pair under the higher zone, which takes on the area and box of both."""
    for index in range(len(pairs)):
        a, b = find_root(links, pairs[index, 0]), find_root(links, pairs[index, 1])
        if a != b:
            child, parent = min(a, b), max(a, b)
            links[child] = parents[child] = parent
            areas[parent] += areas[child]
            for side in range(2):
                boxes[parent, side] = min(boxes[parent, side], boxes[child, side])
                boxes[parent, side + 2] = max(boxes[parent, side + 2], boxes[child, side + 2])


@njit(nogil=True, cache=True)
def _lay_out(parents: np.ndarray, is_node: np.ndarray, areas: np.ndarray, stops: np.ndarray) -> None:
    """From the root down, give each zone a range at the front of its parent's, and a parent that is a node."""
    free = np.zeros(len(parents), np.int32)
    stops[-1] = areas[-1]
    for zone in range(len(parents) - 2, -1, -1):
        parent = parents[zone]
        free[zone] = free[parent]
        free[parent] += areas[zone]
        stops[zone] = free[parent]
        parents[zone] = parent if is_node[parent] else parents[parent]
