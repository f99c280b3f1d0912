"""Histograms of oriented gradients (Dalal and Triggs, 2005), for many small pictures at once."""

import cv2
import numpy as np

CELL, BINS = 8, 9


def hog(pictures: np.ndarray) -> np.ndarray:
    """(n, height, width) to (n, features): 324 of them for 32x32. Blocks are 2x2 cells, and overlap by half."""
    count, rows, columns = len(pictures), pictures.shape[1] // CELL, pictures.shape[2] // CELL
    down, across = (slope.reshape(count, -1) for slope in np.gradient(pictures.astype(np.float32), axis=(1, 2)))
    strength, angle = cv2.cartToPolar(across, down)
    y, x = np.indices(pictures.shape[1:]).reshape(2, -1) // CELL
    cell = (np.arange(count)[:, None] * rows + y) * columns + x
    bins = cell * BINS + (angle * (BINS / np.pi) + 0.5).astype(int) % BINS
    cells = np.bincount(bins.ravel(), strength.ravel(), count * rows * columns * BINS).reshape(count, rows, columns, -1)
    blocks = np.concatenate([cells[:, :-1, :-1], cells[:, :-1, 1:], cells[:, 1:, :-1], cells[:, 1:, 1:]], axis=3)
    return (blocks / (np.linalg.norm(blocks, axis=3, keepdims=True) + 10)).reshape(count, -1).astype(np.float32)
