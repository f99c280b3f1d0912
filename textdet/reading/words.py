"""The words of a line: its letters divided among boxes, and put together again as text."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from textdet.reading.alphabet import FOREIGN, HAN, is_right_to_left, is_unspaced, reordered
from textdet.reading.letters import Letters
from textdet.words import Words

# In line heights.
INSET = 0.12  # of a detector's box, whose ends are a little loose
HALF_LETTER, HALF_MARK = 0.3, 0.12  # from a letter's place to its edge: usually, and at least
NARROW = frozenset("Il|!:")  # words that are no wider than a mark
LEGIBLE = 0.9  # the mean chance of a letter from which the reader's spaces outrank the detector's gaps
SURE_JOIN = 0.95  # the chance that two letters need, and no space between them, to make one word of two boxes
# The chance that a word needs where the detector saw none; or in scripts where some mark is often in doubt, the mean
# chance of its letters. Less will do within a legible line, or one space beyond its end.
SURE_ALONE, SURE_INTRICATE, IN_LINE = 0.8, 0.6, 0.6  # the last is a factor
LEAST_SPACE, WIDER = 0.25, 1.15  # between two boxes of Chinese; and between their letters, against the usual
LEAST_LINE = 8  # letters
NEXT_WORD = 1.3  # heights from one letter's place to the next across a space, at most


@dataclass(frozen=True, eq=False)
class ReadWords(Words):
    """Line by line, and within a line as they lie on the page."""

    texts: np.ndarray  # (n,) of str in written order; "" for what reads as nothing
    text_scores: np.ndarray  # (n,) the chance that the text is exactly right
    spaced: np.ndarray  # (n,) whether a space lies between the word and the one before it
    sources: np.ndarray  # (n,) the index of the given word that it is, or overlaps first; -1 for none

    @classmethod
    def unread(cls, words: Words) -> "ReadWords":
        count = len(words)
        more = np.full(count, "", object), np.zeros(count), np.ones(count, bool), np.arange(count)
        return cls(words.quads, words.scores, words.lines, *more)


@dataclass(frozen=True)
class Piece:
    """A word in the terms of its line."""

    letters: Letters
    span: tuple[float, float]
    boxes: list[int]  # which of the line's given boxes it lies on
    spaced: bool = True


def is_known(text: str | None) -> bool:
    """Whether it is text to show: something, and in a script that could be read."""
    return bool(text) and HAN not in str(text) and FOREIGN not in str(text)


def line_text(texts: Sequence[str], spaced: Sequence[bool]) -> str:
    """The text of a line, from those of its words as they lie on the page."""
    right_to_left = is_right_to_left("".join(texts))
    on_page = "".join(" " * gap + reordered(text, right_to_left) for text, gap in zip(texts, spaced, strict=True))
    # Many subtitle renderers set every line from the left, which puts an Arabic or Hebrew full stop on the right.
    set_from_left = on_page.endswith(tuple(".,:!?،؟")) and not on_page.lstrip().startswith(tuple(".!?؟"))
    return " ".join(reordered(on_page, right_to_left and not set_from_left).split())


def _has_partner(cores: list[tuple[float, float]], n: int, runs: int) -> bool:
    """Whether a run lies on any box, or a box on any run. The `runs` come first among the `cores`."""
    others = cores[runs:] if n < runs else cores[:runs]
    return any(start <= cores[n][1] and cores[n][0] <= stop for start, stop in others)


def _groups(letters: Letters, spans: np.ndarray, height: float) -> list[tuple[list[slice], list[int]]]:
    """The runs of letters and the boxes that lie on each other, in groups from the line's start to its end."""
    runs = letters.words()
    cores = [(letters.places[run.start], letters.places[run.stop - 1]) for run in runs]
    insets = np.minimum(INSET * height, np.diff(spans)[:, 0] / 4)
    cores += [(start + inset, stop - inset) for (start, stop), inset in zip(spans, insets, strict=True)]
    groups: list[tuple[list[slice], list[int]]] = []
    reach = -np.inf
    for n in sorted(range(len(cores)), key=cores.__getitem__):
        # A letter's place may lie just beside its narrow box.
        lacks_it = bool(groups) and not groups[-1][n >= len(runs)] and not _has_partner(cores, n, len(runs))
        if cores[n][0] > reach + HALF_LETTER * height * lacks_it:
            groups.append(([], []))
        reach = max(reach, cores[n][1])
        if n < len(runs):
            groups[-1][0].append(runs[n])
        else:
            groups[-1][1].append(n - len(runs))
    return groups


def _by_spaces(letters: Letters, runs: list[slice], boxes: list[int], spans: np.ndarray, height: float) -> list[Piece]:
    """A piece for each run. Its ends are those of a box, where one ends between its letters and the next run's."""
    starts, stops = spans[boxes].T
    ends = [(letters.places[run.start], letters.places[run.stop - 1]) for run in runs]
    limits = [-np.inf, *((before[1] + after[0]) / 2 for before, after in pairwise(ends)), np.inf]
    pieces = []
    for run, (first, last), (low, high) in zip(runs, ends, pairwise(limits), strict=True):
        mark, letter = HALF_MARK * height, (HALF_MARK if letters[run].text in NARROW else HALF_LETTER) * height
        start = max(starts[(starts < first) & (starts > low - mark)], default=max(first - letter, low + mark))
        stop = min(stops[(stops > last) & (stops < high + mark)], default=min(last + letter, high - mark))
        span = min(start, first - mark / 2), max(stop, last + mark / 2)
        under = [box for box in boxes if spans[box, 0] <= last and spans[box, 1] >= first]
        pieces.append(Piece(letters[run], span, under))
    return pieces


