"""Which detected word belongs to which track."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from textdet.geometry import angles, areas, axes, heights, lengths, overlaps
from textdet.reading.words import ReadWords
from textdet.runtime.table import Table
from tracking.appearance import ALIGNED, NEARBY, cell_counts, compare
from tracking.picture import Picture
from tracking.texts import verdicts
from tracking.tracks import EVERY_LETTER, HIDDEN, WHOLE, Tracks, centres, distances

SAME_BOX = 0.5  # IoU
SAME_BOX_UNSEEN = 0.2  # for a word with no edges to follow, whose box is only predicted
DOUBLE = 0.7  # for two tracks
SAME_LOOK = 0.62  # similarity, for a lost word where the detector has found one of its size
REACH = 8.0  # heights that a lost word may be from where it was expected...
FAR_LOOK = 0.9  # ...if it looks this alike
NEAREST = 4  # detections are tried for a lost word
CLASH = 0.4  # two boxes that share this much of the smaller cannot both be words
SAME_START, LEAST_LETTER = 0.5, 0.15  # heights
NOBODY = -1


@dataclass(frozen=True, eq=False)
class Contacts(Table):
    """One row for each pair of quads, from two lists, that overlap."""

    first: np.ndarray
    second: np.ndarray
    ious: np.ndarray
    clash: np.ndarray


def contacts(a: np.ndarray, b: np.ndarray) -> Contacts:
    i, j, shared = overlaps(a, b)
    p, q = areas(a)[i], areas(b)[j]
    return Contacts(i, j, shared / np.maximum(p + q - shared, 1e-6), shared > CLASH * np.minimum(p, q))


def turned_like(quads: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Each quad, starting from the corner that the other starts from. A detector can take a word for upside down."""
    turns = quads[:, (np.arange(4) + np.arange(4)[:, None]) % 4]
    shapes = turns - centres(quads)[:, None, None], (others - centres(others)[:, None])[:, None]
    return turns[np.arange(len(quads)), distances(*shapes).argmin(axis=1)]


def _recognise(tracks: Tracks, lost: np.ndarray, picture: Picture, words: ReadWords) -> list[np.ndarray]:
    """Detections that look like lost tracks: their indices, the tracks' rows, and how well they suit."""
    quads, count = words.quads, min(NEAREST, len(words))
    pixels_away, word = (part.ravel() for part in KDTree(centres(quads)).query(centres(tracks.quads[lost]), count))
    row = np.repeat(lost, count)
    known, height = tracks.quads[row], np.maximum(heights(tracks.quads[row]), 1)
    share_of_reach = pixels_away / height / REACH
    length_ratio = lengths(quads[word]) / np.maximum(lengths(known), 1)
    plausible = (share_of_reach < 1) & (length_ratio > 0.7) & (length_ratio < 1.4)
    at_detection = known + centres(quads[word] - known)[:, None]
    match = compare(tracks.templates, picture, at_detection, plausible, NEARBY, row)

    alike_as_a_whole = match.similarity > SAME_LOOK + (FAR_LOOK - SAME_LOOK) * share_of_reach
    alike_in_every_letter = match.cells.min(axis=1) > 0.8 * EVERY_LETTER
    same = alike_as_a_whole & alike_in_every_letter & ~tracks.would_leap(match.quads, row)
    says = verdicts(tracks.texts[row], tracks.text_scores[row], words.texts[word], words.text_scores[word])
    same &= ~(says.different & tracks.still[row])  # the next caption may have a look-alike close by
    return [word[same], row[same], (match.similarity * (1 - share_of_reach / 2))[same]]


def _best_first(words: np.ndarray, rows: np.ndarray, suits: np.ndarray, owners: np.ndarray) -> None:
    order, taken = np.argsort(-suits, kind="stable"), set()
    for word, row in zip(words[order].tolist(), rows[order].tolist(), strict=True):
        if owners[word] == NOBODY and row not in taken:
            owners[word] = row
            taken.add(row)


def typed_on(tracks: Tracks, rows: np.ndarray, words: ReadWords) -> np.ndarray:
    """Whether each word is its still track with more letters after it."""
    old, height = tracks.quads[rows], heights(tracks.quads[rows])
    starts_alike = np.abs((words.quads - old)[:, [0, 3]].mean(axis=1)).max(axis=1) < SAME_START * height
    more_letters = np.array(
        [len(new) > len(text) > 0 for new, text in zip(words.texts, tracks.texts[rows], strict=True)], bool
    )
    end_shifts = (words.quads - old)[:, 1:3].mean(axis=1)
    longer = (end_shifts * axes(angles(old))[0]).sum(axis=1) > LEAST_LETTER * height
    return tracks.visible[rows] & tracks.still[rows] & starts_alike & longer & more_letters


def pair_up(tracks: Tracks, picture: Picture, words: ReadWords, touching: Contacts) -> np.ndarray:
    """Each detection's row in `tracks`, or `NOBODY`: by overlap for words in sight, by their look for lost ones.

    `touching` pairs the detections with the tracks in sight. A pair is left out if either side clashes with
    something unpaired, as when a word is split or merged.
    """
    owners = np.full(len(words), NOBODY)
    same_box = touching.ious >= np.where(tracks.followable, SAME_BOX, SAME_BOX_UNSEEN)[touching.second]
    close = touching[same_box | typed_on(tracks, touching.second, words[touching.first])]
    _best_first(close.first, close.second, close.ious, owners)
    word, row = touching.first[touching.clash], touching.second[touching.clash]
    free, lost = np.setdiff1d(np.flatnonzero(owners == NOBODY), word), np.flatnonzero(tracks.states == HIDDEN)
    if len(free) and len(lost):
        which, rows, suits = _recognise(tracks, lost, picture, words[free])
        _best_first(free[which], rows, suits, owners)
    disputed = np.isin(owners, row[owners[word] == NOBODY])
    disputed[word[~np.isin(row, owners)]] = True
    return np.where(disputed, NOBODY, owners)


def doubles(tracks: Tracks) -> np.ndarray:
    """The rows of the tracks that have come to lie on the very word of an older one."""
    rows = np.flatnonzero(tracks.visible)
    pairs = contacts(tracks.quads[rows], tracks.quads[rows])
    return rows[pairs.second[(pairs.first < pairs.second) & (pairs.ious > DOUBLE)]]


def fragments(tracks: Tracks, picture: Picture, quads: np.ndarray) -> np.ndarray:
    """Which detections are just the part of a hidden word that is not covered."""
    went_at_once = tracks.still & (tracks.similarity > WHOLE)
    hidden, found = np.flatnonzero(~tracks.visible & ~went_at_once), np.zeros(len(quads), bool)
    if len(hidden):
        index, word, shared = overlaps(tracks.quads[hidden], quads)
        row = hidden[index]
        share = lengths(quads[word]) / lengths(tracks.quads[row])
        inside = (shared > 0.6 * areas(quads[word])) & (share < 0.85)
        cells = compare(tracks.templates, picture, tracks.quads[row], inside, ALIGNED, row).cells
        for n, count in zip(np.flatnonzero(inside), cell_counts(tracks.templates)[row[inside]], strict=True):
            found[word[n]] |= np.sort(cells[n, :count])[-max(int(share[n] * count), 1) :].mean() > SAME_LOOK
    return found
