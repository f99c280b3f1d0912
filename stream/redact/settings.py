"""What a redaction is asked to do, and what it reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypedDict, get_args

from stream.files import check_suffix
from stream.options import PathName
from stream.redact.patterns import Patterns
from stream.results import Summary
from textdet.errors import TextdetError

Style = Literal["fill", "blur"]
Texts = str | Sequence[str]


class ImageKeywords(TypedDict, total=False):
    """Those of the `VideoKeywords` that `redact_image` takes."""

    models: PathName | None
    language: str | None
    region: tuple[int, int, int, int] | None
    min_score: float | None
    threads: int | None


class RedactKeywords(ImageKeywords, total=False):
    """And those that `redact_video` takes."""

    start: float
    end: float | None
    max_gap: float | None


@dataclass(frozen=True)
class Settings:
    patterns: Patterns
    style: Style = "fill"
    mute: bool = False

    def __post_init__(self) -> None:
        if self.style not in get_args(Style):
            raise TextdetError(f"the style must be {' or '.join(get_args(Style))}, not {self.style}")


@dataclass
class Redaction(Summary):
    """`tracks` counts all words found, and `keyframes` the searches. For an image, `frames` counts its pages."""

    covered: int = 0  # words
    found_by_check: int = 0  # of those, the ones that still showed after the first covering
    area: float = 0  # the share of the picture that was painted over, on the mean frame
    has_sound: bool = False
    stage: str = ""  # while it runs: searching, checking or writing

    def notes(self) -> list[str]:
        """What the user must be told, in sentences."""
        counts = f"Words covered: {self.covered:,} of {self.tracks:,} found, on {self.area:.1%} of the picture."
        check = f"The check found {self.found_by_check:,} of those."
        return [counts, check, *["The sound is kept; --mute drops it."] * self.has_sound]


@dataclass(frozen=True)
class Request:
    """One video or image, and where its results go."""

    source: Path
    output: Path
    review: Path | None = None
    tracks: Path | None = None  # to take in place of the first search
    force: bool = False
    stamp: str | None = None  # by which an archive will know the results as finished

    def __post_init__(self) -> None:
        if self.review:
            check_suffix(self.review, [".html", ".htm"])

    @property
    def outputs(self) -> list[Path]:
        return [self.output, self.review] if self.review else [self.output]
