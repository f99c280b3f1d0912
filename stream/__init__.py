"""Videos in; tracks and annotated videos out."""

from typing import TYPE_CHECKING

from textdet.lazy import lazy_attributes

if TYPE_CHECKING:
    from stream.api import annotate_video, save_tracks, track_video, track_video_async
    from stream.results import FrameResult, Summary

__all__ = ["FrameResult", "Summary", "annotate_video", "save_tracks", "track_video", "track_video_async"]
__getattr__ = lazy_attributes(__name__, {name: "results" if name[0].isupper() else "api" for name in __all__})
