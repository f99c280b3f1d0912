"""What two readings of one place say about whether it still holds the same word."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from textdet.reading.words import ReadWords, is_known
from textdet.words import Words
from tracking.picture import Picture

SURE = 0.7  # the score from which a reading can contradict another

# Reads the lines of some words on a picture, and gives each word its share.
ReadLines = Callable[[Picture, Words], ReadWords]


@dataclass(frozen=True)
class Verdicts:
    """For each pair of readings. Where none of these holds, the reader cannot tell."""

    same: np.ndarray
    continued: np.ndarray  # one begins with the other, as text does that is being typed
    different: np.ndarray


def verdicts(old: np.ndarray, old_scores: np.ndarray, new: np.ndarray, new_scores: np.ndarray) -> Verdicts:
    pairs = list(zip(old, new, strict=True))
    known = np.array([is_known(a) and is_known(b) for a, b in pairs], bool)
    equal = np.array([a == b for a, b in pairs], bool)
    # Even letters that cannot be read can be counted.
    begins = np.array([bool(a and b) and (a.startswith(b) or b.startswith(a)) for a, b in pairs], bool)
    return Verdicts(known & equal, begins & ~equal, known & ~begins & (np.minimum(old_scores, new_scores) >= SURE))
