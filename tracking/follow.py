"""Words carried from one picture to the next, or to the one before."""

import numpy as np

from textdet.geometry import heights
from tracking import overlays
from tracking.appearance import ALIGNED, IN_PLACE, RESHAPED, SEARCHED, Matches, cell_counts, compare
from tracking.flow import measure_flow, measure_jump
from tracking.kalman import DETECTION_NOISE, FLOW_NOISE, CornerFilter, largest_swerve
from tracking.picture import Picture
from tracking.texts import ReadLines
from tracking.tracks import (
    DETECTED,
    EVERY_LETTER,
    FOUND_AGAIN,
    GONE,
    HIDDEN,
    IN_SIGHT,
    PREDICTED,
    SUDDEN_DROP,
    TRACKED,
    VISIBLE,
    WHOLE,
    Tracks,
    centres,
    distances,
)

# Similarities: see `Matches`.
AS_BEFORE = 0.04  # a guess that loses no more than this since the last frame is taken at once
SETTLED = 0.01  # a box stays exactly put unless moving it gains this much
IN_ITS_PLACE = 0.5  # heights from where a hidden word was expected
MANY = 6  # words that are lost at once may all have jumped
SCROLLED = 3  # words that leap at once and are spread over this many heights are a page that was scrolled


class Follower:
    """Measures each word on every frame for a Kalman filter. Words with no edges to measure have a filter of their
    own, which only detections correct."""

    def __init__(self, read: ReadLines | None = None) -> None:
        self._measured, self.unmeasured = CornerFilter(FLOW_NOISE), CornerFilter(DETECTION_NOISE)
        self._overlays = overlays.Overlays(read)

    def follow(self, tracks: Tracks, before: Picture, after: Picture) -> bool:
        """Returns false if every word has stayed just as it was."""
        seconds, followable, was_gone = abs(after.time - before.time), tracks.followable, tracks.states == GONE
        overlays.calm_down(tracks, seconds, after.time)
        unmoved = compare(tracks.templates, after, tracks.quads, followable, IN_PLACE)
        back = self._overlays.returns(tracks, after, unmoved)
        tracks.place_cells[:] = unmoved.cells
        resting = tracks.visible & tracks.still & followable & (unmoved.similarity >= tracks.settled - SETTLED)
        resting &= ~overlays.disturbed(tracks, unmoved)
        if (resting | was_gone).all() and not back.any():  # the common case on screens and captions
            overlays.note_looks(tracks, resting, unmoved, after.time)
            tracks.origins[:], tracks.still_for[resting] = TRACKED, tracks.still_for[resting] + seconds
            return False

        coasted = self._measured.predict(tracks.quads, tracks.velocities, seconds)
        match, expected = _find(tracks, before, after, coasted, followable & ~resting & ~was_gone)
        still = followable & (unmoved.similarity > match.similarity - SETTLED)
        still |= overlays.held_by_line(tracks, still, unmoved)
        match.take(still, unmoved)
        pulled = _pull_along(tracks, after, match)
        still, resting = still & ~pulled, resting & ~pulled
        seen = resting | back | (_acceptable(tracks, match, expected, after) & ~was_gone)
        went, vouched = self._overlays.departures(tracks, after, match, seen, still)
        seen = (seen | vouched) & ~went
        # A word that had not stood for long may merely be blurred by a jolt.
        gone = (went & (still | tracks.anchored)) | (was_gone & ~back)

        quads, velocities = self._measured.update(coasted, tracks.velocities, match.quads)
        placed = seen & (still | ~tracks.visible)
        quads[placed], velocities[placed] = match.quads[placed], (tracks.velocities * ~still[:, None, None])[placed]
        if (lost := followable & ~seen).any():
            expected[gone] = tracks.quads[gone]
            # All corners go on at one velocity: an unseen word that kept shrinking would fold up.
            quads[lost] = expected[lost]
            velocities[lost] = centres(expected - tracks.quads)[lost, None] / max(seconds, 1e-6)
        if (blind := ~followable).any():
            velocities[blind] = tracks.velocities[blind]
            quads[blind] = self.unmeasured.predict(tracks.quads[blind], velocities[blind], seconds)

        overlays.note_looks(tracks, seen, match, after.time)
        np.copyto(tracks.settled, match.similarity, where=seen & ~resting)
        np.copyto(tracks.still, still, where=seen)
        tracks.still_for[:] += np.where(seen, np.where(still, seconds, -np.inf), 0)
        tracks.quads[:], tracks.velocities[:], tracks.origins[:] = (
            quads,
            velocities,
            np.where(blind, PREDICTED, TRACKED),
        )
        tracks.states[:] = np.where(seen | blind, IN_SIGHT, np.where(gone, GONE, HIDDEN))
        return True


def _pull_along(tracks: Tracks, picture: Picture, match: Matches) -> np.ndarray:
    """Move the words that stray from their lines to where those went, if they look as right there. Returns a mask.

    A dash or a bullet has its like on every row of a page, so only its line can tell which one it is after a scroll.
    """
    weights = cell_counts(tracks.templates) * (match.similarity > WHOLE) * tracks.visible
    order = np.lexsort((-weights, tracks.lines))
    leaders = order[np.searchsorted(tracks.lines[order], tracks.lines)]  # the longest sure word of each one's line
    led = tracks.quads + centres(match.quads - tracks.quads)[leaders, None]
    strays = tracks.visible & tracks.followable & (weights[leaders] > weights)
    strays &= np.abs(centres(led - match.quads)).max(axis=1) > IN_ITS_PLACE * heights(tracks.quads)
    if strays.any():
        there = compare(tracks.templates, picture, led, strays, ALIGNED)
        strays &= there.similarity > np.maximum(match.similarity - 2 * AS_BEFORE, FOUND_AGAIN)
        match.take(strays, there)
    return strays


