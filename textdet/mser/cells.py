"""A part of a picture, such as that in which regions are sought, as squares of a grid."""

from dataclasses import dataclass

import cv2
import numpy as np


def _spans(boxes: np.ndarray, shape: tuple[int, ...], side: int) -> np.ndarray:
    """(n, 4) each box as a range of cells, cut to the grid."""
    spans = np.hstack([np.floor(boxes[:, :2] / side), np.ceil(boxes[:, 2:] / side)])
    return spans.clip(0, shape[::-1] * 2).astype(int)


@dataclass(frozen=True)
class Cells:
    """Some of the squares of a grid that covers the picture."""

    mask: np.ndarray  # (rows, columns) bool
    side: int  # px

    @classmethod
    def under(cls, boxes: np.ndarray, shape: tuple[int, ...], side: int) -> "Cells":
        """Those that (n, 4) boxes reach into."""
        mask = np.zeros(shape, bool)
        for left, top, right, bottom in _spans(boxes, shape, side).tolist():
            mask[top:bottom, left:right] = True
        return cls(mask, side)

    @property
    def boxes(self) -> np.ndarray:
        """(n, 4): one for each run of them in a row."""
        row, column = np.nonzero(np.diff(self.mask, axis=1, prepend=False, append=False))
        return np.column_stack([column[::2], row[::2], column[1::2], row[::2] + 1]) * float(self.side)

    def shares(self, boxes: np.ndarray) -> np.ndarray:
        """Of the squares that each box reaches into, the share that are among these."""
        left, top, right, bottom = _spans(boxes, self.mask.shape, self.side).T
        sums = cv2.integral(self.mask.view(np.uint8))
        inside = sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]
        return inside / np.maximum((right - left) * (bottom - top), 1)

    def pixels(self, shape: tuple[int, ...], pixel: int) -> np.ndarray:
        """A uint8 mask for a plane of this shape, whose pixels are `pixel` px wide."""
        step = self.side // pixel
        return self.mask.view(np.uint8).repeat(step, axis=1).repeat(step, axis=0)[: shape[0], : shape[1]]
