"""Burnt-in subtitles as SubRip or WebVTT."""

import html
import math
import re
import warnings
from typing import IO

from stream.exports.caption_rows import Row, row_of
from stream.exports.captions import find_cues
from stream.exports.entries import Entry

# SubRip has no escapes, and players obey <i>, {\\an8} and \\N. These look alike and mean nothing to them.
_INERT = str.maketrans("<>{}\\", "\u2039\u203a\uff5b\uff5d\uff3c")


class SrtWriter:
    OPENING, POINT = "", ","

    def __init__(self, file: IO[bytes], head: Entry) -> None:
        self._file, self._head = file, head
        self._rows: list[Row] = []
        self._has_text = False
        self._times: list[float] = []  # of the first and the latest frame

    @staticmethod
    def inert(text: str) -> str:
        return re.sub(r"&(?=#?\w+;)", "\uff06", text.translate(_INERT))

    def write(self, frame: Entry) -> None:
        self._times[1:] = [frame["time"]]
        for line in frame["ended_lines"]:
            self._has_text |= bool(line["text"])
            if row := row_of(line, self._head["video"]["width"]):
                self._rows.append(row)

    def _clock(self, seconds: float) -> str:
        """Rounded down, or a cue would miss its first frame and show on the one after its last."""
        whole, milliseconds = divmod(math.floor(seconds * 1000 + 1e-3), 1000)
        return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{self.POINT}{milliseconds:03}"

    def finish(self, tail: Entry) -> None:
        self._file.write(self.OPENING.encode())
        seconds = self._times[-1] - self._times[0] if self._times else 0
        video, in_region = self._head["video"], self._head["settings"].get("region") is not None
        cues = find_cues(self._rows, (video["width"], video["height"]), seconds, take_all=in_region)
        if self._has_text and not cues:
            advice = "" if in_region else "; if it has some, give their place with --region"
            warnings.warn(f"{video['source']}: has text, but none that looks like subtitles{advice}", stacklevel=1)
        for number, cue in enumerate(cues, start=1):
            rows = [str(number), f"{self._clock(cue.start)} --> {self._clock(cue.end)}", *map(self.inert, cue.rows)]
            self._file.write("\n".join([*rows, "\n"]).encode())


class VttWriter(SrtWriter):
    OPENING, POINT = "WEBVTT\n\n", "."

    @staticmethod
    def inert(text: str) -> str:
        return html.escape(text, quote=False)
