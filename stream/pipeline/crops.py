"""Words cut out of frames and set upright, and the best such crop of each track."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from stream.video.display import Colours, rgb_of
from textdet.geometry import heights, lengths, quads_of_boxes
from textdet.planes import Planes

MARGINS = 0.2, 0.1  # in word heights: at the ends, and at the top and bottom, where another row could pass for accents
ENOUGH_HEIGHT = 32  # px: a higher word is no easier to read
MAX_HEIGHT, MAX_WIDTH = 256, 4096
CUT_OFF = 0.01  # what is left of the quality of a word that touches the picture's edge
FIRST_WAIT, LONGEST_WAIT = 0.1, 1.0  # seconds between looks at a word: it doubles while the word looks no better


@dataclass(frozen=True)
class Crop:
    planes: Planes
    quality: float  # higher for a word that is larger, sharper and stands out more
    whole: bool  # clear of the picture's edge

    def rgb(self, colours: Colours) -> np.ndarray:
        return rgb_of(self.planes, colours)


def upright(image: np.ndarray, quad: np.ndarray, pixel: int = 1) -> np.ndarray:
    """A word with a margin, at about its own size, from an image whose pixels are `pixel` px."""
    height = max(float(heights(quad)), 1)
    word, margins = np.array([max(float(lengths(quad)), 1), height]), np.multiply(MARGINS, height)
    size = (np.minimum(word + 2 * margins, (MAX_WIDTH, MAX_HEIGHT)) / 2).round().clip(1).astype(int) * 2
    corners = quads_of_boxes(np.concatenate([margins, margins + word])) * size / (word + 2 * margins)
    # OpenCV puts pixel centres, not corners, on whole numbers.
    warp = cv2.getPerspectiveTransform(*((points / pixel - 0.5).astype(np.float32) for points in (quad, corners)))
    return cv2.warpPerspective(image, warp, size // pixel, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def clear_of_edge(quads: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return np.minimum(quads, size - quads).min(axis=(-2, -1)) > 0.3 * heights(quads)


def cut_crop(planes: Planes, quad: np.ndarray) -> Crop:
    crop = Planes(*(upright(plane, quad, pixel) for plane, pixel in zip(planes.channels, (1, 2, 2), strict=True)))
    height, size = float(heights(quad)), crop.size
    small = cv2.resize(crop.y, (max(24 * size[0] // size[1], 2), 24), interpolation=cv2.INTER_AREA)
    sharpness = cv2.norm(small[:, 1:], small[:, :-1], cv2.NORM_L2) / small.size**0.5
    whole = bool(clear_of_edge(quad, planes.size))
    return Crop(crop, (sharpness + 1) * min(height, ENOUGH_HEIGHT) * (1 if whole else CUT_OFF), whole)


@dataclass
class _Kept:
    best: Crop
    next_look: float
    wait: float = FIRST_WAIT


class BestCrops:
    """`keep` is handed each track's id and its best crop, in RGB, when the track ends."""

    def __init__(self, colours: Colours, keep: Callable[[int, np.ndarray], None]) -> None:
        self._colours, self._keep = colours, keep
        self._kept: dict[int, _Kept] = {}

    def look(self, planes: Planes, time: float, tracks: Iterable[int], quads: np.ndarray) -> None:
        for track, quad in zip(tracks, quads, strict=True):
            if not (kept := self._kept.get(track)) or time >= kept.next_look:
                crop = cut_crop(planes, quad)
                kept = self._kept[track] = kept or _Kept(crop, time)
                improving = crop.quality > 1.05 * kept.best.quality or not kept.best.whole
                kept.wait = FIRST_WAIT if improving else min(2 * kept.wait, LONGEST_WAIT)
                kept.best, kept.next_look = max(kept.best, crop, key=lambda c: c.quality), time + kept.wait

    def finish(self, tracks: Iterable[int]) -> None:
        for track in tracks:
            if kept := self._kept.pop(track, None):
                self._keep(track, kept.best.rgb(self._colours))
