"""Typed text, followed backwards in time: it loses its last letters one by one."""

import numpy as np

from textdet.geometry import heights, lengths
from tracking.appearance import ALIGNED, IN_PLACE, MAX_CELLS, cell_counts, compare
from tracking.picture import Picture
from tracking.tracks import Tracks

ABSENT, PRESENT = 0.55, 0.75  # the similarity of letters that have yet to be typed, and of those before them
SPARE = 0.15  # heights left after the last letter


def shorten(tracks: Tracks, earlier: Picture) -> np.ndarray:
    """Cut each still word back to the letters that it had on the `earlier` picture. Returns the rows that were cut."""
    if not tracks.still.any():
        return np.empty(0, int)
    cells, counts = (
        compare(tracks.templates, earlier, tracks.quads, tracks.still, IN_PLACE).cells,
        cell_counts(tracks.templates),
    )
    kept = (cells < ABSENT).argmax(axis=1)
    before, after = np.arange(MAX_CELLS) < kept[:, None], np.arange(MAX_CELLS) < counts[:, None]
    after &= ~before
    is_cut = (cells * before).sum(axis=1) > PRESENT * kept
    is_cut &= (cells * after).sum(axis=1) < ABSENT * (counts - kept)
    # A word that zooms or turns about its start loses its last letters too, until it is aligned.
    aligned = compare(tracks.templates, earlier, tracks.quads, is_cut, ALIGNED).cells
    rows = np.flatnonzero(is_cut & ((aligned * after).sum(axis=1) < ABSENT * (counts - kept)))
    quads = tracks.quads[rows]
    shares = np.minimum(kept[rows] / counts[rows] + SPARE * heights(quads) / lengths(quads), 1)
    quads[:, [1, 2]] += (quads[:, [0, 3]] - quads[:, [1, 2]]) * (1 - shares[:, None, None])
    tracks.rebase(rows, earlier, quads)
    tracks.texts[rows] = ""
    return rows
