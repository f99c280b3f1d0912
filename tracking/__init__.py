"""Words and frames in, tracks out. Works with any detector, and does no I/O."""

from typing import TYPE_CHECKING

from textdet.runtime.lazy import lazy_attributes

if TYPE_CHECKING:
    from tracking.hindsight import Hindsight
    from tracking.picture import Picture
    from tracking.results import LineSummary, TrackedWord, TrackedWords, TrackSummary
    from tracking.tracker import Tracker

__all__ = ["Hindsight", "LineSummary", "Picture", "TrackSummary", "TrackedWord", "TrackedWords", "Tracker"]
_MODULES = dict.fromkeys(__all__, "results") | {"Hindsight": "hindsight", "Picture": "picture", "Tracker": "tracker"}
__getattr__ = lazy_attributes(__name__, _MODULES)
