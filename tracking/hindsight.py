"""Tracking for files, where a short delay costs nothing and buys exact first frames and fewer false words."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, pairwise

import numpy as np
from numpy.typing import ArrayLike

from textdet.words import Words
from tracking.association import SAME_BOX, contacts
from tracking.evidence import Belief, is_believed
from tracking.follow import Follower
from tracking.picture import Picture
from tracking.results import TrackedWords
from tracking.texts import ReadLines
from tracking.tracker import Changes, Sightings, Tracker
from tracking.tracks import EVERY_LETTER, GONE, HIDDEN, Identity
from tracking.typed import shorten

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
    With no frames held there is nothing to correct, and each frame comes back at once.
    """

    def __init__(
        self,
        *,
        seconds: float,
        max_frames: int,
        min_score: float = 0,
        read: ReadLines | None = None,
        believe: Belief = is_believed,
    ) -> None:
        self._seconds, self._max_frames, self._min_score, self._read = seconds, max_frames, min_score, read
        self._tracker, self._believe = Tracker(read), believe
        self.doubts = self._tracker.doubts
        self._held: deque[_Held] = deque()
        self._shown: dict[Identity, int] = {}
        self._numbers = count(1)
        self._seen_at: dict[Identity, float] = {}  # when each word that is out of sight was last in it
        self._over: set[Identity] = set()
        self._last: tuple[Sightings, TrackedWords] | None = None  # of the frame that was settled last
        self._time = 0.0  # of the newest frame

    def push(
        self,
        picture: Picture,
        words: Words | None = None,
        searched: ArrayLike | None = None,
        changed: np.ndarray | None = None,
    ) -> list[Settled]:
        """Take the next frame, and return the oldest ones if they are settled."""
        before = self._tracker.sightings
        changes = self._tracker.step(picture, words, searched, changed)
        now = self._tracker.sightings
        if changes.moved:
            self._seen_at |= dict.fromkeys(set(before.identities).difference(now.identities), self._time)
        self._time = picture.time
        self._rename_lines(changes.renamed_lines)
        self._held.append(_Held(picture, now))
        self._over.update(changes.over)
        if words is not None:
            self._spread(changes)
            self._follow_back(changes)
            self._last = None  # the evidence for its words has changed
        if len(self._held) > 1:
            self._held[-2].picture.forget_halvings()
        settled = []
        while self._held and (
            len(self._held) > self._max_frames or picture.time - self._held[0].picture.time > self._seconds
        ):
            settled.append(self._settle())
        return settled

    def flush(self) -> Iterator[Settled]:
        """The frames still held, at the end of the video. The last one ends every track."""
        while self._held:
            yield self._settle(is_last=len(self._held) == 1)

    def _rename_lines(self, renamed: dict[int, int]) -> None:
        for frame in self._held if renamed else ():
            lines = [renamed.get(line, line) for line in frame.sightings.lines.tolist()]
            frame.sightings = replace(frame.sightings, lines=np.array(lines, int))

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
        tracks, follower = self._tracker.tracks, Follower(self._read)
        ghosts = tracks[_among(tracks.identities, set(changes.fresh)) & tracks.followable]
        ghosts.velocities[:] *= -1
        followed: Picture | None = None  # the last that differed from those after it
        for later, frame in pairwise(reversed(self._held)) if len(ghosts) else ():
            if not (followed and ghosts.still.all() and frame.picture.looks_like(followed)):
                followed = frame.picture
                shorten(ghosts, later.picture, frame.picture)
                follower.follow(ghosts, later.picture, frame.picture)
            later.picture.forget_halvings()
            began = np.array([self._tracker.line_ids.began_at(line) for line in ghosts.lines.tolist()])
            ghosts.states[began > frame.picture.time] = HIDDEN
            if not ghosts.visible.any():
                break
            known = frame.sightings
            clashes = contacts(ghosts.quads, known.quads)
            others = ghosts.identities[clashes.first] != known.identities[clashes.second]
            clashes = clashes[clashes.clash & ghosts.visible[clashes.first] & others]
            blocked = clashes[~_among(known.identities[clashes.second], changes.ousted)]
            ghosts.states[blocked.first] = HIDDEN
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
        replaced = (tracks.states[lost] == GONE).any() or (not alike and tracks.still[lost].any())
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

    def _settle(self, *, is_last: bool = False) -> Settled:
        frame = self._held.popleft()
        if self._last is None or self._last[0] is not frame.sightings:
            identities, time = frame.sightings.identities, frame.picture.time
            if new := [identity for identity in identities if identity not in self._shown]:
                in_sight = set(self._tracker.sightings.identities)
                left = (np.inf if i in in_sight else self._seen_at.get(i, time) - time for i in new)
                believed = (
                    i for i, seconds in zip(new, left, strict=True) if self._believe(i, self._min_score, seconds)
                )
                self._shown |= {identity: next(self._numbers) for identity in believed}
            numbers = np.array([self._shown.get(identity, 0) for identity in identities], int)
            shown = frame.sightings[numbers > 0].as_words(numbers[numbers > 0].tolist(), frame.picture.size)
            self._last = frame.sightings, shown
        over = [identity for identity in self._over if self._seen_at.get(identity, -1) <= frame.picture.time]
        self._over.difference_update(over)
        for identity in over:
            self._seen_at.pop(identity, None)
        ended = [self._shown.pop(i) for i in (list(self._shown) if is_last else over) if i in self._shown]
        return self._last[1], sorted(ended)
