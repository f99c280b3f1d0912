"""Boxes and ids, drawn plane by plane: video is never converted to RGB, so it keeps its colours."""

import colorsys
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from stream.render.fonts import lettering
from stream.results import FrameResult
from textdet.geometry import heights
from textdet.planes import Planes

# Steps of the golden ratio round the hues keep neighbouring ids apart.
RGB_PALETTE = (255 * np.array([colorsys.hsv_to_rgb(0.3 + 0.618034 * n, 0.75, 1) for n in range(34)])).round()
_BT709 = np.array([[0.1826, 0.6142, 0.0620], [-0.1006, -0.3386, 0.4392], [0.4392, -0.3989, -0.0403]])
YUV_PALETTE = (RGB_PALETTE @ _BT709.T + [16, 128, 128]).round()
RGB_BLACK, YUV_BLACK = (0, 0, 0), (16, 128, 128)
_SUBPIXEL_BITS = 4


@lru_cache(maxsize=4096)
def _tag(label: str, height: int, paper: float, ink: float, pixel: int) -> np.ndarray:
    """One plane of a label `height` px high, for a plane whose pixels are `pixel` px."""
    mask = lettering(label)
    size = max(round(mask.shape[1] * height / mask.shape[0] / 2), 1) * 2 // pixel, height // pixel
    return (paper + (ink - paper) / 255 * cv2.resize(mask, size, interpolation=cv2.INTER_AREA)).astype(np.uint8)


def draw_words(
    planes: Sequence[np.ndarray], quads: np.ndarray, ids: np.ndarray, texts: np.ndarray | None = None, *, yuv: bool
) -> None:
    """Draw in place on R, G and B, or on limited-range Y, U and V. A word's id picks its colour."""
    palette, black = (YUV_PALETTE, YUV_BLACK) if yuv else (RGB_PALETTE, RGB_BLACK)
    side = min(planes[0].shape)
    thickness = max(round(side / 400), 1)
    tag_heights = 2 * np.clip(heights(quads) * 0.25, max(side / 180, 4), max(side / 90, 5)).astype(int)
    labels = list(map(str, ids.tolist()))
    if texts is not None and any(texts):
        labels = [f"{label} {text}" if text else label for label, text in zip(labels, texts, strict=True)]
        tag_heights = np.maximum(tag_heights // 4 * 6, 14)  # letters need more room than digits
    # Boxes are tight, so the line goes just outside them. OpenCV puts pixel centres on whole numbers.
    outlines = quads + np.sign(quads - quads.mean(axis=1, keepdims=True)) * (thickness + 1) / 2
    for channel, plane in enumerate(planes):
        pixel = 2 if yuv and channel else 1
        corners = ((outlines / pixel - 0.5) * 2**_SUBPIXEL_BITS).round().astype(np.int32)
        values = palette[ids % len(palette), channel].tolist()
        for outline, value in zip(corners, values, strict=True):
            cv2.polylines(plane, [outline], True, (value,), max(thickness // pixel, 1), cv2.LINE_AA, _SUBPIXEL_BITS)
        for (x, y), label, height, value in zip(
            outlines[:, 0].tolist(), labels, tag_heights.tolist(), values, strict=True
        ):
            left, top = max(round(x / 2), 0) * 2 // pixel, max(round((y - height) / 2), 0) * 2 // pixel
            tag = _tag(label, height, value, black[channel], pixel)
            area = plane[top : top + tag.shape[0], left : left + tag.shape[1]]
            area[:] = tag[: area.shape[0], : area.shape[1]]


def paint_words(planes: Planes, result: FrameResult) -> None:
    """The painter of annotated videos."""
    if len(words := result.words):
        draw_words(planes.channels, words.quads, words.tracks, words.texts, yuv=True)
