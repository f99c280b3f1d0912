"""What the video calls return."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tracking import LineSummary, TrackedWords, TrackSummary


@dataclass(frozen=True)
class FrameResult:
    frame: int  # counted from the start of the source
    time: float  # seconds, as a player counts them
    keyframe: bool  # the detector ran on it
    searched: float  # the share of the picture that it looked at
    words: "TrackedWords"
    ended: list["TrackSummary"]  # tracks that are now known to be over
    ended_lines: list["LineSummary"]
    changed: bool  # if not, the words are those of the frame before


@dataclass
class Summary:
    outputs: list[Path]
    skipped: list[list[float]]  # damaged spans: start and end in seconds
    complete: bool = False
    frames: int = 0
    keyframes: int = 0
    tracks: int = 0
    seconds: float = 0  # of video done
    expected_seconds: float | None = None  # in all, if the file says


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, after the frames done so far were saved under the names in `summary`."""

    def __init__(self, summary: Summary) -> None:
        super().__init__(summary)
        self.summary = summary
