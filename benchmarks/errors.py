"""Which stage lost each missed word, what the false ones are, and whether scores mean what they say.

python benchmarks/errors.py DATA/photos/dev/{focused,incidental,digital,notext}
"""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from stream.cli.terminal import print_table
from textdet import Detector, read_image
from textdet.evaluation.labels import Labels, labelled_images
from textdet.evaluation.measures import MIN_IOU, judge_by_iou
from textdet.geometry import areas, heights, intersections, ious, quads_of_boxes
from textdet.methods.stages import Stages

LEAST_SCORE = 0.02
MISSED = "no region", "labelled not text", "no line", "line network saw none", "score too low", "cut wrongly"
FALSE = "false, on text", "false, off text"
SCORE_BANDS = 0.3, 0.5, 0.7, 0.85, 0.95, 1.0001


def causes(labels: Labels, stages: Stages, min_score: float) -> Iterator[str]:
    truths, words = labels.quads[~labels.ignored], stages.words
    sure, regions = words.quads[words.scores >= min_score], quads_of_boxes(stages.regions)
    if np.array_equal(labels.quads[:, 0, 1], labels.quads[:, 1, 1]):
        sure = quads_of_boxes(words.boxes[words.scores >= min_score])
    for truth in truths[~(ious(truths, sure) >= MIN_IOU).any(axis=1)][:, None]:
        letters = (intersections(truth, regions)[0] > 0.5 * areas(regions)) & (heights(regions) > 0.3 * heights(truth))
        on_line, seen, kept = (
            intersections(truth, q).sum() > 0.3 * areas(truth)[0] for q in (stages.lines, words.quads, sure)
        )
        failed = [not letters.any(), not stages.is_text[letters].any(), not on_line, True]
        yield MISSED[5 if kept else 4 if seen else 3 if on_line else failed.index(True)]
    counts, matched = judge_by_iou(labels, sure)
    for quad in sure[counts & ~matched][:, None]:
        yield FALSE[int(intersections(quad, labels.quads).sum() < 0.3 * areas(quad)[0])]


def main(folders: list[Path]) -> None:
    lenient, min_score = Detector(min_score=LEAST_SCORE), Detector().min_score
    tallies, judged = [Counter[str]() for _ in folders], []
    for folder, tally in zip(folders, tallies, strict=True):
        for path, labels in labelled_images(folder):
            stages = lenient.explain(read_image(path))
            tally.update(causes(labels, stages, min_score))
            counts, matched = judge_by_iou(labels, stages.words.quads)
            judged.append(np.stack([stages.words.scores, matched])[:, counts])
    print_table([("cause", *(f.name for f in folders)), *((c, *(t[c] for t in tallies)) for c in MISSED + FALSE)])
    scores, right = np.hstack(judged)
    bands = [(low, (scores >= low) & (scores < high)) for low, high in pairwise(SCORE_BANDS)]
    rows = [(low, int(band.sum()), float(scores[band].mean()), float(right[band].mean())) for low, band in bands]
    print_table([("scores from", "words", "mean score", "share right"), *rows])


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
