"""What the trackers return."""

from collections.abc import Iterable, Iterator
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
    """The words to be seen on one frame. Here `lines` holds ids that last from frame to frame."""

    tracks: np.ndarray  # (n,) ids
    origins: np.ndarray  # (n,) of `Origin`
    velocities: np.ndarray  # (n, 2) px / s
    texts: np.ndarray  # (n,) of str, or None where a word has not been read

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


class OpenTracks:
    """The summaries of the tracks that have begun and not yet ended."""

    def __init__(self) -> None:
        self.summaries: dict[int, TrackSummary] = {}
        self._words: TrackedWords | None = None
        self._until = 0, 0.0  # the last frame with these very words, and its end

    def add(self, frame: int, start: float, end: float, words: TrackedWords) -> None:
        if words is not self._words:  # a still picture gives the same object again, which costs nothing here
            self._catch_up()
            for track in set(words.tracks.tolist()).difference(self.summaries):
                self.summaries[track] = TrackSummary(track, frame, frame, round(start, 6), end, 0)
        self._words, self._until = words, (frame, round(end, 6))

    def _catch_up(self) -> None:
        if (words := self._words) is not None:
            for track, score in zip(words.tracks.tolist(), words.scores.round(3).tolist(), strict=True):
                if summary := self.summaries.get(track):
                    summary.last_frame, summary.end, summary.score = *self._until, score

    def close(self, tracks: Iterable[int]) -> list[TrackSummary]:
        if ending := sorted(track for track in tracks if track in self.summaries):
            self._catch_up()
        return [self.summaries.pop(track) for track in ending]
