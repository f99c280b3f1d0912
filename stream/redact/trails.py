"""Where a word may be when the tracker does not have it: before it came, after it went, and while it was lost.

The frames are swept forwards for the one and backwards for the other, by the same rules.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from stream.redact.choice import Choice, could_be
from stream.redact.survey import Places, Survey, View
from textdet.geometry import angles, axes, boxes_of_quads, heights, transform
from textdet.runtime.table import Table
from tracking.association import contacts
from tracking.tracks import centres

LEAST_SECONDS = 0.12  # that every trail lasts: the faint end of a fade
MOVING_SECONDS = 1.0  # of motion, after which a trail's place is guesswork
MOVED = 0.2  # heights
SAME_SPEED, SAME_SPEED_SHARE = 60, 0.3  # px / s, and of the speed: things that differ by less move together
NEAR = 12  # heights within which a word that moves is a better guide than one that stays
BEYOND_EDGE = 3  # heights by which a word that the picture's edge cuts may go on
SPEED_ERROR = 0.5  # of a step
NO_GUIDE = -1


@dataclass(frozen=True, eq=False)
class Trails(Table):
    tracks: np.ndarray
    quads: np.ndarray
    began: np.ndarray  # the time of the frame on which the word was last known
    held_until: np.ndarray  # the frame up to which it lasts in any case
    stays: np.ndarray  # in one place; the others move on
    velocities: np.ndarray  # (n, 2) px / s, in the sweep's direction
    guides: np.ndarray  # the track that it moves with
    way: np.ndarray  # (n, 2) how far it has come
    room: np.ndarray  # (n, 2) how far it must come to be wholly past whatever edge cut it
    guessed: np.ndarray  # seconds of motion


@dataclass(frozen=True, eq=False)
class _Guides(Table):
    """The words that are whole on two frames in a row."""

    tracks: np.ndarray
    centres: np.ndarray  # on the first
    shifts: np.ndarray


def _at_edge(quads: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """(n, 4): which corners are on the picture's edge, or beyond it."""
    return np.minimum(quads, size - quads).min(axis=2) < 1


def _guides(before: Places, after: Places, size: tuple[int, int]) -> _Guides:
    here, there = before.shared_with(after)
    old, new = before.quads[here], after.quads[there]
    # The end that moves less, since the other may be typed on.
    ends = ((new - old)[:, :2] + (new - old)[:, :1:-1]) / 2
    shifts = ends[np.arange(len(ends)), np.abs(ends).sum(axis=2).argmin(axis=1)]
    return _Guides(before.tracks[here], centres(old), shifts)[~(_at_edge(old, size) | _at_edge(new, size)).any(axis=1)]


