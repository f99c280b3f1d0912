"""What has changed in a picture since each part of it was last searched."""

import cv2
import numpy as np

from stream.pipeline.new_text import CHANGED
from stream.pipeline.scrolls import unscrolled
from textdet.mser.cells import Cells
from tracking.picture import Picture

GLANCE_WIDTH = 960  # at most
CELL = 8  # px of the small copy: where it changed is noted in squares of this side
SCROLLED_SHARE = 0.35  # of the cells that changed: those that plainly differ in place, but not once the page is moved
RECODED = 45  # grey values by which a codec may change text that has moved


def small_planes(picture: Picture) -> list[np.ndarray]:
    """The copies of Y, U and V in which changes are sought."""
    octave = picture.octave_within(GLANCE_WIDTH)
    return [picture.plane(channel, octave + (channel > 0)) for channel in picture.channels]


def differences(plane: np.ndarray, key: np.ndarray, least: int = CHANGED) -> np.ndarray:
    return cv2.threshold(cv2.absdiff(plane, key), least, 1, cv2.THRESH_BINARY)[1]


def _cells_with(mask: np.ndarray, side: int) -> np.ndarray:
    return cv2.dilate(mask, np.ones((side, side), np.uint8), anchor=(0, 0))[::side, ::side] > 0


class Key:
    """Each cell of the picture as it was when last searched. One that has hardly changed keeps its old look, so that
    a slow fade adds up."""

    def __init__(self, picture: Picture, *, follows_scrolls: bool) -> None:
        self.octave = picture.octave_within(GLANCE_WIDTH)
        self._side = CELL * 2**self.octave  # px
        self.planes = [plane.copy() for plane in small_planes(picture)]
        self._sharp = picture.plane(0, 0).copy() if follows_scrolls else None

    def take(self, picture: Picture, changes: list[np.ndarray], bands: list[tuple[int, int]]) -> tuple[Cells, Cells]:
        """Bring the bands up to date, given each plane's `differences`; or all of a page that has scrolled.

        Returns the cells there that have changed: those with something new, and those that have only scrolled.
        """
        side, planes = self._side, small_planes(picture)
        grey, *colours = (_cells_with(mask, CELL // 2 if channel else CELL) for channel, mask in enumerate(changes))
        changed = Cells(np.any([grey, *colours], axis=0), side)
        if not (scrolled := self._scrolled(picture, grey) & changed.mask).any():
            boxes = np.array([(0, top, picture.size[0], bottom) for top, bottom in bands])
            changed = Cells(changed.mask & Cells.under(boxes, grey.shape, side).mask, side)
        for channel, (key, plane) in enumerate(zip(self.planes, planes, strict=True)):
            cv2.copyTo(plane, changed.pixels(key.shape, 2 ** (self.octave + (channel > 0))), key)
        if self._sharp is not None:
            cv2.copyTo(picture.plane(0, 0), changed.pixels(self._sharp.shape, 1), self._sharp)
        return Cells(changed.mask & ~scrolled, side), Cells(scrolled, side)

    def _scrolled(self, picture: Picture, changed: np.ndarray) -> np.ndarray:
        """The cells that a scroll explains, given those whose grey has `changed`. Colour bleeds a cell further."""
        now, none, enough = picture.plane(0, self.octave), np.zeros_like(changed), SCROLLED_SHARE * changed.sum()

        def unlike(old: np.ndarray) -> np.ndarray:
            return _cells_with(differences(now, old, RECODED), CELL) & changed

        if self._sharp is None or (plain := unlike(self.planes[0])).sum() < enough:
            return none
        x, y, width, height = np.multiply(cv2.boundingRect(changed.view(np.uint8)), self._side)
        if (moved := unscrolled(self._sharp, picture.plane(0, 0), np.array([x, y, x + width, y + height]))) is None:
            return none
        new = unlike(Picture(moved, 0).plane(0, self.octave))
        return Cells(changed & ~new, self._side).grown().mask & ~new if (plain & ~new).sum() >= enough else none
