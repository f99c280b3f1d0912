"""A frame at the sizes that tracking needs."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided

from textdet.geometry import halve

CODEC_NOISE = 6  # grey values
PASSES = 6  # over interleaved rows: most pictures that differ at all do so in the first


class Picture:
    """Grey, and perhaps U and V at half size: with those, words that differ from their ground only in colour can be
    followed too. The arrays must not change afterwards."""

    def __init__(self, grey: np.ndarray, time: float, chroma: Sequence[np.ndarray] = ()) -> None:
        if grey.ndim != 2 or grey.dtype != np.uint8 or not grey.size:
            raise ValueError(f"expected uint8 grey of shape (height, width), got {grey.dtype} {grey.shape}")
        # The kernels need each row in one piece.
        grey, *chroma = (p if p.strides[1] == 1 and p.strides[0] > 0 else p.copy() for p in (grey, *chroma))
        self.time, self.size, self.channels = time, (grey.shape[1], grey.shape[0]), range(1 + len(chroma))
        self._given = {(0, 0): grey} | {(channel, 1): plane for channel, plane in enumerate(chroma, start=1)}
        self.forget_halvings()

    def forget_halvings(self) -> None:
        """They take a quarter as much memory again as the frame."""
        self._planes = self._given.copy()
        self._flat: dict[tuple[int, int], tuple[np.ndarray, int, int, int]] = {}

    def plane(self, channel: int, octave: int) -> np.ndarray:
        """A channel with pixels `2**octave` wide."""
        if (channel, octave) not in self._planes:
            self._planes[channel, octave] = halve(self.plane(channel, octave - 1))
        return self._planes[channel, octave]

    def flat(self, channel: int, octave: int) -> tuple[np.ndarray, int, int, int]:
        """A plane's pixels as one row, its width and height, and the step between its rows.

        That is one form whatever the layout, or Numba would compile the kernels for each.
        """
        if (channel, octave) not in self._flat:
            plane = self.plane(channel, octave)
            (height, width), pitch = plane.shape, plane.strides[0]
            pixels = as_strided(plane, ((height - 1) * pitch + width,), (1,), writeable=False)
            self._flat[channel, octave] = pixels, width, height, pitch
        return self._flat[channel, octave]

    def octave_within(self, side: int) -> int:
        """The first octave that is no longer than `side`."""
        return ((max(self.size) - 1) // side).bit_length()

    def looks_like(self, other: "Picture") -> bool:
        pairs = ((self._given[key], other._given[key]) for key in self._given)
        parts = ((a[row::PASSES], b[row::PASSES]) for a, b in pairs for row in range(min(PASSES, len(a))))
        return all(cv2.norm(a, b, cv2.NORM_INF) <= CODEC_NOISE for a, b in parts)
