"""Regions that may be text, with all that the CRF needs to know of them."""

from dataclasses import dataclass

import numpy as np

from textdet.methods.crf import MIN_LOGIT, TEXT_BONUS, CrfWeights, label_by_min_cut, recover_missing
from textdet.methods.default.region_net import judge_regions
from textdet.methods.graph import Graph, neighbour_graph
from textdet.methods.guesses import Guesses
from textdet.methods.lines import Lines, group_into_lines
from textdet.mser.cells import Cells
from textdet.mser.patches import cut_patches
from textdet.mser.regions import Regions, extract_regions
from textdet.planes import Pyramid
from textdet.runtime.network import Network


@dataclass(frozen=True)
class Candidates:
    regions: Regions
    patches: np.ndarray
    guesses: Guesses
    graph: Graph
    ruled_out: np.ndarray  # (k, 4) the boxes of the other regions


def find_candidates(pyramid: Pyramid, net: Network, salient: Cells | None = None) -> Candidates:
    regions, trees = extract_regions(pyramid, on=salient)
    patches = cut_patches(pyramid, trees, regions)
    guesses = judge_regions(net, patches, regions)
    kept, ruled_out = np.flatnonzero(guesses.logits > MIN_LOGIT), regions.boxes[guesses.logits <= MIN_LOGIT]
    regions, patches, guesses = regions[kept], patches[kept], guesses[kept]
    return Candidates(regions, patches, guesses, neighbour_graph(pyramid.planes, regions, patches, guesses), ruled_out)


def label_regions(found: Candidates, weights: CrfWeights, bonus: float = TEXT_BONUS) -> np.ndarray:
    is_text = label_by_min_cut(found.graph, found.guesses, weights, bonus)
    return recover_missing(is_text, found.graph, found.guesses, weights)


def propose_lines(found: Candidates, is_text: np.ndarray) -> Lines:
    return group_into_lines(found.regions, found.guesses, found.graph, is_text)
