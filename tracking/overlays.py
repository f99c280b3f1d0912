"""Text that stands still, such as captions, clocks and screens: when it goes, is replaced, or comes back.

Such text changes from one frame to the next, a line at a time. Its look shows that something happened, and the line
reader settles what. Where there is no reader or it cannot tell, the look has to be the more convincing.
"""

from dataclasses import dataclass

import numpy as np

from textdet.words import Words
from tracking.appearance import MAX_CELLS, Matches, cell_counts
from tracking.picture import Picture
from tracking.texts import ILLEGIBLE, SURE, ReadLines, verdicts
from tracking.tracks import EVERY_LETTER, FOUND_AGAIN, GONE, SUDDEN_DROP, VISIBLE, WHOLE, Tracks

# The drop in one letter's similarity that may mean another letter. From 5 to 6 is about the least. It can be told only
# in a word that has been steady, so the limit rises with the word's jitter, up to a drop that needs no reader.
LEAST_CHANGE, JITTERS, SURE_CHANGE = 0.03, 4, 0.12
WORTH_READING = 0.55  # of that limit
JITTER_HALF_LIFE = 0.15  # seconds
RESTLESS_SECONDS = 0.17  # a second change this soon is no new word, but a counter or something passing in front
MUCH_THE_SAME = 0.65  # the similarity of a line in which that may be


@dataclass(frozen=True)
class _Lines:
    """Sums over the lines of some tracks, by the words' lengths."""

    numbers: np.ndarray  # of each track's line, from 0
    lengths: np.ndarray

    @classmethod
    def of(cls, tracks: Tracks) -> "_Lines":
        return cls(np.unique(tracks.lines, return_inverse=True)[1], cell_counts(tracks.templates))

    def mean(self, values: np.ndarray, among: np.ndarray | bool = True) -> np.ndarray:
        """For each track, the mean of `values` on its line."""
        weights = self.lengths * among
        return (np.bincount(self.numbers, values * weights) / (np.bincount(self.numbers, weights) + 1e-9))[self.numbers]

    def any(self, mask: np.ndarray) -> np.ndarray:
        return self.mean(mask) > 0


def _limits(tracks: Tracks) -> np.ndarray:
    return np.minimum(LEAST_CHANGE + JITTERS * tracks.jitter, SURE_CHANGE)


def calm_down(tracks: Tracks, seconds: float, time: float) -> None:
    tracks.jitter[:] *= 0.5 ** (seconds / JITTER_HALF_LIFE)
    tracks.restless[:] &= np.abs(time - tracks.changed_at) < 3 * RESTLESS_SECONDS


def disturbed(tracks: Tracks, match: Matches) -> np.ndarray:
    """The still words in which a letter looks less like itself than on the frame before."""
    drops = (tracks.cells - match.cells).max(axis=1)
    return tracks.visible & tracks.still & ~tracks.restless & (drops > WORTH_READING * _limits(tracks))


def held_by_line(tracks: Tracks, still: np.ndarray, unmoved: Matches) -> np.ndarray:
    """Narrow words that have never moved, on a line that stands still. If one changes colour, it may slide off."""
    held = tracks.visible & (tracks.still_for >= 0) & ~still & (unmoved.similarity > VISIBLE / 2)
    held &= cell_counts(tracks.templates) < 2
    return held & (_Lines.of(tracks).mean(still, tracks.visible) > 0.5) if held.any() else held


def stirred(tracks: Tracks, unmoved: Matches) -> np.ndarray:
    """The words that are gone, and whose place has changed again to something much like them."""
    changed = np.abs(unmoved.cells - tracks.place_cells).max(axis=1) > WORTH_READING * SURE_CHANGE
    return (tracks.states == GONE) & changed & (unmoved.similarity > VISIBLE)


def note_looks(tracks: Tracks, seen: np.ndarray, matches: Matches, time: float) -> None:
    change = np.abs(matches.cells - tracks.cells).max(axis=1) * seen
    tracks.changed_at[tracks.restless & (change > SURE_CHANGE / 2)] = time
    np.maximum(tracks.jitter, change.clip(max=SURE_CHANGE), out=tracks.jitter)
    np.copyto(tracks.similarity, matches.similarity, where=seen)
    np.copyto(tracks.cells, matches.cells, where=seen[:, None])


def _one_letter_changed(tracks: Tracks, match: Matches) -> np.ndarray:
    """By the look alone: a letter changed while the rest of its word stood still."""
    drops, counts = tracks.cells - match.cells, cell_counts(tracks.templates)
    steady = (drops < drops.max(axis=1, keepdims=True).clip(max=SURE_CHANGE) / 8).sum(axis=1) - MAX_CELLS + counts
    changed = (drops.max(axis=1) > _limits(tracks)) & (tracks.similarity >= WHOLE)
    return changed & ((counts < 3) | (steady >= 0.4 * counts))


