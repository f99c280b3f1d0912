"""A worker's job: from a video or a track file to what the index is to hold of it."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from stream.exports.convert import needs_reading
from stream.exports.entries import Entry, ended_entries, frame_entry
from stream.exports.loading import load_tracks, named_faults
from stream.exports.passages import find_passages
from stream.exports.repeats import without_repeats
from stream.exports.revisit import revisit
from stream.exports.shown_lines import ShownLines
from stream.options import Options
from stream.pipeline.concurrency import blocking
from stream.pipeline.offline import Pipeline
from stream.results import FrameResult, Summary
from stream.search.pictures import Album, moments, small_picture
from stream.search.storing import Contents
from stream.video.source import Frame, Source
from textdet.errors import TextdetError


@dataclass(kw_only=True)
class Reading(Summary):
    contents: Contents


def read_video(video: Path, options: Options) -> Reading:
    with closing(Source(video, threads=min(options.threads or 1, 8))) as source:
        pipeline, shown, album = Pipeline(source, options), ShownLines(), Album(source.display.colours)
        words: list[Entry] = []
        end, count = 0.0, 0

        def take(frame: Frame, result: FrameResult) -> None:
            nonlocal words, end, count
            shown.add(entry := frame_entry(result, None if result.changed else words))
            words, end, count = entry["words"], frame.end, count + 1
            album.look(frame, [word["track"] for word in words if "text" in word])

        with closing(blocking(pipeline.run(source.frames(options.start, options.end), take))) as batches:
            for _ in batches:
                pass
        album.look(None)
    shown.add_ended(ended_entries(*pipeline.reporter.close()))
    passages = find_passages(without_repeats(shown.lines()))
    pictures = {time: album.pictures[time] for time in moments(passages, list(album.pictures))}
    contents = Contents(source.display.size, end, passages, pictures)
    return Reading([], source.skipped, complete=True, frames=count, seconds=end - options.start, contents=contents)


def _pictures_at(video: Path, times: Sequence[float], threads: int) -> dict[float, bytes]:
    pictures: dict[float, bytes] = {}
    with closing(Source(video, threads=threads)) as source:
        for frame in source.frames(times[0], times[-1] + 1) if times else ():
            while len(pictures) < len(times) and (time := times[len(pictures)]) < (frame.time + frame.end) / 2:
                pictures[time] = small_picture(frame.planes, source.display.colours)
    return pictures


def read_track_file(tracks: Path, video: Path | None, options: Options) -> Reading:
    """The video gives the pictures, and the text if the file has none."""
    saved, shown, times = load_tracks(tracks), ShownLines(), []
    with named_faults(tracks):
        saved.complete_lines()
        if needs_reading(saved):
            if not video:
                raise TextdetError(f"{tracks}: its words were not read, and its video is not beside it")
            revisit(saved, video, None, replace(options, read=True))
        for frame in saved.entries():
            shown.add(frame)
            times.append(frame["time"])
        passages = find_passages(without_repeats(shown.lines()))
        size, end = (int(saved.video["width"]), int(saved.video["height"])), times[-1] + 1 / saved.video["fps"]
    pictures = _pictures_at(video, moments(passages, times), min(options.threads or 1, 8)) if video else {}
    contents = Contents(size, end, passages, pictures)
    return Reading([], saved.skipped, saved.complete, len(times), seconds=end - times[0], contents=contents)
