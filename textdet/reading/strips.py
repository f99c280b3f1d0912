"""How a line is cut out for our reader. Training cuts its examples with the same functions."""

import numpy as np

from textdet.geometry import axes
from textdet.methods.lines import Lines
from textdet.methods.strips import STRIP_HEIGHT

TEXT_HEIGHT = 26  # px of the strip's 32, for a detector's box, which is looser than the ink
STRETCH = 1.2  # CTC needs a step for each symbol, and narrow letters would leave too few
STEP = 4  # px of the strip for each output of the network
STEPS_PER_SYMBOL = 1.9  # at least: a line with more symbols is stretched further


def strip_widths(lines: Lines) -> np.ndarray:
    """The width of a strip that holds each line, as a whole number of steps."""
    return np.ceil(lines.lengths / lines.heights * TEXT_HEIGHT * STRETCH / STEP).astype(int).clip(2) * STEP


def strip_matrices(lines: Lines) -> np.ndarray:
    """(n, 2, 3): the map from each line's strip, which starts at its first end, to the picture."""
    along, down = axes(lines.angles)
    pixel = lines.heights[:, None] / TEXT_HEIGHT
    corner = lines.centres - along * lines.lengths[:, None] / 2 - down * pixel * STRIP_HEIGHT / 2
    return np.stack([along * pixel / STRETCH, down * pixel, corner], axis=2, dtype=float)


def padded(strip: np.ndarray, width: int) -> np.ndarray:
    """Filled out at its end with the colour of its last columns, so that it can share a batch."""
    longer = np.empty((*strip.shape[:2], width), np.uint8)
    longer[:] = strip[:, :, -STEP:].mean(axis=(1, 2), keepdims=True)
    longer[:, :, : strip.shape[2]] = strip
    return longer
