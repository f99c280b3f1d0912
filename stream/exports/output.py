"""One output of tracks, in the format that its name asks for."""

import gzip
import sys
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Protocol, cast

from stream.exports.entries import Entry
from stream.exports.json_files import JsonWriter, LinesWriter
from stream.exports.subtitles import SrtWriter, VttWriter
from stream.exports.tables import CsvWriter, IcdarWriter, MotWriter
from stream.files import STANDARD_OUTPUT, check_suffix

# Frames that wait for their words' text to settle, in formats that have no other place for it.
HELD_FRAMES = 900


class Writer(Protocol):
    def write(self, frame: Entry) -> None: ...
    def finish(self, tail: Entry) -> None: ...


WRITERS: dict[str, Callable[[IO[bytes], Entry], Writer]] = {
    ".json": JsonWriter,
    ".jsonl": LinesWriter,
    ".json.gz": JsonWriter,
    ".jsonl.gz": LinesWriter,
    ".csv": CsvWriter,
    ".txt": MotWriter,
    ".xml": IcdarWriter,
    ".srt": SrtWriter,
    ".vtt": VttWriter,
}
SUBTITLES = ".srt", ".vtt"


def format_of(path: Path) -> str:
    return ".jsonl" if path == STANDARD_OUTPUT else check_suffix(path, WRITERS)


class TrackOutput:
    """Writes to `path`, or to standard output if that is None. With `final_text`, no word's text will change."""

    def __init__(self, path: Path | None, kind: str, head: Entry, *, final_text: bool = False) -> None:
        self._files, self._streams = ExitStack(), path is None
        self._file: IO[bytes] = self._files.enter_context(path.open("wb")) if path else sys.stdout.buffer
        if kind.endswith(".gz"):
            self._file = cast(IO[bytes], self._files.enter_context(gzip.GzipFile("", "wb", 3, self._file, mtime=0)))
        self._writer = WRITERS[kind](self._file, head)
        self._settles = kind in (".csv", ".xml") and bool(head["settings"].get("read")) and not final_text
        self._held: deque[Entry] = deque()  # the last frame waits too: it may have to end the open tracks
        self._texts: dict[int, str] = {}

    def write(self, frame: Entry) -> None:
        self._held.append(frame)
        if self._settles:
            self._texts |= {
                e["track"]: e["text"] for e in (*frame["words"], *frame["ended"]) if e.get("text") is not None
            }
        if len(self._held) > (HELD_FRAMES if self._settles else 1):
            self._release()

    def _release(self) -> None:
        frame = self._held.popleft()
        if self._settles:
            frame = frame | {"words": [word | {"text": self._texts.get(word["track"], "")} for word in frame["words"]]}
            for track in frame["ended"]:
                self._texts.pop(track["track"], None)
        self._writer.write(frame)
        if self._streams:
            self._file.flush()

    def finish(self, still_open: dict[str, list[Entry]], tail: Entry) -> None:
        """What is `still_open` ends on the last frame. It is given by the frame's field, such as `ended`."""
        if self._held:
            last = self._held[-1]
            self._held[-1] = last | {ended: last[ended] + entries for ended, entries in still_open.items()}
        while self._held:
            self._release()
        self._writer.finish(tail)
        self._file.flush()
        self._files.close()

    def close(self) -> None:
        """Let go of the file. Unless `finish` came first it is being thrown away, and errors no longer matter."""
        with suppress(OSError):
            self._files.close()
