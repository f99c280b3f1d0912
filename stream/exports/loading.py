"""Saved tracks, read back."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from stream.exports.edits import Sightings, clipped, corrected_text, rebuilt, widened
from stream.exports.entries import FORMAT, LISTS, VERSION, Entry
from stream.exports.line_entries import lines_from_frames, with_corrections
from stream.exports.parsing import is_lines, read_parts
from stream.exports.store import Frames, Store
from stream.options import PathName
from textdet.errors import TextdetError


class TrackFileWarning(UserWarning):
    """A track file was read, but may not hold what its user expects."""


@dataclass(frozen=True, eq=False)
class TrackFile:
    """The fields of a track file, as lists and dicts. `frames` is read-only, and stays on disk."""

    video: Entry
    settings: Entry
    complete: bool
    skipped: list[list[float]]
    store: Store = field(repr=False)

    @property
    def frames(self) -> Sequence[Entry]:
        return Frames(self.store)

    @cached_property
    def tracks(self) -> list[Entry]:
        return list(self.store.entries("tracks"))

    @cached_property
    def lines(self) -> list[Entry]:
        self.complete_lines()
        return list(self.store.entries("lines"))

    def complete_lines(self) -> None:
        """Work out from the frames any lines that have no entry. That takes time, so it waits until they are needed."""
        shown = (line for seen in self.store.entries("sightings") for line in seen["lines"])
        if all(self.store.get("lines", line) for line in shown):
            return
        unused_id = 1 + max(max(seen["lines"]) for seen in self.store.entries("sightings"))
        had_none = next(self.store.entries("saved lines"), None) is None
        for line in lines_from_frames(self.store, self.video["fps"], unused_id, split=had_none):
            self.store.put("lines", line["line"], line)

    @property
    def head(self) -> Entry:
        return {"format": FORMAT, "version": VERSION, "video": self.video, "settings": self.settings}

    @property
    def tail(self) -> Entry:
        return {"complete": self.complete, "skipped": self.skipped}

    def __eq__(self, other: object) -> bool:
        names = "head", "tail", "frames", *LISTS
        return isinstance(other, TrackFile) and all(getattr(self, name) == getattr(other, name) for name in names)

    def entries(self) -> Iterator[Entry]:
        """Each frame with the entries that ended on it or since the frame before, and with its words' final text."""
        before = -math.inf
        for frame in self.store.frames_with_final_text():
            yield frame | {ended: self.store.ending(name, before, frame["frame"]) for name, ended in LISTS.items()}
            before = frame["frame"]


@contextmanager
def named_faults(path: PathName) -> Iterator[None]:
    """For code that takes a track file's entries to be of the right shape."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        fault = f"no {error}" if isinstance(error, KeyError) else error
        raise TextdetError(f"{path}: a frame or a track is not as textdet wrote it ({fault})") from error


def _check_format(fields: Entry, path: Path) -> None:
    if fields.get("format") != FORMAT:
        lost = ", or has lost its first line" if is_lines(path) else ""
        raise TextdetError(f"{path}: is not a track file{lost}")
    if fields.get("version") != VERSION:
        raise TextdetError(f"{path}: has format version {fields.get('version')!r}; this textdet reads {VERSION}")


def _with_counts(entry: Entry) -> Entry:
    """Some programs save 1 as 1.0, which the formats that count frames and ids do not allow."""
    for name in "frame", "track", "line", "first_frame", "last_frame":
        if isinstance(value := entry.get(name), float) and value.is_integer():
            entry[name] = int(value)
    return entry


def _read(path: Path, store: Store) -> Entry:
    """Put the long lists into the store as they are, and return the other fields."""
    fields: Entry = {}
    for position, (name, value) in enumerate(read_parts(path)):
        if name == "frames":
            store.add_frame(_with_counts(value) | {"words": list(map(_with_counts, value["words"]))})
        elif name in LISTS:
            store.put(f"saved {name}", position, _with_counts(value))
        else:
            fields[name] = value
            if "format" in fields and "version" in fields:
                _check_format(fields, path)
    _check_format(fields, path)
    return fields


def _tracks(saved: TrackFile, sightings: Sightings, path: Path, *, lost_lines: bool) -> Iterator[Entry]:
    """The saved tracks, to be stored one by one, and then any whose entry was lost."""
    fps, overruled = saved.video["fps"], []
    for track in saved.store.entries("saved tracks"):
        if seen := sightings.of(track["track"]):
            track = widened(track, rebuilt(seen, fps))
            if "read_as" in track or not saved.settings.get("read"):
                track["text"] = corrected_text(track, seen, path)
            elif any(text != track["text"] for *_, text in seen["texts"]):
                overruled.append(track["track"])
        yield track
    for seen in sightings:
        if saved.store.get("tracks", seen["track"]):
            continue
        if not lost_lines:
            where = f"track {seen['track']} is on frame {seen['first_frame']}, but has no entry"
            raise TextdetError(f"{path}: {where}; put that back, or remove the track's words too")
        yield rebuilt(seen, fps)
    if overruled:
        which = ", ".join(map(str, overruled[:5])) + " and more" * (len(overruled) > 5)
        message = f"{path}: the frames and the entry of track {which} differ in text; exports take the entry's"
        warnings.warn(message, TrackFileWarning, stacklevel=3)


def load_tracks(path: PathName) -> TrackFile:
    """Read a track file that textdet wrote: `.json` or `.jsonl`, gzipped or not, and perhaps edited or cut since."""
    path, store = Path(path), Store()
    with named_faults(path):
        fields = _read(path, store)
        if is_cut := is_lines(path) and "complete" not in fields:
            warnings.warn(f"{path}: is cut short, and is read as far as it goes", TrackFileWarning, stacklevel=2)
            fields |= {"complete": False, "skipped": []}
        try:
            saved = TrackFile(fields["video"], fields["settings"], fields["complete"], fields["skipped"], store)
        except KeyError as error:
            raise TextdetError(f"{path}: has no {error}") from error
        if not saved.frames:
            raise TextdetError(f"{path}: has no frames")

        sightings = Sightings(store, path)
        for frame in saved.frames:
            sightings.add(frame)
        sightings.finish()
        first, last = saved.frames[0], saved.frames[-1]
        span = {"first_frame": first["frame"], "last_frame": last["frame"], "start": first["time"]}
        span["end"] = round(last["time"] + 1 / saved.video["fps"], 6)

        lists = {
            "tracks": _tracks(saved, sightings, path, lost_lines=is_cut or (is_lines(path) and sightings.has_gaps)),
            "lines": filter(None, (with_corrections(line, store) for line in store.entries("saved lines"))),
        }
        for name, entries in lists.items():
            key = name.removesuffix("s")
            for entry in entries:
                if store.get(name, entry[key]):
                    raise TextdetError(f"{path}: {key} {entry[key]} has two entries")
                if kept := clipped(entry, span):
                    store.put(name, entry[key], kept)
    return saved