def _beyond_edge(quads: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The tracker keeps quads within the picture, and a shake may bring back what it cut off."""
    outwards = axes(angles(quads))[0][:, None] * np.array([-1, 1, 1, -1])[:, None]
    at_edge = _at_edge(quads, size)
    is_cut_end = at_edge & at_edge[:, ::-1] & ~at_edge[:, [1, 0, 3, 2]].all(axis=1, keepdims=True)
    return quads + outwards * (is_cut_end * BEYOND_EDGE * heights(quads)[:, None])[..., None]


def _rows(tracks: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Where each is in a sorted array, or -1."""
    rows = np.searchsorted(among, tracks)
    return np.where(np.append(among, NO_GUIDE - 1)[rows] == tracks, rows, -1)


class Sweep:
    """The trails of the covered words in one direction of time.

    A trail that comes to lie on another word shows that to be the same one, or else has come to its end. So a sweep
    may add to the choice.
    """

    def __init__(self, survey: Survey, choice: Choice, *, backwards: bool) -> None:
        self._survey, self._choice, self._step = survey, choice, -1 if backwards else 1
        self._inked = survey.inked_from if backwards else survey.inked_until
        self._moves = _guides(Places.empty(), Places.empty(), survey.size)  # of the step before, in px / s
        self._trails = self._start(Places.empty(), 0)

    def __iter__(self) -> Iterator[tuple[int, Places]]:
        """The frames that have trails, with their places."""
        views = self._survey.views
        for old, new in pairwise(range(len(views))[:: self._step]):
            before, after = views[old].places, views[new].places
            if before is after and not len(self._trails):
                self._moves = self._moves[:0]
                continue
            lost = before[before.lost_in(after)]
            lost = lost[np.array([track in self._choice.covered for track in lost.tracks.tolist()], bool)]
            if len(lost):
                self._trails = Trails.concatenate([self._trails, self._start(lost, old)])
            guides, seconds = (
                _guides(before, after, self._survey.size),
                max(abs(views[new].time - views[old].time), 1e-3),
            )
            if len(self._trails):
                later = views[max(old, new)]
                self._move(guides, later.layers, seconds)
                self._trails = self._trails[self._go_on(old, new, later.is_cut)]
                yield new, self._places(seconds)
            self._moves = _Guides(guides.tracks, guides.centres, guides.shifts / seconds)

    def _places(self, seconds: float) -> Places:
        """A trail that moves may have sped up or slowed down, so it is also covered a little before and behind."""
        trails = self._trails
        moving = trails[np.flatnonzero(trails.velocities.any(axis=1))]
        slack = SPEED_ERROR * seconds * moving.velocities[:, None]
        quads = np.concatenate([trails.quads, moving.quads - slack, moving.quads + slack], dtype=np.float32)
        return Places(np.concatenate([trails.tracks, moving.tracks, moving.tracks]), quads)

    def _velocities(self, tracks: np.ndarray) -> np.ndarray:
        """On the step before. Those that were not there count as still."""
        return np.vstack([self._moves.shifts, (0, 0)])[_rows(tracks, self._moves.tracks)]

    def _start(self, lost: Places, frame: int) -> Trails:
        """Two for each word: one that stays for as long as any of its ink does, and one that moves on."""
        count, words, tracks = len(lost), self._survey.words, lost.tracks.tolist()
        inked = [self._inked.get((track, frame), frame) for track in tracks]
        back_by = [words[track].first if self._step < 0 else words[track].last for track in tracks]
        quads, velocities = _beyond_edge(lost.quads, self._survey.size), self._velocities(lost.tracks)
        boxes, zeros = boxes_of_quads(quads), np.zeros(count)
        began, guides = zeros + self._survey.views[frame].time, np.full(count, NO_GUIDE)
        rest = velocities, guides, np.zeros((count, 2)), boxes[:, 2:] - boxes[:, :2], zeros
        staying = Trails(lost.tracks, lost.quads, began, np.array(inked, int), zeros == 0, *rest)
        moving = Trails(lost.tracks, quads, began, np.array(back_by, int), zeros != 0, *rest)
        is_still = np.hypot(*velocities.T) < SAME_SPEED
        return Trails.concatenate([staying[is_still | (staying.held_until != frame)], moving])

    def _find_guides(self, guides: _Guides) -> np.ndarray:
        """Each trail's row of `guides`, or -1. It keeps its guide, or takes the nearest word that moved as it did."""
        trails = self._trails
        rows = _rows(trails.guides, guides.tracks)
        if len(guides) and len(free := np.flatnonzero((rows < 0) & ~trails.stays)):
            own = trails.velocities[free]
            unlike = np.linalg.norm(own[:, None] - self._velocities(guides.tracks), axis=2)
            away = np.linalg.norm(centres(trails.quads[free])[:, None] - guides.centres, axis=2)
            away += NEAR * heights(trails.quads[free])[:, None] * ~guides.shifts.any(axis=1)
            away[unlike > SAME_SPEED + SAME_SPEED_SHARE * np.hypot(*own.T)[:, None]] = np.inf
            rows[free] = np.where(np.isfinite(away.min(axis=1)), away.argmin(axis=1), -1)
        trails.guides[:] = np.append(guides.tracks, NO_GUIDE)[rows]
        return rows

    def _move(self, guides: _Guides, layers: np.ndarray, seconds: float) -> None:
        """By the layer of the picture that best fits its guide, or else its own speed."""
        trails, rows = self._trails, self._find_guides(guides)
        layers = layers if self._step > 0 else np.array([cv2.invertAffineTransform(layer) for layer in layers])
        is_led, each = rows >= 0, np.arange(len(trails))
        points, expected = centres(trails.quads), trails.velocities * seconds
        points[is_led], expected[is_led] = guides.centres[rows[is_led]], guides.shifts[rows[is_led]]
        errors = expected - np.array([transform(points, layer) - points for layer in layers])
        best = np.linalg.norm(errors, axis=2).argmin(axis=0)
        errors = errors[best, each]
        carried = np.array([transform(trails.quads, layer) for layer in layers])[best, each]
        carried += (errors * is_led[:, None])[:, None]
        fits = np.hypot(*errors.T) < np.where(is_led, 2, 3 + np.hypot(*expected.T) / 2)
        quads = np.where(
            (fits & (expected.any(axis=1) | ~is_led))[:, None, None], carried, trails.quads + expected[:, None]
        )
        shifts = centres(quads - trails.quads) * ~trails.stays[:, None]
        trails.room[:] += np.abs(shifts) * ~trails.way.any(axis=1, keepdims=True)  # the edge may be a step ahead
        trails.quads[~trails.stays], trails.velocities[:] = quads[~trails.stays], shifts / seconds
        trails.way[:] += shifts
        trails.guessed[:] += seconds * (shifts.any(axis=1) | ~is_led)

    def _go_on(self, old: int, new: int, is_cut: bool) -> np.ndarray:
        """A mask of the trails that last to the `new` frame."""
        trails, views, size = self._trails, self._survey.views, self._survey.size
        is_held = (trails.held_until - new) * self._step >= 0
        # The time counts from the last frame on which the word was held, and the first step is always taken.
        is_young = np.abs(views[old].time - trails.began) < LEAST_SECONDS
        trails.began[is_held & trails.stays] = views[new].time
        boxes = boxes_of_quads(trails.quads)
        in_picture = (boxes[:, 2:] > 0).all(axis=1) & (boxes[:, :2] < size).all(axis=1)
        has_moved = np.abs(trails.way).max(axis=1) > MOVED * heights(trails.quads)
        is_passing = (np.abs(trails.way) < trails.room).all(axis=1) & (trails.guessed < MOVING_SECONDS)
        is_sliding = has_moved & in_picture & (is_passing | _at_edge(trails.quads, size).any(axis=1))
        is_sliding &= (trails.guides != NO_GUIDE) | (not is_cut)
        is_found, is_displaced = self._landings(views[new])
        return ~is_found & (is_young | ((is_held | is_sliding) & ~is_displaced))

    def _landings(self, view: View) -> tuple[np.ndarray, np.ndarray]:
        """Masks of the trails that are their own word's box again, and of those that lie on a word to be left."""
        trails, places, covered = self._trails, view.places, self._choice.covered
        is_found, is_displaced = np.zeros((2, len(trails)), bool)
        rows = _rows(trails.tracks, places.tracks)
        back = np.flatnonzero((rows >= 0) & ~trails.stays)
        is_found[back] = np.abs(view.time - trails.began[back]) > LEAST_SECONDS
        if len(covered) == len(self._survey.words):
            return is_found, is_displaced
        touching = contacts(trails.quads, places.quads)
        for n, row in zip(touching.first[touching.clash], touching.second[touching.clash], strict=True):
            track, secret = int(places.tracks[row]), covered[trails.tracks[n]]
            if track in covered:
                continue
            fits = heights(places.quads[row]) < 2 * heights(trails.quads[n])
            if fits and track not in self._choice.kept and could_be(self._survey.words[track], secret):
                covered[track] = secret
            else:
                is_displaced[n] = True
        return is_found, is_displaced


def trails_of(survey: Survey, choice: Choice) -> dict[int, Places]:
    """All trails, by frame. The choice gains the words that turn out to be covered ones under another id."""
    while True:
        count, found = len(choice.covered), dict[int, Places]()
        for backwards in True, False:
            for frame, places in Sweep(survey, choice, backwards=backwards):
                found[frame] = Places.concatenate([found[frame], places]) if frame in found else places
        if len(choice.covered) == count:
            return found
