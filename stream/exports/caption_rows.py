"""Lines as the rows of captions: level or in columns, whole, and without furigana."""

import re
from dataclasses import dataclass, replace

from stream.exports.entries import Entry
from textdet.reading.alphabet import is_right_to_left, is_unspaced

MAX_GAP = 3.0  # heights between the pieces of one row
FURIGANA = 0.72  # the most that its height is of the row's that it stands beside
_KANA = re.compile("[\u3041-\u30ff]")


@dataclass(frozen=True, slots=True)
class Row:
    """A column of Chinese or Japanese counts as a row on a picture that is turned a quarter to the left."""

    left: float
    top: float
    right: float
    bottom: float
    is_column: bool
    text: str
    start: float
    end: float

    @property
    def size(self) -> float:
        return self.bottom - self.top

    @property
    def seconds(self) -> float:
        return self.end - self.start


def row_of(line: Entry, width: int) -> Row | None:
    """The line as a row of a caption, if it could be one."""
    (x0, y0), (x1, y1) = line["quad"][:2]
    (left, top, right, bottom), text = line["box"], " ".join((line["text"] or "").split())
    if not (text and line["still"]):
        return None
    if abs(y1 - y0) < 0.1 * abs(x1 - x0) + 0.1 * (bottom - top) or len(text) == 1:
        return Row(left, top, right, bottom, False, text, line["start"], line["end"])
    if abs(x1 - x0) < 0.1 * abs(y1 - y0) + 1 and is_unspaced(text):
        return Row(top, width - right, bottom, width - left, True, text, line["start"], line["end"])
    return None


def _together(a: Row, b: Row) -> bool:
    return a.is_column == b.is_column and min(a.end, b.end) - max(a.start, b.start) > 0.6 * max(a.seconds, b.seconds)


def _joined(a: Row, b: Row) -> Row | None:
    """Two pieces that a wide space set apart, as one row."""
    a, b = sorted([a, b], key=lambda row: row.left)
    low, high = sorted([a.size, b.size])
    level = min(a.bottom, b.bottom) - max(a.top, b.top) > 0.6 * low
    if not (_together(a, b) and level and high < 2 * low and -high < b.left - a.right < MAX_GAP * high):
        return None
    text = f"{b.text} {a.text}" if is_right_to_left(a.text + b.text) else f"{a.text} {b.text}"
    whole = replace(a, top=min(a.top, b.top), right=b.right, bottom=max(a.bottom, b.bottom), text=text)
    return replace(whole, start=min(a.start, b.start), end=max(a.end, b.end))


def _is_furigana(row: Row, beside: Row) -> bool:
    above = -0.5 * row.size < beside.top - row.bottom < row.size and row.left < beside.right and beside.left < row.right
    return above and row.size < FURIGANA * beside.size and _together(row, beside) and bool(_KANA.search(row.text))


def _is_typed_on(row: Row, earlier: Row) -> bool:
    """Whether it goes straight on from where the other stopped. The tracker parts them if it misreads half a word."""
    in_place = max(abs(row.left - earlier.left), abs(row.bottom - earlier.bottom)) < 0.4 * row.size
    is_longer = len(row.text) > len(earlier.text) and row.text.casefold().startswith(earlier.text.casefold())
    return abs(row.start - earlier.end) < 1e-3 and row.is_column == earlier.is_column and in_place and is_longer


def whole_rows(pieces: list[Row]) -> list[Row]:
    """Without the reading aids that stand over Japanese."""
    done: list[Row] = []
    shown: list[Row] = []
    for row in sorted(pieces, key=lambda row: (row.start, row.left)):
        if earlier := next((other for other in shown if _is_typed_on(row, other)), None):
            shown.remove(earlier)
            row = replace(row, start=earlier.start)
        done += [other for other in shown if other.end <= row.start]
        shown = [other for other in shown if other.end > row.start and not _is_furigana(other, row)]
        for other in list(shown):
            if whole := _joined(row, other):
                shown.remove(other)
                row = whole
        if not any(_is_furigana(row, other) for other in shown):
            shown.append(row)
    return done + shown
