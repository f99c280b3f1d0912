import itertools

import numpy as np
import pytest
from scipy.special import expit

from textdet.methods.crf import CrfWeights, label_by_min_cut, minimum_cut, recover_missing
from textdet.methods.graph import Graph
from textdet.methods.guesses import Guesses
from textdet.training.logistic import fit_logistic


@pytest.mark.parametrize("seed", range(60))
def test_minimum_cut_agrees_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 10)
    ends = np.array([pair for pair in itertools.combinations(range(count), 2) if rng.random() < 0.4], int).reshape(
        -1, 2
    )
    unary, pairwise = rng.normal(0, 2, count), rng.exponential(1, len(ends))

    def cost(labels):
        return unary[~labels].sum() + pairwise[labels[ends[:, 0]] != labels[ends[:, 1]]].sum()

    least = min(cost(np.array(labels)) for labels in itertools.product([False, True], repeat=count))
    assert cost(minimum_cut(unary, ends, pairwise)) == pytest.approx(least)


def chain(count, **differences):
    """Regions in a row, each the twin of the next but for `differences`."""
    ends = np.column_stack([np.arange(count - 1), np.arange(1, count)])
    names = "colour", "shape", "stroke", "gap", "offset", "height", "turn"
    return Graph(ends, *(np.array(differences.get(name, [0.0] * (count - 1))) for name in names))


def test_like_neighbours_carry_a_doubtful_letter_and_unlike_ones_do_not():
    guesses = Guesses(np.array([5, -3, 5]), np.zeros((3, 2)), np.ones(3), np.zeros(3))
    weights = CrfWeights(gain=1, bias=0, bond=0.5, slopes=[3] * 7, context=[])
    assert label_by_min_cut(chain(3), guesses, weights).tolist() == [True, True, True]
    assert label_by_min_cut(chain(3, colour=[1, 1]), guesses, weights).tolist() == [True, False, True]


def test_recovery_takes_one_step_to_a_like_neighbour():
    is_text = np.array([False, True, False, False])
    guesses = Guesses(np.array([-1, 3, -1, -1]), np.zeros((4, 2)), np.ones(4), np.zeros(4))
    weights = CrfWeights(1, 0, 0, [], context=[-9] * 7 + [1, 0, 1])
    assert recover_missing(is_text, chain(4, offset=[1, 0, 0]), guesses, weights).tolist() == [False, True, True, False]


def test_logistic_regression_finds_the_weights_that_made_its_examples():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(20000, 3))
    truths = rng.random(len(features)) < expit(features @ [2, -1, 0.5])
    assert fit_logistic(features, truths, np.zeros(3)) == pytest.approx([2, -1, 0.5], abs=0.08)
