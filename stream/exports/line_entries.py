"""The entries of `lines`, where a track file lacks them or its tracks were corrected since."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import count, pairwise

from stream.exports.entries import Entry
from stream.exports.store import Frames, Store
from textdet.reading.alphabet import is_right_to_left, is_unspaced


def _joined(texts: Sequence[str | None]) -> str | None:
    words = [text for text in texts if text]
    gaps = ["" if is_unspaced(a[-1]) and is_unspaced(b[0]) else " " for a, b in pairwise(words)]
    return "".join(gap + word for gap, word in zip(["", *gaps], words, strict=False)) or None


def with_words_text(line: Entry, store: Store) -> Entry:
    """The line with the text that its tracks now have."""
    return line | {
        "text": _joined([(store.get("tracks", track) or {}).get("text") for track in line["tracks"]]),
        "text_score": None,
    }


def with_corrections(line: Entry, store: Store) -> Entry | None:
    """A line takes the corrections of its tracks, unless its own text was changed. It is void if one is gone."""
    tracks = [track for number in line["tracks"] if (track := store.get("tracks", number))]
    if len(tracks) < len(line["tracks"]):
        return None
    as_read = [track["read_as"][-1][1] if track.get("read_as") else None for track in tracks]
    if as_read == [track["text"] for track in tracks]:
        return line
    is_untouched = "".join((line["text"] or "").split()) == "".join((_joined(as_read) or "").split())
    return with_words_text(line, store) if is_untouched or line["text"] is None else line


def lines_from_frames(store: Store, fps: float, unused_id: int, *, split: bool) -> Iterator[Entry]:
    """Entries for the lines that the frames show and the store lacks.

    A file that has no `lines` may keep one id from a caption to the next. With `split`, a line then starts anew, under
    an id from `unused_id` on, whenever one of its tracks has ended.
    """
    import numpy as np  # these are slow to load, and most exports need none of this

    from tracking.summaries import OpenLines

    lines, new_ids, aliases, before = OpenLines(), count(unused_id), dict[int, int](), -1
    frames, line_of = Frames(store), dict[int, int]()

    def entries(ended: list[int] | None) -> Iterator[Entry]:
        for line in map(asdict, lines.close(ended)):
            if is_right_to_left(with_words_text(line, store)["text"] or ""):
                line["tracks"].reverse()
            last_end = max((store.get("tracks", track) or line)["end"] for track in line["tracks"])
            yield with_words_text(line | {"end": min(line["end"], last_end)}, store)

    for position, frame in enumerate(frames):
        ended = [track["track"] for track in store.ending("tracks", before - 1, frame["frame"] - 1)]
        for line in {line_of.pop(track) for track in ended if track in line_of}:
            aliases[line] = next(new_ids) if split else line
        yield from entries(ended)
        shown = {word["line"] for word in frame["words"]}
        missing = {line for line in shown if line in aliases or not store.get("lines", line)}
        words = [word for word in frame["words"] if word["line"] in missing]
        line_of |= {word["track"]: word["line"] for word in words}
        tracks = np.array([word["track"] for word in words], int)
        ids = np.array([aliases.setdefault(word["line"], word["line"]) for word in words], int)
        quads = np.array([word["quad"] for word in words], float).reshape(-1, 4, 2)
        end = frames[position + 1]["time"] if position + 1 < len(frames) else frame["time"] + 1 / fps
        lines.add(frame["frame"], frame["time"], end, tracks, ids, quads)
        before = frame["frame"]
    yield from entries(None)
