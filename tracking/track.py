"""One word, followed from frame to frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textdet.geometry import heights, lengths
from tracking.appearance import Match, Template
from tracking.flow import measure_flow
from tracking.kalman import DETECTION_NOISE, FLOW_NOISE, QuadFilter
from tracking.picture import Picture
from tracking.results import Origin

# Likenesses: see `Template`.
VISIBLE = 0.45  # a word in sight stays so down to this...
SUDDEN_DROP = 0.3  # ...unless it falls by this much at once, as when another word takes its place
FOUND_AGAIN = 0.75  # a lost word needs more, since a search will find something a little like it
EVERY_LETTER = 0.55  # and this much in each letter, since short words in one font are much alike
WHOLE = 0.85  # below this, part of the word may be covered
AS_BEFORE = 0.04  # a guess that loses no more than this since the last frame is taken at once
SETTLED = 0.01  # a box stays exactly put unless moving it gains this much
RESTLESS_SECONDS = 0.25  # a second change this soon is no new word; the next tick of a clock is
LETTER_CHANGE = 0.12  # a drop in one letter alone that means another letter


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
        self.still = self.with_scene = True
        self._restless, self._rewritten_at = False, 0.0
        self.rebase(picture, quad)

    def rebase(self, picture: Picture, quad: np.ndarray) -> None:
        """Take `quad` on this picture for the word from now on."""
        self.motion.place(quad)
        self.template = Template(picture, quad)
        self.match = self._settled = self.template.compare(picture, quad)
        self.quad, self.visible = quad, True
        self.rewritten: Match | None = None  # how it looked once a letter had changed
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

    def move(self, picture: Picture, seconds: float, layers: np.ndarray, shift: np.ndarray) -> None:
        """Look for the word where its flow, its layer of the scene and its own speed say that it went."""
        self.motion.predict(seconds)
        coasted = self.motion.quad
        if not self.template.has_edges:
            self.quad, self.origin = coasted, "predicted"
            return
        options = self.quad @ layers[:, :, :2].transpose(0, 2, 1) + layers[:, None, :, 2]
        carried = options[np.abs(options - coasted).sum(axis=(1, 2)).argmin()]
        expected, other = (carried, coasted) if self.with_scene else (coasted, carried)
        flowed = expected + shift + centre(self.quad - expected)
        match = self._find(picture, [expected, flowed, other] if self.visible else [expected])
        unmoved = self.template.compare(picture, self.quad)
        still = unmoved.likeness > match.likeness - SETTLED
        if self.visible and self.still and self._letter_changed(unmoved) and not self.restores(match):
            self.rewritten, self._rewritten_at = unmoved, picture.time
        elif (
            self.rewritten
            and len(unmoved.cells) > 2  # a counter has steady digits too
            and abs(picture.time - self._rewritten_at) < RESTLESS_SECONDS
            and np.abs(unmoved.cells - self.rewritten.cells).max() > LETTER_CHANGE
        ):
            # It goes on changing: a running counter, or something passing in front. Either way it is one word.
            self.rewritten, self._restless = None, True
            self.visible, self.match = unmoved.likeness > VISIBLE, unmoved
        if not self._accepts(match := unmoved if still else match, picture):
            self.motion.coast(expected, centre(expected - self.quad) / max(seconds, 1e-6))
            self.quad, self.visible = expected, False
            return
        if still:
            self.motion.coast(match.quad, np.zeros(2))
        elif self.visible:
            self.motion.update(match.quad, FLOW_NOISE)
        else:
            self.motion.place(match.quad)
        if self.visible and match.likeness > WHOLE:
            astray, moved = np.abs(carried - match.quad).max(), np.abs(self.quad - match.quad).max()
            self.with_scene = bool(astray < 1 + moved / 2)
        self.match = self._settled = match
        self.quad, self.origin = self.motion.quad, "tracked"
        self.visible, self.still, self.rewritten = True, still, None

    def _accepts(self, match: Match, picture: Picture) -> bool:
        if not self.visible and match.cells.min() < EVERY_LETTER:
            return False
        needed = max(VISIBLE, self.match.likeness - SUDDEN_DROP) if self.visible else FOUND_AGAIN
        x, y = centre(match.quad).tolist()
        in_frame = 0 <= x <= picture.size[0] and 0 <= y <= picture.size[1]
        return match.likeness >= needed and in_frame and (not self.rewritten or self.restores(match))

    def _find(self, picture: Picture, guesses: Sequence[np.ndarray]) -> Match:
        """The best match. One far from the first guess must be nearly as good as the last: words repeat."""
        best, enough = None, max(self.match.likeness - AS_BEFORE, FOUND_AGAIN)
        for guess in guesses:
            match = self.template.align(picture, guess)
            if match.likeness > enough:
                return match
            near = best and np.abs(match.quad - best.quad).max() < heights(self.quad)
            if not best or match.likeness > max(best.likeness, 0 if near else enough - 2 * AS_BEFORE):
                best = match
        assert best
        if best.likeness > WHOLE:
            return best
        found = self.template.search(picture, guesses[0])
        return found if found.likeness > max(best.likeness + AS_BEFORE, FOUND_AGAIN) else best

    def _letter_changed(self, match: Match) -> bool:
        """Whether a letter changed since the last frame while the rest stood still, as on a clock."""
        if self._restless or self.match.likeness < WHOLE:
            return False
        drops = self.match.cells - match.cells
        return bool(drops.max() > LETTER_CHANGE and (len(drops) < 3 or (drops < LETTER_CHANGE / 8).mean() >= 0.4))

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


def centre(quad: np.ndarray) -> np.ndarray:
    return (quad[0] + quad[2]) / 2


def follow(tracks: Sequence[Track], before: Picture, after: Picture) -> None:
    """Carry tracks from one picture to the next, or to the one before."""
    moving = [track for track in tracks if not track.stays_put(after)]
    if moving:
        flow = measure_flow(before, after, np.array([track.quad for track in moving]))
        for track, shift in zip(moving, flow.shifts, strict=True):
            track.move(after, abs(after.time - before.time), flow.layers, shift)
