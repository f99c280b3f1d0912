"""The part of the picture that the user wants searched."""

from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from textdet.errors import TextdetError
from textdet.planes import Planes
from textdet.words import Words
from tracking.picture import Picture

if TYPE_CHECKING:
    from stream.video.source import Frame

W = TypeVar("W", bound=Words)


class Region:
    def __init__(self, box: tuple[int, int, int, int] | None, size: tuple[int, int], name: object) -> None:
        """`box` is left, top, right, bottom, or None for the whole of a picture of this width and height."""
        left, top, right, bottom = map(round, box or (0, 0, *size))
        # Even, so that the chroma planes are cut in the same place.
        self._left, self._top = max(left, 0) // 2 * 2, max(top, 0) // 2 * 2
        self._right, self._bottom = min(right, size[0]), min(bottom, size[1])
        if self._right <= max(left, 0) or self._bottom <= max(top, 0):
            raise TextdetError(
                f"{name}: the region (left, top, right, bottom) holds none of its {size[0]}x{size[1]} pixels"
            )
        self.slices = slice(self._top, self._bottom), slice(self._left, self._right)
        self.share = (self._right - self._left) * (self._bottom - self._top) / (size[0] * size[1])

    def crop(self, planes: Planes) -> Planes:
        if self.share == 1:
            return planes
        halves = (
            slice(self._top // 2, (self._bottom + 1) // 2),
            slice(self._left // 2, (self._right + 1) // 2),
        )
        return Planes(planes.y[self.slices], planes.u[halves], planes.v[halves])

    def picture(self, frame: "Frame") -> Picture:
        """What the tracker sees of a frame."""
        grey, *chroma = self.crop(frame.planes).channels
        return Picture(grey, frame.time, chroma)

    def place(self, words: W) -> W:
        """Words of the crop, as words of the whole picture."""
        return replace(words, quads=np.add(words.quads, (self._left, self._top))) if self._left or self._top else words
