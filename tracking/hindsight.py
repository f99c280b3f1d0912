"""Tracking for files, where a short delay costs nothing and buys exact first frames and fewer false words."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, pairwise

import numpy as np
from numpy.typing import ArrayLike

from textdet.words import Words
from tracking.association import SAME_BOX, contacts
from tracking.follow import Follower
from tracking.picture import Picture
from tracking.results import TrackedWords
from tracking.tracker import Changes, Sightings, Tracker
from tracking.tracks import EVERY_LETTER, Identity

# A word is shown once its evidence reaches 1. A detection gives HIT, plus up to 1 as its score goes from the
# lowest allowed to 1; a keyframe that misses it takes MISS. So one sure detection is enough, or four faint ones.
HIT, MISS = 0.25, 0.3
UNCHALLENGED = 0.6  # enough for a word that no later keyframe has looked at, as where the picture did not change
BRIEF, BRIEF_SECONDS = 0.75, 0.5  # and for one that went before any could

Settled = tuple[TrackedWords, list[int]]  # a frame's words, and the ids of the tracks now known to be over


@dataclass
class _Held:
    picture: Picture
    sightings: Sightings


def _among(identities: np.ndarray, some: set[Identity]) -> np.ndarray:
    return np.fromiter(map(some.__contains__, identities), bool, len(identities))


class Hindsight:
    """A `Tracker` whose frames are held for `seconds`, or until there are `max_frames`, and corrected meanwhile.

    A word found on a keyframe is followed back to the frame where it appeared. The correction that a keyframe
    makes to a box is spread over the frames before. A word with too little evidence is never shown.
    """

    def __init__(self, *, seconds: float, max_frames: int, min_score: float = 0) -> None:
        self._seconds, self._max_frames, self._min_score = seconds, max_frames, min_score
        self._tracker = Tracker()
        self.doubts = self._tracker.doubts
        self._held: deque[_Held] = deque()
        self._shown: dict[Identity, int] = {}
        self._numbers = count(1)
        self._seen_at: dict[Identity, float] = {}  # when each word that is out of sight was last in it
        self._over: set[Identity] = set()
        self._last: tuple[Sightings, TrackedWords] | None = None  # settled since the last keyframe

    def push(self, picture: Picture, words: Words | None, searched: ArrayLike | None = None) -> list[Settled]:
        """Take the next frame, and return the oldest ones if they are settled."""
        before = self._tracker.sightings
        changes = self._tracker.step(picture, words, searched)
        if (now := self._tracker.sightings) is not before and self._held:
            self._seen_at |= dict.fromkeys(
                set(before.identities).difference(now.identities), self._held[-1].picture.time
            )
        self._held.append(_Held(picture, now))
        self._over.update(changes.over)
        if words is not None:
            self._last = None
            self._spread(changes)
            self._follow_back(changes)
        if len(self._held) > 1:
            self._held[-2].picture.forget_halvings()
        settled = []
        while len(self._held) > self._max_frames or picture.time - self._held[0].picture.time > self._seconds:
            settled.append(self._settle())
        return settled

    def flush(self) -> Iterator[Settled]:
        """The frames still held, at the end of the video. The last one ends every track."""
        while self._held:
            yield self._settle()

    def _spread(self, changes: Changes) -> None:
        if not changes.nudged:
            return
        now, index = self._held[-1].picture.time, {identity: n for n, identity in enumerate(changes.nudged, start=1)}
        nudges, since = map(np.array, zip((np.zeros((4, 2)), now), *changes.nudged.values(), strict=True))
        since = np.maximum(since, self._held[0].picture.time)
        for frame in list(self._held)[:-1]:
            if (shares := (frame.picture.time - since).clip(0) / np.maximum(now - since, 1e-6)).any():
                rows = [index.get(identity, 0) for identity in frame.sightings.identities]
                quads = frame.sightings.quads + (nudges * shares[:, None, None])[rows]
                frame.sightings = replace(frame.sightings, quads=quads)

    def _follow_back(self, changes: Changes) -> None:
        tracks, follower = self._tracker.tracks, Follower()
        ghosts = tracks[_among(tracks.identities, set(changes.fresh)) & tracks.followable]
        ghosts.velocities[:] *= -1
        for later, frame in pairwise(reversed(self._held)) if len(ghosts) else ():
            follower.follow(ghosts, later.picture, frame.picture)
            later.picture.forget_halvings()
            if not ghosts.visible.any():
                break
            known = frame.sightings
            clashes = contacts(ghosts.quads, known.quads)
            others = ghosts.identities[clashes.first] != known.identities[clashes.second]
            clashes = clashes[clashes.clash & ghosts.visible[clashes.first] & others]
            blocked = clashes[~_among(known.identities[clashes.second], changes.ousted)]
            ghosts.visible[blocked.first] = False
            found = Sightings.of(ghosts)
            kept = ~_among(known.identities, set(found.identities))
            kept[clashes.second[ghosts.visible[clashes.first]]] = False
            frame.sightings = Sightings.concatenate([known[kept], replace(found, velocities=-found.velocities)])
            same = blocked[blocked.ious > SAME_BOX]
            for ghost, other in zip(same.first, same.second, strict=True):
                alike = ghosts.cells[ghost].min() >= EVERY_LETTER
                self._join(ghosts.identities[ghost], known.identities[other], frame, alike)
            if not ghosts.visible.all():
                ghosts = ghosts[ghosts.visible]

    def _join(self, new: Identity, earlier: Identity, frame: _Held, alike: bool) -> None:
        """A new track, followed back, may land on one that was lost on that very frame. Then they are one word,
        unless that stood still and they are not `alike` in every letter."""
        tracks = self._tracker.tracks
        in_sight = earlier in self._tracker.sightings.identities
        if new.hits > 1 or in_sight or self._seen_at.get(earlier) != frame.picture.time:
            return
        lost = tracks.identities == earlier
        replaced = not alike and tracks.still[lost].any()
        if replaced or tracks.would_leap(tracks.quads[tracks.identities == new][:1], lost).any():
            return
        self._tracker.tracks = tracks = tracks[~lost]
        tracks.identities[tracks.identities == new] = earlier
        earlier.hits, earlier.score_sum = earlier.hits + new.hits, earlier.score_sum + new.score_sum
        self._over.discard(earlier)
        for held in self._held:
            if (renamed := held.sightings.identities == new).any():
                identities = np.where(renamed, np.array(earlier), held.sightings.identities)
                held.sightings = replace(held.sightings, identities=identities)
        self._tracker.sightings = self._held[-1].sightings

    def _believed(self, identity: Identity, in_sight: bool, time: float) -> bool:
        brief = not in_sight and self._seen_at.get(identity, time) - time < BRIEF_SECONDS
        sureness = (identity.score - self._min_score) / max(1 - self._min_score, 1e-6)
        evidence = identity.hits * (HIT + sureness) - identity.misses * MISS
        return evidence >= (1 if identity.misses else BRIEF if brief else UNCHALLENGED)

    def _settle(self) -> Settled:
        frame = self._held.popleft()
        if not self._last or self._last[0] is not frame.sightings:
            identities = frame.sightings.identities
            if new := [identity for identity in identities if identity not in self._shown]:
                in_sight = set(self._tracker.sightings.identities)
                believed = (i for i in new if self._believed(i, i in in_sight, frame.picture.time))
                self._shown |= {identity: next(self._numbers) for identity in believed}
            numbers = np.array([self._shown.get(identity, 0) for identity in identities], int)
            words = frame.sightings[numbers > 0].as_words(numbers[numbers > 0].tolist(), frame.picture.size)
            self._last = frame.sightings, words
        over = [identity for identity in self._over if self._seen_at.get(identity, -1) <= frame.picture.time]
        self._over.difference_update(over)
        for identity in over:
            self._seen_at.pop(identity, None)
        ended = [self._shown.pop(i) for i in (over if self._held else list(self._shown)) if i in self._shown]
        return self._last[1], sorted(ended)
