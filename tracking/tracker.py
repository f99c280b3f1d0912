"""Tracking as the frames arrive, with no look ahead."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from textdet.geometry import areas, heights, intersections, ious, lengths, quads_of_boxes
from textdet.words import Words
from tracking.association import clashes, fragments, pair_up, quads_of, undisputed
from tracking.picture import Picture
from tracking.results import TrackedWords
from tracking.track import Identity, Track, follow

MAX_HIDDEN_SECONDS = 1.3
MAX_UNDETECTED_SECONDS = 1.7  # a word in sight is dropped once the detector has denied it twice and this long
MAX_VOTES = 3.0


@dataclass
class Changes:
    """What a keyframe showed about the frames before it."""

    fresh: list[Track] = field(default_factory=list)  # new, found again, or given another box
    nudged: list[tuple[Track, np.ndarray, float]] = field(default_factory=list)  # how far, and drifting since when
    ousted: list[Track] = field(default_factory=list)  # their boxes cut the text wrongly


class Tracker:
    """Gives each word one id, and a box on every frame that shows it."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._picture: Picture | None = None
        self._followed: Picture | None = None  # the last that differed from those before it
        self._numbers, self._lines = count(1), count(1)

    def update(
        self,
        grey: np.ndarray,
        time: float,
        words: Words | None = None,
        searched: Sequence[float] | None = None,
    ) -> TrackedWords:
        """Take the next frame, as (height, width) uint8 at `time` seconds, and return the words to be seen on it.

        `words` is what a detector found on this frame: None if it did not look, empty if it found none.
        `searched` is the box that it looked in (left, top, right, bottom); by default, the whole frame.
        """
        picture = Picture(grey, time)
        self.step(picture, words, searched)
        rows = [(t.quad, t.identity.score, t.line, t.identity.number, t.origin) for t in self.tracks if t.visible]
        return TrackedWords.of(rows, picture.size)

    def step(self, picture: Picture, words: Words | None, searched: Sequence[float] | None) -> Changes:
        if self._picture is not None:
            if picture.time < self._picture.time or picture.size != self._picture.size:
                raise ValueError("frames must come in order of time, and all be one size")
            self._carry(self._picture, picture)
        self._picture = picture
        changes = Changes()
        if words is not None:
            self._followed = picture
            self._take(
                picture, words[areas(words.quads) > 0], (0, 0, *picture.size) if searched is None else searched, changes
            )
        for track in self.tracks:
            if track.visible:
                track.identity.seen_at = picture.time
            track.identity.over |= picture.time - track.identity.seen_at > MAX_HIDDEN_SECONDS
        self.tracks = [track for track in self.tracks if not track.identity.over]
        return changes

    def _carry(self, before: Picture, after: Picture) -> None:
        in_sight = [track for track in self.tracks if track.visible]
        resting = all(track.still and track.template.has_edges for track in in_sight)
        if not self.tracks or (resting and self._followed and after.looks_like(self._followed)):
            for track in in_sight:
                track.origin = "tracked"
            return
        hidden = [track for track in self.tracks if not track.visible]
        follow(self.tracks, before, after)
        self._followed = after
        self._drop_doubles([track for track in hidden if track.visible])

    def _drop_doubles(self, returned: list[Track]) -> None:
        """A word that came back may have been given a new track meanwhile."""
        if returned:
            others = [track for track in self.tracks if track.visible and track not in returned]
            for track, double in zip(returned, clashes(quads_of(returned), quads_of(others)), strict=True):
                if double.any():
                    track.visible, track.identity.over = False, True
                    self.tracks.remove(track)

    def _take(self, picture: Picture, words: Words, searched: Sequence[float], changes: Changes) -> None:
        words = words[~fragments([track for track in self.tracks if not track.visible], picture, words.quads)]
        quads = words.quads.astype(float)
        in_sight = [track for track in self.tracks if track.visible]
        clash = clashes(quads, quads_of(in_sight))
        owners = undisputed(pair_up(self.tracks, picture, quads), in_sight, clash)
        paired = set(owners.values())
        for index, track in owners.items():
            self._confirm(track, picture, quads[index], words.scores[index], changes)

        # The rest vote against the tracks that they clash with. So a word neither splits nor merges on one
        # keyframe's say, yet a wrong first box does not last.
        area = quads_of_boxes(np.array([searched], float))
        visible_parts = quads_of(in_sight).clip(0, picture.size)
        looked_at = intersections(visible_parts, area)[:, 0] > 0.9 * areas(visible_parts)
        for track, against, looked in zip(in_sight, clash.T, looked_at, strict=True):
            if track in paired:
                continue
            if against.any():
                _dispute(track, picture, words[against])
            elif looked:
                _miss(track, picture)
        for index in np.argsort(-lengths(quads), kind="stable").tolist():
            rivals = [in_sight[other] for other in np.flatnonzero(clash[index])]
            if index not in owners and all(rival.votes <= 0 for rival in rivals):
                owners[index] = self._start(picture, quads[index], rivals, changes)
                _credit(owners[index], words.scores[index])
        self._name_lines(words.lines, owners)

    def _confirm(self, track: Track, picture: Picture, quad: np.ndarray, score: float, changes: Changes) -> None:
        _credit(track, score)
        if not track.visible or (track.cut_off and lengths(quad) > 1.05 * lengths(track.quad)):
            track.rebase(picture, quad)
            changes.fresh.append(track)
        else:
            before, since = track.quad, track.detected_at
            track.correct(picture, quad)
            changes.nudged.append((track, track.quad - before, since))

    def _start(self, picture: Picture, quad: np.ndarray, rivals: list[Track], changes: Changes) -> Track:
        """A new track. It takes the id of the rival that it overlaps most, if that was text of its size."""
        rivals = [rival for rival in rivals if rival not in changes.ousted]
        heirs = [rival for rival in rivals if 0.6 < heights(rival.quad) / heights(quad) < 1.6]
        heir = heirs[ious(quads_of(heirs), quad[None]).argmax()] if heirs else None
        for rival in rivals:
            rival.identity.over = rival is not heir
            self.tracks.remove(rival)
        track = (
            Track(heir.identity, picture, quad, heir.line)
            if heir
            else Track(Identity(next(self._numbers)), picture, quad)
        )
        self.tracks.append(track)
        changes.ousted += rivals
        changes.fresh.append(track)
        return track

    def _name_lines(self, lines: np.ndarray, owners: dict[int, Track]) -> None:
        """A detected line takes the id that most of its tracks had, unless a longer one has taken it."""
        members: dict[int, list[Track]] = {}
        for index, track in owners.items():
            members.setdefault(lines[index], []).append(track)
        taken = {0}
        for tracks in sorted(members.values(), key=len, reverse=True):
            known = Counter(track.line for track in tracks if track.line not in taken)
            line = known.most_common(1)[0][0] if known else next(self._lines)
            taken.add(line)
            for track in tracks:
                track.line = line


def _credit(track: Track, score: float) -> None:
    track.identity.score_sum += float(score)
    track.identity.hits += 1
    track.votes, track.misses = min(track.votes + float(score), MAX_VOTES), 0


def _dispute(track: Track, picture: Picture, rivals: Words) -> None:
    longer = lengths(rivals.quads).sum() > lengths(track.quad)
    if longer or not track.covered(picture):
        track.votes -= MAX_VOTES if longer and track.cut_off else float(rivals.scores.mean())
    track.misses = 0


def _miss(track: Track, picture: Picture) -> None:
    track.misses += 1
    track.identity.misses += 1
    stale = picture.time - track.detected_at > MAX_UNDETECTED_SECONDS or not track.template.has_edges
    track.identity.over |= track.misses > 1 and stale
