"""The words being followed: one row each, changed in place."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from textdet.geometry import heights
from textdet.runtime.table import Table
from tracking.appearance import IN_PLACE, MAX_CELLS, compare, has_edges, templates_of
from tracking.picture import Picture
from tracking.templates import TEMPLATE

DETECTED, TRACKED, PREDICTED = range(3)  # origins

# Similarities: see `Matches`.
VISIBLE = 0.45  # a word in sight stays so down to this
EVERY_LETTER = 0.55  # a lost one needs this much in each letter, since short words in one font are much alike
WHOLE = 0.85  # below this, part of the word may be covered
FIRST_JITTER = 0.02
# A word that has never moved in this long does not leap: the same word close by belongs to the next caption.
ANCHORED_SECONDS, LEAP = 0.06, 0.5  # the leap is in heights


@dataclass(eq=False)
class Identity:
    """What is known of a word, apart from where it is."""

    number: int
    score_sum: float = 0
    hits: int = 0
    misses: int = 0  # keyframes on which it was in sight but not detected

    @property
    def score(self) -> float:
        return self.score_sum / self.hits


@dataclass(frozen=True, eq=False)
class Tracks(Table):
    identities: np.ndarray
    lines: np.ndarray
    origins: np.ndarray
    quads: np.ndarray
    velocities: np.ndarray  # of each corner, in px / s
    visible: np.ndarray
    still: np.ndarray
    still_for: np.ndarray  # seconds; minus infinity once it has moved
    with_scene: np.ndarray  # it moves as some large part of the picture does
    seen_at: np.ndarray

    templates: np.ndarray  # from the last detection
    similarity: np.ndarray  # to that, when last seen
    settled: np.ndarray  # the same, when the box was last placed
    cells: np.ndarray  # the same, letter by letter, when last seen

    jitter: np.ndarray  # how much those have lately changed from frame to frame
    rewritten: np.ndarray  # a letter has changed...
    rewritten_cells: np.ndarray  # ...to this
    changed_at: np.ndarray
    restless: np.ndarray  # letters keep changing, as in a running counter

    detected_at: np.ndarray
    cut_off: np.ndarray  # by the picture's edge, when detected
    votes: np.ndarray  # for this box, against detections that cut the text another way
    misses: np.ndarray  # in a row

    @classmethod
    def start(cls, identities: Sequence[Identity], picture: Picture, quads: np.ndarray) -> Self:
        kinds: dict[str, Any] = {"identities": object, "lines": int, "origins": int, "templates": TEMPLATE}
        kinds |= dict.fromkeys(["visible", "still", "with_scene", "rewritten", "restless", "cut_off"], bool)
        kinds |= dict.fromkeys(["quads", "velocities"], (float, (4, 2)))
        kinds |= dict.fromkeys(["cells", "rewritten_cells"], (float, MAX_CELLS))
        tracks = cls(*(np.zeros(len(quads), kinds.get(field.name, float)) for field in fields(cls)))
        tracks.identities[:], tracks.jitter[:] = identities, FIRST_JITTER
        tracks.still[:] = tracks.with_scene[:] = True
        tracks.rebase(np.arange(len(quads)), picture, quads)
        return tracks

    def rebase(self, rows: np.ndarray, picture: Picture, quads: np.ndarray) -> None:
        """Take `quads` on this picture for these words from now on."""
        if not len(rows):
            return
        self.templates[rows] = templates_of(picture, quads)
        own = compare(self.templates, picture, quads, np.ones(len(rows), bool), IN_PLACE, rows)
        self.similarity[rows] = self.settled[rows] = own.similarity
        self.quads[rows], self.cells[rows], self.origins[rows] = quads, own.cells, DETECTED
        self.visible[rows], self.rewritten[rows], self.cut_off[rows] = True, False, touch_edge(quads, picture)
        self.detected_at[rows] = self.seen_at[rows] = picture.time

    @property
    def followable(self) -> np.ndarray:
        return has_edges(self.templates)

    @property
    def hidden(self) -> np.ndarray:
        """Out of sight, but not given up."""
        return ~self.visible & (self.seen_at > -np.inf)

    def would_leap(self, quads: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        known = self.quads[rows]
        return (self.still_for[rows] > ANCHORED_SECONDS) & (
            np.abs(centres(quads - known)).max(axis=1) > LEAP * heights(known)
        )

    def covered(self, picture: Picture) -> np.ndarray:
        """The words of which a detector might see only part."""
        return self.followable & ((self.similarity < WHOLE) | touch_edge(self.quads, picture))


def touch_edge(quads: np.ndarray, picture: Picture) -> np.ndarray:
    return np.minimum(quads, picture.size - quads).min(axis=(1, 2)) < 0.25 * heights(quads)


def centres(quads: np.ndarray) -> np.ndarray:
    return (quads[..., 0, :] + quads[..., 2, :]) / 2


def distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The largest difference in any coordinate, for each pair of quads."""
    return np.abs(a - b).max(axis=(-2, -1))
