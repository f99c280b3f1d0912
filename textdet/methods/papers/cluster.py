"""Method `cluster`: multi-channel MSER, clustered by an AdaBoost classifier of pairs and checked by a perceptron."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from textdet.methods.lines import linked_groups
from textdet.methods.nms import best_of_overlapping
from textdet.methods.papers.blocks import aspects, blocks_of, members, padded, split_into_words
from textdet.methods.papers.cluster_squares import BANDS, Perceptron, square_samples
from textdet.methods.papers.forest import Forest
from textdet.methods.papers.shapes import Shapes, describe, neighbours, ratio
from textdet.methods.stages import Stages
from textdet.mser.regions import extract_regions
from textdet.planes import Pyramid
from textdet.runtime.models import read_manifest
from textdet.words import Words

FILES = MANIFEST, ARRAYS = "cluster.json", "cluster.npz"
MIN_SCORE = 0.5  # the paper's tau 2
BLANK_SQUARES = 1  # counted into a block's mean, since two or three squares may look like text by chance
CHANNELS = 3
MIN_ASPECT = 1.5  # a narrower cluster is mostly one character, found several times over
MIN_HEIGHT = 7  # px
SKEW_LEVELS, MAX_SKEW = 32, np.pi / 8
MAX_VOTERS = 40  # regions of one cluster, since every pair of them votes


def pair_features(shapes: Shapes, pairs: np.ndarray) -> np.ndarray:
    """(m, features), the same whichever of a pair comes first. Lengths are in heights of the smaller region."""
    (a, b), sizes, boxes = pairs.T, shapes.sizes, shapes.boxes
    smaller = np.minimum(sizes[a], sizes[b])
    shared = np.minimum(boxes[a, 2:], boxes[b, 2:]) - np.maximum(boxes[a, :2], boxes[b, :2])
    ends = np.abs(boxes[a, 1::2] - boxes[b, 1::2]) / smaller[:, 1:]
    proportions = np.column_stack([sizes[:, 0], shapes.areas / sizes[:, 0], shapes.strokes]) / sizes[:, 1:]
    columns = [
        shared / smaller,
        shared[:, 0] / smaller[:, 1],
        np.abs(shapes.centres[a] - shapes.centres[b]) / smaller[:, 1:],
        ends.min(axis=1),
        ends.max(axis=1),
        np.linalg.norm(shapes.colours[a, :3] - shapes.colours[b, :3], axis=1),
        ratio(sizes[a], sizes[b]),
        ratio(shapes.areas[a], shapes.areas[b]),
        ratio(shapes.strokes[a], shapes.strokes[b]),
        np.minimum(proportions[a], proportions[b]),
        np.maximum(proportions[a], proportions[b]),
        smaller[:, 1],
    ]
    return np.column_stack(columns).astype(np.float32)


def voted_slope(boxes: np.ndarray) -> float:
    """The skew for which most pairs of top centres, and of bottom centres, vote."""
    boxes = boxes[:: -(-len(boxes) // MAX_VOTERS)]
    x, y = (boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 1::2].T
    apart = x - x[:, None] > np.median(boxes[:, 3] - boxes[:, 1]) / 2
    angles = np.arctan2((y[:, None] - y[:, :, None])[:, apart], (x - x[:, None])[apart]).ravel()
    levels = np.round(angles / (2 * MAX_SKEW) * SKEW_LEVELS).astype(int) + SKEW_LEVELS // 2
    votes = np.bincount(levels[(levels >= 0) & (levels < SKEW_LEVELS)], minlength=SKEW_LEVELS)
    skews = (np.arange(SKEW_LEVELS) / SKEW_LEVELS - 0.5) * 2 * MAX_SKEW
    return float(np.tan(skews[np.argmax(votes - np.abs(skews))]))  # a tie goes to the more level


@dataclass(frozen=True)
class Clusters:
    shapes: Shapes  # all regions
    links: np.ndarray  # (m, 2) the adjacent ones
    rows: np.ndarray  # the regions that are in a cluster
    group: np.ndarray  # for each of those, which
    slopes: np.ndarray  # (k,)
    quads: np.ndarray  # (k, 4, 2)
    blocks: np.ndarray  # for each square, its cluster
    squares: np.ndarray  # and its features


def find_clusters(
    pyramid: Pyramid, adjacency: Forest, min_adjacency: float, channels: int = CHANNELS, bands: int = BANDS
) -> Clusters:
    shapes = describe(pyramid.planes, *extract_regions(pyramid, planes=channels, grain=0))
    pairs = neighbours(shapes)
    links = pairs[adjacency(pair_features(shapes, pairs)) > min_adjacency]
    group = linked_groups(len(shapes), *links.T)
    level = blocks_of(shapes, group, np.zeros(group.max(initial=-1) + 1))
    kept = (np.bincount(group) > 1) & (aspects(level) > MIN_ASPECT)
    rows = np.flatnonzero(kept[group] & (shapes.sizes[:, 1] >= MIN_HEIGHT))
    group = np.unique(group[rows], return_inverse=True)[1]
    parts = [rows[some] for some in members(group)]
    slopes = np.array([voted_slope(shapes.boxes[part]) for part in parts])
    colours = np.array([shapes.areas[part] @ shapes.colours[part, :3] / shapes.areas[part].sum() for part in parts])
    quads = blocks_of(shapes[rows], group, slopes)
    return Clusters(shapes, links, rows, group, slopes, quads, *square_samples(pyramid, quads, colours, bands))


@dataclass(frozen=True)
class Method:
    adjacency: Forest
    perceptron: Perceptron
    min_adjacency: float = 0.1  # the paper's tau 1, from dev/focused
    channels: int = CHANNELS

    def find(self, pyramid: Pyramid, wanted: np.ndarray | None = None) -> Stages:
        found = find_clusters(pyramid, self.adjacency, self.min_adjacency, self.channels, self.perceptron.bands)
        textness = np.bincount(found.blocks, self.perceptron(found.squares))
        means = textness / (np.bincount(found.blocks) + BLANK_SQUARES)
        best = np.sort(best_of_overlapping(found.quads, np.where(means < MIN_SCORE, means - 1, textness)))
        in_best = np.isin(found.group, best)
        letters, line = found.shapes[found.rows[in_best]], np.searchsorted(best, found.group[in_best])
        word, line_of_word = split_into_words(pyramid, letters, line, found.quads[best])
        cluster = best[line_of_word]
        words = Words(padded(blocks_of(letters, word, found.slopes[cluster])), means[cluster], cluster)
        chances = np.bincount(found.rows, means[found.group], len(found.shapes))
        return Stages(found.shapes.boxes, chances, found.links, chances >= MIN_SCORE, found.quads, words)


def load(folder: Path) -> Method:
    read_manifest(folder / MANIFEST)
    with np.load(folder / ARRAYS) as arrays:
        return Method(Forest.named("adjacency", arrays), Perceptron.of(arrays))
