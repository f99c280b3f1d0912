"""One word for each place."""

import numpy as np

from textdet.geometry import areas, intersections
from textdet.words import Words

MAX_OVERLAP = 0.5  # of the smaller word's area


def suppress_overlaps(words: Words) -> Words:
    """Drop each word that overlaps a better one."""
    words = words[np.argsort(-words.scores, kind="stable")]
    area = areas(words.quads)
    better, worse = np.nonzero(
        np.triu(intersections(words.quads, words.quads), 1) > MAX_OVERLAP * np.minimum.outer(area, area)
    )
    kept = np.ones(len(words), bool)
    for winner, loser in zip(better, worse, strict=True):
        kept[loser] &= not kept[winner]
    return words[kept]
