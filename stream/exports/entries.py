"""The track file, written a frame at a time. docs/formats.md describes it."""

import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson

from stream.results import FrameResult, Summary
from stream.source import Frame, Source
from textdet.words import Words
from tracking import TrackSummary

FORMAT, VERSION = "textdet-tracks", 1


def printable(name: str | Path) -> str:
    """A file name as JSON can hold it, even if it is not UTF-8."""
    return os.fsencode(name).decode(errors="replace")


def word_entries(words: Words) -> list[dict[str, Any]]:
    columns = words.quads.round(2), words.boxes.round(2), words.scores.round(3), words.lines
    return [
        {"line": line, "quad": quad, "box": box, "score": score}
        for quad, box, score, line in zip(*(column.tolist() for column in columns), strict=True)
    ]


def frame_entry(result: FrameResult) -> dict[str, Any]:
    words = zip(result.words.tracks.tolist(), word_entries(result.words), result.words.origins.tolist(), strict=True)
    return {
        "frame": result.frame,
        "time": round(result.time, 6),
        "keyframe": result.keyframe,
        "searched": round(result.searched, 4),
        "words": [{"track": track, **entry, "origin": origin} for track, entry, origin in words],
    }


class TrackFile:
    """Closed tracks wait in a scratch file, since they follow the frames and a long video has many."""

    def __init__(self, path: Path, source: Source, settings: dict[str, object]) -> None:
        self.path, self._file = path, path.open("wb")
        self._closed = tempfile.TemporaryFile(dir=path.parent)  # noqa: SIM115
        self._open: dict[int, TrackSummary] = {}  # as far as written, in case we are stopped
        self._frames = 0
        width, height = source.display.size
        video = {
            "source": printable(source.name),
            "width": width,
            "height": height,
            "fps": round(float(source.rate), 3),
        }
        head = {"format": FORMAT, "version": VERSION, "video": video, "settings": settings}
        self._file.write(orjson.dumps(head, option=orjson.OPT_SERIALIZE_NUMPY)[:-1] + b',\n"frames":[')

    def write(self, frame: Frame, result: FrameResult) -> None:
        self._file.write((b",\n" if self._frames else b"\n") + orjson.dumps(frame_entry(result)))
        self._frames += 1
        for track, score in zip(result.words.tracks.tolist(), result.words.scores.tolist(), strict=True):
            if track not in self._open:
                self._open[track] = TrackSummary(track, frame.index, 0, frame.time, 0, 0)
            summary = self._open[track]
            summary.last_frame, summary.end, summary.score = frame.index, frame.end, score
        for summary in result.ended:
            self._close_track(self._open.pop(summary.track))

    def _close_track(self, track: TrackSummary) -> None:
        entry = replace(track, start=round(track.start, 6), end=round(track.end, 6), score=round(track.score, 3))
        self._closed.write((b",\n" if self._closed.tell() else b"\n") + orjson.dumps(entry))

    def finish(self, summary: Summary) -> None:
        for track in self._open.values():
            self._close_track(track)
        self._file.write(b'],\n"tracks":[')
        self._closed.seek(0)
        shutil.copyfileobj(self._closed, self._file)
        self._file.write(b"],\n" + orjson.dumps({"complete": summary.complete, "skipped": summary.skipped})[1:] + b"\n")
        self._file.close()

    def close(self) -> None:
        """Let go of the file. Unless `finish` came first it is being thrown away, and errors no longer matter."""
        for file in self._closed, self._file:
            with suppress(OSError):
                file.close()
