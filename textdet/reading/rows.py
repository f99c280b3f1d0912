"""Whole rows of text, read from a detector's words: on beyond their ends, and across gaps where it saw nothing."""

from dataclasses import dataclass, replace

import numpy as np

from textdet.methods.lines import Lines, lines_of
from textdet.planes import Pyramid
from textdet.reading.alphabet import HAN
from textdet.reading.layout import Layout, is_single, layout_of, rows_among, rows_of
from textdet.reading.letters import Letters
from textdet.reading.line_reader import LineReader, lengthened
from textdet.words import Words

# In line heights.
MARGIN = 1.3  # beyond each end: room for a dash, a note or an "I" that the detector passed over
EDGE = 0.9  # a letter this near a strip's end may have more after it...
EXTENSION, LOOKS = 3.0, 5  # ...and then the strip is lengthened by so much, for so many looks at most
HALF_LETTER = 0.45
COLUMN_ROOM, COLUMN_MARGIN = (
    1.15,
    3.0,
)  # for one character of a column: its neighbours may be wider, and stand well apart
SURE_LETTER = 0.8


@dataclass(frozen=True)
class Rows:
    words: Words  # their lines are the numbers of their rows
    layout: Layout
    letters: list[Letters]
    margins: np.ndarray  # (n, 2) how far each row was read before its start and beyond its end


def overhangs(lines: Lines, found: list[Letters], least_chance: float) -> np.ndarray:
    """(n, 2) how far letters lie before the start of each line and beyond its end; negative if none do."""
    places = [letters.places[(letters.chances > least_chance) & (letters.symbols != " ")] for letters in found]
    reaches = np.array([(-some.min(initial=np.inf), some.max(initial=-np.inf)) for some in places]).reshape(-1, 2)
    return (reaches - lines.lengths[:, None] / 2) / lines.heights[:, None]


def _running_on(
    reader: LineReader, pyramid: Pyramid, lines: Lines, found: list[Letters], margins: np.ndarray
) -> np.ndarray:
    """(n, 2) whether text goes on past the start of each strip, and past its end.

    Most often the last letter is only a dash or a stop, so a short strip is tried before the whole row is read again.
    """
    may_run_on = overhangs(lines, found, 0) > margins - EDGE
    may_run_on &= overhangs(lines, found, SURE_LETTER) > margins - MARGIN
    row, end = np.nonzero(may_run_on)
    is_end, lines = end[:, None] == [0, 1], lines[row]
    far = margins[row, end] + MARGIN
    near = 3 * MARGIN - far - lines.lengths / lines.heights  # negative: the strip is only the row's tip, 3 margins long
    tips = reader.hasty().read_strips(pyramid, lines, np.where(is_end, far[:, None], near[:, None]))
    may_run_on[row, end] = overhangs(lines, tips, 0)[is_end] > margins[row, end] - HALF_LETTER
    return may_run_on


def han_count(letters: Letters) -> float:
    """About how many Chinese or Japanese characters there are."""
    return float(letters.chances[letters.symbols == HAN].sum())


def _turned_down(singles: Lines) -> Lines:
    side = np.maximum(singles.lengths, singles.heights)
    return replace(singles, angles=singles.angles + np.pi / 2, heights=side * COLUMN_ROOM, lengths=side)


def _in_columns(reader: LineReader, pyramid: Pyramid, rows: Rows) -> np.ndarray:
    """A mask of the rows that are one character of a Chinese or Japanese column, which the detector took for level."""
    lines, hans = rows.layout.lines, np.array([han_count(letters) for letters in rows.letters])
    turning = is_single(lines) & (np.cos(lines.angles) > 0.9) & (hans.sum() > 0.5)
    if turning.any():
        downwards = reader.hasty().read_strips(pyramid, _turned_down(lines[turning]), COLUMN_MARGIN)
        turning[turning] = np.array([han_count(letters) for letters in downwards]) > hans[turning].clip(1) + 1
    return turning


def _read_to_their_ends(reader: LineReader, pyramid: Pyramid, words: Words) -> Rows:
    """Lines that follow each other closely are one row, and so are those whose letters turn out to."""
    words = replace(words, lines=rows_of(words.quads, words.lines))
    layout = layout_of(words.quads, words.lines)
    in_column = is_single(layout.lines) & (np.sin(layout.lines.angles) > 0.9)
    margins, waiting = np.outer(np.where(in_column, COLUMN_MARGIN, MARGIN), [1, 1]), np.ones(len(layout.lines), bool)
    found = [Letters.empty()] * len(layout.lines)
    for looks_left in reversed(range(LOOKS)):
        readings = reader.read_strips(pyramid, layout.lines[waiting], margins[waiting])
        for n, letters in zip(np.flatnonzero(waiting), readings, strict=True):
            found[n] = letters
        beyond = overhangs(layout.lines, found, SURE_LETTER)
        if not looks_left or (beyond[waiting] <= 0).all():
            break
        row = rows_among(lengthened(layout.lines, beyond.clip(0)))
        _, first, pieces = np.unique(row, return_index=True, return_counts=True)
        words, found = replace(words, lines=row[words.lines]), [found[n] for n in first]
        layout, is_joined = layout_of(words.quads, words.lines), pieces > 1
        margins = np.where(is_joined[:, None], MARGIN, margins[first])
        asked, runs_on = np.flatnonzero(waiting[first] & ~is_joined), np.zeros(margins.shape, bool)
        runs_on[asked] = _running_on(reader, pyramid, layout.lines[asked], [found[n] for n in asked], margins[asked])
        margins, waiting = margins + EXTENSION * runs_on, is_joined | runs_on.any(axis=1)
    return Rows(words, layout, found, margins)


def read_rows(reader: LineReader, pyramid: Pyramid, words: Words) -> Rows:
    rows = _read_to_their_ends(reader, pyramid, words)
    if not (turning := _in_columns(reader, pyramid, rows)[rows.words.lines]).any():
        return rows
    quads = np.where(turning[:, None, None], _turned_down(lines_of(words.quads, words.scores)).quads, words.quads)
    return _read_to_their_ends(reader, pyramid, replace(rows.words, quads=quads))
