"""What words look like: to pin their boxes to them, and to tell when they are covered, gone or replaced."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from textdet.geometry import heights, lengths
from textdet.table import Table
from tracking.picture import Picture
from tracking.templates import CELL, MAX_COLUMNS, TEMPLATE, TEXT_ROWS, align, learn

MAX_CELLS = MAX_COLUMNS // CELL
MIN_EDGES = 1.0  # grey values a sample. A word with less has nothing to follow
WEAK_EDGES = 5.0  # and one with less than this may show better in colour
# On the shift, stretch and shear of x, then of y: first for a box that may only move, then for a free one.
_DAMPING = np.array([np.diag([0.01, 1e3, 1e3, 0.01, 1e3, 1e3]), np.diag([0.01, 0.05, 0.5, 0.01, 0.05, 0.3])])

# How hard to look: the samples to search each way (a word is 12 high), and then the steps of alignment.
IN_PLACE, ALIGNED, NEARBY, SEARCHED = (0, 0), (0, 5), (7, 5), (15, 5)


@dataclass(frozen=True, eq=False)
class Matches(Table):
    quads: np.ndarray
    likeness: np.ndarray  # 1 for the same picture, near 0 for another, -1 where we did not look
    cells: np.ndarray  # (n, MAX_CELLS) the same, letter by letter; 1 past the word's end

    def take(self, rows: np.ndarray, other: "Matches") -> None:
        """Replace some rows with those of `other`."""
        self.quads[rows], self.likeness[rows], self.cells[rows] = vars(other[rows]).values()


def has_edges(templates: np.ndarray) -> np.ndarray:
    return templates["edges"] > MIN_EDGES


def cell_counts(templates: np.ndarray) -> np.ndarray:
    return (templates["columns"] - 2) // CELL


def _by_plane(picture: Picture, codes: np.ndarray, wanted: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each plane that the `wanted` rows use, with those rows."""
    for code in set(codes[wanted].tolist()):
        plane = np.ascontiguousarray(picture.plane(code % 3, code // 3)).view()
        plane.flags.writeable = False  # like a decoder's planes, or Numba would compile everything twice
        yield plane, np.flatnonzero(wanted & (codes == code))


def _learn_channel(picture: Picture, quads: np.ndarray, channel: int) -> np.ndarray:
    templates, height = np.zeros(len(quads), TEMPLATE), np.maximum(heights(quads), 1)
    templates["columns"] = np.clip(np.round(TEXT_ROWS * lengths(quads) / height), CELL, MAX_COLUMNS) + 2
    templates["channel"], templates["octave"] = channel, np.log2(height / TEXT_ROWS * 1.25).clip(min(channel, 1))
    small = quads / 2.0 ** templates["octave"][:, None, None]
    for plane, rows in _by_plane(picture, 3 * templates["octave"] + channel, np.ones(len(quads), bool)):
        learn(plane, templates, rows, small)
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
    effort: tuple[int, int],
    owners: np.ndarray | None = None,
) -> Matches:
    """How like its template the picture is at, or near, each `wanted` quad. By default, quad i has template i."""
    owners = np.arange(len(quads)) if owners is None else owners
    octaves = templates["octave"][owners]
    pixel = 2.0 ** octaves[:, None, None]
    found = Matches(np.ascontiguousarray(quads / pixel), np.full(len(quads), -1.0), np.ones((len(quads), MAX_CELLS)))
    for plane, rows in _by_plane(picture, 3 * octaves + templates["channel"][owners], wanted):
        align(plane, templates, owners, rows, effort, found.quads, found.likeness, found.cells)
    found.quads[:] *= pixel
    return found
