"""What a detector returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self, overload

import numpy as np

from textdet import geometry
from textdet.runtime.table import Table


@dataclass(frozen=True)
class Word:
    quad: np.ndarray  # (4, 2)
    box: np.ndarray  # (4,)
    score: float
    line: int


@dataclass(frozen=True, eq=False)
class Words(Table):
    quads: np.ndarray  # (n, 4, 2) x, y in pixels, clockwise from the top left of the text
    scores: np.ndarray  # (n,) from 0 to 1
    lines: np.ndarray  # (n,) the words of one line share a number

    def __post_init__(self) -> None:
        quads = np.asarray(self.quads, float)
        vars(self).update(
            quads=quads if quads.size else quads.reshape(0, 4, 2),
            scores=np.asarray(self.scores, float),
            lines=np.asarray(self.lines, int),
        )
        if self.quads.shape[1:] != (4, 2) or not self.scores.shape == self.lines.shape == self.quads.shape[:1]:
            raise ValueError("expected quads of shape (n, 4, 2), and scores and lines of shape (n,)")

    @classmethod
    def empty(cls) -> "Words":
        return Words(np.empty((0, 4, 2)), np.empty(0), np.empty(0, int))

    @property
    def boxes(self) -> np.ndarray:
        """(n, 4) left, top, right and bottom of the upright box round each quad."""
        return geometry.boxes_of_quads(self.quads)

    @overload
    def __getitem__(self, rows: int) -> Word: ...
    @overload
    def __getitem__(self, rows: np.ndarray | slice) -> Self: ...
    def __getitem__(self, rows: int | np.ndarray | slice) -> Word | Self:
        if isinstance(rows, int | np.integer):
            return next(iter(self[np.array([rows])]))
        return super().__getitem__(rows)

    def __iter__(self) -> Iterator[Word]:
        return map(Word, self.quads, self.boxes, self.scores.tolist(), self.lines.tolist())

    def in_reading_order(self) -> Self:
        """Lines from the top down, those side by side from the left, and each line's words along it."""
        if len(self) < 2:
            return self
        _, line, count = np.unique(self.lines, return_inverse=True, return_counts=True)
        centres, runs = self.quads.mean(axis=1), geometry.runs(self.quads)
        x, y, height, dx, dy = (
            np.bincount(line, v) / count for v in (*centres.T, geometry.heights(self.quads), *runs.T)
        )
        downwards = np.argsort(y)
        row = np.zeros(len(y), int)
        row[downwards[1:]] = np.cumsum(
            np.diff(y[downwards]) > np.minimum(height[downwards[1:]], height[downwards[:-1]]) / 2
        )
        return self[np.lexsort((centres[:, 0] * dx[line] + centres[:, 1] * dy[line], line, x[line], row[line]))]
