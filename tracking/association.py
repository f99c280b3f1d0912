"""Which detected word belongs to which track."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from textdet.geometry import areas, heights, intersections, ious, lengths
from tracking.picture import Picture
from tracking.track import EVERY_LETTER, VISIBLE, WHOLE, Track

SAME_BOX = 0.5  # IoU
SAME_BOX_UNSEEN = 0.2  # for a word with no edges to follow, whose box is only predicted
SAME_LOOK = 0.62  # likeness, for a lost word where the detector has found one of its size
REACH = 8.0  # heights that a lost word may be from where it was expected...
FAR_LOOK = 0.9  # ...if it looks this alike
CLASH = 0.4  # two boxes that share this much of the smaller cannot both be words


def quads_of(tracks: Sequence[Track]) -> np.ndarray:
    return np.array([track.quad for track in tracks]).reshape(-1, 4, 2)


def clashes(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return intersections(a, b) > CLASH * np.minimum.outer(areas(a), areas(b))


def _recognise(track: Track, picture: Picture, quads: np.ndarray, overlaps: np.ndarray) -> np.ndarray:
    """For each detection, how well it suits a lost track: from 0, not at all, to less than any track in sight."""
    suits = np.zeros(len(quads))
    shifts = quads.mean(axis=1) - track.quad.mean(axis=0)
    distances = np.linalg.norm(shifts, axis=1) / max(heights(track.quad), 1) / REACH
    ratios = lengths(quads) / max(lengths(track.quad), 1)
    for index in np.flatnonzero((distances < 1) & (ratios > 0.7) & (ratios < 1.4)):
        match = track.template.search(picture, track.quad + shifts[index])
        same = match.likeness > SAME_LOOK + (FAR_LOOK - SAME_LOOK) * distances[index] and (
            not track.rewritten or track.restores(match)
        )
        same = same and match.cells.min() > EVERY_LETTER * 0.8
        # Moving text is seldom replaced in place, so there the predicted box is nearly proof enough.
        same = same or (not track.still and match.likeness > VISIBLE and overlaps[index] > SAME_BOX)
        if same and ious(match.quad[None], quads[index, None])[0, 0] > SAME_BOX:
            suits[index] = SAME_BOX * match.likeness * (1 - distances[index] / 2)
    return suits


def pair_up(tracks: Sequence[Track], picture: Picture, quads: np.ndarray) -> dict[int, Track]:
    """The track of each detection that has one: by overlap for words in sight, by their look for lost ones."""
    suits = ious(quads_of(tracks), quads)
    for row, track in zip(suits, tracks, strict=True):
        if track.visible:
            row *= row >= (SAME_BOX if track.template.has_edges else SAME_BOX_UNSEEN)
        else:
            row[:] = _recognise(track, picture, quads, row)
    pairs = zip(*linear_sum_assignment(suits, maximize=True), strict=True)
    return {int(word): tracks[track] for track, word in pairs if suits[track, word] > 0}


def undisputed(owners: dict[int, Track], in_sight: Sequence[Track], clash: np.ndarray) -> dict[int, Track]:
    """The pairs in which neither side clashes with something unpaired, as when a word is split or merged.

    `clash` is (detections, tracks in sight). A lost track may not come back on top of one in sight either.
    """
    paired = set(owners.values())
    spare_tracks = np.array([track not in paired for track in in_sight], bool)
    spare_words = np.array([index not in owners for index in range(len(clash))], bool)
    disputed = {in_sight[index] for index in np.flatnonzero(clash[spare_words].any(axis=0)).tolist()}
    return {
        index: track
        for index, track in owners.items()
        if track not in disputed and not (clash[index] & (spare_tracks | (not track.visible))).any()
    }


def fragments(hidden: Sequence[Track], picture: Picture, quads: np.ndarray) -> np.ndarray:
    """Which detections are just the part of a hidden word that is not covered."""
    found = np.zeros(len(quads), bool)
    for index, word in zip(*np.nonzero(intersections(quads_of(hidden), quads) > 0.6 * areas(quads)), strict=True):
        track = hidden[index]
        share = float(lengths(quads[word]) / lengths(track.quad))
        replaced = track.still and track.match.likeness > WHOLE  # it went all at once
        if share < 0.85 and not replaced:
            cells = np.sort(track.template.align(picture, track.quad).cells)
            found[word] |= cells[-max(int(share * len(cells)), 1) :].mean() > SAME_LOOK
    return found
