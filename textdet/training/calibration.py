"""Scores that mean what they say, fitted on photos that the networks have not seen (Platt scaling)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import logit

from textdet.detector import find_words
from textdet.evaluation.labels import Labels
from textdet.evaluation.measures import judge_by_iou
from textdet.images import read_image
from textdet.methods.default.method import Method
from textdet.methods.default.verification import AS_SCORED, DOUBTFUL, doubtful, reading_features
from textdet.planes import Planes, Pyramid
from textdet.training.logistic import fit_logistic
from textdet.words import Words

LEAST_SCORE = 0.2  # nobody keeps fainter words, and they would outnumber the rest

Photos = Sequence[tuple[Path, Labels]]


def _judged_words(method: Method, photos: Photos, least_score: float) -> Iterator[tuple[Planes, Words, np.ndarray]]:
    """Each photo, those of its words that count, and which of them are right."""
    for path, labels in photos:
        if not labels.whole_lines:
            words = find_words(method, planes := Planes.from_rgb(read_image(path)), least_score).words
            counts, matched = judge_by_iou(labels, words.quads)
            yield planes, words[counts], matched[counts]


def _calibration(method: Method, photos: Photos) -> list[float]:
    logits, right = [np.empty(0)], [np.empty(0)]
    for _, words, matched in _judged_words(method, photos, LEAST_SCORE):
        logits.append(logit(words.scores.clip(max=1 - 1e-6)))
        right.append(matched)
    features = np.concatenate(logits)
    return fit_logistic(np.column_stack([features, np.ones(len(features))]), np.concatenate(right), np.array([1.0, 0]))


def fit_reading_weights(method: Method, photos: Photos) -> list[float]:
    features, right = [np.empty((0, len(AS_SCORED)))], [np.empty(0)]
    for planes, words, matched in _judged_words(replace(method, reading_weights=None), photos, DOUBTFUL[0]):
        features.append(reading_features(method.reader, Pyramid(planes), words[doubtful(words)]))
        right.append(matched[doubtful(words)])
    return fit_logistic(np.concatenate(features), np.concatenate(right), np.array(AS_SCORED, float))


def calibrated(method: Method, photos: Photos) -> Method:
    """With a gain and a bias for the word network's logit, and then weights for what the reader adds to that."""
    method = replace(
        method, calibration=_calibration(replace(method, calibration=[1, 0], reading_weights=None), photos)
    )
    return replace(method, reading_weights=fit_reading_weights(method, photos))
