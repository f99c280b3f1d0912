"""Text or not, for all regions at once: a conditional random field, solved exactly by a minimum cut."""

from dataclasses import dataclass

import maxflow
import numpy as np

from textdet.methods.graph import Graph
from textdet.methods.guesses import Guesses

MIN_LOGIT = -3.0  # no neighbour saves a region that the network is this sure of, so it stays out of the field
# The line network drops a false line, but cannot find one that is dropped here: lean towards text.
TEXT_BONUS = 0.8
RECOVERY_LOGIT = -1.5


@dataclass(frozen=True)
class CrfWeights:
    """Fitted by `textdet train`."""

    gain: float  # the cost of calling a region not text is gain * logit + bias
    bias: float
    bond: float  # the cost of parting two neighbours is exp(bond - slopes . differences)
    slopes: list[float]
    context: list[float]  # the logit of a rejected region is context . `context_features`


def minimum_cut(unary: np.ndarray, ends: np.ndarray, pairwise: np.ndarray) -> np.ndarray:
    """The labels that cost least, where node i pays `unary[i]` if False and an edge pays if its ends differ."""
    if not len(unary):
        return np.zeros(0, bool)
    flow = maxflow.GraphFloat(len(unary), len(ends))
    nodes = flow.add_nodes(len(unary))
    flow.add_grid_tedges(nodes, np.maximum(-unary, 0), np.maximum(unary, 0))
    if len(ends):
        flow.add_edges(ends[:, 0], ends[:, 1], pairwise, pairwise)
    flow.maxflow()
    return flow.get_grid_segments(nodes)


def label_by_min_cut(graph: Graph, guesses: Guesses, weights: CrfWeights, bonus: float = TEXT_BONUS) -> np.ndarray:
    unary = weights.gain * guesses.logits.astype(float) + weights.bias + bonus
    return minimum_cut(unary, graph.ends, np.exp(weights.bond - graph.differences() @ weights.slopes))


def context_features(is_text: np.ndarray, graph: Graph, guesses: Guesses) -> tuple[np.ndarray, np.ndarray]:
    """Each rejected region beside an accepted one, and (m, 10): their differences, their logits and a constant."""
    border = graph[is_text[graph.ends].sum(axis=1) == 1]
    rejected, accepted = np.where(is_text[border.ends[:, :1]], border.ends[:, ::-1], border.ends).T
    logits = guesses.logits[rejected], guesses.logits[accepted]
    return rejected, np.column_stack([border.differences(), *logits, np.ones(len(border))])


def recover_missing(is_text: np.ndarray, graph: Graph, guesses: Guesses, weights: CrfWeights) -> np.ndarray:
    """Also accept each region that is likely enough to be text, given that a neighbour is."""
    rejected, features = context_features(is_text, graph, guesses)
    recovered = is_text.copy()
    recovered[rejected[features @ weights.context > RECOVERY_LOGIT]] = True
    return recovered
