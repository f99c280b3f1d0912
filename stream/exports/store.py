"""The long lists of a track file, kept in a temporary database, so that memory does not grow with the video."""

import sqlite3
import weakref
import zlib
from collections.abc import Iterator, Sequence
from typing import overload

import orjson

from stream.exports.entries import Entry
from textdet.errors import TextdetError

_TABLES = """
    CREATE TABLE frames (data BLOB);
    CREATE TABLE entries (list TEXT, id INTEGER, last_frame INTEGER, data BLOB, UNIQUE (list, id));
    CREATE INDEX by_end ON entries (list, last_frame);
"""


class Store:
    """Frames by their position, and the entries of each list by their id."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)  # a nameless file, gone once it is closed
        weakref.finalize(self, self._database.close)
        self._database.executescript(_TABLES)
        self.frame_count = 0

    def __getstate__(self) -> tuple[bytes, int]:
        """So that loaded tracks can be copied, or sent to another process."""
        return self._database.serialize(), self.frame_count

    def __setstate__(self, state: tuple[bytes, int]) -> None:
        Store.__init__(self)
        self._database.deserialize(state[0])
        self.frame_count = state[1]

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._database.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise TextdetError(f"the folder for temporary files: {error}; set TMPDIR to another") from error

    def add_frame(self, frame: Entry) -> None:
        self._run("INSERT INTO frames VALUES (?)", zlib.compress(orjson.dumps(frame), 1))
        self.frame_count += 1

    def frame(self, position: int) -> Entry:
        (data,) = self._run("SELECT data FROM frames WHERE rowid = ?", position + 1).fetchone()
        return orjson.loads(zlib.decompress(data))

    def frames_with_final_text(self) -> Iterator[Entry]:
        """Each word has the text of its entry in the list `tracks`."""
        texts: dict[int, str | None] = {}
        for frame in map(self.frame, range(self.frame_count)):
            shown = (word["track"] for word in frame["words"])
            texts = {n: texts[n] if n in texts else (self.get("tracks", n) or {}).get("text") for n in shown}
            for word in frame["words"]:
                if (text := texts[word["track"]]) is None:
                    word.pop("text", None)
                else:
                    word["text"] = text
            yield frame

    def put(self, name: str, number: int, entry: Entry) -> None:
        """Add an entry to the list of that name, or change it where it stands."""
        statement = """INSERT INTO entries VALUES (?, ?, ?, ?)
            ON CONFLICT (list, id) DO UPDATE SET last_frame = excluded.last_frame, data = excluded.data"""
        self._run(statement, name, int(number), int(entry["last_frame"]), orjson.dumps(entry))

    def get(self, name: str, number: int) -> Entry | None:
        row = self._run("SELECT data FROM entries WHERE list = ? AND id = ?", name, int(number)).fetchone()
        return orjson.loads(row[0]) if row else None

    def entries(self, name: str) -> Iterator[Entry]:
        """In the order in which they were added."""
        rows = self._run("SELECT data FROM entries WHERE +list = ? ORDER BY rowid", name)  # + spares a sort
        return (orjson.loads(data) for (data,) in rows)

    def ending(self, name: str, after: float, until: float) -> list[Entry]:
        """Those whose last frame is in this span."""
        statement = """SELECT data FROM entries WHERE list = ? AND last_frame > ? AND last_frame <= ?
            ORDER BY last_frame, rowid"""
        return [orjson.loads(data) for (data,) in self._run(statement, name, after, until)]


class Frames(Sequence[Entry]):
    """A store's frames as a read-only list. Each is fetched when it is asked for."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def __len__(self) -> int:
        return self._store.frame_count

    @overload
    def __getitem__(self, index: int) -> Entry: ...
    @overload
    def __getitem__(self, index: slice) -> list[Entry]: ...
    def __getitem__(self, index: int | slice) -> Entry | list[Entry]:
        chosen = range(len(self))[index]
        return list(map(self._store.frame, chosen)) if isinstance(chosen, range) else self._store.frame(chosen)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(dict.__eq__, self, other))
