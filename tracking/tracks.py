"""The words being followed: one row each, changed in place."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from textdet.geometry import heights
from textdet.reading.words import ReadWords
from textdet.runtime.table import Table
from tracking.appearance import IN_PLACE, MAX_CELLS, compare, has_edges, templates_of
from tracking.picture import Picture
from tracking.templates import TEMPLATE

DETECTED, TRACKED, PREDICTED = range(3)  # origins
# States. A hidden word is lost or covered: it moves on with the scene, and is looked for. One that is gone stood
# still until it was replaced or taken away, and can only come back in its place.
IN_SIGHT, HIDDEN, GONE, ENDED = range(4)

# Similarities: see `Matches`.
VISIBLE = 0.45  # a word in sight stays so down to this
SUDDEN_DROP = 0.3  # unless it falls by this much at once, as when another takes its place
FOUND_AGAIN = 0.75  # a lost word needs this much, since a search will find something a little like it
EVERY_LETTER = 0.55  # and this much in each letter, since short words in one font are much alike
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
    # Kept by `Tracker`, from keyframes.
    identities: np.ndarray
    templates: np.ndarray
    texts: np.ndarray  # as the line reader saw it; "" if it did not
    text_scores: np.ndarray
    detected_at: np.ndarray
    cut_off: np.ndarray  # by the picture's edge, when detected
    votes: np.ndarray  # for this box, against detections that cut the text another way
    misses: np.ndarray  # in a row
    seen_at: np.ndarray

    # Kept by `LineIds`.
    lines: np.ndarray

    # Kept by `Follower`, from frame to frame.
    states: np.ndarray
    origins: np.ndarray
    quads: np.ndarray
    velocities: np.ndarray  # of each corner, in px / s
    still: np.ndarray
    still_for: np.ndarray  # seconds; minus infinity once it has moved
    with_scene: np.ndarray  # it moves as some large part of the picture does
    settled: np.ndarray  # the similarity to the template when the box was last placed
    place_cells: np.ndarray  # the same, letter by letter, of whatever was in its place on the last frame

    # Kept by `overlays`.
    similarity: np.ndarray  # to the template, when last seen
    cells: np.ndarray  # the same, letter by letter
    jitter: np.ndarray  # how much those have lately changed from frame to frame
    changed_at: np.ndarray
    place_texts: np.ndarray  # what its place said when it went
    vacated: np.ndarray  # its whole line went then
    restless: np.ndarray  # letters keep changing, as in a running counter

    @classmethod
    def start(cls, identities: Sequence[Identity], picture: Picture, words: ReadWords) -> Self:
        kinds: dict[str, Any] = {"templates": TEMPLATE} | dict.fromkeys(["lines", "origins", "states"], int)
        kinds |= dict.fromkeys(["identities", "texts", "place_texts"], object)
        kinds |= dict.fromkeys(["still", "with_scene", "restless", "vacated", "cut_off"], bool)
        kinds |= dict.fromkeys(["quads", "velocities"], (float, (4, 2)))
        kinds |= dict.fromkeys(["cells", "place_cells"], (float, MAX_CELLS))
        tracks = cls(*(np.zeros(len(words), kinds.get(field.name, float)) for field in fields(cls)))
        tracks.identities[:], tracks.jitter[:], tracks.place_texts[:] = identities, FIRST_JITTER, ""
        tracks.texts[:], tracks.text_scores[:] = words.texts, words.text_scores
        tracks.still[:] = tracks.with_scene[:] = True
        tracks.rebase(np.arange(len(words)), picture, words.quads)
        return tracks

    def rebase(self, rows: np.ndarray, picture: Picture, quads: np.ndarray) -> None:
        """Take `quads` on this picture for these words from now on."""
        if not len(rows):
            return
        self.templates[rows] = templates_of(picture, quads)
        own = compare(self.templates, picture, quads, np.ones(len(rows), bool), IN_PLACE, rows)
        self.similarity[rows] = self.settled[rows] = own.similarity
        self.quads[rows], self.cells[rows], self.origins[rows] = quads, own.cells, DETECTED
        self.states[rows], self.cut_off[rows] = IN_SIGHT, touch_edge(quads, picture)
        self.detected_at[rows] = self.seen_at[rows] = picture.time

    @property
    def visible(self) -> np.ndarray:
        return self.states == IN_SIGHT

    @property
    def anchored(self) -> np.ndarray:
        return self.still_for > ANCHORED_SECONDS

    @property
    def followable(self) -> np.ndarray:
        return has_edges(self.templates)

    def would_leap(self, quads: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        known = self.quads[rows]
        return self.anchored[rows] & (np.abs(centres(quads - known)).max(axis=1) > LEAP * heights(known))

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
