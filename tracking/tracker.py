"""Tracking as the frames arrive, with no look ahead."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from textdet.geometry import areas, boxes_of_quads, heights, intersections, lengths, quads_of_boxes, touch_any
from textdet.reading.words import ReadWords
from textdet.runtime.table import Table
from textdet.words import Words
from tracking.association import NOBODY, Contacts, contacts, doubles, fragments, pair_up, turned_like, typed_on
from tracking.carry import CarriedWords
from tracking.follow import Follower
from tracking.line_ids import LineIds
from tracking.overlays import RESTLESS_SECONDS, calm_down
from tracking.picture import Picture
from tracking.refusals import Refusals
from tracking.results import ORIGINS, TrackedWords
from tracking.texts import ILLEGIBLE, SURE, ReadLines, verdicts
from tracking.tracks import DETECTED, ENDED, GONE, HIDDEN, TRACKED, Identity, Tracks, centres, distances, touch_edge

MAX_HIDDEN_SECONDS = 1.3
MAX_UNDETECTED_SECONDS = 1.7  # a word in sight is dropped once the detector has denied it twice and this long
MAX_VOTES = 3.0
WINNER_VOTES = 1.0  # a box that has ousted another starts ahead, or a detector that wavers would swap them for ever
MIN_GAIN = 0.3  # of the way to a detection. Following is steadier than the detector, so not all the way
DISTRUST = 5  # the power of its score, against the word's usual one, by which a poor detection counts for less
SEARCH_ROOM = 0.4  # heights above and below a word that must be searched for it to count as missed
STILL_SLACK = 0.35  # heights that a detection may differ from a still box without moving it


@dataclass(frozen=True, eq=False)
class Sightings(Table):
    """The words in sight on one frame. The arrays are never changed."""

    identities: np.ndarray
    quads: np.ndarray
    lines: np.ndarray
    origins: np.ndarray
    velocities: np.ndarray

    @classmethod
    def of(cls, tracks: Tracks) -> "Sightings":
        return cls(tracks.identities, tracks.quads, tracks.lines, tracks.origins, centres(tracks.velocities))[
            tracks.visible
        ]

    def as_words(self, numbers: Sequence[int], size: tuple[int, int]) -> TrackedWords:
        """Under these ids, in reading order, and kept within a picture of this width and height."""
        scores = np.array([identity.score for identity in self.identities])
        more = np.array(numbers, int), ORIGINS[self.origins], self.velocities, np.full(len(self), None)
        return TrackedWords(self.quads.clip(0, size), scores, self.lines, *more).in_reading_order()


@dataclass
class Changes:
    """What a frame showed about those before it."""

    moved: bool = False  # the sightings may differ from the last frame's
    fresh: list[Identity] = field(default_factory=list)  # new, found again, or given another box
    nudged: dict[Identity, tuple[np.ndarray, float]] = field(default_factory=dict)  # how far, and drifting since when
    ousted: set[Identity] = field(default_factory=set)  # their boxes cut the text wrongly
    renamed_lines: dict[int, int] = field(default_factory=dict)  # each was that other line all along
    over: list[Identity] = field(default_factory=list)


def _looked_at(quads: np.ndarray, picture: Picture, searched: ArrayLike, changed: np.ndarray | None) -> np.ndarray:
    """The words that a detector should have found. It passes over one near the edge of what it searches."""
    room = np.outer(heights(quads), [0, -SEARCH_ROOM, 0, SEARCH_ROOM])
    parts = quads_of_boxes(boxes_of_quads(quads) + room).clip(0, picture.size)
    boxes = quads_of_boxes(np.array(searched, float).reshape(-1, 4))
    inside = intersections(parts, boxes).sum(axis=1) > 0.98 * areas(parts)
    return inside if changed is None else inside & touch_any(quads, changed)


class Tracker:
    """Gives each word one id, and a box on every frame that shows it.

    With a function that can `read` lines, it tells more surely when still text has changed.
    """

    def __init__(self, read: ReadLines | None = None) -> None:
        self.tracks = Tracks.start([], Picture(np.zeros((1, 1), np.uint8), 0), ReadWords.unread(Words.empty()))
        self.sightings = Sightings.of(self.tracks)
        self.line_ids, self._follower = LineIds(), Follower(read)
        self._picture: Picture | None = None
        self._followed: Picture | None = None  # the last that differed from those before it
        self._numbers, self._refusals = count(1), Refusals.empty()

    def update(
        self,
        grey: np.ndarray,
        time: float,
        words: Words | None = None,
        searched: ArrayLike | None = None,
    ) -> TrackedWords:
        """Take the next frame, as (height, width) uint8 at `time` seconds, and return the words to be seen on it.

        `words` is what a detector found on this frame: None if it did not look, empty if it found none.
        `searched` is the box that it looked in (left, top, right, bottom), or several; by default, the whole frame.
        """
        self.step(Picture(grey.copy(), time), words, searched)  # the caller may reuse its buffer
        return self.words()

    def words(self) -> TrackedWords:
        assert self._picture
        return self.sightings.as_words([identity.number for identity in self.sightings.identities], self._picture.size)

    def step(
        self, picture: Picture, words: Words | None, searched: ArrayLike | None, changed: np.ndarray | None = None
    ) -> Changes:
        """With (n, 4) `changed` boxes, the detector may have passed over the words that touch none."""
        before, changes = self._picture, Changes()
        if before and (picture.time < before.time or picture.size != before.size):
            raise ValueError("frames must come in order of time, and all be one size")
        self._picture = picture
        if before and len(self.tracks):
            self._carry(before, picture, changes)
        if words is not None:
            self._followed, changes.moved = picture, True
            box = (0, 0, *picture.size) if searched is None else searched
            words = words if isinstance(words, ReadWords) else ReadWords.unread(words)
            looked_at = _looked_at(self.tracks.quads, picture, box, changed)
            refused = self._take(picture, words[areas(words.quads) > 0], looked_at, changes)
            looked_at = _looked_at(self._refusals.quads, picture, box, changed)
            self._refusals = self._refusals.after_search(looked_at, refused.quads, refused.scores, picture.time)
        tracks = self.tracks
        tracks.seen_at[tracks.visible] = picture.time
        if (over := (tracks.states == ENDED) | (picture.time - tracks.seen_at > MAX_HIDDEN_SECONDS)).any():
            changes.over, self.tracks = tracks.identities[over].tolist(), tracks[~over]
        if changes.moved:
            self.sightings = Sightings.of(self.tracks)
        return changes

    def doubts(self, time: float, *, with_lost: bool = False) -> np.ndarray:
        """(n, 4, 2) quads that deserve a look on the frame at `time`: a word has gone from there, or was refused.

        `with_lost` adds the places where hidden words are expected.
        """
        if self._picture is None:
            return np.empty((0, 4, 2))
        tracks, refused = self.tracks, self._refusals.due_between(self._picture.time, time)
        due = tracks.changed_at + RESTLESS_SECONDS
        asking = (tracks.states == GONE) & (self._picture.time < due) & (due <= time)
        if with_lost:
            asking |= (tracks.states == HIDDEN) & ~touch_edge(tracks.quads, self._picture)
        if not len(quads := tracks.quads[asking]):
            return refused
        answered = contacts(quads, tracks.quads[tracks.visible])
        return np.concatenate([refused, np.delete(quads, answered.first[answered.clash], axis=0)])

    def _carry(self, before: Picture, after: Picture, changes: Changes) -> None:
        """Bring the tracks to the new picture."""
        tracks, in_sight, states = self.tracks, self.tracks.visible, self.tracks.states.copy()
        changes.moved = bool((tracks.origins != TRACKED).any())
        resting = (~in_sight | (tracks.still & tracks.followable)).all()
        if resting and self._followed and after.looks_like(self._followed):
            tracks.still_for[in_sight] += after.time - before.time
            calm_down(tracks, after.time - before.time, after.time)
            tracks.origins[:] = TRACKED
            return
        self._followed = after
        if not self._follower.follow(tracks, before, after):
            return
        changes.moved = True
        if len(returned := np.flatnonzero(~in_sight & tracks.visible)):  # it may have been given a new track meanwhile
            taken = contacts(tracks.quads[returned], tracks.quads[in_sight & tracks.visible])
            tracks.states[returned[taken.first[taken.clash]]] = ENDED
        if (states != tracks.states).any():
            changes.renamed_lines = self.line_ids.follow(tracks, states, in_sight, after.time)

    def _take(self, picture: Picture, words: ReadWords, looked_at: np.ndarray, changes: Changes) -> ReadWords:
        """Returns the detections that got no track."""
        tracks = self.tracks
        tracks.states[doubles(tracks)] = ENDED
        is_fragment = fragments(tracks, picture, words.quads)
        passed_over, words = words[is_fragment], words[~is_fragment]
        touching = contacts(words.quads, tracks.quads)
        touching = touching[tracks.visible[touching.second]]
        owners = pair_up(tracks, picture, words, touching)
        paired, clashes = owners != NOBODY, touching[touching.clash]
        self._vote(picture, words, owners, clashes, looked_at)
        self._confirm(picture, words[paired], owners[paired], changes)
        self._start(picture, words, owners, clashes, changes)
        placed = owners != NOBODY
        if isinstance(words, CarriedWords):
            self.tracks.cut_off[owners[placed]] |= words.cut_off[placed]
        changes.renamed_lines |= self.line_ids.name(self.tracks, words.lines[placed], owners[placed], picture.time)
        return ReadWords.concatenate([passed_over, words[~placed]])

    def _vote(
        self, picture: Picture, words: ReadWords, owners: np.ndarray, clashes: Contacts, looked_at: np.ndarray
    ) -> None:
        """Detections vote against the unpaired tracks that they clash with. So a word neither splits nor merges on
        one keyframe's say, yet a wrong first box does not last. A track with no detection at all has a miss."""
        tracks = self.tracks
        unpaired = tracks.visible & ~np.isin(np.arange(len(tracks)), owners)
        rivals, length, score = (
            np.bincount(clashes.second, values[clashes.first], len(tracks))
            for values in (np.ones(len(words)), lengths(words.quads), words.scores)
        )
        own_length = lengths(tracks.quads)
        longer = length > own_length
        votes = np.where(longer & tracks.cut_off, MAX_VOTES, score / np.maximum(rivals, 1))
        # A still word that read well is all there, so finding only a part of it says little against it.
        read_well = tracks.still & (tracks.text_scores > ILLEGIBLE)
        votes *= np.where(read_well, np.minimum(length / own_length.clip(1), 1), 1)
        tracks.votes[:] -= votes * (unpaired & (longer | ~tracks.covered(picture)))

        missed = unpaired & looked_at & (rivals == 0)
        tracks.misses[:] = np.where(rivals > 0, 0, tracks.misses + missed)
        for identity in tracks.identities[missed]:
            identity.misses += 1
        stale = (picture.time - tracks.detected_at > MAX_UNDETECTED_SECONDS) | ~tracks.followable
        tracks.states[missed & stale & (tracks.misses > 1)] = ENDED

    def _credit(self, rows: np.ndarray, scores: np.ndarray) -> None:
        tracks = self.tracks
        tracks.votes[rows], tracks.misses[rows] = np.minimum(tracks.votes[rows] + scores, MAX_VOTES), 0
        for identity, score in zip(tracks.identities[rows], scores.tolist(), strict=True):
            identity.score_sum, identity.hits = identity.score_sum + score, identity.hits + 1

    def _confirm(self, picture: Picture, words: ReadWords, rows: np.ndarray, changes: Changes) -> None:
        """Lean each of the `rows` towards its detection."""
        tracks = self.tracks
        self._credit(rows, words.scores)
        old, since = tracks.quads[rows], tracks.detected_at[rows]
        quads = turned_like(words.quads, old)
        growth = lengths(quads) / np.maximum(lengths(old), 1e-6)
        fresh = ~tracks.visible[rows] | (tracks.cut_off[rows] & (growth > 1.05)) | typed_on(tracks, rows, words)
        gains = np.array([max(1 / identity.hits, MIN_GAIN) for identity in tracks.identities[rows]])
        usual_scores = np.array([identity.score for identity in tracks.identities[rows]])
        gains *= np.minimum(words.scores / usual_scores.clip(1e-6), 1) ** DISTRUST
        gains[tracks.still[rows] & (distances(quads, old) < STILL_SLACK * heights(old))] = 0
        new = old + np.where(fresh, 1, gains)[:, None, None] * (quads - old)
        if (blind := ~tracks.followable[rows]).any():
            filtered = self._follower.unmeasured.update(old[blind], tracks.velocities[rows[blind]], quads[blind])
            new[blind], tracks.velocities[rows[blind]] = filtered
        reads_the_same = (words.texts == tracks.texts[rows]) & (words.text_scores > SURE)
        whole = fresh | (growth >= 0.9) | reads_the_same | ~tracks.covered(picture)[rows]
        tracks.rebase(rows[whole], picture, new[whole])
        tracks.texts[rows[whole]], tracks.text_scores[rows[whole]] = words.texts[whole], words.text_scores[whole]
        tracks.origins[rows] = DETECTED
        changes.fresh += tracks.identities[rows[fresh]].tolist()
        for n in np.flatnonzero(whole & ~fresh & (distances(new, old) > 0)):
            changes.nudged[tracks.identities[rows[n]]] = new[n] - old[n], since[n]

    def _start(
        self, picture: Picture, words: ReadWords, owners: np.ndarray, clashes: Contacts, changes: Changes
    ) -> None:
        """Tracks for the detections that have none and no rival with votes left; `owners` gets their rows.

        One takes the id of the rival that it overlaps most, if that was text of its size and did not say otherwise.
        """
        tracks, starting = self.tracks, owners == NOBODY
        starting[clashes.first[tracks.votes[clashes.second] > 0]] = False
        if not starting.any():
            return
        beaten = clashes[starting[clashes.first]]
        ratio = heights(tracks.quads[beaten.second]) / heights(words.quads[beaten.first])
        old, fresh = tracks[beaten.second], words[beaten.first]
        is_other = old.still & verdicts(old.texts, old.text_scores, fresh.texts, fresh.text_scores).different
        heirs: dict[int, int] = {}
        for n in np.argsort(-beaten.ious, kind="stable"):
            if 0.6 < ratio[n] < 1.6 and not is_other[n] and beaten.second[n] not in heirs.values():
                heirs.setdefault(beaten.first[n], beaten.second[n])
        indices = np.flatnonzero(starting).tolist()
        identities = [tracks.identities[heirs[n]] if n in heirs else Identity(next(self._numbers)) for n in indices]
        new = Tracks.start(identities, picture, words[starting])
        new.lines[:] = [tracks.lines[heirs[n]] if n in heirs else 0 for n in indices]
        new.votes[np.isin(indices, beaten.first)] = WINNER_VOTES
        changes.ousted.update(tracks.identities[beaten.second])
        changes.fresh += identities
        tracks.states[beaten.second] = ENDED
        tracks.identities[list(heirs.values())] = Identity(0)  # only the old box ends
        self.tracks, owners[indices] = Tracks.concatenate([tracks, new]), len(tracks) + np.arange(len(new))
        self._credit(owners[indices], words.scores[indices])
