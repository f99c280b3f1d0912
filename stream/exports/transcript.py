"""All that a video shows in writing, as Markdown: each slide, screen or caption once, under its time."""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import PurePath
from typing import IO

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from stream.exports.entries import Entry
from stream.exports.folding import tokens_of
from stream.exports.passages import SAME_SECONDS, find_passages
from stream.exports.pieces import TOGETHER_SECONDS, Box, Passage, Piece, box_at, clock, spaced, union
from stream.exports.reading_order import reading_order
from stream.exports.repeats import TELLING_LETTERS, without_repeats
from stream.exports.shown_lines import Line, ShownLines
from textdet.reading.alphabet import is_right_to_left

LEGIBLE = 0.8  # the mean chance of a letter below which a line is more often noise than text
MIN_SECONDS = 0.25  # nobody could read what goes sooner
PART_SECONDS = (
    10  # text that runs on gets a new time after so long, at a sentence's end; at the latest after twice that
)
MAX_GAP = 4  # heights from a slide's text to a point that is added below it
SURE = 0.8  # a line with this score is taken to be read right
SAME_TEXT = 0.85  # the share of their letters that a row and its return have in common
MEMORY = 2000  # rows that are compared with a new one
SLIDE_LETTERS = 60  # a screen with as many, that was shown before, is a slide gone back to and not a phrase said again
_MARKUP = re.compile(r"[\\`*_\[\]<>|~$#]|&(?=#?\w+;)|^[-+=:]")
_NUMBERING = re.compile(r"^(\d+)([.)])(?= |$)")

Screen = list[Passage]


def inert(text: str) -> str:
    """One row, in which Markdown finds nothing to obey."""
    return _NUMBERING.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", " ".join(text.split())))


def _is_legible(line: Line) -> bool:
    return max(line.score, 1e-3) ** (1 / len(line.text)) >= LEGIBLE  # scores are rounded to three places


def _text(row: Sequence[Piece]) -> str:
    return "".join(spaced(piece.text for piece in row))


def _letters(row: Sequence[Piece]) -> str:
    return "".join(tokens_of(_text(row)))


def _parts(passage: Passage) -> Iterator[Passage]:
    """A passage that outlasts its first words, such as a ticker or rolling credits, in parts with a time each."""
    rows: list[list[Piece]] = []
    for row in passage.rows:
        for n, piece in enumerate(row):
            if rows and piece.start >= (first := rows[0][0]).end:
                ends_sentence = n == 0 or rows[-1][-1].text[-1] in ".!?。"
                if piece.start - first.start > PART_SECONDS * (1 if ends_sentence else 2):
                    yield Passage(rows)
                    rows = []
            if n == 0 or not rows:
                rows.append([])
            rows[-1].append(piece)
    yield Passage(rows)


