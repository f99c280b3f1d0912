"""The settings that the calls share: as the keywords that users write, and as the checked value that is passed on."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self, TypedDict, get_args

from textdet.errors import TextdetError

if TYPE_CHECKING:
    import numpy as np

    from textdet.detector import Detector
    from textdet.reading.reader import Reader
    from textdet.words import Words

PathName = str | os.PathLike[str]
LabelKind = Literal["none", "id", "text"]


class WordFinder(Protocol):
    def detect(self, image: "np.ndarray", /) -> "Words":
        """The words of a (height, width, 3) uint8 RGB array."""


class Recogniser(Protocol):
    def read(self, crop: "np.ndarray", /) -> tuple[str, float]:
        """The text of one upright word, given as uint8 RGB, and how sure that is, from 0 to 1."""


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LiveKeywords(TypedDict, total=False):
    """What every call for video takes."""

    detector: WordFinder | None  # one of your own; it is called from one thread at a time
    method: str
    read: bool
    language: str | None  # a code such as "de", whose words are preferred where a reading is in doubt
    recogniser: Recogniser | None  # one of your own, which implies `read`
    models: PathName | None  # a folder written by `textdet train`
    region: tuple[int, int, int, int] | None  # left, top, right, bottom
    min_score: float | None
    min_height: float  # px
    max_gap: float | None  # seconds between keyframes; by default a still picture needs only one
    threads: int | None  # by default, one for each core


class VideoKeywords(LiveKeywords, total=False):
    """What the calls that go through every frame take."""

    start: float  # seconds
    end: float | None
    labels: LabelKind | None  # on an annotated copy; by default text if it is read, or else ids. Text implies `read`


@dataclass(frozen=True, kw_only=True)
class Options:
    """The `VideoKeywords`, with their defaults."""

    detector: WordFinder | None = None
    method: str = "default"
    read: bool = False
    language: str | None = None
    recogniser: Recogniser | None = None
    models: PathName | None = None
    region: tuple[int, int, int, int] | None = None
    start: float = 0
    end: float | None = None
    min_score: float | None = None
    min_height: float = 0
    max_gap: float | None = None
    threads: int | None = None
    labels: LabelKind | None = None

    @classmethod
    def from_keywords(cls, given: Mapping[str, Any], taken: type = VideoKeywords) -> Self:
        """Refuses any keyword that the TypedDict `taken` lacks."""
        if refused := sorted(given.keys() - taken.__annotations__.keys()):
            raise TextdetError(f"this call does not take {' or '.join(refused)}")
        return cls(**given)

    def __post_init__(self) -> None:
        for name in "start", "end", "min_score", "min_height", "max_gap", "threads":
            if not math.isfinite(value := getattr(self, name) or 0):
                raise TextdetError(f"{name} must be a finite number, not {value}")
        rules = {
            "region must be four finite numbers": self.region is None
            or (len(self.region) == 4 and all(map(math.isfinite, self.region))),
            "start must not be negative": self.start >= 0,
            "end must be later than start": self.end is None or self.end > self.start,
            "the lowest score must be from 0 to 1": 0 <= (self.min_score or 0) <= 1,
            "the longest gap must not be negative": (self.max_gap or 0) >= 0,
            "there must be at least one thread": self.threads is None or self.threads >= 1,
            "labels must be none, id or text": self.labels in (None, *get_args(LabelKind)),
            "a detector of your own takes no method or model folder": self.detector is None
            or (self.models, self.method) == (None, "default"),
        }
        for rule, kept in rules.items():
            if not kept:
                raise TextdetError(rule)
        if self.labels == "text":
            object.__setattr__(self, "read", True)

    @property
    def reads(self) -> bool:
        return self.read or self.recogniser is not None

    @property
    def label_kind(self) -> LabelKind:
        return self.labels or ("text" if self.reads else "id")

    def load_detector(self, usual_min_score: float | None = None) -> "Detector":
        """Our detector, set up as asked. Where no lowest score is asked for, it is the usual one, or the method's."""
        from textdet.detector import Detector  # slow to load, and `--help` needs this module

        min_score = usual_min_score if self.min_score is None else self.min_score
        return Detector(self.models, method=self.method, min_score=min_score, min_height=self.min_height)

    def load_reader(self, *, thorough: bool) -> "Reader":
        """Our line reader. A `thorough` one has a lexicon, and PP-OCRv6's help if that is installed."""
        from textdet.reading.line_reader import LineReader
        from textdet.reading.pp_ocr import installed_pp_ocr
        from textdet.reading.reader import Reader

        lines = LineReader(self.models, careful=thorough, language=self.language)
        return Reader(lines, installed_pp_ocr() if thorough else None, thorough=thorough)
