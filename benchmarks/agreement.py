"""How far textdet and PP-OCRv6 agree on sampled frames of real, unlabelled clips. The labels are thus a model's.

python benchmarks/agreement.py DATA/clips/*.mp4

The detector keeps the words that it would hand to the tracker. Leave out clips that have no text.
"""

import sys
from pathlib import Path

import numpy as np
import peer
from timing import sampled

from stream.cli.terminal import print_table
from stream.pipeline.detection import MIN_SCORE
from textdet import Detector
from textdet.geometry import areas, intersections

FRAMES = 8


def agreed(ours: np.ndarray, words: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Its words with a third or more under ours, all its words, our words mostly on its boxes, and all ours."""
    found = intersections(words, ours).sum(axis=1) >= areas(words) / 3
    backed = intersections(ours, lines).sum(axis=1) > areas(ours) / 2
    return np.array([found.sum(), len(found), backed.sum(), len(backed)])


def main(videos: list[Path]) -> None:
    detector, rows = Detector(min_score=MIN_SCORE), []
    for video in videos:
        frames = [(detector.detect(rgb), *peer.words_and_lines(rgb)) for rgb in sampled(video, FRAMES)[0]]
        found, theirs, backed, ours = sum(agreed(*(words.quads for words in frame)) for frame in frames).tolist()
        rows.append((video.stem, theirs, found / theirs if theirs else np.nan, ours, backed / ours if ours else np.nan))
    found, backed = np.nanmean([row[2::2] for row in rows], axis=0).tolist()
    print_table([("clip", "its words", "we find", "our words", "on its boxes"), *rows, ("mean", "", found, "", backed)])


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
