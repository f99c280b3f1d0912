"""Formats with one record for each word on each frame: CSV, MOTChallenge and ICDAR Text in Videos."""

import csv
import io
import re
from itertools import chain
from typing import IO
from xml.sax.saxutils import quoteattr

from stream.exports.entries import Entry

CSV_COLUMNS = "frame,time,track,line,left,top,right,bottom,x1,y1,x2,y2,x3,y3,x4,y4,score,origin,text"
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|['\t\r]")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def _cell(text: str) -> str:
    """A spreadsheet shows what follows an apostrophe as text, where it would run a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


class CsvWriter:
    def __init__(self, file: IO[bytes], head: Entry) -> None:
        self._file = file
        file.write(f"{CSV_COLUMNS}\r\n".encode())

    def write(self, frame: Entry) -> None:
        place, rows = (frame["frame"], frame["time"]), io.StringIO()
        csv.writer(rows).writerows(
            (
                *place,
                w["track"],
                w["line"],
                *w["box"],
                *chain(*w["quad"]),
                w["score"],
                w["origin"],
                _cell(w.get("text", "")),
            )
            for w in frame["words"]
        )
        self._file.write(rows.getvalue().encode())

    def finish(self, tail: Entry) -> None:
        pass


class MotWriter:
    """The challenge counts frames and pixels from 1."""

    def __init__(self, file: IO[bytes], head: Entry) -> None:
        self._file = file

    def write(self, frame: Entry) -> None:
        for word in frame["words"]:
            left, top, right, bottom = word["box"]
            box = f"{left + 1:.2f},{top + 1:.2f},{right - left:.2f},{bottom - top:.2f}"
            self._file.write(f"{frame['frame'] + 1},{word['track']},{box},{word['score']},-1,-1,-1\n".encode())

    def finish(self, tail: Entry) -> None:
        pass


class IcdarWriter:
    """The competition counts frames from 1, and takes whole pixels."""

    def __init__(self, file: IO[bytes], head: Entry) -> None:
        self._file = file
        file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<Frames>\n')

    def write(self, frame: Entry) -> None:
        rows = [f'  <frame ID="{frame["frame"] + 1}">\n']
        for word in frame["words"]:
            text = f" Transcription={quoteattr(_NOT_IN_XML.sub('', word['text']))}" if "text" in word else ""
            points = "".join(f'<Point x="{round(x)}" y="{round(y)}"/>' for x, y in word["quad"])
            rows.append(f'    <object ID="{word["track"]}"{text}>{points}</object>\n')
        self._file.write("".join([*rows, "  </frame>\n"]).encode())

    def finish(self, tail: Entry) -> None:
        self._file.write(b"</Frames>\n")