def _acceptable(tracks: Tracks, match: Matches, expected: np.ndarray, picture: Picture) -> np.ndarray:
    stays = match.similarity >= np.maximum(VISIBLE, tracks.similarity - SUDDEN_DROP)
    middle = centres(match.quads)
    in_picture = np.minimum(middle, picture.size - middle).min(axis=1) >= 0
    if (tracks.visible | (match.similarity < VISIBLE)).all():
        return stays & in_picture
    returns = (match.similarity >= FOUND_AGAIN) & (match.cells.min(axis=1) >= EVERY_LETTER)
    # A moving word may come back too blurred for that. Its line, if that is in sight, vouches for it.
    in_its_place = distances(match.quads, expected) < IN_ITS_PLACE * heights(tracks.quads)
    with_its_line = ~tracks.still & in_its_place & np.isin(tracks.lines, tracks.lines[tracks.visible & stays])
    returns |= with_its_line & (match.similarity >= VISIBLE) & (match.cells.min(axis=1) >= EVERY_LETTER / 2)
    return np.where(tracks.visible, stays, returns) & in_picture


def _find(
    tracks: Tracks, before: Picture, after: Picture, coasted: np.ndarray, wanted: np.ndarray
) -> tuple[Matches, np.ndarray]:
    """The best match of each wanted word, and where it would be if it is hidden.

    Most are where their own speed takes them. Optical flow is measured only for the rest, and after a keyframe.
    """
    enough, height = np.maximum(tracks.similarity - AS_BEFORE, FOUND_AGAIN), heights(tracks.quads)
    best = compare(tracks.templates, after, coasted, wanted & tracks.visible & (tracks.origins != DETECTED), ALIGNED)
    sure = (best.similarity > enough) & (distances(best.quads, coasted) < height / 2)
    unsure = wanted & ~sure
    if not unsure.any():
        return best, coasted

    in_sight = unsure & tracks.visible
    flow = measure_flow(before, after, tracks.quads[in_sight], (tracks.quads[sure], best.quads[sure]))
    options = tracks.quads[:, None] @ flow.layers[:, :, :2].transpose(0, 2, 1) + flow.layers[:, None, :, 2]
    carried = options[np.arange(len(tracks)), distances(options, coasted[:, None]).argmin(axis=1)]
    np.copyto(tracks.with_scene, distances(carried, tracks.quads) < 1, where=in_sight & tracks.anchored)
    # A hidden word's own layer may be hidden too, and it must not jump onto another.
    plausible = distances(carried, coasted) < largest_swerve(abs(after.time - before.time), after.size)
    unseen = np.where((tracks.with_scene & plausible)[:, None, None], carried, coasted)
    expected, other = np.where(tracks.with_scene[:, None, None], (carried, coasted), (coasted, carried))
    expected[~tracks.visible] = unseen[~tracks.visible]
    flowed = expected.copy()
    flowed[in_sight] += (flow.shifts + centres(tracks.quads - expected)[in_sight])[:, None]

    best.take(unsure, compare(tracks.templates, after, expected, unsure, ALIGNED))
    unbent = tracks.quads + centres(flowed - tracks.quads)[:, None]  # one bad step may have set it turning
    for guess in flowed, other, unbent:
        if (in_sight := in_sight & (best.similarity <= enough)).any():
            match = compare(tracks.templates, after, guess, in_sight, ALIGNED)
            # Words repeat, so a match far from the first must be nearly as good as the last frame's.
            credible = (distances(match.quads, best.quads) < height) | (match.similarity > enough - 2 * AS_BEFORE)
            best.take(credible & (match.similarity > best.similarity), match)
    if (warped := in_sight & ~tracks.still & (best.similarity > VISIBLE) & (best.similarity <= FOUND_AGAIN)).any():
        match = compare(tracks.templates, after, best.quads, warped, RESHAPED)  # if it is only covered, this is no cure
        best.take(match.similarity > WHOLE, match)
    if (astray := in_sight & (best.similarity <= WHOLE)).sum() >= max(MANY, tracks.visible.sum() / 10):
        jumped = tracks.quads + measure_jump(before, after, tracks.quads[astray])
        match = compare(tracks.templates, after, jumped, wanted & tracks.visible, ALIGNED)
        if (astray & (match.similarity > enough - 2 * AS_BEFORE)).sum() >= MANY / 2:
            best.take(match.similarity > np.maximum(best.similarity - AS_BEFORE, FOUND_AGAIN), match)
    gone_in_place = ~tracks.visible & tracks.still & (distances(expected, tracks.quads) < 0.1)
    if (missing := unsure & (best.similarity <= np.minimum(enough, WHOLE)) & ~gone_in_place).any():
        match = compare(tracks.templates, after, expected, missing, SEARCHED)
        best.take(match.similarity > np.maximum(best.similarity + AS_BEFORE, FOUND_AGAIN), match)

    tolerance = 1 + distances(tracks.quads, best.quads) / 2
    leaps = (
        tracks.would_leap(best.quads) & (best.similarity > VISIBLE) & (distances(options[:, 0], best.quads) > tolerance)
    )
    if leaps.any() and np.ptp(centres(tracks.quads[leaps])[:, 1]) < SCROLLED * height[leaps].mean():
        best.similarity[leaps] = -1
    with_scene = distances(carried, best.quads) < tolerance
    np.copyto(tracks.with_scene, with_scene, where=tracks.visible & (best.similarity > WHOLE))
    return best, unseen
