"""Where the detector looks, and when. Chosen from the pictures alone, so that detection can run ahead of tracking."""

import math

import cv2
import numpy as np

from tracking.picture import Picture

USUAL_GAP = 0.5  # seconds between keyframes while the picture changes
GLANCE = 0.1  # seconds between looks for new text; whatever lasts 0.3 s is there for two of them
GLANCE_WIDTH = 960  # at most
THUMB_WIDTH = 64

CUT_LEVEL, CUT_JUMP = 12, 3.0  # a cut changes the mean pixel by this much, and by this many times the frame before
CHANGED, STEADY, EDGE = 18, 10, 35  # grey values
MIN_CHANGED_PIXELS = 6  # about the strokes of one small digit
TILE = 16
MIN_NEW_EDGES = 8  # pixels in one tile
MAX_UNSTEADY = 1 / 3  # edges that move, for each new one
MOVED = 0.6  # a tile holds nothing new if, shifted back, it differs from the last keyframe by this share at most
BAND_MARGIN = 1 / 16  # of the picture's height, above and below what changed
WHOLE_SHARE = 0.75  # bands that cover more than this are not worth their edges

Bands = list[tuple[int, int]]  # the top and bottom of each strip to search, across the whole width


class Cuts:
    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._usual = 0.0

    def is_cut(self, picture: Picture) -> bool:
        """Whether the next picture begins a shot."""
        step = max(picture.size[0] // THUMB_WIDTH, 1)
        before, self._last = self._last, picture.plane(0, 0)[::step, ::step].copy()
        if before is None:
            return True
        change, usual = cv2.norm(before, self._last, cv2.NORM_L1) / before.size, self._usual
        self._usual = max(change, 0.8 * usual)  # cartoons and converted rates repeat frames
        return change > max(CUT_LEVEL, CUT_JUMP * usual)


def merged(bands: Bands) -> Bands:
    """The same rows, in bands that do not touch."""
    apart: Bands = []
    for top, bottom in sorted(bands):
        if apart and top <= apart[-1][1]:
            top, bottom = apart[-1][0], max(bottom, apart.pop()[1])
        apart.append((top, bottom))
    return apart


def bands_round(spans: np.ndarray, height: int) -> Bands:
    """The bands that hold these (n, 2) tops and bottoms, with a margin."""
    margins = np.maximum(max(BAND_MARGIN * height, 24), 0.4 * np.diff(spans).clip(max=height / 4)) * [-1, 1]
    limits = ((spans + margins) // 2 * 2).clip(0, height).astype(int).tolist()
    bands = merged([(top, bottom) for top, bottom in limits if bottom > top])
    return [(0, height)] if sum(bottom - top for top, bottom in bands) > WHOLE_SHARE * height else bands


class KeyframeChooser:
    def __init__(self, max_gap: float | None, glance: float = GLANCE) -> None:
        """With a `max_gap`, whole keyframes are never further apart, even on a still picture."""
        self._max_gap, self._glance_gap = max_gap, glance
        self._key_time = self._glance_time = -math.inf
        self._key: list[np.ndarray] = []  # small copies of Y, U and V: each row as it was when last searched
        self._glance: list[np.ndarray] = []
        self._unchanged = False  # at the last glance

    def choose(self, picture: Picture, end: float, *, first: bool = False, last: bool = False) -> Bands:
        """What to search on a picture that is shown until `end`, and may be the `first` or `last` of its shot."""
        time, height = picture.time, picture.size[1]
        gap = USUAL_GAP if self._max_gap is None else self._max_gap
        overdue = end - self._key_time > gap + 1e-3
        forced = first or not self._key or (overdue and self._max_gap is not None)
        held = end - time >= 2 * GLANCE  # a screen recording shows a still picture as one long frame
        due = overdue or held or last  # words that come just before a cut can be found only on its near side
        glance = end - self._glance_time > self._glance_gap + 1e-3
        if not (forced or glance or last or (due and not self._unchanged)):
            return []
        octave = picture.octave_within(GLANCE_WIDTH)
        small = [picture.plane(channel, octave + (channel > 0)) for channel in picture.channels]
        if forced:
            self._key, bands = [plane.copy() for plane in small], [(0, height)]
        else:
            spans = [self._changes(channel, plane, due) for channel, plane in enumerate(small)]
            spans = [span * 2 ** (octave + (channel > 0)) for channel, span in enumerate(spans)]
            bands = bands_round(np.concatenate(spans), height)
            for key, plane in zip(self._key, small, strict=True):
                for top, bottom in bands:
                    rows = slice(top * len(plane) // height, bottom * len(plane) // height)
                    key[rows] = plane[rows]
        self._glance, self._glance_time, self._unchanged = small, time, due and not bands
        if bands == [(0, height)] or (bands and due and self._max_gap is None):
            self._key_time = time
        return bands

    def _changes(self, channel: int, plane: np.ndarray, due: bool) -> np.ndarray:
        """(n, 2) the tops and bottoms of all that has changed if a keyframe is `due`, or else of what may be text."""
        difference = cv2.absdiff(plane, self._key[channel])
        changed = cv2.threshold(difference, CHANGED, 1, cv2.THRESH_BINARY)[1]
        if cv2.countNonZero(changed) < MIN_CHANGED_PIXELS:
            return np.empty((0, 2), int)
        if due:
            return _busy_rows(changed)
        tiles = _new_text(plane, changed.view(bool), cv2.absdiff(plane, self._glance[channel]) < STEADY)
        if tiles.any():
            tiles[tiles] = ~_only_moved(plane, self._key[channel], difference, tiles)
        return (_busy_rows(tiles) + np.array([0, 1])) * TILE // 2


def _busy_rows(mask: np.ndarray) -> np.ndarray:
    """(n, 2) the start and stop of each run of rows that are not blank."""
    return np.flatnonzero(np.diff(mask.any(axis=1), prepend=False, append=False)).reshape(-1, 2)


def _new_text(plane: np.ndarray, changed: np.ndarray, steady: np.ndarray) -> np.ndarray:
    """The tiles with sharp edges that came since the last keyframe and have stood still since the last glance.

    Edges that move are not steady, so neither a pan nor a passer-by asks for a keyframe.
    """
    across, down = (cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, np.ones(shape, np.uint8)) for shape in ((1, 3), (3, 1)))
    edges = cv2.min(across, down) > EDGE  # corners and curves: a straight edge sliding along itself looks steady
    new = _sum_in_tiles(edges & changed & steady)
    if not (tiles := new >= MIN_NEW_EDGES).any():
        return tiles
    return tiles & (_sum_in_tiles(edges & ~steady) < MAX_UNSTEADY * new)


def _only_moved(plane: np.ndarray, key: np.ndarray, difference: np.ndarray, tiles: np.ndarray) -> np.ndarray:
    """For each marked tile, whether it was there on the last keyframe and has crept or stopped since."""
    centres = (np.argwhere(tiles)[:, ::-1] * (TILE // 2) + (TILE - 1) / 2).astype(np.float32, order="C")
    _, found, left = cv2.calcOpticalFlowPyrLK(plane, key, centres, centres.copy(), winSize=(TILE, TILE), maxLevel=2)
    return (found[:, 0] > 0) & (left[:, 0] < MOVED * _sum_in_tiles(difference)[tiles] / TILE**2)


def _sum_in_tiles(image: np.ndarray) -> np.ndarray:
    """The tiles overlap by half, so that no letter falls between them."""
    sums = cv2.integral(image.view(np.uint8))[:: TILE // 2, :: TILE // 2]
    return sums[2:, 2:] - sums[:-2, 2:] - sums[2:, :-2] + sums[:-2, :-2]
