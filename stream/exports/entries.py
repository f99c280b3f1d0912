"""Results as plain data, in the shape that docs/formats.md gives. Every format is written from these."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stream.results import FrameResult
    from textdet.words import Words
    from tracking import LineSummary, TrackedWords, TrackSummary

FORMAT, VERSION = "textdet-tracks", 1
FILE_FIELDS = "format", "version", "video", "settings", "complete", "skipped"
# The lists that follow `frames`, each with the field of a frame that holds the entries known to be over by then.
# An entry has its id under the list's name in the singular, and `first_frame`, `last_frame`, `start` and `end`.
LISTS = {"tracks": "ended", "lines": "ended_lines"}

Entry = dict[str, Any]


def printable(name: str | Path) -> str:
    """A file name as JSON can hold it, even if it is not UTF-8."""
    return os.fsencode(name).decode(errors="replace")


def head_entry(source: str, size: tuple[int, int], rate: float, settings: dict[str, object]) -> Entry:
    video = {"source": printable(source), "width": size[0], "height": size[1], "fps": round(rate, 3)}
    return {"format": FORMAT, "version": VERSION, "video": video, "settings": settings}


def word_entries(words: "Words") -> list[Entry]:
    columns = words.quads.round(2), words.boxes.round(2), words.scores.round(3), words.lines
    return [
        {"line": line, "quad": quad, "box": box, "score": score}
        for quad, box, score, line in zip(*(column.tolist() for column in columns), strict=True)
    ]


def _tracked_entries(words: "TrackedWords") -> list[Entry]:
    rows = zip(words.tracks.tolist(), word_entries(words), words.origins.tolist(), words.texts, strict=True)
    return [
        {"track": track, **entry, "origin": origin, **({} if text is None else {"text": text})}
        for track, entry, origin, text in rows
    ]


def ended_entries(tracks: list["TrackSummary"], lines: list["LineSummary"]) -> dict[str, list[Entry]]:
    return {"ended": [dict(vars(track)) for track in tracks], "ended_lines": [dict(vars(line)) for line in lines]}


def frame_entry(result: "FrameResult", words: list[Entry] | None = None) -> Entry:
    """`words` spares the work of making their entries again, where they have not changed."""
    return {
        "frame": result.frame,
        "time": round(result.time, 6),
        "keyframe": result.keyframe,
        "searched": round(result.searched, 4),
        "words": _tracked_entries(result.words) if words is None else words,
        **ended_entries(result.ended, result.ended_lines),
    }
