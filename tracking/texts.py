"""What two readings of one place say about whether it still holds the same word."""

import string
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from textdet.reading.words import ReadWords, is_known
from textdet.words import Words
from tracking.picture import Picture

SURE = 0.7  # the score from which a reading can contradict another
ILLEGIBLE = 0.25
SURE_MARK, MARKS = 0.9, string.punctuation + "—"
CARET = "|"
_LOOK_ALIKES = str.maketrans("I0COSUVWXZ", "locosuvwxz")  # only the rest of a word tells them apart

# Reads the lines of some words on a picture, and gives each word its share.
ReadLines = Callable[[Picture, Words], ReadWords]


@dataclass(frozen=True)
class Verdicts:
    """For each pair of readings. Where none of these holds, the reader cannot tell."""

    same: np.ndarray
    continued: np.ndarray  # one begins with the other, as text does that is being typed
    different: np.ndarray


def _begins(longer: str, shorter: str, score: float) -> bool:
    """Even letters that cannot be read can be counted. A doubtful mark at the end may be half a letter, or a caret."""
    longer, shorter = longer.translate(_LOOK_ALIKES), shorter.translate(_LOOK_ALIKES)
    stem = shorter.removesuffix(CARET) if score >= SURE_MARK else shorter.rstrip(MARKS)
    return bool(stem) and longer.startswith(stem) and (stem == shorter or longer.rstrip(MARKS) != stem)


def verdicts(old: np.ndarray, old_scores: np.ndarray, new: np.ndarray, new_scores: np.ndarray) -> Verdicts:
    known, equal, begins = np.zeros((3, len(old)), bool)
    for n in np.flatnonzero((old != "") & (new != "")).tolist():  # on a full page, few words were read again
        a, b = old[n], new[n]
        known[n], equal[n] = is_known(a) and is_known(b), a == b or a in b.split()  # with a word that has no box
        begins[n] = _begins(b, a, old_scores[n]) or _begins(a, b, new_scores[n])
    return Verdicts(known & equal, begins & ~equal, known & ~begins & (np.minimum(old_scores, new_scores) >= SURE))
