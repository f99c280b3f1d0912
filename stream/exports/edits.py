"""The entries of a track file that may have been cut or corrected, brought into line with its frames."""

from collections.abc import Iterator
from pathlib import Path

from stream.exports.entries import Entry
from stream.exports.store import Store
from textdet.errors import TextdetError


class Sightings:
    """What the frames alone say of each track: an entry like those of `tracks`, with the `lines` and the `texts`
    of its words.

    Each text is a run: its first frame, its last frame and its text. An `end` is None unless the very next
    frame is in the file.
    """

    def __init__(self, store: Store, path: Path) -> None:
        self._store, self._path = store, path
        self._shown: dict[int, Entry] = {}
        self._last: int | None = None
        self.has_gaps = False

    def add(self, frame: Entry) -> None:
        number, time = int(frame["frame"]), float(frame["time"])
        if self._last is not None and number <= self._last:
            raise TextdetError(f"{self._path}: frame {number} follows frame {self._last}; they must be in order")
        follows = self._last in (None, number - 1)
        before, self._shown = self._shown, {}
        for word in frame["words"]:
            track = word["track"]
            seen = before.pop(track, None) or self._store.get("sightings", track)
            seen = self._shown[track] = seen or {
                "track": track,
                "first_frame": number,
                "start": time,
                "texts": [],
                "lines": [],
            }
            seen |= {"last_frame": number, "last_time": time, "end": None, "score": word["score"]}
            if word["line"] not in seen["lines"]:
                seen["lines"].append(word["line"])
            if (text := word.get("text")) is None:
                continue
            if seen["texts"] and seen["texts"][-1][2] == text:
                seen["texts"][-1][1] = number
            else:
                seen["texts"].append([number, number, text])
        for track, seen in before.items():
            self._store.put("sightings", track, seen | {"end": time if follows else None})
        self._last, self.has_gaps = number, self.has_gaps or not follows

    def finish(self) -> None:
        for track, seen in self._shown.items():
            self._store.put("sightings", track, seen)

    def of(self, track: int) -> Entry | None:
        return self._store.get("sightings", track)

    def __iter__(self) -> Iterator[Entry]:
        return self._store.entries("sightings")


def rebuilt(seen: Entry, fps: float) -> Entry:
    """The entry of a track, from its words."""
    end = round(seen["last_time"] + 1 / fps, 6) if seen["end"] is None else seen["end"]
    text = seen["texts"][-1][2] if seen["texts"] else None
    span = {name: seen[name] for name in ("track", "first_frame", "last_frame", "start")}
    return span | {"end": end, "score": seen["score"], "text": text, "text_score": None}


def widened(entry: Entry, span: Entry) -> Entry:
    """Stretched to cover the span, as it must be when one track's words were given another's id."""
    if span["first_frame"] < entry["first_frame"]:
        entry = entry | {"first_frame": span["first_frame"], "start": span["start"]}
    if span["last_frame"] > entry["last_frame"]:
        entry = entry | {"last_frame": span["last_frame"], "end": span["end"]}
    return entry


def clipped(entry: Entry, span: Entry) -> Entry | None:
    """The part that lies within the span, if any."""
    if entry["first_frame"] < span["first_frame"]:
        entry = entry | {"first_frame": span["first_frame"], "start": span["start"]}
    if entry["last_frame"] > span["last_frame"]:
        entry = entry | {"last_frame": span["last_frame"], "end": span["end"]}
    return entry if entry["first_frame"] <= entry["last_frame"] else None


def corrected_text(track: Entry, seen: Entry, path: Path) -> str | None:
    """The track's text, wherever it was corrected. `read_as` tells corrections from what textdet wrote."""
    read_as = track.get("read_as") or [[0, None]]

    def written(frame: int) -> str | None:
        return next((text for since, text in reversed(read_as) if since <= frame), None)

    corrections = {text for first, last, text in seen["texts"] if not written(first) == written(last) == text}
    if track["text"] != read_as[-1][1]:
        corrections.add(track["text"])
    if len(corrections) > 1:
        texts = " and to ".join(sorted(map(repr, corrections)))
        raise TextdetError(f"{path}: the text of track {track['track']} was changed to {texts}; a track has one text")
    return corrections.pop() if corrections else track["text"]
