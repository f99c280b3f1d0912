"""Which of a survey's words to cover."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from rapidfuzz.fuzz import partial_ratio

from stream.redact.patterns import Patterns, Reading
from stream.redact.survey import Survey, Word

ALIKE = 75  # percent of the shorter of two texts that the longer must hold
OUTVOTED = 0.7  # the score of a reading that was later corrected: doubtful
LEGIBLE = 0.5  # a reading that scores less says nothing about which word it is


@dataclass(frozen=True)
class Choice:
    covered: dict[int, str]  # each track with the text of the match that it is part of
    kept: set[int]  # spared by a pattern


def _is_part(text: str, of: str) -> bool:
    return partial_ratio(text.casefold(), of.casefold()) >= ALIKE


def could_be(word: Word, secret: str) -> bool:
    """Whether a word that lies where a secret did may be some of it: half typed, half hidden or misread."""
    return word.text_score < LEGIBLE or _is_part(word.text, secret)


def _readings(survey: Survey) -> Iterator[tuple[Sequence[int], Reading]]:
    """Each line as it was read on any frame, and as its entry has it in the end."""
    unspaced, wordings = set[tuple[int, int]](), set(survey.readings)
    for tracks, text in survey.lines:
        texts = tuple(survey.words[track].text for track in tracks)
        wordings.add((tuple(tracks), texts))
        if "".join(text.split()) == "".join("".join(texts).split()):
            pairs = zip(pairwise(tracks), pairwise(texts), strict=True)
            unspaced.update(pair for pair, (a, b) in pairs if a and b and f"{a} {b}" not in text)
        elif text:  # it was corrected as a whole, so nothing says which of its words is which
            yield from (([track], Reading((text,), (1,), (True,))) for track in tracks)
    for ids, texts in sorted(wordings):
        words = zip((survey.words[track] for track in ids), texts, strict=True)
        scores = tuple(word.text_score if text in word.text else min(word.text_score, OUTVOTED) for word, text in words)
        yield ids, Reading(texts, scores, (True, *(pair not in unspaced for pair in pairwise(ids))))


def choose(survey: Survey, patterns: Patterns) -> Choice:
    """A word that matches at any time is covered. It is spared only if it never said anything else."""
    covered, kept = dict.fromkeys(survey.words if patterns.covers_all else (), ""), set[int]()
    for tracks, line in _readings(survey) if patterns.needs_text else ():
        matched = np.flatnonzero(patterns.matches(line)).tolist()
        secret = "".join(line.texts[n] for n in matched)
        for n in matched:
            covered[tracks[n]] = max(covered.get(tracks[n], ""), secret, key=lambda text: (len(text), text))
        for n in np.flatnonzero(patterns.keeps(line)).tolist():
            word = survey.words[tracks[n]]
            if word.text in line.texts[n] and all(_is_part(text, word.text) for text in word.texts if text):
                kept.add(tracks[n])
    return Choice({track: secret for track, secret in covered.items() if track not in kept}, kept)
