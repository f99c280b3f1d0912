"""Tracking for files, where a short delay costs nothing and buys exact first frames and fewer false words."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise

import numpy as np

from textdet.geometry import ious
from textdet.words import Words
from tracking.association import SAME_BOX, clashes, quads_of
from tracking.picture import Picture
from tracking.results import Origin, TrackedWords, TrackSummary
from tracking.track import Identity, Track, follow
from tracking.tracker import Changes, Tracker

# A word is shown once its evidence reaches 1. A detection gives HIT, plus up to 1 as its score goes from the
# lowest allowed to 1; a keyframe that misses it takes MISS. So one sure detection is enough, or four faint ones.
HIT, MISS = 0.25, 0.3
UNCHALLENGED = 0.6  # enough for a word still in sight that no later keyframe has looked at


@dataclass
class _Sighting:
    quad: np.ndarray
    line: int
    origin: Origin


@dataclass
class _Held:
    index: int
    end: float
    picture: Picture
    sightings: dict[Identity, _Sighting]


Settled = tuple[TrackedWords, list[TrackSummary]]  # a frame's words, and the tracks now known to be over


class Hindsight:
    """A `Tracker` whose frames are held for `seconds`, or until there are `max_frames`, and corrected meanwhile.

    A word found on a keyframe is followed back to the frame where it appeared. The correction that a keyframe
    makes to a box is spread over the frames before. A word with too little evidence is never shown.
    """

    def __init__(self, *, seconds: float, max_frames: int, min_score: float = 0) -> None:
        self._seconds, self._max_frames, self._min_score = seconds, max_frames, min_score
        self._tracker = Tracker()
        self._held: deque[_Held] = deque()
        self._shown: dict[Identity, TrackSummary] = {}
        self._numbers = count(1)

    def push(
        self,
        index: int,
        grey: np.ndarray,
        start: float,
        end: float,
        words: Words | None,
        searched: Sequence[float] | None = None,
    ) -> list[Settled]:
        """Take frame `index`, on screen from `start` to `end`, and return the oldest frames if they are settled."""
        picture = Picture(grey, start)
        changes = self._tracker.step(picture, words, searched)
        seen = {t.identity: _Sighting(t.quad, t.line, t.origin) for t in self._tracker.tracks if t.visible}
        self._held.append(_Held(index, end, picture, seen))
        self._spread(changes)
        self._follow_back(changes)
        settled = []
        while len(self._held) > self._max_frames or start - self._held[0].picture.time > self._seconds:
            settled.append(self._settle())
        return settled

    def flush(self) -> Iterator[Settled]:
        """The frames still held, at the end of the video. The last one ends every track."""
        while self._held:
            yield self._settle()

    def _spread(self, changes: Changes) -> None:
        now = self._held[-1].picture.time
        for track, nudge, since in changes.nudged:
            since = max(since, self._held[0].picture.time)
            for frame in list(self._held)[:-1] if nudge.any() else ():
                if frame.picture.time > since and (sighting := frame.sightings.get(track.identity)):
                    sighting.quad = sighting.quad + nudge * (frame.picture.time - since) / (now - since)

    def _follow_back(self, changes: Changes) -> None:
        if not changes.fresh:
            return
        newest = self._held[-1]
        ousted = {track.identity for track in changes.ousted}
        sources = {Track(t.identity, newest.picture, t.quad, t.line): t for t in changes.fresh if t.template.has_edges}
        ghosts = list(sources)
        for later, frame in pairwise(reversed(self._held)):
            follow(ghosts, later.picture, frame.picture)
            if not (ghosts := [ghost for ghost in ghosts if ghost.visible]):
                break
            known = list(frame.sightings)
            quads = np.array([frame.sightings[identity].quad for identity in known]).reshape(-1, 4, 2)
            for ghost, clash in zip(list(ghosts), clashes(quads_of(ghosts), quads), strict=True):
                others = [known[i] for i in np.flatnonzero(clash) if known[i] is not ghost.identity]
                if blocking := [other for other in others if other not in ousted]:
                    ghosts.remove(ghost)
                    self._join(sources[ghost], blocking[0], frame, ghost.quad)
                    continue
                for other in others:
                    frame.sightings.pop(other, None)
                frame.sightings[ghost.identity] = _Sighting(ghost.quad, ghost.line, "tracked")

    def _join(self, track: Track, earlier: Identity, frame: _Held, quad: np.ndarray) -> None:
        """A new track, followed back, may land on one that was lost on that very frame. Then they are one word."""
        new = track.identity
        same_box = ious(quad[None], frame.sightings[earlier].quad[None])[0, 0] > SAME_BOX
        if new.hits > 1 or earlier.seen_at > frame.picture.time or not same_box:
            return
        self._tracker.tracks = [other for other in self._tracker.tracks if other.identity is not earlier]
        track.identity = earlier
        earlier.hits, earlier.score_sum = earlier.hits + new.hits, earlier.score_sum + new.score_sum
        earlier.seen_at, earlier.over = new.seen_at, False
        for held in self._held:
            if new in held.sightings:
                held.sightings[earlier] = held.sightings.pop(new)

    def _believed(self, identity: Identity, now: float) -> bool:
        sureness = (identity.score - self._min_score) / max(1 - self._min_score, 1e-6)
        evidence = identity.hits * (HIT + sureness) - identity.misses * MISS
        return evidence >= (UNCHALLENGED if identity.seen_at == now and not identity.misses else 1)

    def _settle(self) -> Settled:
        now = self._held[-1].picture.time
        frame = self._held.popleft()
        time, rows = frame.picture.time, []
        for identity, sighting in frame.sightings.items():
            if identity not in self._shown:
                if not self._believed(identity, now):
                    continue
                self._shown[identity] = TrackSummary(next(self._numbers), frame.index, 0, time, 0, 0)
            summary = self._shown[identity]
            summary.last_frame, summary.end, summary.score = frame.index, frame.end, identity.score
            rows.append((sighting.quad, identity.score, sighting.line, summary.track, sighting.origin))
        over = [i for i in self._shown if not self._held or (i.over and i.seen_at <= time)]
        return TrackedWords.of(rows, frame.picture.size), [self._shown.pop(identity) for identity in over]
