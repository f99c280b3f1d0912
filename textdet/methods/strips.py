"""Lines cut out of the picture as upright strips."""

import cv2
import numpy as np

from textdet.planes import Pyramid

STRIP_HEIGHT = 32
TEXT_HEIGHT = 16


def strip_matrices(centres: np.ndarray, angles: np.ndarray, heights: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """(n, 2, 3): for each line, the map from its strip, `widths` pixels wide, to the picture."""
    cos, sin = np.cos(angles) * heights / TEXT_HEIGHT, np.sin(angles) * heights / TEXT_HEIGHT
    x = centres[:, 0] - (cos * widths - sin * STRIP_HEIGHT) / 2
    y = centres[:, 1] - (sin * widths + cos * STRIP_HEIGHT) / 2
    return np.stack([cos, -sin, x, sin, cos, y], axis=1, dtype=float).reshape(-1, 2, 3)


def cut_strip(pyramid: Pyramid, matrix: np.ndarray, width: int, height: int = STRIP_HEIGHT) -> np.ndarray:
    """(3, height, width) uint8 YUV."""
    strip = np.empty((3, height, width), np.uint8)
    (a, b, x), (c, d, y) = matrix.tolist()
    for channel in range(3):
        plane, pixel = pyramid.octave(channel, abs(a * d - b * c) ** 0.5)
        # OpenCV puts pixel centres, not corners, on whole numbers.
        warp = np.array([[a, b, x + (a + b - pixel) / 2], [c, d, y + (c + d - pixel) / 2]]) / pixel
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(plane, warp, (width, height), strip[channel], flags, cv2.BORDER_REPLICATE)
    return strip
