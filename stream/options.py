"""The settings that all video calls share."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from textdet.errors import TextdetError

if TYPE_CHECKING:
    import numpy as np

    from textdet.words import Words

PathName = str | os.PathLike[str]


class WordFinder(Protocol):
    def detect(self, image: "np.ndarray", /) -> "Words":
        """The words of a (height, width, 3) uint8 RGB array."""


class Recogniser(Protocol):
    def read(self, crop: "np.ndarray", /) -> tuple[str, float]:
        """The text of one upright word, given as uint8 RGB, and how sure that is, from 0 to 1."""


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True, kw_only=True)
class Options:
    detector: WordFinder | None = None  # one of your own; it is called from one thread at a time
    method: str = "default"
    read: bool = False
    recogniser: Recogniser | None = None  # one of your own, which implies `read`
    models: PathName | None = None  # a folder written by `textdet train`
    region: tuple[int, int, int, int] | None = None  # left, top, right, bottom
    start: float = 0  # seconds
    end: float | None = None
    min_score: float | None = None
    min_height: float = 0  # px
    max_gap: float | None = None  # seconds between keyframes; by default a still picture needs only one
    threads: int | None = None  # by default, one for each core

    def __post_init__(self) -> None:
        rules = {
            "start must not be negative": self.start >= 0,
            "end must be later than start": self.end is None or self.end > self.start,
            "the lowest score must be from 0 to 1": 0 <= (self.min_score or 0) <= 1,
            "the longest gap must not be negative": (self.max_gap or 0) >= 0,
            "there must be at least one thread": self.threads is None or self.threads >= 1,
            "a detector of your own takes no method or model folder": self.detector is None
            or (self.models, self.method) == (None, "default"),
        }
        for rule, kept in rules.items():
            if not kept:
                raise TextdetError(rule)

    @property
    def reads(self) -> bool:
        return self.read or self.recogniser is not None
