"""What words look like: to pin their boxes to them, and to tell when they are covered, gone or replaced."""

from dataclasses import dataclass

import numpy as np

from textdet.geometry import heights, lengths
from textdet.runtime.table import Table
from tracking.picture import Picture
from tracking.templates import CELL, MAX_COLUMNS, MAX_REACH, SCRATCH, TEMPLATE, TEXT_ROWS, Effort, Plane, align, learn

MAX_CELLS = MAX_COLUMNS // CELL
MIN_EDGES = 1.0  # grey values a sample. A word with less has nothing to follow
WEAK_EDGES = 5.0  # and one with less than this may show better in colour
# On the shift, stretch and shear of x, then of y: first for a box that may only move, then for a free one.
_DAMPING = np.array([np.diag([0.01, 1e3, 1e3, 0.01, 1e3, 1e3]), np.diag([0.01, 0.05, 0.5, 0.01, 0.05, 0.3])])

RESHAPE = 0.9  # what covers part of a word would warp a box that is less alike
IN_PLACE, ALIGNED, NEARBY, SEARCHED = (0, 0, RESHAPE), (0, 5, RESHAPE), (7, 5, RESHAPE), (MAX_REACH, 5, RESHAPE)
RESHAPED = 0, 8, 0.0


@dataclass(frozen=True, eq=False)
class Matches(Table):
    quads: np.ndarray
    similarity: np.ndarray  # 1 for the same picture, near 0 for another, -1 where we did not look
    cells: np.ndarray  # (n, MAX_CELLS) the same, letter by letter; 1 past the word's end

    def take(self, rows: np.ndarray, other: "Matches") -> None:
        """Replace the rows of a mask with those of `other`."""
        np.copyto(self.quads, other.quads, where=rows[:, None, None])
        np.copyto(self.similarity, other.similarity, where=rows)
        np.copyto(self.cells, other.cells, where=rows[:, None])


def has_edges(templates: np.ndarray) -> np.ndarray:
    return templates["edges"] > MIN_EDGES


def cell_counts(templates: np.ndarray) -> np.ndarray:
    return (templates["columns"] - 2) // CELL


def _plane(picture: Picture, code: int) -> Plane:
    return *picture.flat(code % 3, code // 3), 0.5 ** (code // 3)


def _learn_channel(picture: Picture, quads: np.ndarray, channel: int) -> np.ndarray:
    templates, height = np.zeros(len(quads), TEMPLATE), np.maximum(heights(quads), 1)
    templates["columns"] = np.clip(np.round(TEXT_ROWS * lengths(quads) / height), CELL, MAX_COLUMNS) + 2
    templates["plane"] = 3 * np.log2(height / TEXT_ROWS * 1.25).clip(min(channel, 1)).astype(int) + channel
    for code in set(templates["plane"].tolist()):
        learn(_plane(picture, code), code, templates, np.array(quads, float, order="C"), np.empty(SCRATCH, np.float32))
    hessians = templates["solvers"][:, :1]
    size = np.trace(hessians, axis1=2, axis2=3)[..., None, None] / 6 + 1
    templates["solvers"] = np.linalg.inv(hessians + _DAMPING * size)
    return templates


def templates_of(picture: Picture, quads: np.ndarray) -> np.ndarray:
    templates = _learn_channel(picture, quads, 0)
    if len(weak := np.flatnonzero(templates["edges"] < WEAK_EDGES)):
        for channel in picture.channels[1:]:
            coloured = _learn_channel(picture, quads[weak], channel)
            better = coloured["edges"] > 1.5 * templates["edges"][weak]
            templates[weak[better]] = coloured[better]
    return templates


def compare(
    templates: np.ndarray,
    picture: Picture,
    quads: np.ndarray,
    wanted: np.ndarray,
    effort: Effort,
    owners: np.ndarray | None = None,
) -> Matches:
    """How like its template the picture is at, or near, each `wanted` quad. By default, quad i has template i."""
    owners = np.arange(len(quads)) if owners is None else owners
    found = np.array(quads, float, order="C"), np.full(len(quads), -1.0), np.ones((len(quads), MAX_CELLS))
    scratch = np.empty(SCRATCH, np.float32)
    for code in set(templates["plane"][owners[wanted]].tolist()):
        align(_plane(picture, code), code, templates, owners, wanted, effort, found, scratch)
    return Matches(*found)
