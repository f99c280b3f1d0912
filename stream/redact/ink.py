"""How long a word's strokes have lain where they are. That shows a first typed letter, which no detector finds."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import maximum_filter1d

from textdet.geometry import boxes_of_quads
from tracking.picture import Picture

MAP_SIDE = 1280  # px at most
CHANGED = 24  # grey values
STROKE = 0.4  # of the word's steepest edge
MIN_CONTRAST = 2 * CHANGED  # a fainter word could come and go without a change that we notice
# The widths, in heights, that must be unchanged. Two words in one place share a stroke here and there, so only a
# word's ends, where it is typed and deleted, are taken by the letter.
AT_END, WITHIN = 0.2, 1.5


@dataclass(frozen=True)
class Ink:
    """A word's place on the map."""

    rows: slice
    columns: slice
    strokes: np.ndarray  # those of the columns that hold an upright edge


class InkAges:
    """For each pixel, the frame since which it has looked as it does. Frames are counted from 0."""

    def __init__(self, first: Picture) -> None:
        self._octave = first.octave_within(MAP_SIDE)
        self._look = first.plane(0, self._octave).copy()
        self._since, self._now = np.zeros((2, *self._look.shape), np.int32)

    def update(self, picture: Picture, frame: int) -> bool:
        """Take the next picture, and say whether anything changed."""
        plane = picture.plane(0, self._octave)
        changed = cv2.threshold(cv2.absdiff(plane, self._look), CHANGED, 1, cv2.THRESH_BINARY)[1]
        left, top, width, height = cv2.boundingRect(changed)
        if width:
            part = np.s_[top : top + height, left : left + width]
            self._now[part] = frame
            cv2.copyTo(plane[part], changed[part], self._look[part])
            cv2.copyTo(self._now[part], changed[part], self._since[part])
        return width > 0

    def ink(self, picture: Picture, quad: np.ndarray) -> Ink | None:
        """The strokes of a word on this picture, unless it is too faint."""
        left, top, right, bottom = (boxes_of_quads(quad).clip(0) / 2**self._octave).round().astype(int)
        rows, columns = slice(top, bottom), slice(left, right)
        patch = picture.plane(0, self._octave)[rows, columns].astype(np.int16)
        if min(patch.shape) < 3 or np.ptp(patch) < MIN_CONTRAST:
            return None
        edges = np.abs(np.diff(patch)).max(axis=0)
        return Ink(rows, columns, np.flatnonzero(edges >= STROKE * edges.max()))

    def oldest(self, ink: Ink) -> int:
        """The frame since which at least a letter of the word has been unchanged."""
        patch = self._since[ink.rows, ink.columns]
        since, first, last = patch.max(axis=0), ink.strokes[0], ink.strokes[-1] + 2
        end, within = max(round(AT_END * len(patch)), 2), round(WITHIN * len(patch))
        ends = since[first : first + end].max(), since[max(last - end, 0) : last].max()
        return int(min(*ends, maximum_filter1d(since, within)[ink.strokes].min()))


def blur_of(picture: Picture, quad: np.ndarray) -> float:
    """About how many pixels wider a word's edges are than sharp ones."""
    left, top, right, bottom = boxes_of_quads(quad).clip(0).round().astype(int)
    patch = picture.plane(0, 0)[top:bottom, left:right].astype(np.int16)
    if min(patch.shape) < 2:
        return 0
    gentler = min(np.abs(np.diff(patch, axis=axis)).max() for axis in range(2))
    return max(float(np.ptp(patch) / max(gentler, 1)) - 1.5, 0)
