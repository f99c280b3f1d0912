"""Painting over quads, so that nothing is left of what they held."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from stream.redact.settings import Style
from textdet.geometry import half_size

_SUBPIXEL_BITS = 4
RIM_SAMPLES = 64  # about so many pixels give a patch its colour
BLUR = 0.35  # of a patch's shorter side


@dataclass(frozen=True)
class _Patch:
    """Quads that touch, and a rim round them. All is at half size, so that a patch takes whole pixels of colour."""

    corner: tuple[int, int]  # top, left
    masks: dict[int, np.ndarray]  # by a plane's pixels to one of ours
    rim: tuple[np.ndarray, np.ndarray]  # rows and columns just outside, where nothing is covered


def mask_of(quads: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """1 where the quads are, on a picture of half this width and height."""
    mask = np.zeros(half_size(size[1], size[0]), np.uint8)
    reach = 4 * max(size)  # OpenCV's fixed point would overflow
    for corners in ((quads.clip(-reach, reach) / 2 - 0.5) * 2**_SUBPIXEL_BITS).round().astype(np.int32):
        cv2.fillConvexPoly(mask, cv2.convexHull(corners), (1,), shift=_SUBPIXEL_BITS)
    return mask


def _patches(mask: np.ndarray) -> list[_Patch]:
    patches, grown = [], cv2.dilate(mask, np.ones((3, 3), np.uint8))
    for outline in cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        left, top, width, height = cv2.boundingRect(outline)
        own = cv2.drawContours(
            np.zeros((height, width), np.uint8), [outline], 0, (1,), cv2.FILLED, offset=(-left, -top)
        )
        own = cv2.bitwise_and(own, mask[top : top + height, left : left + width])
        rim = outline[:, 0].astype(int)
        rim = rim[mask[rim[:, 1], rim[:, 0]] == 0]
        columns, rows = rim[:: len(rim) // RIM_SAMPLES + 1].T
        doubled = cv2.resize(own, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
        patches.append(_Patch((top, left), {1: own, 2: doubled}, (rows, columns)))
    return patches


def _flat(area: np.ndarray, mask: np.ndarray, value: float) -> None:
    cv2.copyTo(np.full(area.shape, round(value), np.uint8), mask, area)


def _blurred(area: np.ndarray) -> np.ndarray:
    step = max(BLUR * min(area.shape), 1)
    size = [max(round(side / step), 1) for side in area.shape[::-1]]
    small = cv2.GaussianBlur(cv2.resize(area, size, interpolation=cv2.INTER_AREA), (3, 3), 0)
    return cv2.resize(small, area.shape[::-1], interpolation=cv2.INTER_LINEAR)


class Painter:
    """`fill` takes the median of the surroundings. `blur` first flattens what is covered to its mean, and only then
    blurs it with the surroundings, so there is nothing to sharpen."""

    def __init__(self, style: Style) -> None:
        self._style, self._quads = style, np.empty((0, 4, 2))
        self._patches: list[_Patch] = []
        self.share = 0.0  # of the last picture that was painted over

    def paint(self, planes: Sequence[np.ndarray], quads: np.ndarray) -> None:
        """In place, on R, G and B, or on Y and half-size U and V."""
        if not np.array_equal(quads, self._quads):
            whole = mask_of(quads, planes[0].shape[::-1])
            self._quads, self._patches, self.share = quads, _patches(whole), cv2.countNonZero(whole) / whole.size
        for channel, plane in enumerate(planes):
            scale, areas = 1 if channel and plane.shape != planes[0].shape else 2, []
            for patch in self._patches:
                (top, left), mask = patch.corner, patch.masks[scale]
                area = plane[scale * top :, scale * left :][: mask.shape[0], : mask.shape[1]]
                mask = mask[: area.shape[0], : area.shape[1]]
                areas.append((area, mask))
                if self._style == "fill" and len(patch.rim[0]):
                    rim = np.sort(plane[scale * patch.rim[0], scale * patch.rim[1]])
                    _flat(area, mask, int(rim[len(rim) // 2]))
                else:
                    _flat(area, mask, cv2.mean(area, mask)[0])
            for area, mask in areas if self._style == "blur" else ():  # one patch's area may hold part of another
                cv2.copyTo(_blurred(area), mask, area)
