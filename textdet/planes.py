"""The picture as the detector sees it: full-range YUV 4:2:0, and its halvings."""

from dataclasses import dataclass

import cv2
import numpy as np

from textdet.geometry import half_size, halve

# Regions need letters about 8 px high, so small pictures are enlarged; above full HD, more pixels cost time
# and show few more words.
ENLARGE_TO_PIXELS = 1280 * 720
MAX_ENLARGEMENT = 2
REDUCE_TO_PIXELS = 2048 * 1152
MAX_SIDE = 32000  # OpenCV warps nothing longer


@dataclass(frozen=True)
class Planes:
    """uint8 planes that use all of 0-255. `u` and `v` are half the size of `y`, rounded up."""

    y: np.ndarray
    u: np.ndarray
    v: np.ndarray

    def __post_init__(self) -> None:
        if any(plane.dtype != np.uint8 or plane.ndim != 2 or not plane.size for plane in self.channels):
            raise ValueError("planes must be two-dimensional, non-empty uint8 arrays")
        if not self.u.shape == self.v.shape == half_size(*self.y.shape):
            raise ValueError("u and v must be half the size of y, rounded up")

    @property
    def channels(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.y, self.u, self.v

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.y.shape[1], self.y.shape[0]

    @classmethod
    def from_rgb(cls, image: np.ndarray) -> "Planes":
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
            raise ValueError(f"expected uint8 RGB of shape (height, width, 3), got {image.dtype} {image.shape}")
        _, v, u = cv2.split(cv2.cvtColor(halve(image), cv2.COLOR_RGB2YCrCb))
        return cls(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), u, v)

    def resized(self, width: int, height: int) -> "Planes":
        if (width, height) == self.size:
            return self
        method = cv2.INTER_CUBIC if width > self.size[0] else cv2.INTER_AREA
        sizes = (width, height), half_size(width, height), half_size(width, height)
        return Planes(*(cv2.resize(p, s, interpolation=method) for p, s in zip(self.channels, sizes, strict=True)))


def working_size(width: int, height: int) -> tuple[int, int]:
    """The size at which a picture is searched."""
    enlargement = min((ENLARGE_TO_PIXELS / (width * height)) ** 0.5, MAX_ENLARGEMENT)
    scale = enlargement if enlargement > 1.2 else min((REDUCE_TO_PIXELS / (width * height)) ** 0.5, 1)
    scale = min(scale, MAX_SIDE / max(width, height))
    return max(round(width * scale), 1), max(round(height * scale), 1)


class Pyramid:
    """Each plane at full size, half size and so on, made when first asked for."""

    def __init__(self, planes: Planes, *, enlarged: bool = False) -> None:
        self.planes, self.enlarged = planes, enlarged
        self._octaves = [[np.ascontiguousarray(plane)] for plane in planes.channels]

    def octave(self, channel: int, step: float) -> tuple[np.ndarray, int]:
        """The copy of a channel to sample every `step` px without aliasing, and its pixel's size in px."""
        pixel = 2 if channel else 1
        octaves, index = self._octaves[channel], 0
        while step > 1.6 * pixel:
            pixel, index = pixel * 2, index + 1
            if index == len(octaves):
                octaves.append(halve(octaves[-1]))
        return octaves[index], pixel