class Overlays:
    def __init__(self, read: ReadLines | None) -> None:
        self._read = read

    def _texts(self, tracks: Tracks, rows: np.ndarray, picture: Picture) -> tuple[np.ndarray, np.ndarray]:
        """What the places of the `rows` say on this picture, and how surely. The other rows get nothing."""
        texts, scores = np.full(len(tracks), "", object), np.zeros(len(tracks))
        if self._read and rows.any():
            read = self._read(picture, Words(tracks.quads[rows], np.ones(rows.sum()), tracks.lines[rows]))
            indices = np.flatnonzero(rows)[read.sources]
            texts[indices], scores[indices] = read.texts, read.text_scores
        return texts, scores

    def departures(
        self, tracks: Tracks, picture: Picture, match: Matches, seen: np.ndarray, still: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Which still words have gone on this picture, and which are the same although they look different.

        `match` is the best that was found of each, `seen` whether that would do, and `still` whether it is in place.
        """
        stood = tracks.visible & tracks.still & tracks.followable & ~tracks.restless
        never_moved = stood & (tracks.still_for >= 0)
        changed = disturbed(tracks, match) & (still | never_moved)
        if not changed.any():
            return changed, changed
        lines = _Lines.of(tracks)
        changed &= lines.mean(seen & tracks.would_leap(match.quads)) < 0.5  # or it is on a page that was scrolled
        was_read = tracks.visible & lines.any(changed & (tracks.texts != "")) & self._reads
        was_read &= lines.any(~never_moved | (match.similarity > VISIBLE / 2))  # or nothing could vouch for it
        texts, scores = self._texts(tracks, was_read, picture)
        says = verdicts(tracks.texts, tracks.text_scores, texts, scores)
        vouched = changed & (says.same | (says.continued & still)) & (match.similarity > VISIBLE / 2)

        fall = (tracks.similarity - match.similarity.clip(0)) * ~vouched
        looks_replaced = (still & _one_letter_changed(tracks, match)) | (never_moved & (fall > SUDDEN_DROP))
        gone = changed & ~vouched & (says.different | looks_replaced)
        # What is left of a line that has faded out is its background, which may look much the same for a long time.
        is_illegible = (lines.mean(tracks.text_scores, stood) > SURE) & (lines.mean(scores, stood) < ILLEGIBLE)
        gone |= never_moved & still & was_read & is_illegible & (scores < SURE)
        # Of a line that has changed, only those words stay that are just as they were, and only if they are most of it.
        altered = ~still | ~seen | (tracks.texts != texts) & (scores > 0.5) & (texts != "")
        gone |= never_moved & lines.any(gone) & altered
        # A pointer on one long word leaves its line much the same, and takes no others along.
        is_vacated = lines.mean(match.similarity, stood) < MUCH_THE_SAME
        # A word that is untouched where the rest leave a blank was never one of them.
        is_left_over = ~changed & says.same & (lines.mean(scores, gone) < ILLEGIBLE)
        gone |= never_moved & is_vacated & (lines.mean(gone, stood) > 0.5) & ~is_left_over
        tracks.changed_at[gone], tracks.place_texts[gone], tracks.vacated[gone] = (
            picture.time,
            texts[gone],
            is_vacated[gone],
        )
        return gone, vouched & still & ~gone

    def returns(self, tracks: Tracks, picture: Picture, unmoved: Matches) -> np.ndarray:
        """Which words that were gone are in sight again: as they were, or as restless ones."""
        if not (asking := stirred(tracks, unmoved)).any():
            return asking
        looks_whole = (unmoved.similarity > FOUND_AGAIN) & (unmoved.cells.min(axis=1) > EVERY_LETTER)
        just_went = (np.abs(picture.time - tracks.changed_at) < RESTLESS_SECONDS) & ~tracks.vacated
        if not (asking := asking & (looks_whole | just_went)).any():
            return asking
        lines = _Lines.of(tracks)
        texts, scores = self._texts(tracks, (asking | tracks.visible) & lines.any(asking), picture)
        says = verdicts(tracks.texts, tracks.text_scores, texts, scores)
        restored = (tracks.cells - unmoved.cells).max(axis=1) < _limits(tracks)
        back = asking & looks_whole & (says.same | (restored & ~says.different))

        since = verdicts(tracks.place_texts, scores, texts, scores)
        again = np.abs(unmoved.cells - tracks.place_cells).max(axis=1) > SURE_CHANGE * WORTH_READING * (1 + self._reads)
        restless = asking & ~back & just_went
        restless &= ~since.same & (again | since.different) & (lines.mean(unmoved.similarity) > MUCH_THE_SAME)
        restless &= cell_counts(tracks.templates) > 2  # a counter has steady digits too
        restless &= (tracks.text_scores > ILLEGIBLE) | (not self._reads)  # one that is fading in changes too
        tracks.restless[restless], tracks.changed_at[restless] = True, picture.time
        return back | restless

    @property
    def _reads(self) -> bool:
        return self._read is not None
