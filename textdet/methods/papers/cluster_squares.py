"""The `cluster` method's check on a block: a perceptron judges overlapping squares of its binarised image."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np
from scipy.special import expit

from textdet.methods.papers.blocks import BLOCK_HEIGHT, normalised
from textdet.methods.papers.shapes import YUV_TO_RGB
from textdet.planes import Pyramid

BANDS, COUNTS = 12, 6  # in each direction, for a new perceptron; and the features for each
STEP = BLOCK_HEIGHT // 2


@dataclass(frozen=True)
class Perceptron:
    hidden_weights: np.ndarray  # (features, hidden units), with the features' normalisation folded in
    hidden_biases: np.ndarray
    weights: np.ndarray  # (hidden units,)
    bias: np.ndarray

    @classmethod
    def of(cls, arrays: Mapping[str, np.ndarray]) -> "Perceptron":
        return cls(*(arrays[field.name] for field in fields(cls)))

    @property
    def bands(self) -> int:
        return len(self.hidden_weights) // COUNTS

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return expit(np.tanh(features @ self.hidden_weights + self.hidden_biases) @ self.weights + self.bias)


def binarised(block: np.ndarray, text_colour: np.ndarray) -> np.ndarray:
    """Where a YUV block is nearer, in RGB, to the colour of its text than to its own mean."""
    rgb = (block.reshape(3, -1).T - np.array([0, 128, 128], np.float32)) @ YUV_TO_RGB.T
    ground = np.ones(len(rgb), np.float32) @ rgb / len(rgb)
    towards_text = (text_colour - ground).astype(np.float32)
    return (rgb @ towards_text > (text_colour + ground) @ towards_text / 2).reshape(block.shape[1:])


def squares_of(binary: np.ndarray) -> np.ndarray:
    count = round((binary.shape[1] - BLOCK_HEIGHT) / STEP) + 1
    lefts = np.linspace(0, binary.shape[1] - BLOCK_HEIGHT, count).astype(int)
    return np.array([binary[:, left : left + BLOCK_HEIGHT] for left in lefts])


def mesh_features(squares: np.ndarray, bands: int) -> np.ndarray:
    """(n, COUNTS * bands): for each level and upright band, its white pixels and its changes to white and to black."""
    counts = []
    for turned in squares, squares.transpose(0, 2, 1):
        change = np.diff(turned.astype(np.int8), axis=1, prepend=np.int8(0))
        for pixels in turned, change > 0, change < 0:
            counts.append(np.count_nonzero(pixels.reshape(len(squares), bands, BLOCK_HEIGHT**2 // bands), axis=2))
    return np.sqrt(np.hstack(counts), dtype=np.float32)


def square_samples(
    pyramid: Pyramid, quads: np.ndarray, colours: np.ndarray, bands: int
) -> tuple[np.ndarray, np.ndarray]:
    """The block of each square, and its features. `colours` is (k, 3): the RGB of each block's text."""
    squares = [
        squares_of(binarised(normalised(pyramid, quad, least_width=BLOCK_HEIGHT), colour))
        for quad, colour in zip(quads, colours, strict=True)
    ]
    blocks = np.repeat(np.arange(len(quads)), list(map(len, squares)))
    return blocks, mesh_features(np.concatenate([np.empty((0, BLOCK_HEIGHT, BLOCK_HEIGHT), bool), *squares]), bands)
