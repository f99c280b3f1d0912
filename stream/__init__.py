"""Videos in; tracks and annotated videos out."""

from typing import TYPE_CHECKING

from textdet.runtime.lazy import lazy_attributes

if TYPE_CHECKING:
    from stream.api import annotate_video, save_tracks, track_video, track_video_async
    from stream.exports.convert import export_tracks
    from stream.exports.loading import TrackFile, load_tracks
    from stream.pipeline.realtime import follow_live
    from stream.redact.run import redact_image, redact_video
    from stream.redact.settings import Redaction
    from stream.results import FrameResult, Summary
    from stream.search.build import index_videos
    from stream.search.query import Hit, search_index
    from stream.search.server import browse_index

_MODULES = {
    **dict.fromkeys(["annotate_video", "save_tracks", "track_video", "track_video_async"], "api"),
    **dict.fromkeys(["FrameResult", "Summary"], "results"),
    **dict.fromkeys(["TrackFile", "load_tracks"], "exports.loading"),
    "export_tracks": "exports.convert",
    "follow_live": "pipeline.realtime",
    **dict.fromkeys(["redact_image", "redact_video"], "redact.run"),
    "Redaction": "redact.settings",
    "index_videos": "search.build",
    **dict.fromkeys(["Hit", "search_index"], "search.query"),
    "browse_index": "search.server",
}
__all__ = [
    "FrameResult",
    "Hit",
    "Redaction",
    "Summary",
    "TrackFile",
    "annotate_video",
    "browse_index",
    "export_tracks",
    "follow_live",
    "index_videos",
    "load_tracks",
    "redact_image",
    "redact_video",
    "save_tracks",
    "search_index",
    "track_video",
    "track_video_async",
]
__getattr__ = lazy_attributes(__name__, _MODULES)
