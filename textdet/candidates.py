"""Regions that may be text, with all that the CRF needs to know of them."""

from dataclasses import dataclass

import numpy as np

from textdet.crf import MIN_LOGIT, TEXT_BONUS, CrfWeights, label_by_min_cut, recover_missing
from textdet.graph import Graph, neighbour_graph
from textdet.lines import Lines, group_into_lines
from textdet.network import Network
from textdet.patches import cut_patches
from textdet.planes import Planes, Pyramid
from textdet.region_net import Guesses, judge_regions
from textdet.regions import Regions, extract_regions


@dataclass(frozen=True)
class Candidates:
    regions: Regions
    patches: np.ndarray
    guesses: Guesses
    graph: Graph


def find_candidates(planes: Planes, pyramid: Pyramid, net: Network) -> Candidates:
    regions, trees = extract_regions(planes)
    patches = cut_patches(pyramid, trees, regions)
    guesses = judge_regions(net, patches, regions)
    kept = np.flatnonzero(guesses.logits > MIN_LOGIT)
    regions, patches, guesses = regions[kept], patches[kept], guesses[kept]
    return Candidates(regions, patches, guesses, neighbour_graph(planes, regions, patches, guesses))


def propose_lines(found: Candidates, weights: CrfWeights, bonus: float = TEXT_BONUS) -> Lines:
    is_text = recover_missing(label_by_min_cut(found.graph, found.guesses, weights, bonus), found.graph)
    return group_into_lines(found.regions, found.guesses, found.graph, is_text)
