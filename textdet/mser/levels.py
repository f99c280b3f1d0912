"""A plane in the few grey levels at which its regions are sought."""

import cv2
import numpy as np

from textdet.runtime.kernels import kernel


def quantised(plane: np.ndarray, levels: int, grain: int, gain: int) -> np.ndarray:
    """Each pixel is first moved up to `grain` towards the mean of its neighbours, and stretched about mid-grey."""
    out = np.empty(plane.shape, np.uint8)
    _quantise(cv2.copyMakeBorder(plane, 1, 1, 1, 1, cv2.BORDER_REPLICATE), levels, grain, gain, out)
    return out


@kernel
def _quantise(padded: np.ndarray, levels: int, grain: int, gain: int, out: np.ndarray) -> None:
    for y in range(len(out)):
        above, own, below, row = padded[y], padded[y + 1], padded[y + 2], out[y]
        for x in range(len(row)):
            corners = above[x] + above[x + 2] + below[x] + below[x + 2]
            sides, value = above[x + 1] + below[x + 1] + own[x] + own[x + 2], np.int16(own[x + 1])
            mean = np.int16(np.uint16(corners + sides + 4) >> 3)
            value = min(max(mean, np.int16(value - grain)), np.int16(value + grain))
            value = min(max(np.int16(128 + gain * (value - 128)), np.int16(0)), np.int16(255))
            row[x] = np.uint16(value * levels) >> 8
