"""Scores that mean what they say, fitted on photos that the networks have not seen (Platt scaling)."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import logit

from textdet.detector import find_words
from textdet.evaluation.labels import Labels
from textdet.evaluation.measures import judge_by_iou
from textdet.images import read_image
from textdet.methods.default.method import Method
from textdet.planes import Planes
from textdet.training.logistic import fit_logistic

LEAST_SCORE = 0.2  # nobody keeps fainter words, and they would outnumber the rest


def calibrate(method: Method, photos: Sequence[tuple[Path, Labels]]) -> list[float]:
    """The gain and the bias for the word network's logit."""
    raw, logits, right = replace(method, calibration=[1, 0]), [np.empty(0)], [np.empty(0)]
    for path, labels in photos:
        if not labels.whole_lines:
            words = find_words(raw, Planes.from_rgb(read_image(path)), LEAST_SCORE).words
            counts, matched = judge_by_iou(labels, words.quads)
            logits.append(logit(words.scores[counts].clip(max=1 - 1e-6)))
            right.append(matched[counts])
    features = np.concatenate(logits)
    return fit_logistic(np.column_stack([features, np.ones(len(features))]), np.concatenate(right), np.array([1.0, 0]))
