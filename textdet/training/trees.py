"""scikit-learn's forests, trained and turned into plain arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from textdet.errors import TextdetError
from textdet.methods.papers.forest import Forest

MAX_SAMPLES = 40_000


def forest_of(trees: Sequence[Any], votes: Sequence[np.ndarray]) -> Forest:
    """The `tree_` of some classifiers, grown depth first, with a vote for each of their nodes."""
    counts = [tree.node_count for tree in trees]
    splits, features = np.concatenate([t.threshold for t in trees]), np.concatenate([t.feature for t in trees])
    rounded = splits.astype(np.float32)
    rounded = np.where(rounded > splits, np.nextafter(rounded, -np.inf), rounded)
    rights = np.concatenate([(tree.children_right - np.arange(tree.node_count)).clip(0) for tree in trees])
    values = np.where(features < 0, np.concatenate(votes), rounded).astype(np.float32)
    return Forest(
        np.cumsum([0, *counts[:-1]], dtype=np.int32), features.astype(np.int16), values, rights.astype(np.int32)
    )


def check_classes(labels: np.ndarray) -> None:
    if len(np.unique(labels)) < 2:
        raise TextdetError("there is too little to learn from: give more labelled images, or more --scenes")


def random_forest(samples: np.ndarray, labels: np.ndarray, seed: int, threads: int) -> Forest:
    """It gives the chance of a 1, as if both labels were equally common."""
    check_classes(labels)
    most = min(len(labels), MAX_SAMPLES)
    model = RandomForestClassifier(40, min_samples_leaf=max(most // 2500, 2), max_samples=most, random_state=seed)
    trees = [
        part.tree_
        for part in model.set_params(n_jobs=threads, class_weight="balanced").fit(samples, labels).estimators_
    ]
    return forest_of(trees, [tree.value[:, 0, 1] / len(trees) for tree in trees])


def ada_boost(samples: np.ndarray, labels: np.ndarray, seed: int) -> Forest:
    """It gives the weighted vote for a 1, from -1 to 1."""
    check_classes(labels)
    weak = DecisionTreeClassifier(max_depth=4, max_features=0.4)
    model = AdaBoostClassifier(weak, n_estimators=150, learning_rate=0.5, random_state=seed).fit(samples, labels)
    trees, weights = (
        [part.tree_ for part in model.estimators_],
        model.estimator_weights_ / model.estimator_weights_.sum(),
    )
    votes = [weight * (2 * tree.value[:, 0].argmax(axis=1) - 1) for tree, weight in zip(trees, weights, strict=False)]
    return forest_of(trees, votes)
