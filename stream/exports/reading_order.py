"""The order in which the blocks of a page are read, by recursive XY cuts."""

from collections.abc import Sequence

from stream.exports.pieces import Box

ACROSS, DOWN = 0, 1


def _cut(boxes: Sequence[Box], chosen: list[int], axis: int) -> list[list[int]]:
    """The groups that gaps set apart along an axis."""
    groups, reach = list[list[int]](), float("-inf")
    for n in sorted(chosen, key=lambda n: boxes[n][axis]):
        if boxes[n][axis] >= reach:
            groups.append([])
        groups[-1].append(n)
        reach = max(reach, boxes[n][axis + 2])
    return groups


def reading_order(boxes: Sequence[Box], *, right_to_left: bool = False) -> list[int]:
    """The boxes' indices: band after band, and within a band column after column."""

    def ordered(chosen: list[int]) -> list[int]:
        bands: list[list[int]] = []
        for band in _cut(boxes, chosen, DOWN):
            # A gap that runs across all columns does not end them.
            if bands and 1 < len(_cut(boxes, bands[-1], ACROSS)) <= len(_cut(boxes, bands[-1] + band, ACROSS)):
                bands[-1] += band
            else:
                bands.append(band)
        parts = bands if len(bands) > 1 else _cut(boxes, chosen, ACROSS)[:: -1 if right_to_left else 1]
        if len(parts) < 2:
            return sorted(chosen, key=lambda n: boxes[n][DOWN])
        return [n for part in parts for n in ordered(part)]

    return ordered(list(range(len(boxes))))
