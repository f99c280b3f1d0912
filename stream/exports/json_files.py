"""The two formats that hold everything: one JSON document, and a frame a line."""

import shutil
import tempfile
from typing import IO

import orjson

from stream.exports.entries import LISTS, Entry

SPOOLED_BYTES = 4_000_000


def _dumps(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


class _Frames:
    """Encodes frames, and notes the text on their words, by which a reader of the file will know a correction."""

    def __init__(self) -> None:
        self._words: list[Entry] | None = None
        self._encoded = orjson.Fragment(b"")
        self._read_as: dict[int, list[tuple[int, str | None]]] = {}

    def _note(self, track: int, frame: int, text: str | None) -> None:
        runs = self._read_as.get(track)
        if text != (runs[-1][1] if runs else None):
            self._read_as.setdefault(track, []).append((frame, text))

    def _with_read_as(self, track: Entry) -> Entry:
        self._note(track["track"], track["last_frame"] + 1, track["text"])
        plain = {name: value for name, value in track.items() if name != "read_as"}
        return plain | {"read_as": runs} if (runs := self._read_as.pop(track["track"], None)) else plain

    def prepared(self, frame: Entry) -> Entry:
        if frame["words"] != self._words:
            self._words, self._encoded = frame["words"], orjson.Fragment(_dumps(frame["words"]))
            for word in frame["words"]:
                self._note(word["track"], frame["frame"], word.get("text"))
        return frame | {"words": self._encoded, "ended": list(map(self._with_read_as, frame["ended"]))}


class JsonWriter:
    """The entries of the lists wait in scratch files, since they follow the frames and a long video has many."""

    def __init__(self, file: IO[bytes], head: Entry) -> None:
        self._file, self._frames, self._comma = file, _Frames(), b"\n"
        self._lists = {name: tempfile.SpooledTemporaryFile(SPOOLED_BYTES) for name in LISTS}  # noqa: SIM115
        file.write(_dumps(head)[:-1] + b',\n"frames":[')

    def write(self, frame: Entry) -> None:
        frame = self._frames.prepared(frame)
        for name, waiting in self._lists.items():
            for entry in frame.pop(LISTS[name]):
                waiting.write((b",\n" if waiting.tell() else b"\n") + _dumps(entry))
        self._file.write(self._comma + _dumps(frame))
        self._comma = b",\n"

    def finish(self, tail: Entry) -> None:
        for name, waiting in self._lists.items():
            self._file.write(f'],\n"{name}":['.encode())
            with waiting:
                waiting.seek(0)
                shutil.copyfileobj(waiting, self._file)
        self._file.write(b"],\n" + _dumps(tail)[1:] + b"\n")


class LinesWriter:
    """Every line is a frame. The first also has the fields that open a track file, and the last those that end it."""

    def __init__(self, file: IO[bytes], head: Entry) -> None:
        self._file, self._head, self._frames, self._waiting = file, head, _Frames(), b""

    def write(self, frame: Entry) -> None:
        if self._waiting:
            self._file.write(self._waiting + b"\n")
        self._waiting, self._head = _dumps(self._frames.prepared(frame) | self._head), {}

    def finish(self, tail: Entry) -> None:
        if self._waiting:
            self._file.write(self._waiting[:-1] + b"," + _dumps(tail)[1:] + b"\n")
