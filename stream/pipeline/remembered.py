"""Readings that are used again while their lines look the same, as on slides and screens."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from textdet.geometry import boxes_of_quads, heights
from textdet.planes import Planes
from textdet.reading.reader import Reader
from textdet.reading.rows import MARGIN
from textdet.reading.words import ReadWords
from textdet.words import Words
from tracking.picture import CODEC_NOISE

MAX_LINES = 400
SAME_PLACE = 0.25  # px


@dataclass(frozen=True)
class _Look:
    """A line, with the reader's first margin round it."""

    quads: np.ndarray
    pixels: list[np.ndarray]

    @classmethod
    def of(cls, planes: Planes, quads: np.ndarray) -> "_Look":
        box = boxes_of_quads(quads.reshape(-1, 2)) + heights(quads).max() * np.array([-MARGIN, -0.2, MARGIN, 0.2])
        corners = box.clip(0).astype(int)
        parts = zip(planes.channels, (corners, corners // 2, corners // 2), strict=True)
        return cls(
            quads, [plane[top : bottom + 1, left : right + 1].copy() for plane, (left, top, right, bottom) in parts]
        )

    def is_like(self, other: "_Look") -> bool:
        if self.quads.shape != other.quads.shape or np.abs(self.quads - other.quads).max() > SAME_PLACE:
            return False
        pairs = zip(self.pixels, other.pixels, strict=True)
        return all(a.shape == b.shape and cv2.norm(a, b, cv2.NORM_INF) <= CODEC_NOISE for a, b in pairs)


class RememberingReader:
    """For one video, whose lines keep their ids."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._last: dict[int, tuple[_Look, ReadWords]] = {}  # the sources count within the line; the newest is last

    def read_words(self, planes: Planes, words: Words) -> ReadWords:
        members = {line: np.flatnonzero(words.lines == line) for line in dict.fromkeys(words.lines.tolist())}
        looks = {line: _Look.of(planes, words.quads[rows]) for line, rows in members.items()}
        unknown = [
            line for line, look in looks.items() if line not in self._last or not look.is_like(self._last[line][0])
        ]
        rows = np.flatnonzero(np.isin(words.lines, unknown))
        read = self._reader.read_words(planes, words[rows])
        for line in unknown:
            own = read[read.lines == line]
            self._last.pop(line, None)
            self._last[line] = looks[line], replace(own, sources=np.searchsorted(members[line], rows[own.sources]))
        parts = [
            replace(self._last[line][1], sources=rows[self._last[line][1].sources]) for line, rows in members.items()
        ]
        for line in list(self._last)[:-MAX_LINES]:
            del self._last[line]
        return ReadWords.concatenate(parts)
