"""What the trackers return."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from textdet.words import Word, Words

Origin = Literal["detected", "tracked", "predicted"]
ORIGINS = np.array(["detected", "tracked", "predicted"])


@dataclass(frozen=True)
class TrackedWord(Word):
    track: int
    origin: Origin
    velocity: np.ndarray  # (2,)
    text: str | None


@dataclass(frozen=True, eq=False)
class TrackedWords(Words):
    """The words to be seen on one frame. Here `lines` holds ids that last from frame to frame.

    The arrays are read-only, since the frames of a still picture share them.
    """

    tracks: np.ndarray  # (n,) ids
    origins: np.ndarray  # (n,) of `Origin`
    velocities: np.ndarray  # (n, 2) px / s
    texts: np.ndarray  # (n,) of str, or None where a word has not been read

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, column in vars(self).items():
            vars(self)[name] = view = np.asarray(column).view()
            view.flags.writeable = False

    def same_as(self, other: "TrackedWords | None") -> bool:
        return other is not None and all(map(np.array_equal, vars(self).values(), vars(other).values()))

    def __iter__(self) -> Iterator[TrackedWord]:
        columns = (column.tolist() for column in (self.scores, self.lines, self.tracks, self.origins))
        return map(TrackedWord, self.quads, self.boxes, *columns, self.velocities, self.texts)


@dataclass
class TrackSummary:
    track: int
    first_frame: int
    last_frame: int
    start: float  # seconds
    end: float  # when the last frame stops being shown
    score: float
    text: str | None = None
    text_score: float | None = None


@dataclass
class LineSummary:
    line: int
    first_frame: int
    last_frame: int
    start: float
    end: float
    quad: list[list[float]]  # when it was longest
    box: list[float]
    still: bool  # it stayed in one place for all its life
    tracks: list[int]  # in written order
    text: str | None = None
    text_score: float | None = None
