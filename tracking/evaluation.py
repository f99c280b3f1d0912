"""Tracks against true ones, by the CLEAR and identity measures at IoU 0.5."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import motmetrics
import numpy as np

from textdet.evaluation.measures import MIN_IOU, outside_ignored
from textdet.geometry import ious

FrameWords = Sequence[dict[str, Any]]  # as in a track file: each has "track" and "quad", and may have "ignore"


@dataclass(frozen=True)
class TrackScores:
    mota: float
    idf1: float
    switches: int
    misses: int
    false_words: int


def _quads(words: FrameWords) -> np.ndarray:
    return np.array([word["quad"] for word in words], float).reshape(-1, 4, 2)


def score_tracks(videos: Iterable[Iterable[tuple[FrameWords, FrameWords]]]) -> TrackScores:
    """Pooled over videos, each given as the true and the found words of its frames."""
    tallies = []
    for frames in videos:
        tally = motmetrics.MOTAccumulator(auto_id=True)
        for truth, found in frames:
            wanted = [word for word in truth if not word.get("ignore")]
            counts = outside_ignored(_quads(found), _quads([word for word in truth if word.get("ignore")]))
            overlap = ious(_quads(wanted), _quads(found)[counts])
            found_ids = [word["track"] for word, counted in zip(found, counts, strict=True) if counted]
            tally.update(
                [word["track"] for word in wanted],
                found_ids,
                np.where(overlap >= MIN_IOU, 1 - overlap, np.nan),
            )
        tallies.append(tally)
    names = ["mota", "idf1", "num_switches", "num_misses", "num_false_positives"]
    mota, idf1, *errors = (
        motmetrics.metrics.create().compute_many(tallies, metrics=names, generate_overall=True).iloc[-1]
    )
    return TrackScores(float(mota), float(idf1), *map(int, errors))
