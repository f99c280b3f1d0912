"""Which frames the detector looks at. Chosen from the pictures alone, so that detection can run ahead of tracking."""

import math

import cv2
import numpy as np

USUAL_GAP = 0.5  # seconds between keyframes while the picture changes
GLANCE = 0.1  # seconds between looks for new text; whatever lasts 0.3 s is there for two of them
GLANCE_WIDTH = 960  # at most
THUMB_WIDTH = 64

CUT_LEVEL, CUT_JUMP = (
    12,
    3.0,
)  # a cut changes the mean pixel by this much, and by this many times the frame before
CHANGED, STEADY, EDGE = 18, 10, 35  # grey values
MIN_CHANGED_PIXELS = 6  # about the strokes of one small digit
TILE = 16
MIN_NEW_EDGES = 8  # pixels in one tile


class KeyframeChooser:
    def __init__(self, max_gap: float | None) -> None:
        """With a `max_gap`, keyframes are never further apart, even on a still picture."""
        self._max_gap = max_gap
        self._key_time = self._glance_time = -math.inf
        self._key = self._glance = np.zeros((0, 0), np.uint8)
        self._last_change, self._after_cut = 0.0, True

    def choose(self, grey: np.ndarray, time: float, end: float, following: np.ndarray | None) -> bool:
        """Whether the frame shown from `time` to `end` is a keyframe. `following` is the next, if there is one."""
        after_cut, self._after_cut = self._after_cut, following is None or self._is_cut(grey, following)
        gap = USUAL_GAP if self._max_gap is None else self._max_gap
        overdue = end - self._key_time > gap + 1e-3
        forced = after_cut or (overdue and self._max_gap is not None)
        # Words that come just before a cut can be found only on its near side.
        due = overdue or following is None or (self._after_cut and time - self._key_time > gap / 2)
        if not (forced or due or end - self._glance_time > GLANCE + 1e-3):
            return False
        small = _shrink(grey)
        chosen = forced
        if not chosen:
            changed = cv2.absdiff(small, self._key) > CHANGED
            held = end - time >= 2 * GLANCE  # a screen recording shows a still picture as one long frame
            chosen = cv2.countNonZero(changed.view(np.uint8)) >= MIN_CHANGED_PIXELS and (
                due or held or self._new_text(small, changed)
            )
        self._glance, self._glance_time = small, time
        if chosen:
            self._key, self._key_time = small, time
        return bool(chosen)

    def _is_cut(self, grey: np.ndarray, following: np.ndarray) -> bool:
        step = max(grey.shape[1] // THUMB_WIDTH, 1)
        change = float(cv2.absdiff(grey[::step, ::step], following[::step, ::step]).mean())
        usual = self._last_change
        self._last_change = max(change, 0.8 * usual)  # cartoons and converted rates repeat frames
        return change > max(CUT_LEVEL, CUT_JUMP * usual)

    def _new_text(self, small: np.ndarray, changed: np.ndarray) -> bool:
        """Whether some tile holds sharp edges that came since the last keyframe and have stood still since.

        Edges that move are not steady, so neither a pan nor a passer-by asks for a keyframe.
        """
        across, down = (
            cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones(shape, np.uint8)) for shape in ((1, 3), (3, 1))
        )
        edges = cv2.min(across, down) > EDGE  # corners and curves: a straight edge sliding along itself looks steady
        steady = cv2.absdiff(small, self._glance) < STEADY
        new = _count_in_tiles(edges & changed & steady)
        return bool(((new >= MIN_NEW_EDGES) & (_count_in_tiles(edges & ~steady) < new / 3)).any())


def _shrink(grey: np.ndarray) -> np.ndarray:
    factor = 2 ** ((max(grey.shape) - 1) // GLANCE_WIDTH).bit_length()
    rows, columns = (max(side // factor, 1) for side in grey.shape)
    return cv2.resize(grey[: rows * factor, : columns * factor], (columns, rows), interpolation=cv2.INTER_AREA)


def _count_in_tiles(mask: np.ndarray) -> np.ndarray:
    """Counts in tiles that overlap by half, so that no letter falls between them."""
    sums = cv2.integral(mask.view(np.uint8))[:: TILE // 2, :: TILE // 2]
    return sums[2:, 2:] - sums[:-2, 2:] - sums[2:, :-2] + sums[:-2, :-2]