def _outside(letters: Letters, spans: np.ndarray) -> np.ndarray:
    """(letters, spans) how far each lies outside each; negative if inside."""
    return np.maximum(spans[:, 0] - letters.places[:, None], letters.places[:, None] - spans[:, 1])


def _by_boxes(letters: Letters, boxes: list[int], spans: np.ndarray, *, legible: bool) -> list[Piece]:
    """A piece for each box, with the letters that are nearest to it. On a `legible` line, only the reader sets spaces.

    A word stays whole if it has no box, or if every word has one of its own: boxes may overlap a little.
    """
    outside = _outside(letters, spans[boxes])
    owners, pieces = outside.argmin(axis=1), []
    runs = letters.words()
    slack = np.ptp(letters.places) / len(letters) / 2 if len(letters) else 0  # an "I" may lie just beside its box
    pair_off = len(runs) == len(boxes) and all(outside[run, n].min() < slack for n, run in enumerate(runs))
    for n, run in enumerate(runs):
        if pair_off:
            owners[run] = n
        elif outside[run].min() > 0:
            owners[run] = outside[run].min(axis=0).argmin()
    for n, box in enumerate(boxes):
        own = np.flatnonzero((owners == n) & (letters.symbols != " "))
        part = letters[own[0] : own[-1] + 1] if len(own) else Letters.empty()
        joined = len(own) > 0 and own[0] > 0 and letters.symbols[own[0] - 1] != " "
        joined = joined and (legible or letters.mean_chance > LEGIBLE or is_unspaced(letters.text))
        pieces.append(Piece(part, tuple(spans[box]), [box], not joined))
    return pieces


def _is_sure_of_gaps(letters: Letters, spans: np.ndarray) -> bool:
    """To overrule the boxes, the reader must be sure of each space that it adds, and of each gap that it closes.

    Beside a digit or a mark, a gap says little: the detector cuts numbers and addresses there.
    """
    is_space = letters.symbols == " "
    if is_space.sum() >= len(spans):
        return bool(letters.chances[is_space].min(initial=1) > LEGIBLE)
    after = np.searchsorted(letters.places, (spans[:-1, 1] + spans[1:, 0]) / 2).clip(0, len(letters) - 1)
    either_side = np.stack([(after - 1).clip(0), after])
    closed = either_side[:, np.char.isalpha(letters.symbols[either_side]).all(axis=0)]
    return bool((letters.chances[closed].prod(axis=0) > SURE_JOIN).all())


def _is_word(letters: Letters, *, in_line: bool) -> bool:
    """Whether a run of letters that has no box is there. Fences and blur read as Latin letters and as marks."""
    is_intricate = len(letters) > 1 and not any(map(str.isascii, letters.symbols[:-1]))
    chance, needed = (letters.mean_chance, SURE_INTRICATE) if is_intricate else (letters.chances.prod(), SURE_ALONE)
    return bool(chance > needed * (IN_LINE if in_line else 1))


def with_spaces_at_gaps(letters: Letters, spans: np.ndarray, height: float) -> Letters:
    """Chinese subtitles part their clauses by spaces, which PP-OCRv6 often passes over and the boxes' `spans` show.

    Wide marks have a blank of their own, and widely set characters have one after each.
    """
    is_gap = spans[1:, 0] - spans[:-1, 1] > LEAST_SPACE * height
    middles = ((spans[1:, 0] + spans[:-1, 1]) / 2)[is_gap]
    after = np.unique(np.searchsorted(letters.places, middles))
    after, pitches = after[(after > 0) & (after < len(letters))], np.diff(letters.places)
    after = after[np.char.isalnum(letters.symbols[after - 1]) & np.char.isalnum(letters.symbols[after])]
    if len(after):
        after = after[pitches[after - 1] > WIDER * np.median(pitches)]
    spaces = " ", letters.places[after] - pitches[after - 1] / 2, 1
    return Letters(*(np.insert(column, after, new) for column, new in zip(vars(letters).values(), spaces, strict=True)))


def divided(letters: Letters, spans: np.ndarray, height: float, *, recut: bool) -> list[Piece]:
    """A line's letters as words. `spans` are those of its boxes, in order.

    With `recut`, the words are the reader's wherever it is sure; otherwise there is one for each box.
    """
    groups = _groups(letters, spans, height)
    boxed = [run for runs, boxes in groups if boxes for run in runs]
    line = letters[boxed[0].start : boxed[-1].stop] if boxed else Letters.empty()
    legible = line.mean_chance > LEGIBLE

    def is_there(word: Letters) -> bool:
        near = legible and len(line) >= LEAST_LINE
        near = near and max(line.places[0] - word.places[-1], word.places[0] - line.places[-1]) < NEXT_WORD * height
        return _is_word(word, in_line=near)

    groups = [(runs, boxes) for runs, boxes in groups if boxes or is_there(letters[runs[0]])]
    if not recut:
        kept = [n for runs, _ in groups for run in runs for n in range(max(run.start - 1, 0), run.stop)]
        return _by_boxes(letters[np.array(kept, int)], list(range(len(spans))), spans, legible=legible)
    pieces = []
    for runs, boxes in groups:
        own = letters[runs[0].start : runs[-1].stop] if runs else Letters.empty()
        # Where words are not set apart, the detector's cut is as good as any, and steadier.
        keeps_cut = (
            is_unspaced(own.text)
            and len(boxes) > 1
            and _outside(own, spans[boxes]).min(axis=1).max() < HALF_LETTER * height
        )
        is_sure = own.mean_chance > LEGIBLE and not keeps_cut
        is_sure = is_sure and _is_sure_of_gaps(own, spans[boxes])
        pieces += (
            _by_spaces(letters, runs, boxes, spans, height)
            if is_sure or not boxes
            else _by_boxes(own, boxes, spans, legible=legible)
        )
    return pieces
