"""Detections that got no track, as when a caption that had just faded was taken to be still there.

What does not change is not searched again, so they ask for a few more looks themselves.
"""

from dataclasses import dataclass

import numpy as np

from textdet.geometry import boxes_of_quads, touch_any
from textdet.runtime.table import Table

WAIT = 0.55  # seconds: where the picture changes, a regular keyframe comes first
MAX_LOOKS = 3
SURE = 0.8  # the score that a detection needs


@dataclass(frozen=True, eq=False)
class Refusals(Table):
    quads: np.ndarray
    due: np.ndarray
    looks: np.ndarray  # in a row

    @classmethod
    def empty(cls) -> "Refusals":
        return cls(np.empty((0, 4, 2)), np.empty(0), np.empty(0, int))

    def after_search(self, looked_at: np.ndarray, quads: np.ndarray, scores: np.ndarray, time: float) -> "Refusals":
        """`looked_at` is a mask of these, and `quads` are the detections that were refused this time."""
        quads = quads[scores > SURE]
        looks = np.ones(len(quads), int)
        for count in range(1, MAX_LOOKS + 1):
            looks[touch_any(quads, boxes_of_quads(self.quads[self.looks == count]))] = count + 1
        new = Refusals(quads, np.full(len(quads), time + WAIT), looks)
        return Refusals.concatenate([self[~looked_at & (self.due > time)], new[looks <= MAX_LOOKS]])

    def due_between(self, start: float, stop: float) -> np.ndarray:
        return self.quads[(start < self.due) & (self.due <= stop)]
