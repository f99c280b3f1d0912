"""Burnt-in subtitles as SubRip or WebVTT."""

import html
import math
import re
from typing import IO

from stream.exports.captions import Word, find_cues
from stream.exports.entries import Entry

# SubRip has no escapes, and players obey <i>, {\\an8} and \\N. These look alike and mean nothing to them.
_INERT = str.maketrans("<>{}\\", "\u2039\u203a\uff5b\uff5d\uff3c")


class SrtWriter:
    OPENING, POINT = "", ","

    def __init__(self, file: IO[bytes], head: Entry) -> None:
        self._file, self._size = file, (head["video"]["width"], head["video"]["height"])
        self._open: dict[int, Word] = {}
        self._closed: list[Word] = []
        self._words: list[Entry] = []
        self._times: list[float] = []  # of the first and the latest frame

    @staticmethod
    def inert(text: str) -> str:
        return re.sub(r"&(?=#?\w+;)", "\uff06", text.translate(_INERT))

    def write(self, frame: Entry) -> None:
        self._times[1:] = [frame["time"]]
        for entry in frame["words"] if frame["words"] is not self._words else ():
            if entry["track"] not in self._open:
                self._open[entry["track"]] = Word.first_seen(entry)
            self._open[entry["track"]].seen(entry["box"])
        self._words = frame["words"]
        for track in frame["ended"]:
            if word := self._open.pop(track["track"], None):
                word.start, word.end, word.text = track["start"], track["end"], " ".join((track["text"] or "").split())
                self._closed.append(word)

    def _clock(self, seconds: float) -> str:
        """Rounded down, or a cue would miss its first frame and show on the one after its last."""
        whole, milliseconds = divmod(math.floor(seconds * 1000 + 1e-3), 1000)
        return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{self.POINT}{milliseconds:03}"

    def finish(self, tail: Entry) -> None:
        self._file.write(self.OPENING.encode())
        seconds = self._times[-1] - self._times[0] if self._times else 0
        for number, cue in enumerate(find_cues(self._closed, *self._size, seconds), start=1):
            rows = [str(number), f"{self._clock(cue.start)} --> {self._clock(cue.end)}", *map(self.inert, cue.rows)]
            self._file.write("\n".join([*rows, "\n"]).encode())


class VttWriter(SrtWriter):
    OPENING, POINT = "WEBVTT\n\n", "."

    @staticmethod
    def inert(text: str) -> str:
        return html.escape(text, quote=False)
