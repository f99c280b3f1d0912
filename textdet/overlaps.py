"""One word for each place."""

import numpy as np

from textdet.geometry import areas, overlaps
from textdet.words import Words

MAX_OVERLAP = 0.5  # of the smaller word's area


def suppress_overlaps(words: Words) -> Words:
    """Drop each word that overlaps a better one."""
    words = words[np.argsort(-words.scores, kind="stable")]
    area, (better, worse, shared) = areas(words.quads), overlaps(words.quads, words.quads)
    rivals = (better < worse) & (shared > MAX_OVERLAP * np.minimum(area[better], area[worse]))
    kept = np.ones(len(words), bool)
    for winner, loser in sorted(zip(better[rivals], worse[rivals], strict=True)):
        kept[loser] &= not kept[winner]
    return words[kept]
