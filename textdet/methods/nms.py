"""Non-maximum suppression (NMS): one word for each place."""

import numpy as np

from textdet.geometry import areas, overlaps
from textdet.words import Words

MAX_OVERLAP = 0.5  # of the smaller word's area


def suppress_overlaps(words: Words) -> Words:
    """Drop each word that overlaps a better one."""
    return words[best_of_overlapping(words.quads, words.scores)]


def best_of_overlapping(quads: np.ndarray, merits: np.ndarray) -> np.ndarray:
    """The indices of the quads that no better one overlaps, the best first."""
    order = np.argsort(-merits, kind="stable")
    area, (better, worse, shared) = areas(quads[order]), overlaps(quads[order], quads[order])
    rivals = (better < worse) & (shared > MAX_OVERLAP * np.minimum(area[better], area[worse]))
    kept = np.ones(len(quads), bool)
    for winner, loser in sorted(zip(better[rivals], worse[rivals], strict=True)):
        kept[loser] &= not kept[winner]
    return order[kept]
