"""One word, followed from frame to frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textdet.geometry import heights, lengths, transform
from tracking.appearance import Match, Template
from tracking.flow import measure_flow
from tracking.kalman import DETECTION_NOISE, FLOW_NOISE, QuadFilter
from tracking.picture import Picture
from tracking.results import Origin

# Likenesses: see `Template`.
VISIBLE = 0.45  # a word in sight stays so down to this...
SUDDEN_DROP = 0.3  # ...unless it falls by this much at once, as when another word takes its place
FOUND_AGAIN = 0.75  # a lost word needs more, since a search will find something a little like it
WHOLE = 0.85  # below this, part of the word may be covered
SETTLED = 0.01  # a box stays exactly put unless moving it gains this much
LETTER_CHANGE = 0.2  # a drop in one letter alone that means another letter


@dataclass(eq=False)
class Identity:
    """What is known of a word, apart from where it is."""

    number: int
    score_sum: float = 0
    hits: int = 0
    misses: int = 0  # keyframes on which it was in sight but not detected
    seen_at: float = 0
    over: bool = False

    @property
    def score(self) -> float:
        return self.score_sum / self.hits


class Track:
    def __init__(self, identity: Identity, picture: Picture, quad: np.ndarray, line: int = 0) -> None:
        self.identity, self.line = identity, line
        self.motion = QuadFilter(quad)
        self.votes = 0.0  # for this box, against detections that cut the text another way
        self.misses = 0  # in a row
        self.still = self.with_camera = True
        self.rebase(picture, quad)

    def rebase(self, picture: Picture, quad: np.ndarray) -> None:
        """Take `quad` on this picture for the word from now on."""
        self.motion.place(quad)
        self.template = Template(picture, quad)
        self.match = self._settled = self.template.compare(picture, quad)
        self.quad, self.visible, self.rewritten = quad, True, False
        self.origin: Origin = "detected"
        self.detected_at = picture.time
        self.cut_off = touches_edge(quad, picture)

    def stays_put(self, picture: Picture) -> bool:
        """The cheap case, and the common one on screens and captions: a still word looks as it did."""
        if not (self.visible and self.still and self.template.has_edges):
            return False
        match = self.template.compare(picture, self.quad)
        if match.likeness < self._settled.likeness - SETTLED or self._letter_changed(match):
            return False
        self.match, self.origin = match, "tracked"
        return True

    def move(self, picture: Picture, seconds: float, camera: np.ndarray, shift: np.ndarray) -> None:
        """Look for the word where the flow, the camera and its own speed say that it went."""
        self.motion.predict(seconds)
        carried = transform(self.quad, camera)
        if not self.template.has_edges:
            self.quad, self.origin = self.motion.quad, "predicted"
            return
        expected = carried if self.with_camera else self.motion.quad
        match = self._find(picture, [self.quad + shift, expected] if self.visible else [expected])
        unmoved = self.template.compare(picture, self.quad)
        still = unmoved.likeness > match.likeness - SETTLED
        self.rewritten |= (
            self.visible and self.still and self._letter_changed(unmoved) and not self.restores(match)
        )
        match = unmoved if still else match
        needed = max(VISIBLE, self.match.likeness - SUDDEN_DROP) if self.visible else FOUND_AGAIN
        centre = match.quad.sum(axis=0) / 4
        in_frame = 0 <= centre[0] <= picture.size[0] and 0 <= centre[1] <= picture.size[1]
        found = match.likeness >= needed and in_frame and (not self.rewritten or self.restores(match))
        if not found:
            self.motion.coast()
            self.motion.place(expected)
        elif still:
            self.motion.stop(match.quad)
        elif self.visible:
            self.motion.update(match.quad, FLOW_NOISE)
        else:
            self.motion.place(match.quad)
        if found:
            if self.visible and match.likeness > WHOLE:
                astray = np.abs(carried - match.quad).max()
                self.with_camera = bool(astray < 0.3 + 0.5 * np.abs(self.quad - match.quad).max())
            self.match = self._settled = match
            self.still, self.rewritten = still, False
        self.quad, self.visible, self.origin = self.motion.quad, found, "tracked"

    def _find(self, picture: Picture, guesses: Sequence[np.ndarray]) -> Match:
        matches = []
        for guess in guesses:
            matches.append(self.template.align(picture, guess))
            if matches[-1].likeness > max(self.match.likeness - 0.1, VISIBLE):
                return matches[-1]
        found = self.template.search(picture, guesses[-1])
        return max(
            [*matches, found] if found.likeness > FOUND_AGAIN else matches, key=lambda match: match.likeness
        )

    def _letter_changed(self, match: Match) -> bool:
        """Whether a letter changed since the last frame while the rest stood still, as on a clock."""
        drops = self.match.cells - match.cells
        return bool(drops.max() > LETTER_CHANGE and (drops < LETTER_CHANGE / 8).mean() >= 0.4)

    def restores(self, match: Match) -> bool:
        """Whether every letter looks as it last did."""
        return bool((self.match.cells - match.cells).max() < LETTER_CHANGE)

    def covered(self, picture: Picture) -> bool:
        """Whether a detector might see only part of the word."""
        return self.template.has_edges and (self.match.likeness < WHOLE or touches_edge(self.quad, picture))

    def correct(self, picture: Picture, quad: np.ndarray) -> None:
        """Lean towards a detection of this word. Flow is steadier than the detector, so not all the way."""
        if not self.template.has_edges:
            self.motion.update(quad, DETECTION_NOISE)
            self.rebase(picture, self.motion.quad)
        elif lengths(quad) < 0.9 * lengths(self.quad) and self.covered(picture):
            self.origin = "detected"
        elif self.still and np.abs(quad - self.quad).max() < 0.25 * heights(self.quad):
            self.rebase(picture, self.quad)
        else:
            gain = max(1 / self.identity.hits, 0.3)
            self.rebase(picture, self.quad + gain * (quad - self.quad))


def touches_edge(quad: np.ndarray, picture: Picture) -> bool:
    margin = 0.25 * heights(quad)
    return bool(quad.min() < margin or (quad > np.subtract(picture.size, margin)).any())


def follow(tracks: Sequence[Track], before: Picture, after: Picture) -> None:
    """Carry tracks from one picture to the next, or to the one before."""
    moving = [track for track in tracks if not track.stays_put(after)]
    if moving:
        flow = measure_flow(before, after, np.array([track.quad for track in moving]))
        for track, shift in zip(moving, flow.shifts, strict=True):
            track.move(after, abs(after.time - before.time), flow.camera, shift)
