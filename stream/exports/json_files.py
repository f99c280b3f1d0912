"""The two formats that hold everything: one JSON document, and a frame a line."""

import shutil
import tempfile
from typing import IO

import orjson

from stream.exports.entries import Entry

SPOOLED_BYTES = 4_000_000


def _dumps(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


class _Frames:
    def __init__(self) -> None:
        self._words: list[Entry] | None = None
        self._encoded = orjson.Fragment(b"")

    def dumps(self, frame: Entry) -> bytes:
        if frame["words"] is not self._words:
            self._words, self._encoded = frame["words"], orjson.Fragment(_dumps(frame["words"]))
        return _dumps(frame | {"words": self._encoded})


class JsonWriter:
    """Closed tracks wait in a scratch file, since they follow the frames and a long video has many."""

    def __init__(self, file: IO[bytes], head: Entry) -> None:
        self._file, self._frames, self._comma = file, _Frames(), b"\n"
        self._closed = tempfile.SpooledTemporaryFile(SPOOLED_BYTES)  # noqa: SIM115
        file.write(_dumps(head)[:-1] + b',\n"frames":[')

    def write(self, frame: Entry) -> None:
        self._file.write(self._comma + self._frames.dumps({key: frame[key] for key in frame if key != "ended"}))
        self._comma = b",\n"
        for track in frame["ended"]:
            self._closed.write((b",\n" if self._closed.tell() else b"\n") + _dumps(track))

    def finish(self, tail: Entry) -> None:
        self._file.write(b'],\n"tracks":[')
        with self._closed:
            self._closed.seek(0)
            shutil.copyfileobj(self._closed, self._file)
        self._file.write(b"],\n" + _dumps(tail)[1:] + b"\n")


class LinesWriter:
    """Every line is a frame. The first also has the fields that open a track file, and the last those that end it."""

    def __init__(self, file: IO[bytes], head: Entry) -> None:
        self._file, self._head, self._frames, self._waiting = file, head, _Frames(), b""

    def write(self, frame: Entry) -> None:
        if self._waiting:
            self._file.write(self._waiting + b"\n")
        self._waiting, self._head = self._frames.dumps(frame | self._head), {}

    def finish(self, tail: Entry) -> None:
        if self._waiting:
            self._file.write(self._waiting[:-1] + b"," + _dumps(tail)[1:] + b"\n")
