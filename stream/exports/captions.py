"""Which of a video's words are its subtitles, and what each caption says.

Subtitles stand still, are level, and keep coming to one place in one size. A ticker moves, a logo stays, and a
sign has its place to itself.
"""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np

from stream.exports.entries import Entry

MAX_DRIFT = 0.35  # word heights in a word's whole life
MAX_WORD_GAP = 3.0  # heights
MIN_SECONDS, MAX_SECONDS = 0.2, 15.0  # for which a caption is shown
HEIGHTS = 0.018, 0.14  # of the picture's
OFF_CENTRE = 0.04  # of the picture's width
MAX_ROWS_AWAY = 3.5  # heights from the usual place: a second row, or another language
_UNSPACED = re.compile("(?<=[\u0e00-\u0e7f\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]) (?=[,.!?])")


@dataclass
class Word:
    """A track, with its box when first seen."""

    box: list[float]
    level: bool
    drift: float = 0
    start: float = 0
    end: float = 0
    text: str = ""

    @classmethod
    def first_seen(cls, entry: Entry) -> "Word":
        (x0, y0), (x1, y1) = entry["quad"][:2]
        return cls(entry["box"], abs(y1 - y0) < 0.1 * (x1 - x0) + 1)

    def seen(self, box: list[float]) -> None:
        shifts = (box[0] + box[2] - self.box[0] - self.box[2]), (box[1] + box[3] - self.box[1] - self.box[3])
        self.drift = max(self.drift, max(map(abs, shifts)) / 2 / max(box[3] - box[1], 1))


@dataclass
class Row:
    words: tuple[int, ...]
    box: np.ndarray
    text: str
    start: float
    end: float


@dataclass
class Cue:
    start: float
    end: float
    rows: list[str]


def _in_rows(words: list[Word], shown: set[int]) -> list[tuple[int, ...]]:
    rows: list[list[int]] = []
    for index in sorted(shown, key=lambda n: words[n].box[0]):
        left, top, _, bottom = words[index].box
        for row in rows:
            _, above, right, below = words[row[-1]].box
            low, high = sorted([bottom - top, below - above])
            if min(bottom, below) - max(top, above) > 0.6 * low and left - right < MAX_WORD_GAP * high < 8 * low:
                row.append(index)
                break
        else:
            rows.append([index])
    return [tuple(row) for row in rows]


def _spans(times: list[tuple[float, float]]) -> list[tuple[float, float, set[int]]]:
    """The stretches of time between one thing's coming or going and the next, each with the things then shown."""
    events = sorted((time, index) for index, span in enumerate(times) for time in span)
    spans, shown = [], set[int]()
    for (time, index), (following, _) in pairwise(events):
        shown ^= {index}
        if shown and following > time:
            spans.append((time, following, set(shown)))
    return spans


def _rows(words: list[Word]) -> list[Row]:
    rows, latest = [], dict[tuple[int, ...], Row]()
    for start, end, shown in _spans([(word.start, word.end) for word in words]):
        for members in _in_rows(words, shown):
            if members not in latest or latest[members].end < start:
                boxes, text = np.array([words[n].box for n in members]), " ".join(words[n].text for n in members)
                box = np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])
                rows.append(Row(members, box, _UNSPACED.sub("", text), start, end))
                latest[members] = rows[-1]
            latest[members].end = end
    return rows


def _subtitle_rows(rows: list[Row], words: list[Word], width: int, height: int, seconds: float) -> list[Row]:
    left, top, right, bottom = np.array([row.box for row in rows]).T
    size, middle, shown = bottom - top, (left + right) / 2, np.array([row.end - row.start for row in rows])
    briefest = np.array([min(words[n].end - words[n].start for n in row.words) for row in rows])
    letters = np.array([sum(map(str.isalpha, row.text)) for row in rows])
    possible = (size > HEIGHTS[0] * height) & (size < HEIGHTS[1] * height) & (briefest < MAX_SECONDS)
    centred = np.abs(middle - width / 2) < OFF_CENTRE * width + size / 2
    typical = possible & (letters > 1) & (shown >= MIN_SECONDS) & (np.abs(bottom / height - 0.45) > 0.17)
    texts = np.unique([row.text for row in rows], return_inverse=True)[1]

    def in_line_with(n: int, rows_away: float, ratio: float) -> np.ndarray:
        aligned = centred if centred[n] else np.abs(left - left[n]) < size[n] / 2
        return aligned & (np.abs(bottom - bottom[n]) < rows_away * size[n]) & (np.abs(np.log(size / size[n])) < ratio)

    def claim(n: int) -> float:
        """How many different things are said in this row's place. Off the centre it takes three."""
        count = len(set(texts[typical & in_line_with(n, 0.5, 0.4)]))
        return (count if centred[n] else (count - 2) / 2) * (1 + bottom[n] / height)

    choices = np.flatnonzero(typical)
    claims = {n: claim(n) for n in choices[:: len(choices) // 300 + 1]}
    if not claims or claims[usual := max(claims, key=claims.__getitem__)] <= 0:
        return []
    kept = possible & in_line_with(usual, MAX_ROWS_AWAY, 0.85)
    if (changing := kept & (briefest < 0.95 * seconds)).any():  # what outlasts all captions is not one
        kept = changing
    return [row for row, keep in zip(rows, kept, strict=True) if keep]


def _same_caption(a: Cue, b: Cue) -> bool:
    """A word that is found late or lost early makes a brief variant of its caption."""
    brief = min(a.end - a.start, b.end - b.start) < MIN_SECONDS
    first, second = ("\n".join(cue.rows).replace(" ", "") for cue in (a, b))
    alike = SequenceMatcher(None, first, second).ratio()
    return b.start - a.end < (0.1 if alike == 1 else 1e-3) and alike >= (0.5 if brief else 1)


def find_cues(tracks: list[Word], width: int, height: int, seconds: float) -> list[Cue]:
    words = [word for word in tracks if word.text and word.level and word.drift < MAX_DRIFT]
    rows = _rows(words)
    rows = _subtitle_rows(rows, words, width, height, seconds) if rows else []
    cues: list[Cue] = []
    for start, end, shown in _spans([(row.start, row.end) for row in rows]):
        cue = Cue(start, end, [rows[n].text for n in sorted(shown, key=lambda n: rows[n].box[1])])
        if cues and _same_caption(last := cues[-1], cue):
            cue = Cue(last.start, end, max(cues.pop(), cue, key=lambda c: c.end - c.start).rows)
        cues.append(cue)
    return [cue for cue in cues if cue.end - cue.start >= MIN_SECONDS]
