"""One word for each place."""

import numpy as np

from textdet.geometry import areas, intersections, lengths
from textdet.words import Words

MAX_OVERLAP = 0.5  # of the smaller word's area
LENGTH_BONUS = 0.04  # score for each factor e of length, so that a sure fragment does not oust its whole word


def suppress_overlaps(words: Words) -> Words:
    """Drop each word that overlaps a better one."""
    words = words[np.argsort(-words.scores - LENGTH_BONUS * np.log(lengths(words.quads)), kind="stable")]
    area = areas(words.quads)
    better, worse = np.nonzero(
        np.triu(intersections(words.quads, words.quads), 1) > MAX_OVERLAP * np.minimum.outer(area, area)
    )
    kept = np.ones(len(words), bool)
    for winner, loser in zip(better, worse, strict=True):
        kept[loser] &= not kept[winner]
    return words[kept]
