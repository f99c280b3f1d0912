"""Videos in; tracks and annotated videos out."""

from typing import TYPE_CHECKING

from textdet.runtime.lazy import lazy_attributes

if TYPE_CHECKING:
    from stream.api import annotate_video, save_tracks, track_video, track_video_async
    from stream.exports.convert import export_tracks
    from stream.exports.loading import TrackFile, load_tracks
    from stream.pipeline.realtime import follow_live
    from stream.results import FrameResult, Summary

_MODULES = {
    **dict.fromkeys(["annotate_video", "save_tracks", "track_video", "track_video_async"], "api"),
    **dict.fromkeys(["FrameResult", "Summary"], "results"),
    **dict.fromkeys(["TrackFile", "load_tracks"], "exports.loading"),
    "export_tracks": "exports.convert",
    "follow_live": "pipeline.realtime",
}
__all__ = [
    "FrameResult",
    "Summary",
    "TrackFile",
    "annotate_video",
    "export_tracks",
    "follow_live",
    "load_tracks",
    "save_tracks",
    "track_video",
    "track_video_async",
]
__getattr__ = lazy_attributes(__name__, _MODULES)
