"""The cues that a video's subtitles make."""

from dataclasses import dataclass
from itertools import pairwise

from stream.exports.caption_places import MIN_SECONDS, UNSETTLED_SECONDS, subtitles_by_place
from stream.exports.caption_rows import Row, whole_rows


@dataclass
class Cue:
    start: float
    end: float
    rows: list[str]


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
    rows = whole_rows(pieces)
    places = subtitles_by_place(rows, size, seconds) or [rows] * take_all
    return sorted((cue for place in places for cue in _cues(place)), key=lambda cue: cue.start)
