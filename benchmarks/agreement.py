"""How far textdet and PP-OCRv6 agree on sampled frames of real, unlabelled clips. The labels are thus a model's.

python benchmarks/agreement.py DATA/clips/*.mp4

"For video" counts the words that the detector would hand to the tracker. Leave out clips that have no text.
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
from textdet.methods.default.method import MIN_SCORE as STILLS_MIN_SCORE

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
        shares = []
        for lowest in MIN_SCORE, STILLS_MIN_SCORE:
            counts = sum(agreed(w.quads[w.scores >= lowest], words.quads, lines.quads) for w, words, lines in frames)
            shares += [part / whole if whole else np.nan for part, whole in counts.reshape(2, 2).tolist()]
        rows.append((video.stem, *shares))
    means = np.nanmean([row[1:] for row in rows], axis=0).tolist()
    head = "clip", "for video: we find", "on its boxes", "for stills: we find", "on its boxes"
    print_table([head, *rows, ("mean", *means)])


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
