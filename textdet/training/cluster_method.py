"""Training the `cluster` method: its classifier of pairs, and its perceptron."""

import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from textdet import geometry
from textdet.evaluation.labels import Labels
from textdet.methods.papers.cluster import ARRAYS, CHANNELS, MANIFEST, Method, find_clusters, pair_features
from textdet.methods.papers.cluster_squares import Perceptron
from textdet.methods.papers.forest import Forest
from textdet.methods.papers.shapes import describe, neighbours
from textdet.mser.patches import cut_patches
from textdet.mser.regions import extract_regions
from textdet.planes import Pyramid
from textdet.runtime.models import save_manifest
from textdet.training.corpus import Scene
from textdet.training.files import save_arrays
from textdet.training.paper_labels import label_blocks, level_only
from textdet.training.recipe import Examples
from textdet.training.region_samples import UNKNOWN, drawn, true_words
from textdet.training.trees import ada_boost, check_classes
from textdet.training.work import Scenes, Work

MAX_PAIRS = 120_000
HIDDEN_UNITS, EPOCHS = 96, 60
ONE_LETTER = 0.9  # in word heights: a gap that holds no more than one character


def _pair_examples(scene: Scene, rng: np.random.Generator, is_synthetic: bool) -> Examples:
    """Adjacent: in one word, with at most one character between. Not: on different lines, or text with non-text."""
    pyramid = Pyramid(scene.planes)
    regions, trees = extract_regions(pyramid, planes=CHANNELS, grain=0)
    labels, words = true_words(level_only(scene), regions, cut_patches(pyramid, trees, regions))
    pairs = neighbours(regions)
    pairs = pairs[(labels[pairs] != UNKNOWN).all(axis=1) & (labels[pairs] == 1).any(axis=1)]
    (a, b), both = pairs.T, (labels[pairs] == 1).all(axis=1)
    heights = geometry.heights(scene.labels.quads[words[a]])
    across, down = np.abs(regions.centres[a] - regions.centres[b]).T
    gap = across - (regions.sizes[a, 0] + regions.sizes[b, 0]) / 2
    adjacent = both & (words[a] == words[b]) & (gap < ONE_LETTER * heights)
    apart = ~both | ((words[a] != words[b]) & (down > 0.6 * heights))
    rows = drawn(rng, targets := np.select([adjacent, apart], [1, 0], UNKNOWN), is_synthetic)
    return pair_features(describe(scene.planes, regions, trees), pairs[rows]), targets[rows]


def _square_examples(adjacency: Forest, scene: Scene, rng: np.random.Generator, is_synthetic: bool) -> Examples:
    found = find_clusters(Pyramid(scene.planes), adjacency, Method.min_adjacency)
    labels = label_blocks(scene, found.quads)[found.blocks]
    rows = drawn(rng, labels, is_synthetic)
    return found.squares[rows], labels[rows]


def _fit_perceptron(features: np.ndarray, labels: np.ndarray, seed: int) -> Perceptron:
    check_classes(labels)
    mean, spread = features.mean(axis=0), features.std(axis=0) + 1e-3
    model = MLPClassifier(
        (HIDDEN_UNITS,),
        "tanh",
        alpha=0.01,
        batch_size=min(len(labels), 512),
        max_iter=EPOCHS,
        tol=2e-5,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit((features - mean) / spread, labels)
    hidden = model.coefs_[0] / spread[:, None]
    return Perceptron(hidden, model.intercepts_[0] - mean @ hidden, model.coefs_[1][:, 0], model.intercepts_[1])


def train(work: Work, scenes: Scenes, dev: Sequence[tuple[Path, Labels]]) -> None:
    features, labels = work.shuffled(work.shards("pairs", _pair_examples, scenes), 0)
    work.report("AdaBoost", 0, 1)
    adjacency = ada_boost(features[:MAX_PAIRS], labels[:MAX_PAIRS], work.recipe.seed)
    squares = work.shuffled(work.shards("squares", partial(_square_examples, adjacency), scenes), 0)
    work.report("perceptron", 0, 1)
    perceptron = _fit_perceptron(*squares, work.recipe.seed)
    save_arrays(work.folder / ARRAYS, compressed=True, **adjacency.arrays("adjacency"), **vars(perceptron))
    save_manifest(work.folder / MANIFEST, work.recipe)
