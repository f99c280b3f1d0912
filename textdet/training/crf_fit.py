"""The CRF's weights, fitted through a few steps of mean-field inference, and then the context rule's."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textdet.methods.crf import CrfWeights, context_features, label_by_min_cut
from textdet.methods.default.candidates import find_candidates
from textdet.methods.graph import Graph
from textdet.methods.guesses import Guesses
from textdet.planes import Pyramid
from textdet.runtime.network import Network
from textdet.training.corpus import load_scene
from textdet.training.logistic import fit_logistic
from textdet.training.region_samples import UNKNOWN, true_guesses


def fit_field(
    costs: Callable[[Tensor], tuple[Tensor, Tensor]],
    start: list[float],
    free: int,
    ends: np.ndarray,
    labels: np.ndarray,
) -> list[float]:
    """The values whose unary and pairwise `costs` best give the labels. All but the first `free` stay positive."""
    is_text, (a, b) = torch.from_numpy(labels), torch.from_numpy(ends).T
    known, values = is_text != UNKNOWN, torch.tensor(start, requires_grad=True)
    optimiser = torch.optim.Adam([values], lr=0.08)
    for _ in range(150):
        unary, bonds = costs(values)
        belief = unary
        for _ in range(3):
            lean = torch.tanh(belief / 2)
            belief = unary.index_add(0, a, bonds * lean[b]).index_add(0, b, bonds * lean[a])
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(belief[known], is_text[known]).backward()
        optimiser.step()
        values.data[free:].clamp_(min=0)
    return [round(value, 4) for value in values.tolist()]


def _fit_weights(guesses: Guesses, graph: Graph, truth: np.ndarray) -> CrfWeights:
    logits, differences = torch.from_numpy(guesses.logits), torch.from_numpy(graph.differences()).float()

    def costs(values: Tensor) -> tuple[Tensor, Tensor]:
        return values[0] * logits + values[1], torch.exp(values[2] - differences @ values[3:])

    gain, bias, bond, *slopes = fit_field(costs, [1.0, 0.0, -0.5] + [1.0] * differences.shape[1], 3, graph.ends, truth)
    return CrfWeights(gain, bias, bond, slopes, context=[])


def fit_crf(scenes: Iterable[Path], net: Network) -> CrfWeights:
    parts, count = [], 0
    for scene in map(load_scene, scenes):
        if not scene.partial:
            found = find_candidates(Pyramid(scene.planes), net)
            truth = true_guesses(scene, found.regions, found.patches).logits
            parts.append((found.guesses, replace(found.graph, ends=found.graph.ends + count), truth))
            count += len(truth)
    all_guesses, graphs, truths = zip(*parts, strict=True)
    guesses, graph, truth = Guesses.concatenate(all_guesses), Graph.concatenate(graphs), np.concatenate(truths)
    weights = _fit_weights(guesses, graph, truth)
    rejected, features = context_features(label_by_min_cut(graph, guesses, weights), graph, guesses)
    known = truth[rejected] != UNKNOWN
    return replace(weights, context=fit_logistic(features[known], truth[rejected][known], np.zeros(features.shape[1])))
