"""Logistic regression."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit


def fit_logistic(features: np.ndarray, truths: np.ndarray, prior: np.ndarray) -> list[float]:
    """Weights that make `features @ weights` the logit of `truths`. With few examples they stay near `prior`."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, change = features @ weights, weights - prior
        value = (np.logaddexp(0, logits) - truths * logits).sum() + change @ change / 2
        return value, (expit(logits) - truths) @ features + change

    return minimize(loss, prior, jac=True, method="L-BFGS-B").x.round(4).tolist()
