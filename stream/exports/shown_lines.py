"""A video's lines of text, with where each is at any time."""

import math
from array import array
from dataclasses import dataclass, replace
from functools import cached_property

from stream.exports.entries import Entry
from stream.exports.folding import tokens_of
from stream.exports.pieces import Piece, Trail, box_at, joint_trail, part_of, spaced

STEP_SECONDS = 0.25  # between notes of where the words are


@dataclass(frozen=True, eq=False)
class Line:
    pieces: list[Piece]
    start: float
    end: float
    trail: Trail
    angle: float  # radians, clockwise: a quarter turn for a column of Chinese or Japanese
    length: float
    height: float
    score: float  # the chance that it was read right

    @cached_property
    def text(self) -> str:
        return "".join(spaced(piece.text for piece in self.pieces))

    @cached_property
    def letters(self) -> str:
        return "".join(tokens_of(self.text))

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def moves(self) -> bool:
        return len(self.trail) > 1

    def shown(self, start: float, end: float) -> "Line":
        """The same text at another time, standing where it began."""
        trail = [(start, self.trail[0][1])]
        return replace(self, pieces=[Piece(self.text, start, end, trail)], start=start, end=end, trail=trail)

    def seconds_shared_with(self, other: "Line") -> float:
        return min(self.end, other.end) - max(self.start, other.start)

    def offset_of(self, other: "Line") -> tuple[float, float]:
        """From this line's middle to the other's, along it and down from it, when the two are closest in time."""
        time = (max(self.start, other.start) + min(self.end, other.end)) / 2
        a, b = box_at(self.trail, time), box_at(other.trail, time)
        x, y = (b[0] + b[2] - a[0] - a[2]) / 2, (b[1] + b[3] - a[1] - a[3]) / 2
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return x * cos + y * sin, y * cos - x * sin


class ShownLines:
    """Gathers them from the entries of a video's frames."""

    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self._tracks: dict[int, tuple[str, float, float]] = {}  # text, start, end
        self._steps: dict[int, array[float]] = {}  # of each track: a time and a box, whenever that has changed
        self._next_step = -math.inf

    def add(self, frame: Entry) -> None:
        if is_step := frame["time"] >= self._next_step:
            self._next_step = frame["time"] + STEP_SECONDS
        for word in frame["words"]:
            if (steps := self._steps.get(word["track"])) is None:
                self._steps[word["track"]] = array("d", [frame["time"], *word["box"]])
            elif is_step and steps[-4:].tolist() != word["box"]:
                steps.extend([frame["time"], *word["box"]])
        self.add_ended(frame)

    def add_ended(self, ended: Entry) -> None:
        for track in ended["ended"]:
            self._tracks[track["track"]] = " ".join((track["text"] or "").split()), track["start"], track["end"]
        self._entries += [line for line in ended["ended_lines"] if (line["text"] or "").strip()]

    def _word(self, track: int, line: Entry) -> Piece:
        (text, start, end), values = self._tracks[track], iter(self._steps[track])
        trail: Trail = [(time, (a, b, c, d)) for time, a, b, c, d in zip(*[values] * 5, strict=True)]
        start, end = max(start, line["start"]), min(end, line["end"])
        return Piece(text, start, end, part_of(trail, start, end))

    def _line(self, entry: Entry) -> Line:
        text, start, end = " ".join(entry["text"].split()), entry["start"], entry["end"]
        tracks = [] if entry["still"] else [n for n in entry["tracks"] if n in self._steps and n in self._tracks]
        words = [self._word(track, entry) for track in tracks]
        trail = joint_trail(words) or [(start, tuple(entry["box"]))]
        pieces, read = [Piece(text, start, end, trail)], [word for word in words if word.text]
        is_ticker = bool(read) and read[-1].start > start + 1 and read[0].end < end - 1
        if is_ticker and "".join(word.text for word in read).replace(" ", "") == text.replace(" ", ""):
            pieces = read
        first, second, _, last = entry["quad"]
        angle = math.atan2(second[1] - first[1], second[0] - first[0])
        score = 1 if entry["text_score"] is None else entry["text_score"]
        return Line(pieces, start, end, trail, angle, math.dist(first, second), max(math.dist(first, last), 1), score)

    def lines(self) -> list[Line]:
        """Those that have letters or digits, by their start."""
        return sorted((line for line in map(self._line, self._entries) if line.letters), key=lambda line: line.start)
