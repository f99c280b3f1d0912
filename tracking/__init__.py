"""Words and frames in, tracks out. Works with any detector, and does no I/O."""

from tracking.hindsight import Hindsight
from tracking.results import TrackedWord, TrackedWords, TrackSummary
from tracking.tracker import Tracker

__all__ = ["Hindsight", "TrackSummary", "TrackedWord", "TrackedWords", "Tracker"]
