"""Found words against labelled ones, by DetEval and by IoU."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from textdet.evaluation.labels import Labels
from textdet.geometry import areas, boxes_of_quads, intersections, ious, quads_of_boxes
from textdet.words import Words

# From Wolf and Jolion (2006), as the ICDAR 2013 competition set them.
AREA_RECALL, AREA_PRECISION, SPLIT_CREDIT = 0.8, 0.4, 0.8
MIN_IOU = 0.5


@dataclass(frozen=True)
class Tally:
    """Counts that add up over images."""

    truths: int = 0
    found: int = 0
    recalled: float = 0
    correct: float = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def recall(self) -> float:
        return self.recalled / self.truths if self.truths else 0.0

    @property
    def precision(self) -> float:
        return self.correct / self.found if self.found else 0.0

    @property
    def f(self) -> float:
        return 2 * self.recall * self.precision / (self.recall + self.precision or 1)


def _upright(quads: np.ndarray, extra: int = 0) -> np.ndarray:
    return quads_of_boxes(boxes_of_quads(quads) + np.array([0, 0, extra, extra], np.float32))


def comparable_quads(labels: Labels, words: Words) -> np.ndarray:
    """The words' quads or, where the labels are of whole lines, the tightest turned box round each line."""
    if not labels.whole_lines:
        return words.quads
    corners = [words.quads[words.lines == line].reshape(-1, 2).astype(np.float32) for line in np.unique(words.lines)]
    return np.array([cv2.boxPoints(cv2.minAreaRect(points)) for points in corners]).reshape(-1, 4, 2)


def outside_ignored(found: np.ndarray, ignored: np.ndarray, share: float = 0.5) -> np.ndarray:
    """Which found quads count: those with no more than `share` of their area on any ignored one."""
    return np.asarray((intersections(ignored, found) <= share * areas(found)).all(axis=0))


def judge_by_iou(labels: Labels, found: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which found quads count, and which have a label to themselves at IoU 0.5: upright, if all labels are."""
    if np.array_equal(labels.quads, _upright(labels.quads)) and not labels.whole_lines:
        found = _upright(found)
    counts = outside_ignored(found, labels.quads[labels.ignored])
    close = (ious(labels.quads[~labels.ignored], found) >= MIN_IOU) & counts
    rows, columns = linear_sum_assignment(close, maximize=True)
    return counts, np.isin(np.arange(len(found)), columns[close[rows, columns]])


def match_iou(labels: Labels, found: np.ndarray) -> Tally:
    counts, matched = judge_by_iou(labels, found)
    return Tally(int((~labels.ignored).sum()), int(counts.sum()), int(matched.sum()), int(matched.sum()))


def match_deteval(labels: Labels, found: np.ndarray, extra: int = 0) -> Tally:
    """Matches of upright boxes: one to one, then words found in pieces, then several words in one box.

    The competition's script counts both end pixels of a side, which makes it an `extra` pixel longer.
    """
    labelled, found = _upright(labels.quads, extra), _upright(found, extra)
    truths, found = labelled[~labels.ignored], found[outside_ignored(found, labelled[labels.ignored], AREA_PRECISION)]
    shared = intersections(truths, found)
    recall, precision = (
        shared / np.maximum(areas(truths), 1e-6)[:, None],
        shared / np.maximum(areas(found), 1e-6),
    )
    covers, fits, touches = recall >= AREA_RECALL, precision >= AREA_PRECISION, shared > 0

    alone = covers & fits & (touches.sum(axis=0) == 1) & (touches.sum(axis=1) == 1)[:, None]
    recalled, correct = alone.any(axis=1).astype(float), alone.any(axis=0).astype(float)
    for truth in np.flatnonzero(recalled == 0):
        pieces = fits[truth] & (correct == 0)
        if recall[truth, pieces].sum() >= AREA_RECALL:
            recalled[truth] = correct[pieces] = 1 if pieces.sum() == 1 else SPLIT_CREDIT
    for box in np.flatnonzero(correct == 0):
        words = covers[:, box] & (recalled == 0)
        if precision[words, box].sum() >= AREA_PRECISION:
            recalled[words] = correct[box] = 1
    return Tally(len(truths), len(found), float(recalled.sum()), float(correct.sum()))


MEASURES: dict[str, Callable[[Labels, np.ndarray], Tally]] = {
    "DetEval": match_deteval,
    "IoU 0.5": match_iou,
    "DetEval, competition": partial(match_deteval, extra=1),
}
