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

    def grown(self, across: int = 1, down: int = 1) -> "Cells":
        """With so many more on either side of each, and above and below it."""
        reach = np.ones((2 * down + 1, 2 * across + 1), np.uint8)
        return Cells(cv2.dilate(self.mask.view(np.uint8), reach) > 0, self.side)

    def joined_to(self, seeds: np.ndarray) -> np.ndarray:
        """A mask of those in the same connected patch as any that is in the mask of `seeds`."""
        count, patches = cv2.connectedComponents(self.mask.view(np.uint8))
        return (np.bincount(patches[seeds & self.mask], minlength=count) > 0)[patches.astype(int)]

    def touch(self, boxes: np.ndarray) -> np.ndarray:
        """Whether each of (n, 4) boxes reaches into any of these."""
        left, top, right, bottom = _spans(boxes, self.mask.shape, self.side).T
        sums = cv2.integral(self.mask.view(np.uint8))
        return sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left] > 0

    def pixels(self, shape: tuple[int, ...], pixel: int) -> np.ndarray:
        """A uint8 mask for a plane of this shape, whose pixels are `pixel` px wide."""
        step = self.side // pixel
        return self.mask.view(np.uint8).repeat(step, axis=1)[:, : shape[1]].repeat(step, axis=0)[: shape[0]]
