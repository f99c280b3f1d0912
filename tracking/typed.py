"""Typed text, followed backwards in time: it loses its last letters one by one."""

import numpy as np

from textdet.geometry import heights, lengths
from tracking.appearance import ALIGNED, IN_PLACE, cell_counts, compare, templates_of
from tracking.picture import Picture
from tracking.tracks import WHOLE, Tracks

CHANGE = 0.08  # the drop in a cell's similarity when it loses even a thin letter
ABSENT = 0.55  # the similarity of a cell that has none of its ink yet
STROKE, SPARE = 0.3, 0.15  # heights: the width of an "I", and what is left after the last letter
UNFADED, LESS_INK = 0.7, 0.88  # the head keeps at least so much of its edges, and the tail at most so much of that


def _stretch(quads: np.ndarray, start: np.ndarray | float, stop: np.ndarray | float) -> np.ndarray:
    """The part of each quad between these shares of its length."""
    starts, along = quads[:, [0, 0, 3, 3]], quads[:, [1, 1, 2, 2]] - quads[:, [0, 0, 3, 3]]
    shares = np.stack(np.broadcast_arrays(start, stop, stop, start), axis=-1)
    return starts + along * shares[..., None]


def _lost_its_end(quads: np.ndarray, shares: np.ndarray, later: Picture, earlier: Picture) -> np.ndarray:
    """Whether each word is the same on both pictures up to this share of its length, and has less ink after that."""
    heads, tails = _stretch(quads, 0, shares), _stretch(quads, shares, 1)
    both = np.concatenate([heads, tails])
    templates = templates_of(later, both)
    head_edges, tail_edges = np.split(templates_of(earlier, both)["edges"] / templates["edges"].clip(1e-6), 2)
    similarity = compare(templates, earlier, heads, np.ones(len(heads), bool), IN_PLACE).similarity
    return (similarity > WHOLE) & (head_edges > UNFADED) & (tail_edges < LESS_INK * head_edges)


def shorten(tracks: Tracks, later: Picture, earlier: Picture) -> None:
    """Cut each still word back to the letters that it had on the `earlier` picture."""
    if not tracks.still.any():
        return
    cells = compare(tracks.templates, earlier, tracks.quads, tracks.still, IN_PLACE).cells
    changed = tracks.cells - cells > CHANGE
    if not (differs := tracks.still & changed.any(axis=1)).any():
        return
    # A word that zooms or turns about its start loses its last letters too, until it is aligned.
    aligned = compare(tracks.templates, earlier, tracks.quads, differs, ALIGNED).cells
    if not len(rows := np.flatnonzero(differs & (tracks.cells - aligned > CHANGE).any(axis=1))):
        return
    quads, counts, absent = tracks.quads[rows], cell_counts(tracks.templates)[rows], cells[rows] < ABSENT
    height = heights(quads) / lengths(quads).clip(1)  # as a share of the length
    steady = np.maximum(changed[rows].argmax(axis=1) / counts, STROKE * height).clip(max=0.9)
    inked = np.where(absent.any(axis=1), absent.argmax(axis=1) / counts + SPARE * height, 1).clip(steady, 1)
    is_cut = _lost_its_end(quads, steady, later, earlier)
    tracks.rebase(rows[is_cut], earlier, _stretch(quads, 0, inked)[is_cut])
    tracks.texts[rows[is_cut]] = ""
