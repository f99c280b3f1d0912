"""Which regions are neighbours, and how alike they are."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from textdet.geometry import turn_between
from textdet.methods.guesses import Guesses
from textdet.mser.patches import patch_steps
from textdet.mser.regions import Regions
from textdet.planes import Planes
from textdet.runtime.kernels import kernel
from textdet.runtime.table import Table

NEIGHBOURS = 12  # enough to reach past the copies of a letter in other planes
MAX_GAP = 2.5  # in line heights


@dataclass(frozen=True, eq=False)
class Graph(Table):
    """One row for each pair of neighbours. All but `ends` are differences: 0 for twins."""

    ends: np.ndarray  # (m, 2) indices of regions
    colour: np.ndarray  # distance between mean colours, in hundreds of grey values
    shape: np.ndarray  # log ratio of the regions' heights
    stroke: np.ndarray  # log ratio of their stroke widths
    gap: np.ndarray  # between them, in line heights
    offset: np.ndarray  # of each from the other's line, in line heights
    height: np.ndarray  # log ratio of their lines' heights
    turn: np.ndarray  # angle between their lines, in radians

    def differences(self) -> np.ndarray:
        """(m, 7), in the order of the fields."""
        return np.stack([self.colour, self.shape, self.stroke, self.gap, self.offset, self.height, self.turn], axis=1)


@kernel
def _ink(
    y: np.ndarray,
    u: np.ndarray,
    v: np.ndarray,
    patches: np.ndarray,
    centres: np.ndarray,
    steps: np.ndarray,
    out: np.ndarray,
) -> None:
    height, width = patches.shape[2:]
    for n in range(len(patches)):
        area = perimeter = 1e-3
        for i in range(1, height):
            row = min(max(int(centres[n, 1] + (i + 0.5 - height / 2) * steps[n]), 0), y.shape[0] - 1)
            for j in range(1, width):
                cover = float(patches[n, 0, i, j])
                perimeter += abs(cover - patches[n, 0, i - 1, j]) + abs(cover - patches[n, 0, i, j - 1])
                if cover:
                    column = min(max(int(centres[n, 0] + (j + 0.5 - width / 2) * steps[n]), 0), y.shape[1] - 1)
                    area += cover
                    out[n, 0] += cover * y[row, column]
                    out[n, 1] += cover * u[row // 2, column // 2]
                    out[n, 2] += cover * v[row // 2, column // 2]
        for channel in range(3):
            out[n, channel] /= area
        out[n, 3] = 2 * area / perimeter * steps[n]


def measure_ink(planes: Planes, regions: Regions, patches: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """(n, 4): the mean Y, U and V under each mask, and its stroke width: twice its area over its perimeter."""
    ink = np.zeros((len(regions), 4))
    _ink(*map(np.ascontiguousarray, planes.channels), patches, regions.centres, steps, ink)
    return ink


def nearest_pairs(points: np.ndarray, neighbours: int = NEIGHBOURS) -> np.ndarray:
    """(m, 2) with the lower index first: each point with its nearest few, so that m grows only as n does."""
    count = len(points)
    if count < 2:
        return np.empty((0, 2), int)
    others = KDTree(points).query(points, k=min(neighbours + 1, count))[1]
    own = np.arange(count)[:, None]
    codes = np.sort((np.minimum(own, others) * count + np.maximum(own, others))[own != others])
    return np.stack(np.divmod(codes[np.diff(codes, prepend=-1) > 0], count), axis=1)  # `np.unique` is far slower


def neighbour_graph(planes: Planes, regions: Regions, patches: np.ndarray, guesses: Guesses) -> Graph:
    ink = measure_ink(planes, regions, patches, patch_steps(regions))
    # The third coordinate keeps small print from crowding out the neighbours of a large letter.
    ends = nearest_pairs(np.column_stack([guesses.centres, 3 * guesses.heights]))
    a, b = ends.T

    def log_ratio(values: np.ndarray) -> np.ndarray:
        return np.abs(np.log(values[a] / values[b]))

    turn = turn_between(guesses.angles[a], guesses.angles[b])
    cos, sin = np.cos(guesses.angles[a] + turn / 2), np.sin(guesses.angles[a] + turn / 2)
    dx, dy = (guesses.centres[b] - guesses.centres[a]).T
    reach = (regions.sizes[a] + regions.sizes[b]) / 2
    height = np.sqrt(guesses.heights[a] * guesses.heights[b])
    graph = Graph(
        ends,
        colour=np.linalg.norm(ink[a, :3] - ink[b, :3], axis=1) / 100,
        shape=log_ratio(regions.sizes[:, 1]),
        stroke=log_ratio(ink[:, 3]),
        gap=np.maximum(np.abs(dx * cos + dy * sin) - np.hypot(reach[:, 0] * cos, reach[:, 1] * sin), 0) / height,
        offset=np.abs(dy * cos - dx * sin) / height,
        height=log_ratio(guesses.heights),
        turn=np.abs(turn),
    )
    return graph[(graph.gap < MAX_GAP) & (graph.offset < MAX_GAP)]
