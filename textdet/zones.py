"""An image as flat zones, the connected patches of one level, and the pairs of them that touch.

A quantised photo has about a fifth as many zones as pixels, and its dark and its light tree share them.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit


@dataclass(frozen=True)
class Zones:
    """Zones are 4-connected, and numbered in order of level."""

    image: np.ndarray  # (height, width) uint32: each pixel's zone
    levels: np.ndarray  # (n,) uint8
    areas: np.ndarray  # (n,)
    boxes: np.ndarray  # (n, 4)
    pairs: np.ndarray  # (m, 2) uint32, the lower zone first; some pairs come more than once


def flat_zones(image: np.ndarray) -> Zones:
    """The zones of a uint8 image. All the work is on runs, the stretches of one level within a row."""
    width, flat = image.shape[1], image.ravel()
    breaks = np.empty(flat.size, bool)  # where a run starts
    np.not_equal(flat[1:], flat[:-1], out=breaks[1:])
    breaks[::width] = True
    starts = np.flatnonzero(breaks)
    contacts = np.flatnonzero(breaks[width:] | breaks[:-width])  # where a run meets a new one below it
    run_levels = flat[starts]

    zone_of = np.arange(len(starts), dtype=np.uint32)
    pairs = np.empty((len(contacts) + len(starts) + 1, 2), np.uint32)
    count = _link_runs(breaks, width, contacts, run_levels, zone_of, pairs)
    levels = np.empty(len(starts), np.uint8)
    levels = levels[: _number_zones(run_levels, zone_of, levels)]
    areas, boxes = np.zeros(len(levels), np.int32), np.zeros((len(levels), 4), np.int32)
    boxes[:, :2] = image.shape[::-1]
    zone_image = np.empty(flat.size, np.uint32)
    count = _measure(breaks, width, starts, zone_of, zone_image, areas, boxes, pairs, count)
    count = _drop_repeats(zone_of, pairs[:count], np.zeros((len(levels), 2), np.uint32))
    return Zones(zone_image.reshape(image.shape), levels, areas, boxes, pairs[:count])


@njit(nogil=True, cache=True, inline="always")
def find_root(links: np.ndarray, item: np.uint32) -> np.uint32:
    """Union-find's find, halving the path. Unsigned indices spare Numba its check for negative ones."""
    while links[item] != item:
        links[item] = links[links[item]]
        item = links[item]
    return item


@njit(nogil=True, cache=True)
def _link_runs(
    breaks: np.ndarray,
    width: int,
    contacts: np.ndarray,
    levels: np.ndarray,
    links: np.ndarray,
    pairs: np.ndarray,
) -> int:
    """Of runs one above the other, link the later to the earlier if they share a level, or list them as a pair."""
    count, upper, lower = 0, np.uint32(0), np.uint32(0)
    for x in range(width):
        lower = np.uint32(lower + breaks[x])
    for pixel in contacts:
        upper = np.uint32(upper + breaks[np.uint32(pixel)])
        lower = np.uint32(lower + breaks[np.uint32(pixel + width)])
        a, b = np.uint32(upper - 1), np.uint32(lower - 1)
        if levels[a] != levels[b]:
            pairs[np.uint32(count), 0], pairs[np.uint32(count), 1] = a, b
            count += 1
        elif links[b] == b:
            links[b] = links[a]
        else:
            a, b = find_root(links, a), find_root(links, b)
            links[max(a, b)] = min(a, b)
    return count


@njit(nogil=True, cache=True)
def _number_zones(run_levels: np.ndarray, links: np.ndarray, levels: np.ndarray) -> int:
    """Replace each run's link with its zone, counted in order of level, and note each zone's level."""
    following = np.zeros(257, np.uint32)
    for run in range(len(links)):
        following[np.uint32(run_levels[run] + 1)] += links[run] == run
    for level in range(256):
        following[level + 1] += following[level]
    for run in range(len(links)):
        if links[run] == run:
            level = run_levels[run]
            links[run], levels[following[level]] = following[level], level
            following[level] += 1
        else:
            links[run] = links[links[run]]  # an earlier run, so already a zone
    return following[256]


@njit(nogil=True, cache=True)
def _measure(
    breaks: np.ndarray,
    width: int,
    starts: np.ndarray,
    zone_of: np.ndarray,
    image: np.ndarray,
    areas: np.ndarray,
    boxes: np.ndarray,
    pairs: np.ndarray,
    count: int,
) -> int:
    """Fill in the zones' image, areas and boxes, and add the runs that are side by side to `pairs`."""
    run = -1
    for pixel in range(len(breaks)):
        run += breaks[pixel]
        image[pixel] = zone_of[np.uint32(run)]
    y = row_start = 0
    for run in range(len(starts)):
        zone, left = zone_of[run], starts[run] - row_start
        right = starts[run + 1] - row_start if run + 1 < len(starts) else width
        areas[zone] += right - left
        boxes[zone, 0], boxes[zone, 1] = min(boxes[zone, 0], left), min(boxes[zone, 1], y)
        boxes[zone, 2], boxes[zone, 3] = max(boxes[zone, 2], right), y + 1
        if right == width:
            y, row_start = y + 1, row_start + width
        else:
            pairs[np.uint32(count), 0], pairs[np.uint32(count), 1] = run, run + 1
            count += 1
    return count


@njit(nogil=True, cache=True)
def _drop_repeats(zone_of: np.ndarray, pairs: np.ndarray, latest: np.ndarray) -> int:
    """Turn pairs of runs into pairs of zones, in place, less those that either zone has only just had."""
    count = 0
    for index in range(len(pairs)):
        a, b = zone_of[pairs[index, 0]], zone_of[pairs[index, 1]]
        low, high = min(a, b), max(a, b)
        pairs[np.uint32(count), 0], pairs[np.uint32(count), 1] = low, high
        count += (latest[low, 0] != high) & (latest[high, 1] != low + 1)
        latest[low, 0], latest[high, 1] = high, low + 1
    return count
