"""One output of tracks, in the format that its name asks for."""

import gzip
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Protocol, cast

from stream.exports.entries import Entry
from stream.exports.json_files import JsonWriter, LinesWriter
from stream.exports.store import Store
from stream.exports.subtitles import SrtWriter, VttWriter
from stream.exports.tables import CsvWriter, IcdarWriter, MotWriter
from stream.exports.transcript import TranscriptWriter
from stream.files import STANDARD_OUTPUT, check_suffix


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
    ".md": TranscriptWriter,
}
SUBTITLES = ".srt", ".vtt", ".md"  # these hold only what the lines say, so they need the words read


def format_of(path: Path) -> str:
    return ".jsonl" if path == STANDARD_OUTPUT else check_suffix(path, WRITERS)


class TrackOutput:
    """Writes to `path`, or to standard output if that is None.

    A track's text is known only when it ends, so the frames of a file wait on disk until then, unless they come with
    their `final_text`.
    """

    def __init__(self, path: Path | None, kind: str, head: Entry, *, final_text: bool = False) -> None:
        self._files, self._streams = ExitStack(), path is None
        self._file: IO[bytes] = self._files.enter_context(path.open("wb")) if path else sys.stdout.buffer
        if kind.endswith(".gz"):
            self._file = cast(IO[bytes], self._files.enter_context(gzip.GzipFile("", "wb", 3, self._file, mtime=0)))
        self._writer = WRITERS[kind](self._file, head)
        has_text_on_frames = head["settings"].get("read") and kind not in (*SUBTITLES, ".txt")
        self._waiting = Store() if has_text_on_frames and path and not final_text else None
        self._last: Entry | None = None  # it waits too, since it may have to end the open tracks

    def write(self, frame: Entry) -> None:
        if self._last:
            self._release(self._last)
        self._last = frame

    def _release(self, frame: Entry) -> None:
        if self._waiting:
            self._waiting.add_frame(frame)
            for track in frame["ended"]:
                self._waiting.put("tracks", track["track"], track)
        else:
            self._writer.write(frame)
            if self._streams:
                self._file.flush()

    def finish(self, still_open: dict[str, list[Entry]], tail: Entry) -> None:
        """What is `still_open` ends on the last frame. It is given by the frame's field, such as `ended`."""
        if last := self._last:
            self._release(last | {ended: last[ended] + entries for ended, entries in still_open.items()})
        for frame in self._waiting.frames_with_final_text() if self._waiting else ():
            self._writer.write(frame)
        self._writer.finish(tail)
        self._file.flush()
        self._files.close()

    def close(self) -> None:
        """Let go of the file. Unless `finish` came first it is being thrown away, and errors no longer matter."""
        with suppress(OSError):
            self._files.close()
