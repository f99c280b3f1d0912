"""Text with its time and place, and the passages that such pieces make."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

Box = tuple[float, float, float, float]  # left, top, right, bottom
Trail = Sequence[tuple[float, Box]]  # a box at each of these times

TOGETHER_SECONDS = 0.15  # texts that share less time than this follow each other
GLIDE_SECONDS = 0.35  # a little more than the time between the steps of a box that moves
JUMP_SECONDS = 0.01  # between the steps of one that jumps


def union(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def box_at(trail: Trail, time: float) -> Box:
    """A box stays where it is, and glides to its next place in the moments before that step."""
    following = bisect_right(trail, time, key=lambda step: step[0])
    if not 0 < following < len(trail):
        return trail[max(following - 1, 0)][1]
    (since, before), (until, after) = trail[following - 1 : following + 1]
    share = max(1 - (until - time) / min(until - since, GLIDE_SECONDS), 0)
    left, top, right, bottom = (a + share * (b - a) for a, b in zip(before, after, strict=True))
    return left, top, right, bottom


def part_of(trail: Trail, start: float, end: float) -> Trail:
    return [(start, box_at(trail, start)), *(step for step in trail if start < step[0] < end)]


class Piece(NamedTuple):
    """Text that comes and goes as one: a line, or a word of a ticker."""

    text: str
    start: float
    end: float
    trail: Trail


def joint_trail(pieces: Iterable[Piece]) -> Trail:
    """That of the box round those of the pieces that are shown."""
    pieces = list(pieces)
    boxes: dict[float, list[Box]] = {time: [] for piece in pieces for time, _ in piece.trail}
    boxes |= {piece.start - JUMP_SECONDS: [] for piece in pieces}
    times = sorted(boxes)
    for piece in pieces:
        first = bisect_right(times, piece.trail[0][0]) - 1
        for time in times[first : max(bisect_right(times, piece.end - 1e-3), first + 1)]:
            boxes[time].append(box_at(piece.trail, time))
    return [(time, union(boxes[time])) for time in times if boxes[time]]


def span_of(pieces: Sequence[Piece]) -> tuple[float, float]:
    """When all of them are shown or, if they follow each other, from the first to the last."""
    starts, ends = [piece.start for piece in pieces], [piece.end for piece in pieces]
    return (max(starts), min(ends)) if min(ends) - max(starts) > TOGETHER_SECONDS else (min(starts), max(ends))


def spaced(texts: Iterable[str]) -> list[str]:
    """The texts, each but the last with the space that must follow it. Chinese and Japanese need none."""
    texts = list(texts)
    joins = [all("\u3001" <= c <= "\u9fff" for c in (a[-1], b[0])) for a, b in pairwise(texts)]
    return [text + " " * (not joined) for text, joined in zip(texts, [*joins, True], strict=False)]


@dataclass(frozen=True)
class Passage:
    """Text that reads on: a caption, a paragraph, a ticker, or a run of captions that come word by word."""

    rows: Sequence[Sequence[Piece]]

    @property
    def pieces(self) -> list[Piece]:
        return [piece for row in self.rows for piece in row]

    @property
    def text(self) -> str:
        return "".join(spaced(piece.text for piece in self.pieces))

    @property
    def start(self) -> float:
        return min(piece.start for piece in self.pieces)

    @property
    def end(self) -> float:
        return max(piece.end for piece in self.pieces)

    @property
    def box(self) -> Box:
        """Round the places where its pieces first stand."""
        return union(piece.trail[0][1] for piece in self.pieces)


def clock(seconds: float) -> str:
    """As 1:02:03.4."""
    whole, tenths = divmod(round(seconds * 10), 10)
    return f"{whole // 3600}:{whole // 60 % 60:02}:{whole % 60:02}.{tenths}"
