"""One letter of a still word that becomes another, as on a clock or a scoreboard."""

import numpy as np

from tracking.appearance import MAX_CELLS, Matches, cell_counts
from tracking.tracks import VISIBLE, WHOLE, Tracks

# The drop in one letter's similarity that means another letter. From 5 to 6 is about the least; it can be told
# only in a word that has been steady, so the limit rises with the word's jitter.
LEAST_CHANGE, JITTERS, SURE_CHANGE = 0.035, 4, 0.12
JITTER_HALF_LIFE = 0.15  # seconds
RESTLESS_SECONDS = 0.25  # a second change this soon is no new word; the next tick of a clock is


def _limits(tracks: Tracks) -> np.ndarray:
    return np.minimum(LEAST_CHANGE + JITTERS * tracks.jitter, SURE_CHANGE)


def calm_down(tracks: Tracks, seconds: float, time: float) -> None:
    tracks.jitter[:] *= 0.5 ** (seconds / JITTER_HALF_LIFE)
    tracks.restless[:] &= np.abs(time - tracks.changed_at) < 2 * RESTLESS_SECONDS


def letter_changed(tracks: Tracks, unmoved: Matches) -> np.ndarray:
    """Whether a letter changed since the last frame while the rest stood still."""
    drops, counts = tracks.cells - unmoved.cells, cell_counts(tracks.templates)
    changed = (drops.max(axis=1) > _limits(tracks)) & tracks.visible & tracks.still
    if changed.any():
        steady = (drops < drops.max(axis=1, keepdims=True).clip(max=SURE_CHANGE) / 8).sum(axis=1) - MAX_CELLS + counts
        changed &= ~tracks.restless & (tracks.similarity >= WHOLE) & ((counts < 3) | (steady >= 0.4 * counts))
    return changed


def restored(tracks: Tracks, cells: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Whether every letter looks as it last did."""
    return (tracks.cells[rows] - cells).max(axis=1) < _limits(tracks)[rows]


def note_rewrites(tracks: Tracks, rewritten: np.ndarray, unmoved: Matches, time: float) -> None:
    """Mark words as `rewritten`. One that goes on changing is a counter, or has something passing in front;
    either way it is still one word, and the mark comes off."""
    if tracks.rewritten.any():
        again = tracks.rewritten & (np.abs(unmoved.cells - tracks.rewritten_cells).max(axis=1) > SURE_CHANGE / 2)
        again &= np.abs(time - tracks.changed_at) < RESTLESS_SECONDS
        again &= cell_counts(tracks.templates) > 2  # a counter has steady digits too
        tracks.rewritten[again], tracks.restless[again], tracks.changed_at[again] = False, True, time
        tracks.visible[again], tracks.similarity[again] = unmoved.similarity[again] > VISIBLE, unmoved.similarity[again]
    if rewritten.any():
        tracks.rewritten[rewritten], tracks.changed_at[rewritten] = True, time
        tracks.rewritten_cells[rewritten] = unmoved.cells[rewritten]


def note_looks(tracks: Tracks, seen: np.ndarray, matches: Matches, time: float) -> None:
    change = np.abs(matches.cells - tracks.cells).max(axis=1) * seen
    tracks.changed_at[tracks.restless & (change > SURE_CHANGE / 2)] = time
    np.maximum(tracks.jitter, change.clip(max=SURE_CHANGE), out=tracks.jitter)
    np.copyto(tracks.similarity, matches.similarity, where=seen)
    np.copyto(tracks.cells, matches.cells, where=seen[:, None])
