"""The connected components of an image at every threshold, by union-find over its flat zones."""

from dataclasses import dataclass

import numpy as np

from textdet.mser.zones import ZoneMap, Zones
from textdet.runtime.kernels import kernel


@dataclass(frozen=True)
class Tree:
    """Nodes are the 4-connected components of `image <= level`; children come before their parents.

    Zones are ranked so that those of any node are one range: one table gives every mask, with no pixel lists.
    """

    levels: np.ndarray  # (n,) the lowest threshold that gives this very component
    boxes: np.ndarray  # (n, 4)
    spans: np.ndarray  # (n, 2): the node is where `start <= ranks[zones.image] < stop`, and has stop - start pixels
    parents: np.ndarray  # (n,) the root is its own parent
    ranks: np.ndarray  # for each zone
    zones: ZoneMap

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
    parents, order = _parents(zones, inverted), slice(None, None, -1 if inverted else 1)
    levels = (255 - zones.levels if inverted else zones.levels)[order].copy()
    areas = zones.areas[order].copy()
    boxes = zones.boxes.view(np.int64)[order].copy().view(np.int16)  # as one number each, they are quicker to copy
    _add_up(parents, areas, boxes)
    is_node, stops = np.ones(len(levels), bool), np.empty_like(areas)
    _lay_out(parents, levels, areas, np.zeros_like(areas), is_node, stops)
    nodes = np.flatnonzero(is_node & (areas >= min_area))
    spans = np.column_stack([stops[nodes] - areas[nodes], stops[nodes]])
    return Tree(
        levels[nodes].astype(np.int32),
        np.take(boxes, nodes, axis=0).astype(np.int32),
        spans,
        np.searchsorted(nodes, parents[nodes]),
        stops[order] - 1,
        zones.map,
    )


def _parents(zones: Zones, inverted: bool) -> np.ndarray:
    pairs, parents = np.empty_like(zones.pairs), np.arange(len(zones.levels), dtype=np.uint32)
    _sort_pairs(zones.pairs, inverted, np.zeros(len(parents) + 1, np.uint32), pairs)
    _merge(pairs, parents.copy(), parents)
    return parents


@kernel
def _sort_pairs(pairs: np.ndarray, inverted: bool, following: np.ndarray, out: np.ndarray) -> None:
    """Counting sort by the higher zone. `inverted` numbers the zones backwards."""
    last = len(following) - 2
    for index in range(len(pairs)):
        high = np.uint32(last - pairs[index, 0]) if inverted else pairs[index, 1]
        following[np.uint32(high + 1)] += 1
    for zone in range(last):
        following[zone + 1] += following[zone]
    for index in range(len(pairs)):
        low, high = pairs[index, 0], pairs[index, 1]
        if inverted:
            low, high = np.uint32(last - high), np.uint32(last - low)
        place = following[high]
        following[high] = place + 1
        out[place, 0], out[place, 1] = low, high


@kernel
def _merge(pairs: np.ndarray, links: np.ndarray, parents: np.ndarray) -> None:
    """Each zone in turn becomes the parent of all that it touches below. `links` are short cuts towards the roots."""
    for index in range(len(pairs)):
        zone, high = pairs[index, 0], pairs[index, 1]
        while links[zone] != high:
            above, links[zone] = links[zone], high
            if above == zone:
                parents[zone] = high
            zone = above


@kernel
def _add_up(parents: np.ndarray, areas: np.ndarray, boxes: np.ndarray) -> None:
    """Give each zone the area and box of all that is under it."""
    for child in range(len(parents) - 1):
        parent = parents[child]
        areas[parent] += areas[child]
        for side in range(2):
            boxes[parent, side] = min(boxes[parent, side], boxes[child, side])
            boxes[parent, side + 2] = max(boxes[parent, side + 2], boxes[child, side + 2])


@kernel
def _lay_out(
    parents: np.ndarray, levels: np.ndarray, areas: np.ndarray, free: np.ndarray, is_node: np.ndarray, stops: np.ndarray
) -> None:
    """From the root down, give each zone a range at the front of its parent's, and a parent that is a node.

    A zone with a parent of its own level is no node.
    """
    stops[-1] = areas[-1]
    for zone in range(len(parents) - 2, -1, -1):
        parent = parents[zone]
        is_node[zone] = levels[parent] != levels[zone]
        free[zone] = free[parent]
        free[parent] += areas[zone]
        stops[zone] = free[parent]
        parents[zone] = parent if is_node[parent] else parents[parent]