def _overlap(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < (b[1] + b[3]) / 2 < a[3]


class _Gone:
    """Where text has been."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self._pieces = sorted((piece for passage in passages for piece in passage.pieces), key=lambda piece: piece.end)

    def made_way_for(self, piece: Piece, since: float) -> bool:
        """Whether other text has stood in its place since then."""
        times = since + SAME_SECONDS, piece.start + TOGETHER_SECONDS
        first, stop = (bisect_right(self._pieces, time, key=lambda piece: piece.end) for time in times)
        earlier = (self._pieces[n] for n in reversed(range(first, stop)))
        return any(_overlap(other.trail[-1][1], piece.trail[0][1]) for other in earlier)


def _by_arrival(passage: Passage, gone: _Gone) -> list[Passage]:
    """What replaces other text beside text that stays, as a headline does under a show's name, is set apart."""
    start, first_end = passage.start, min(passage.pieces, key=lambda piece: piece.start).end

    def replaces(piece: Piece) -> bool:
        return start + SAME_SECONDS < piece.start < first_end - TOGETHER_SECONDS and gone.made_way_for(piece, start)

    parts = ([[piece for piece in row if replaces(piece) == late] for row in passage.rows] for late in (False, True))
    return [Passage([row for row in rows if row]) for rows in parts if any(rows)]


def _is_added_to(screen: Screen, passage: Passage, gone: _Gone) -> bool:
    """Whether it is a further point on a slide: it takes a free place near its text, and goes when the slide goes."""
    staying = [other for other in screen if abs(other.end - passage.end) < SAME_SECONDS]
    if 2 * len(staying) <= len(screen) or gone.made_way_for(passage.pieces[0], screen[0].start):
        return False
    (_, top, _, bottom), (_, row_top, _, row_bottom) = union(p.box for p in staying), passage.pieces[0].trail[0][1]
    return top - (row_bottom - row_top) < row_top < bottom + MAX_GAP * (row_bottom - row_top)


def _screens(passages: Sequence[Passage]) -> list[Screen]:
    """The passages that come together, each with those that are added to them."""
    screens, shown, gone = list[Screen](), list[Screen](), _Gone(passages)
    parts = (part for passage in passages for block in _by_arrival(passage, gone) for part in _parts(block))
    for passage in sorted(parts, key=lambda passage: passage.start):
        start = passage.start
        shown = [screen for screen in shown if max(other.end for other in screen) > start]
        just_come = (screen for screen in shown if start - screen[0].start < SAME_SECONDS)
        if screen := next(just_come, None) or next(
            (s for s in reversed(shown) if _is_added_to(s, passage, gone)), None
        ):
            screen.append(passage)
        else:
            screens.append([passage])
            shown.append(screens[-1])
    return screens


class _Written:
    """What the transcript holds so far."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._unsure = {line.letters for line in lines if line.score < SURE}
        self._letters: deque[str] = deque(maxlen=MEMORY)  # of each row
        self._places: list[tuple[Box, str]] = []  # the last row that stood in each

    def _has(self, letters: str) -> bool:
        """Rows that were both read with confidence are the same only if every letter is."""
        alike = process.extract(
            letters, self._letters, scorer=Levenshtein.normalized_similarity, score_cutoff=SAME_TEXT
        )
        return any(other == letters or self._unsure & {other, letters} for other, _, _ in alike)

    def _unseen(self, passage: Passage) -> Passage:
        """Without what has scrolled into sight again or, like a logo, is back in a place that nothing else has had."""
        letters = list(map(_letters, passage.rows))
        if all(len(piece.trail) == 1 for piece in passage.pieces):
            boxes = (row[0].trail[0][1] for row in passage.rows)
            is_back = all(
                any(text == known and _overlap(place, box) for place, known in self._places)
                for text, box in zip(letters, boxes, strict=True)
            )
            return Passage([]) if is_back else passage
        rows: list[Sequence[Piece]] = []
        for is_known, group in groupby(zip(letters, passage.rows, strict=True), lambda pair: self._has(pair[0])):
            texts, run = zip(*group, strict=True)
            is_chance = sum(map(len, texts)) < TELLING_LETTERS or len(run) == 1 < len(
                letters
            )  # as in a list of credits
            rows += run if is_chance or not is_known else []
        return Passage(rows)

    def take(self, screen: Screen) -> Screen:
        """What is new of a screen. From then on it counts as written."""
        rows = [row for passage in screen for row in passage.rows]
        letters = list(map(_letters, rows))
        is_old_slide = sum(map(len, letters)) >= SLIDE_LETTERS and all(
            self._has(t) for t in letters if len(t) > 2 or t.isdigit()
        )
        new = [] if is_old_slide else [passage for passage in map(self._unseen, screen) if passage.rows]
        self._letters += letters
        places = [(row[0].trail[0][1], text) for row, text in zip(rows, letters, strict=True)]
        self._places = [old for old in self._places if not any(_overlap(box, old[0]) for box, _ in places)] + places
        return new


def _in_reading_order(screen: Screen) -> Screen:
    time = max(passage.start for passage in screen)
    boxes = [union(box_at(piece.trail, time) for piece in passage.pieces) for passage in screen]
    right_to_left = is_right_to_left("".join(passage.text for passage in screen))
    return [screen[n] for n in reading_order(boxes, right_to_left=right_to_left)]


class TranscriptWriter:
    def __init__(self, file: IO[bytes], head: Entry) -> None:
        self._file, self._name, self._shown = file, PurePath(head["video"]["source"]).name, ShownLines()

    def write(self, frame: Entry) -> None:
        self._shown.add(frame)

    def finish(self, tail: Entry) -> None:
        lines = list(filter(_is_legible, without_repeats(self._shown.lines())))
        lasting = [passage for passage in find_passages(lines) if passage.end - passage.start >= MIN_SECONDS]
        blocks, written = [f"# {inert(self._name)}"], _Written(lines)
        for screen in _screens(lasting):
            if new := written.take(screen):
                blocks.append(f"## {clock(min(passage.start for passage in new))}")
                blocks += ["  \n".join(inert(_text(row)) for row in passage.rows) for passage in _in_reading_order(new)]
        self._file.write("\n\n".join(blocks).encode() + b"\n")
