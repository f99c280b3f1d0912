"""How far a page has scrolled, so that text which only moved need not be found again."""

import cv2
import numpy as np

COLUMNS = 96  # about so many are compared
SAMPLE = 1 / 8  # of the rows that changed: those in their middle are sought on the earlier picture
MIN_HEIGHT = 128  # px of rows that changed; fewer are quick to search anyway
MAX_ERROR = 18  # grey values, as a root mean square


def unscrolled(before: np.ndarray, after: np.ndarray, box: np.ndarray) -> np.ndarray | None:
    """If what is in the `box` has moved up or down by whole pixels: all of the plane `before`, moved by as many.

    The rows that this uncovers are made as unlike those of `after` as can be.
    """
    left, top, right, bottom = box.astype(int).tolist()
    columns, bottom = slice(left, right, max((right - left) // COLUMNS, 1)), min(bottom, len(after))
    if bottom - top < MIN_HEIGHT:
        return None
    start = top + int((bottom - top) * (1 - SAMPLE) / 2)
    sample = after[start : top + bottom - start, columns]
    errors = cv2.matchTemplate(before[:, columns].copy(), sample.copy(), cv2.TM_SQDIFF)[:, 0] / sample.size
    shift = start - int(errors.argmin())
    if not shift or errors.min() > MAX_ERROR**2:
        return None
    moved, uncovered = np.roll(before, shift, axis=0), slice(shift) if shift > 0 else slice(shift, None)
    moved[uncovered] = after[uncovered] ^ 128
    return moved
