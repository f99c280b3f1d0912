"""Which lines of a video are subtitles, and the cues that they make.

Subtitles stand still, and keep coming to one place in one size. A ticker moves, a logo stays, and a sign has its place
to itself.
"""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from stream.exports.entries import Entry
from textdet.reading.alphabet import is_right_to_left, is_unspaced

MIN_SECONDS, MAX_SECONDS = 0.1, 15.0  # for which a caption is shown
UNSETTLED_SECONDS = 0.35  # the rows of a caption that fades may come and go this far apart
HEIGHTS = 0.018, 0.2  # of the picture's
OFF_CENTRE = 0.04  # of the picture's width
MIDDLE = 0.28, 0.62  # of its height, where a title is likelier than a subtitle
MAX_GAP = 3.0  # heights between the pieces of one row
MAX_ROWS_AWAY = 3.5  # heights from the usual place: a second row, or another language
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


@dataclass
class Cue:
    start: float
    end: float
    rows: list[str]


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


def _whole_rows(pieces: list[Row]) -> list[Row]:
    """Without the reading aids that stand over Japanese."""
    done: list[Row] = []
    shown: list[Row] = []
    for row in sorted(pieces, key=lambda row: (row.start, row.left)):
        done += [other for other in shown if other.end <= row.start]
        shown = [other for other in shown if other.end > row.start and not _is_furigana(other, row)]
        for other in list(shown):
            if whole := _joined(row, other):
                shown.remove(other)
                row = whole
        if not any(_is_furigana(row, other) for other in shown):
            shown.append(row)
    return done + shown


def _places(rows: list[Row], width: int, height: int, seconds: float) -> list[list[Row]]:
    """The subtitles at their usual place, and those that were moved to the picture's other edge."""
    names = "left", "right", "bottom", "size", "seconds", "is_column"
    left, right, bottom, size, shown, is_column = (np.array([getattr(row, name) for row in rows]) for name in names)
    possible = (size > HEIGHTS[0] * height) & (size < HEIGHTS[1] * height) & (shown < MAX_SECONDS)
    if (possible & (shown < 0.95 * seconds)).any():  # what outlasts all captions is not one
        possible &= shown < 0.95 * seconds
    centred = ~is_column & (np.abs(left + right - width) / 2 < OFF_CENTRE * width + size / 2)
    at_edge = centred & ((bottom < MIDDLE[0] * height) | (bottom > MIDDLE[1] * height))
    typical = possible & (shown >= 2 * MIN_SECONDS) & [sum(map(str.isalpha, row.text)) > 1 for row in rows]
    texts = np.unique([row.text for row in rows], return_inverse=True)[1]

    def in_line_with(n: int, rows_away: float, log_ratio: float) -> np.ndarray:
        aligned = centred if centred[n] else (np.abs(left - left[n]) < size[n]) & (is_column == is_column[n])
        near = np.abs(bottom - bottom[n]) < rows_away * size[n]
        return possible & aligned & near & (np.abs(np.log(size / size[n])) < log_ratio)

    def claim(n: int) -> float:
        """How many different things are said in this row's place. Anywhere but the usual places, it takes three."""
        count = len(set(texts[typical & in_line_with(n, 0.5, 0.4)]))
        return (count if at_edge[n] else (count - 2) / 2) * (1 + bottom[n] / (width if is_column[n] else height))

    def best(choices: np.ndarray) -> int | None:
        claims = {n: claim(n) for n in np.flatnonzero(choices)[:: choices.sum() // 300 + 1]}
        return max(claims, key=claims.__getitem__) if max(claims.values(), default=0) > 0 else None

    if (usual := best(typical)) is None:
        return []
    # A row in the very place and size of the others need not be aligned as they are.
    in_place = possible & ~is_column & ~is_column[usual] & (left < right[usual]) & (right > left[usual])
    in_place &= np.maximum(np.abs(bottom - bottom[usual]), np.abs(size - size[usual])) < 0.3 * size[usual]
    places = [in_line_with(usual, MAX_ROWS_AWAY, 0.85) | in_place]
    opposite = (
        at_edge & at_edge[usual] & (np.abs(bottom - size / 2 + bottom[usual] - size[usual] / 2 - height) < 2 * size)
    )
    if (other := best(typical & opposite & ~places[0] & (np.abs(np.log(size / size[usual])) < 0.35))) is not None:
        places.append(in_line_with(other, 2, 0.5) & ~places[0])
    return [[row for row, is_here in zip(rows, place, strict=True) if is_here] for place in places]


def _is_variant(a: Cue, b: Cue) -> bool:
    """Whether two cues that touch are one caption: the same, or briefly without one of its rows or words."""
    brief, other = sorted([a, b], key=lambda cue: cue.end - cue.start)
    brief_words, other_words = (set(" ".join(cue.rows).split()) for cue in (brief, other))
    partly = brief.end - brief.start < UNSETTLED_SECONDS and brief_words < other_words
    return b.start - a.end < 1e-3 and (a.rows == b.rows or partly)


def _cues(rows: list[Row]) -> list[Cue]:
    """A cue for each stretch of time between one row's coming or going and the next."""
    events = sorted((time, n) for n, row in enumerate(rows) for time in (row.start, row.end))
    cues, shown = list[Cue](), set[int]()
    for (start, n), (end, _) in pairwise(events):
        shown ^= {n}
        if shown and end > start:
            cue = Cue(start, end, [rows[k].text for k in sorted(shown, key=lambda k: rows[k].top)])
            while cues and _is_variant(last := cues[-1], cue):
                cue = Cue(last.start, end, max(cues.pop(), cue, key=lambda c: c.end - c.start).rows)
            cues.append(cue)
    return [cue for cue in cues if cue.end - cue.start >= MIN_SECONDS]


def find_cues(pieces: list[Row], size: tuple[int, int], seconds: float, *, take_all: bool) -> list[Cue]:
    """The cues of a video of this size and length. If it has no usual place for them, `take_all` takes every row."""
    rows = _whole_rows(pieces)
    places = (_places(rows, *size, seconds) if rows else []) or [rows] * take_all
    return sorted((cue for place in places for cue in _cues(place)), key=lambda cue: cue.start)
