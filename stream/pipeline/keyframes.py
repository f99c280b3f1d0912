"""Where the detector looks, and when. Chosen from the pictures alone, so that detection can run ahead of tracking."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from stream.pipeline.new_text import CHANGED, TILE, new_text
from textdet.geometry import boxes_of_quads, touch_any
from tracking.picture import Picture

USUAL_GAP = 0.5  # seconds between keyframes while the picture changes
GLANCE = 0.1  # seconds between looks for new text; whatever lasts 0.3 s is there for two of them
GLANCE_WIDTH = 960  # at most
THUMB_WIDTH = 64

CUT_LEVEL, CUT_JUMP = 12, 3.0  # a cut changes the mean pixel by this much, and by this many times the frame before
MIN_CHANGED_PIXELS = 6  # about the strokes of one small digit
BAND_MARGIN = 1 / 16  # of the picture's height, above and below what changed
WHOLE_SHARE = 0.75  # bands that cover more than this are not worth their edges
CELL = 8  # px of the small copy: where it changed is noted in squares of this side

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


@dataclass(frozen=True, eq=False)
class Search:
    """What to search on one picture. It is false if that is nothing."""

    bands: Bands = field(default_factory=list)
    # (n, 4) boxes. Lines that touch none are as they were when last searched, and need not be found again.
    changed: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))

    @classmethod
    def whole(cls, size: tuple[int, int]) -> "Search":
        return cls([(0, size[1])], np.array([(0, 0, *size)], float))

    def __bool__(self) -> bool:
        return bool(self.bands)

    def __or__(self, other: "Search") -> "Search":
        return Search(merged(self.bands + other.bands), np.concatenate([self.changed, other.changed]))

    def with_doubts(self, doubts: np.ndarray, height: int) -> "Search":
        """With the (n, 4, 2) quads that the tracker has doubts about. If it holds them already, it is itself."""
        if not len(doubts):
            return self
        boxes = boxes_of_quads(doubts)
        wider = self | Search(bands_round(boxes[:, 1::2], height), boxes)
        return self if wider.bands == self.bands and touch_any(doubts, self.changed).all() else wider


class KeyframeChooser:
    def __init__(self, max_gap: float | None, glance: float = GLANCE, usual_gap: float = USUAL_GAP) -> None:
        """With a `max_gap`, whole keyframes are never further apart, even on a still picture."""
        self._max_gap, self._glance_gap, self._usual_gap = max_gap, glance, usual_gap
        self._key_time = self._glance_time = -math.inf
        self._key: list[np.ndarray] = []  # small copies of Y, U and V: each cell as it was when last searched
        self._glance: list[np.ndarray] = []
        self._unchanged = False  # at the last glance

    def choose(self, picture: Picture, end: float, *, first: bool = False, last: bool = False) -> Search:
        """What to search on a picture that is shown until `end`, and may be the `first` or `last` of its shot."""
        time, height = picture.time, picture.size[1]
        gap = self._usual_gap if self._max_gap is None else self._max_gap
        overdue = end - self._key_time > gap + 1e-3
        forced = first or not self._key or (overdue and self._max_gap is not None)
        held = end - time >= 2 * GLANCE  # a screen recording shows a still picture as one long frame
        due = overdue or held or last  # words that come just before a cut can be found only on its near side
        glance = end - self._glance_time > self._glance_gap + 1e-3
        if not (forced or glance or last or (due and not self._unchanged)):
            return Search()
        octave = picture.octave_within(GLANCE_WIDTH)
        small = [picture.plane(channel, octave + (channel > 0)) for channel in picture.channels]
        if forced:
            self._key, search = [plane.copy() for plane in small], Search.whole(picture.size)
        else:
            changes = [
                cv2.threshold(cv2.absdiff(a, b), CHANGED, 1, cv2.THRESH_BINARY)[1]
                for a, b in zip(small, self._key, strict=True)
            ]
            spans = [self._spans(channel, plane, changes[channel], due) for channel, plane in enumerate(small)]
            spans = [span * 2 ** (octave + (channel > 0)) for channel, span in enumerate(spans)]
            bands = bands_round(np.concatenate(spans), height) if any(map(len, spans)) else []
            search = Search(bands, self._take_changes(small, changes, bands, CELL * 2**octave)) if bands else Search()
        self._glance, self._glance_time, self._unchanged = small, time, due and not search
        if search.bands == [(0, height)] or (search and due and self._max_gap is None):
            self._key_time = time
        return search

    def _spans(self, channel: int, plane: np.ndarray, changed: np.ndarray, due: bool) -> np.ndarray:
        """(n, 2) the tops and bottoms of all that has changed if a keyframe is `due`, or else of what may be text."""
        if cv2.countNonZero(changed) < MIN_CHANGED_PIXELS:
            return np.empty((0, 2), int)
        if due:
            return _busy_rows(changed)
        return (_busy_rows(new_text(plane, self._key[channel], self._glance[channel])) + np.array([0, 1])) * TILE // 2

    def _take_changes(self, planes: list[np.ndarray], changes: list[np.ndarray], bands: Bands, side: int) -> np.ndarray:
        """Boxes round the cells of these bands that have changed, which are `side` px wide, and are now up to date.

        The other cells keep their old look, so that a slow fade adds up.
        """
        shape = -(-np.array(planes[0].shape) // CELL)
        cells, searched = np.zeros(shape, bool), np.zeros(shape[0], bool)
        for top, bottom in bands:
            searched[top // side : -(-bottom // side)] = True
        sides = [CELL // 2 if channel else CELL for channel in range(len(planes))]
        for changed, step in zip(changes, sides, strict=True):
            spread = cv2.dilate(changed, np.ones((step, step), np.uint8), anchor=(0, 0))
            cells |= (spread[::step, ::step] > 0) & searched[:, None]
        for key, plane, step in zip(self._key, planes, sides, strict=True):
            cv2.copyTo(plane, cells.view(np.uint8).repeat(step, 1).repeat(step, 0)[: len(key), : key.shape[1]], key)
        row, column = np.nonzero(np.diff(cells, axis=1, prepend=False, append=False))
        return np.column_stack([column[::2], row[::2], column[1::2], row[::2] + 1]) * float(side)


def _busy_rows(mask: np.ndarray) -> np.ndarray:
    """(n, 2) the start and stop of each run of rows that are not blank."""
    busy = np.zeros(len(mask) + 2, bool)
    mask.any(axis=1, out=busy[1:-1])
    return np.flatnonzero(busy[1:] != busy[:-1]).reshape(-1, 2)


class SearchPlanner:
    """What to search on each picture in turn, for files and for live video."""

    def __init__(self, max_gap: float | None, glance: float = GLANCE, usual_gap: float = USUAL_GAP) -> None:
        self._chooser, self._cuts = KeyframeChooser(max_gap, glance, usual_gap), Cuts()
        self._next_is_cut: bool | None = None

    def plan(self, picture: Picture, end: float, following: Picture | None = None, *, is_last: bool = False) -> Search:
        """The picture is shown until `end`. If the `following` one is known, the near side of a cut is searched too."""
        begins_shot = self._cuts.is_cut(picture) if self._next_is_cut is None else self._next_is_cut
        self._next_is_cut = None if following is None else self._cuts.is_cut(following)
        return self._chooser.choose(picture, end, first=begins_shot, last=is_last or bool(self._next_is_cut))
