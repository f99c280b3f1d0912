"""The words of one picture, put into lines for the patterns."""

from collections.abc import Iterator, Sequence

import numpy as np

from stream.redact.patterns import Patterns, Reading
from textdet.reading.alphabet import is_right_to_left
from textdet.reading.layout import layout_of, rows_of
from textdet.reading.words import ReadWords
from textdet.words import Words


def lines_in(words: Words, texts: Sequence[str]) -> Iterator[list[int]]:
    """For each line, its words' indices in written order."""
    for members in layout_of(words.quads, rows_of(words.quads, words.lines)).members if len(words) else ():
        yield members[:: -1 if is_right_to_left("".join(texts[n] for n in members)) else 1].tolist()


def judged(words: ReadWords, patterns: Patterns) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the words that are to be covered, and of those that a pattern spares."""
    wanted, kept = np.full(len(words), patterns.covers_all), np.zeros(len(words), bool)
    for members in lines_in(words, words.texts.tolist()) if patterns.needs_text else ():
        line = Reading(*(tuple(column[members].tolist()) for column in (words.texts, words.text_scores, words.spaced)))
        wanted[members] |= patterns.matches(line)
        kept[members] = patterns.keeps(line)
    return wanted & ~kept, kept
