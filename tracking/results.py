"""What the trackers return."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from textdet.words import Word, Words

Origin = Literal["detected", "tracked", "predicted"]


@dataclass(frozen=True)
class TrackedWord(Word):
    track: int
    origin: Origin


@dataclass(frozen=True, eq=False)
class TrackedWords(Words):
    """The words to be seen on one frame. Here `lines` holds ids that last from frame to frame."""

    tracks: np.ndarray  # (n,) ids
    origins: np.ndarray  # (n,) of `Origin`

    @classmethod
    def of(cls, rows: Sequence[tuple[np.ndarray, float, int, int, Origin]], size: tuple[int, int]) -> "TrackedWords":
        """From rows of the fields, put in reading order and kept within a picture of this width and height."""
        quads, scores, lines, tracks, origins = zip(*rows, strict=True) if rows else [()] * 5
        words = cls(
            np.array(quads, float).reshape(-1, 4, 2).clip(0, size),
            np.array(scores, float),
            np.array(lines, int),
            np.array(tracks, int),
            np.array(origins, str),
        )
        return words.in_reading_order()

    def __iter__(self) -> Iterator[TrackedWord]:
        columns = self.scores, self.lines, self.tracks, self.origins
        return map(TrackedWord, self.quads, self.boxes, *(column.tolist() for column in columns))


@dataclass
class TrackSummary:
    track: int
    first_frame: int
    last_frame: int
    start: float  # seconds
    end: float  # when the last frame stops being shown
    score: float
    text: str | None = None
