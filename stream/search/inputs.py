"""What an index is to be made from: for each video one file, which is the video or a track file of it."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from stream.archive.listing import Listing, list_videos, why_not_video
from stream.exports.entries import FORMAT, Entry
from stream.exports.loading import TrackFile, named_faults
from stream.exports.parsing import read_parts
from stream.exports.store import Store
from stream.video.addresses import is_file
from textdet.errors import TextdetError

TRACK_SUFFIXES = ".json", ".jsonl", ".json.gz", ".jsonl.gz"


@dataclass(frozen=True)
class Input:
    source: Path
    video: Path
    has_video: bool = True  # a track file may have come without it
    is_excerpt: bool = False  # it holds only a part of the video's time or picture

    @property
    def is_track_file(self) -> bool:
        return _is_json(self.source)


def _is_json(path: Path) -> bool:
    return path.name.lower().endswith(TRACK_SUFFIXES)


def _head(path: Path) -> Entry:
    """The fields before the frames, or, if another program has sorted them, as many as it takes."""
    head: Entry = {}
    for name, value in takewhile(lambda _: not head.keys() >= {"format", "video", "settings"}, read_parts(path)):
        head[name] = value
    return head


def _why_not(path: Path) -> str | None:
    if not (_is_json(path) and path.is_file()):
        return why_not_video(path)
    if ".tracks." in path.name:  # it is meant as one, and is a failure if it cannot be read
        return None
    with suppress(TextdetError):
        if _head(path).get("format") == FORMAT:
            return None
    return "not a track file"


def _track_input(path: Path) -> Input:
    """Without its video, it goes by the name that it gives that. If the name is of no use, it goes by its own."""
    from stream.exports.revisit import find_video  # slow to load

    head = _head(path)
    with named_faults(path):
        named, settings = head["video"]["source"], head["settings"]
        is_excerpt = ".partial" in path.name or any(settings.get(name) for name in ("start", "end", "region"))
        with suppress(TextdetError):
            video, _ = find_video(TrackFile(head["video"], settings, True, [], Store()), path, None)
            return Input(path, video, True, is_excerpt)
        is_free = is_file(named) and not (path.parent / named).exists()
        return Input(path, path.parent / named if is_free else path, False, is_excerpt)


def _input(path: Path) -> Input:
    with suppress(TextdetError, OSError):  # reading it will tell what is wrong
        if _is_json(path) and path.is_file():
            return _track_input(path)
    return Input(path, path)


def list_inputs(paths: Sequence[Path], index: Path) -> tuple[Listing, dict[Path, Input]]:
    """A track file of a whole video stands in for that video, since it is quicker to read and may be corrected."""
    own = index.resolve()
    listing = list_videos(paths, lambda path: "the index" if path.resolve() == own else _why_not(path))
    listing.left_out.pop("the index", None)
    by_video = defaultdict[Path, list[Input]](list)
    for found in map(_input, listing.videos):
        by_video[found.video.resolve()].append(found)
    chosen = {}
    for best, *others in by_video.values():
        if others:
            best, *others = sorted([best, *others], key=_preference)
        chosen[best.source] = best
        for other in others:
            del listing.videos[other.source]
            reason = "its video is read from another file" if other.is_track_file else "read from its track file"
            listing.left_out[reason].append(other.source)
    return listing, chosen


def _preference(given: Input) -> tuple[bool, bool, float]:
    is_tracks = given.is_track_file and given.source.exists()
    return given.is_excerpt, not is_tracks, -given.source.stat().st_mtime if is_tracks else 0
