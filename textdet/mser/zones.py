"""An image as flat zones, the connected patches of one level, and the pairs of them that touch.

A quantised photo has about a fifth as many zones as pixels, and its dark and its light tree share them. All the work
is on runs, the stretches of one level within a row, which are numbered from 1 in reading order.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textdet.runtime.kernels import count_bits, kernel, part

ONE = np.uint64(1)


@dataclass(frozen=True)
class ZoneMap:
    """Each pixel's zone, in a few bits a pixel."""

    width: int
    starts: np.ndarray  # (height, words) uint64: a bit for each pixel, set where a run starts
    before: np.ndarray  # (height, words) uint32: how many runs start before each of those words
    zones: np.ndarray  # for each run

    @cached_property
    def image(self) -> np.ndarray:
        """(height, width)"""
        starts = np.unpackbits(self.starts.view(np.uint8), axis=1, count=self.width, bitorder="little")
        return self.zones[starts.cumsum(dtype=np.uint32)].reshape(starts.shape)


@dataclass(frozen=True)
class Zones:
    """Zones are 4-connected, and numbered in order of level."""

    map: ZoneMap
    levels: np.ndarray  # (n,) uint8
    areas: np.ndarray  # (n,)
    boxes: np.ndarray  # (n, 4) int16
    pairs: np.ndarray  # (m, 2) uint32, the lower zone first; some pairs come more than once


def _run_starts(image: np.ndarray) -> np.ndarray:
    height, width = image.shape
    starts = np.zeros((height, -(-width // 64) * 64), bool)
    np.not_equal(image[:, 1:], image[:, :-1], out=starts[:, 1:width])
    starts[:, 0] = True
    return np.packbits(starts, axis=1, bitorder="little").view("<u8")


def flat_zones(image: np.ndarray) -> Zones:
    """The zones of a uint8 image with sides under 32,768."""
    starts = _run_starts(image)
    counts = np.bitwise_count(starts)
    before = counts.cumsum(dtype=np.uint32).reshape(counts.shape) - counts
    runs = 1 + int(counts.sum())
    lefts, run_levels = np.zeros(runs + 1, np.int16), np.empty(runs, np.uint8)
    zone_of = np.arange(runs, dtype=np.uint32)
    pairs = np.empty((runs + int(np.bitwise_count(starts[1:] | starts[:-1]).sum()), 2), np.uint32)
    count = _link_runs(np.ascontiguousarray(image), starts, before, lefts, run_levels, zone_of, pairs)
    levels = np.empty(runs, np.uint8)
    levels = levels[: _number_zones(run_levels, zone_of, np.zeros(257, np.uint32), levels)]
    areas, boxes = np.zeros(len(levels), np.int32), np.zeros((len(levels), 4), np.int16)
    boxes[:, 0], boxes[:, 1] = image.shape[::-1]
    _measure(lefts, image.shape[1], zone_of, areas, boxes)
    count = _drop_repeats(zone_of, pairs[:count], np.zeros((len(levels), 2), np.uint32))
    pairs.resize((count, 2), refcheck=False)  # gives back two thirds of it
    return Zones(ZoneMap(image.shape[1], starts, before, zone_of), levels, areas, boxes, pairs)


@part
def run_at(starts: np.ndarray, before: np.ndarray, y: np.uint32, x: np.uint32) -> np.uint32:
    word = np.uint32(x >> 6)
    return np.uint32(before[y, word] + count_bits(starts[y, word] << np.uint64(63 - (x & 63))))


@part
def find_root(links: np.ndarray, item: np.uint32) -> np.uint32:
    """Union-find's find, halving the path. Unsigned indices spare Numba its check for negative ones."""
    while links[item] != item:
        links[item] = links[links[item]]
        item = links[item]
    return item


@kernel
def _link_runs(
    image: np.ndarray,
    starts: np.ndarray,
    before: np.ndarray,
    lefts: np.ndarray,
    levels: np.ndarray,
    links: np.ndarray,
    pairs: np.ndarray,
) -> int:
    """Note each run's left end and level. Link it to those above that share its level, and pair it with the others
    and with the one before it."""
    count = 0
    for y in range(len(starts)):
        for word in range(starts.shape[1]):
            own, run = starts[y, word], before[y, word]
            while own:
                x, run = np.uint32(64 * word + np.int64(count_bits(~own & (own - ONE)))), np.uint32(run + 1)
                lefts[run], levels[run] = x, image[y, x]
                pairs[np.uint32(count), 0], pairs[np.uint32(count), 1] = run - 1, run
                count += int(x > 0)
                own &= own - ONE
        for word in range(starts.shape[1] if y else 0):
            above, own = starts[y - 1, word], starts[y, word]
            either, upper, lower = above | own, before[y - 1, word], before[y, word]
            while either:
                bit = either & ~(either - ONE)
                upper, lower = np.uint32(upper + (above & bit != 0)), np.uint32(lower + (own & bit != 0))
                either ^= bit
                if levels[upper] != levels[lower]:
                    pairs[np.uint32(count), 0], pairs[np.uint32(count), 1] = upper, lower
                    count += 1
                elif links[lower] == lower:
                    links[lower] = links[upper]
                else:
                    a, b = find_root(links, upper), find_root(links, lower)
                    links[max(a, b)] = min(a, b)
    return count


@kernel
def _number_zones(run_levels: np.ndarray, links: np.ndarray, following: np.ndarray, levels: np.ndarray) -> int:
    """Replace each run's link with its zone, counted in order of level, and note each zone's level."""
    for run in range(1, len(links)):
        following[np.uint32(run_levels[run] + 1)] += links[run] == run
    for level in range(256):
        following[level + 1] += following[level]
    for run in range(1, len(links)):
        if links[run] == run:
            level = run_levels[run]
            links[run], levels[following[level]] = following[level], level
            following[level] += 1
        else:
            links[run] = links[links[run]]  # an earlier run, so already a zone
    return following[256]


@kernel
def _measure(lefts: np.ndarray, width: int, zone_of: np.ndarray, areas: np.ndarray, boxes: np.ndarray) -> None:
    y = 0
    for run in range(1, len(zone_of)):
        zone, left, right = zone_of[run], lefts[run], lefts[np.uint32(run + 1)] or width
        areas[zone] += right - left
        boxes[zone, 0], boxes[zone, 1] = min(boxes[zone, 0], left), min(boxes[zone, 1], y)
        boxes[zone, 2], boxes[zone, 3] = max(boxes[zone, 2], right), y + 1
        y += right == width


@kernel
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
