"""Where the detector looks, and when. Chosen from the pictures alone, so that detection can run ahead of tracking."""

import math
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from stream.pipeline.changes import Key, differences, small_planes
from stream.pipeline.new_text import TILE, new_text
from textdet.geometry import boxes_of_quads, touch_any
from textdet.mser.cells import Cells
from tracking.picture import Picture

USUAL_GAP = 0.5  # seconds between keyframes while the picture changes
GLANCE = 0.1  # seconds between looks for new text; whatever lasts 0.3 s is there for two of them
THUMB_WIDTH = 64

CUT_LEVEL, CUT_JUMP = 12, 3.0  # a cut changes the mean pixel by this much, and by this many times the frame before
MIN_CHANGED_PIXELS = 6  # about the strokes of one small digit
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


@dataclass(frozen=True, eq=False)
class Search:
    """What to search on one picture. It is false if that is nothing."""

    bands: Bands = field(default_factory=list)
    # (n, 4) boxes. Lines that touch none are as they were when last searched, and need not be found again.
    changed: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))
    after_scroll: bool = False  # text that only moved is left out, so the tracker should ask for any that it lost

    @classmethod
    def round(cls, boxes: np.ndarray, height: int) -> "Search":
        return cls(bands_round(boxes[:, 1::2], height), boxes)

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
        wider = self | Search.round(boxes_of_quads(doubts), height)
        return self if wider.bands == self.bands and touch_any(doubts, self.changed).all() else wider


@dataclass(frozen=True)
class Pace:
    """How often to look."""

    usual_gap: float = USUAL_GAP
    glance: float = GLANCE
    follows_scrolls: bool = True  # a page that scrolls is searched where it is new, and as a whole only once it rests


class KeyframeChooser:
    def __init__(self, max_gap: float | None, pace: Pace) -> None:
        """With a `max_gap`, whole keyframes are never further apart, even on a still picture."""
        self._max_gap, self._pace = max_gap, pace
        self._key_time = self._glance_time = -math.inf
        self._key: Key | None = None
        self._glance: list[np.ndarray] = []
        self._unchanged = False  # at the last glance
        self._scrolled: Cells | None = None  # and not searched since

    def choose(self, picture: Picture, end: float, *, first: bool = False, last: bool = False) -> Search:
        """What to search on a picture that is shown until `end`, and may be the `first` or `last` of its shot."""
        time, height = picture.time, picture.size[1]
        gap = self._pace.usual_gap if self._max_gap is None else self._max_gap
        overdue = end - self._key_time > gap + 1e-3
        held = end - time >= 2 * GLANCE  # a screen recording shows a still picture as one long frame
        due = overdue or held or first or last  # words that come just before a cut can be found only on its near side
        glance = end - self._glance_time > self._pace.glance + 1e-3
        if self._key is None or (overdue and self._max_gap is not None):
            search = self._afresh(picture)
        elif glance or first or last or (due and not self._unchanged):
            search = self._changes(self._key, picture, due)
            if first and not search.after_scroll:  # a page that starts to scroll passes for a cut
                search = self._afresh(picture)
            elif self._scrolled and (last or held or (due and not search.after_scroll)):
                search, self._scrolled = search | Search.round(self._scrolled.boxes, height), None
        else:
            return Search()
        has_changed = bool(search) or search.after_scroll
        self._glance, self._glance_time, self._unchanged = small_planes(picture), time, due and not has_changed
        if search.bands == [(0, height)] or (has_changed and due and self._max_gap is None):
            self._key_time = time
        return search

    def _afresh(self, picture: Picture) -> Search:
        self._key, self._scrolled = Key(picture, follows_scrolls=self._pace.follows_scrolls), None
        return Search.whole(picture.size)

    def _changes(self, key: Key, picture: Picture, due: bool) -> Search:
        """All that has changed if a keyframe is `due`, or else only the bands in which text may have appeared."""
        planes, height = small_planes(picture), picture.size[1]
        changes, spans = list(map(differences, planes, key.planes)), []
        for channel, (plane, changed) in enumerate(zip(planes, changes, strict=True)):
            if cv2.countNonZero(changed) >= MIN_CHANGED_PIXELS:
                rows = _busy_rows(changed) if due else _new_rows(plane, key.planes[channel], self._glance[channel])
                spans.append(rows * 2 ** (key.octave + (channel > 0)))
        if not any(map(len, spans)) or not (bands := bands_round(np.concatenate(spans), height)):
            return Search()
        new, scrolled = key.take(picture, changes, bands)
        if not scrolled.mask.any():
            return Search(bands, new.boxes)
        self._scrolled = replace(scrolled, mask=scrolled.mask | self._scrolled.mask) if self._scrolled else scrolled
        return replace(Search.round(new.boxes, height), after_scroll=True)


def _new_rows(plane: np.ndarray, key: np.ndarray, glance: np.ndarray) -> np.ndarray:
    """(n, 2) the start and stop of each run of rows in which there may be `new_text`."""
    return (_busy_rows(new_text(plane, key, glance)) + np.array([0, 1])) * TILE // 2


def _busy_rows(mask: np.ndarray) -> np.ndarray:
    """(n, 2) the start and stop of each run of rows that are not blank."""
    busy = np.zeros(len(mask) + 2, bool)
    mask.any(axis=1, out=busy[1:-1])
    return np.flatnonzero(busy[1:] != busy[:-1]).reshape(-1, 2)


class SearchPlanner:
    """What to search on each picture in turn, for files and for live video."""

    def __init__(self, max_gap: float | None, pace: Pace) -> None:
        self._chooser, self._cuts = KeyframeChooser(max_gap, pace), Cuts()
        self._next_is_cut: bool | None = None

    def plan(self, picture: Picture, end: float, following: Picture | None = None, *, is_last: bool = False) -> Search:
        """The picture is shown until `end`. If the `following` one is known, the near side of a cut is searched too."""
        begins_shot = self._cuts.is_cut(picture) if self._next_is_cut is None else self._next_is_cut
        self._next_is_cut = None if following is None else self._cuts.is_cut(following)
        return self._chooser.choose(picture, end, first=begins_shot, last=is_last or bool(self._next_is_cut))
