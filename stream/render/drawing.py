"""Boxes and labels, drawn plane by plane: video is never converted to RGB, so it keeps its colours."""

import colorsys
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from stream.options import LabelKind
from stream.render.fonts import lettering
from stream.render.labels import CELL, Labels, Placer, id_labels, line_labels
from stream.render.outlines import GAP, draw_outlines
from stream.results import FrameResult
from textdet.geometry import boxes_of_quads, cross, heights
from textdet.planes import Planes

# Steps of the golden ratio round the hues keep neighbouring ids apart. Black letters can be read on all of them.
RGB_PALETTE = (255 * np.array([colorsys.hsv_to_rgb(0.3 + 0.618034 * n, 0.55, 1) for n in range(34)])).round()
_BT709 = np.array([[0.1826, 0.6142, 0.0620], [-0.1006, -0.3386, 0.4392], [0.4392, -0.3989, -0.0403]])
YUV_PALETTE = (RGB_PALETTE @ _BT709.T + [16, 128, 128]).round()
RGB_BLACK, YUV_BLACK = (0, 0, 0), (16, 128, 128)
# As shares of the picture's shorter side, since a player scales it to the screen.
LINE_WIDTH, LABEL_HEIGHT = 1 / 400, 1 / 40
MIN_LINE_WIDTH, MIN_LABEL_HEIGHT = 1.5, 12  # px, below which a colour or a letter cannot be told
MAX_LINE_WIDTH = 0.08  # of a word's height, or the outlines of small print would cover its neighbours


@lru_cache(maxsize=2048)
def _tag(text: str, height: int, colour: int, yuv: bool) -> list[np.ndarray]:
    """The planes of a label that is `height` px high."""
    mask, planes = lettering(text), []
    width = max(round(mask.shape[1] * height / mask.shape[0] / CELL), 1) * CELL
    papers, inks = (YUV_PALETTE[colour], YUV_BLACK) if yuv else (RGB_PALETTE[colour], RGB_BLACK)
    for pixel, paper, ink in zip(_pixels(yuv), papers, inks, strict=True):
        small = cv2.resize(mask, (width // pixel, height // pixel), interpolation=cv2.INTER_AREA)
        planes.append((paper + (ink - paper) / 255 * small).astype(np.uint8))
    return planes


def _pixels(yuv: bool) -> tuple[int, int, int]:
    """How many px a pixel of each plane spans."""
    return (1, 2, 2) if yuv else (1, 1, 1)


def _clockwise(quads: np.ndarray) -> np.ndarray:
    """A user's detector may give the corners the other way round."""
    turns = cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1])
    return np.where(turns[:, None, None] < 0, quads[:, ::-1], quads)


class Overlay:
    """Draws in place on one picture after another: on R, G and B, or on limited-range Y, U and V."""

    def __init__(self, kind: LabelKind, *, yuv: bool = True) -> None:
        self._kind, self._yuv, self._placer = kind, yuv, Placer()

    def paint(self, planes: Planes, result: FrameResult) -> None:
        """The painter of annotated videos."""
        words = result.words
        self.draw(planes.channels, words.quads, words.tracks, words.lines, words.texts, result.time)

    def draw(
        self,
        planes: Sequence[np.ndarray],
        quads: np.ndarray,
        tracks: np.ndarray,
        lines: np.ndarray,
        texts: np.ndarray,
        time: float = 0,
    ) -> None:
        """A word has the colour of its line where lines are labelled, and otherwise that of its track."""
        if self._kind == "text":
            self.draw_labelled(planes, quads, lines, line_labels(lines, texts), time)
        else:
            self.draw_labelled(planes, quads, tracks, id_labels(tracks if self._kind == "id" else tracks[:0]), time)

    def draw_labelled(
        self, planes: Sequence[np.ndarray], quads: np.ndarray, ids: np.ndarray, labels: Labels, time: float = 0
    ) -> None:
        """`ids` pick the words' colours."""
        (rows, columns), yuv = planes[0].shape, self._yuv
        palette, black = (YUV_PALETTE, YUV_BLACK) if yuv else (RGB_PALETTE, RGB_BLACK)
        widths = np.minimum(MAX_LINE_WIDTH * heights(quads), LINE_WIDTH * min(rows, columns)).clip(MIN_LINE_WIDTH)
        quads, colours = _clockwise(quads), palette.T[:, ids % len(palette)].astype(int, order="C")
        for plane, pixel, values, dark in zip(planes, _pixels(yuv), colours, black, strict=True):
            draw_outlines(plane, pixel, quads, widths, values, dark)

        height = max(round(LABEL_HEIGHT * min(rows, columns) / CELL) * CELL, MIN_LABEL_HEIGHT)
        named = zip(labels.texts.tolist(), (labels.ids % len(palette)).tolist(), strict=True)
        tags = [_tag(text, height, colour, yuv) for text, colour in named]
        sizes = np.full((len(tags), 2), height)
        sizes[:, 0] = [tag[0].shape[1] for tag in tags]
        boxes = boxes_of_quads(quads) + np.outer(GAP + widths, [-1, -1, 1, 1])
        shown, corners = self._placer.place(labels, sizes, boxes, (columns, rows), time)
        for n, (x, y) in zip(np.flatnonzero(shown).tolist(), corners[shown].tolist(), strict=True):
            for plane, pixel, tag in zip(planes, _pixels(yuv), tags[n], strict=True):
                plane[y // pixel : (y + height) // pixel, x // pixel : x // pixel + tag.shape[1]] = tag
