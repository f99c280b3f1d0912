"""A second pass over a video whose tracks are known, to read them or to cut them out."""

from contextlib import closing
from pathlib import Path

import numpy as np

from stream.exports.crop_folder import crop_saver
from stream.exports.loading import TrackFile
from stream.options import Options, core_count
from stream.pipeline.reading import reader_for
from stream.video.source import Source
from textdet.errors import TextdetError


def revisit(saved: TrackFile, video: Path, crops: Path | None, *, read: bool, force: bool) -> None:
    """With `read`, the tracks in `saved` get their text."""
    if not video.is_file():
        raise TextdetError(
            f"{video}: not found; reading words and saving crops need the video, so name it with --video"
        )
    with closing(Source(video.absolute(), threads=core_count())) as source:
        if source.display.size != (saved.video["width"], saved.video["height"]):
            raise TextdetError(f"{video}: is not the video that the tracks came from")
        reader = reader_for(
            Options(read=read), source.display.colours, crop_saver(crops, force=force) if crops else None
        )
        assert reader
        frames = source.frames(saved.frames[0]["time"]) if saved.frames else iter(())
        for entry in saved.entries():
            frame = next(frames, None)
            if frame is None or abs(frame.time - entry["time"]) > 1e-3:
                raise TextdetError(f"{video}: is not the video that the tracks came from")
            tracks, quads = (np.array([word[name] for word in entry["words"]]) for name in ("track", "quad"))
            reader.look(frame.planes, frame.time, tracks, quads)
            for track in entry["ended"]:
                text = reader.finish(track["track"])
                if read:
                    track["text"], track["text_score"] = text
    if read:
        saved.settings["read"] = True
