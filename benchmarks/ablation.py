"""What each part of a method earns: its figures with that part left out, and its CPU time an image.

python benchmarks/ablation.py default DATA/photos/dev/{focused,incidental,digital,notext}
python benchmarks/ablation.py crf,cluster DATA/photos/test/icdar2013
"""

import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from stream.cli.terminal import print_table
from textdet import Detector, Planes, Words, read_image
from textdet.detector import find_words
from textdet.evaluation.labels import labelled_images
from textdet.evaluation.measures import MEASURES, Tally, comparable_quads
from textdet.methods import Finder
from textdet.methods.default.candidates import find_candidates, label_regions, propose_lines
from textdet.methods.stages import Stages
from textdet.planes import Pyramid

NEVER = [0.0] * 9 + [-99.0]  # a context rule that recovers nothing


@dataclass
class Colourless:
    method: Finder

    def find(self, pyramid: Pyramid, wanted: np.ndarray | None = None) -> Stages:
        y, u, _ = pyramid.planes.channels
        return self.method.find(
            Pyramid(Planes(y, np.full_like(u, 128), np.full_like(u, 128)), enlarged=pyramid.enlarged)
        )


@dataclass
class LinesAsWords:
    method: Any

    def find(self, pyramid: Pyramid, wanted: np.ndarray | None = None) -> Stages:
        found = find_candidates(pyramid, self.method.region_net)
        lines = propose_lines(found, is_text := label_regions(found, self.method.crf))
        words = Words(lines.quads, lines.scores**8, np.arange(len(lines)))  # with no later check, only sure ones stay
        return Stages(found.regions.boxes, found.guesses.logits, found.graph.ends, is_text, lines.quads, words)


def variants(name: str, whole: Any) -> Iterator[tuple[str, Finder]]:
    yield "whole", whole
    if name == "default":
        yield "without saliency", replace(whole, saliency_net=None)
        yield "without colour", Colourless(whole)
        yield "without the CRF", replace(whole, crf=replace(whole.crf, bond=-99))
        yield "without context", replace(whole, crf=replace(whole.crf, context=NEVER))
        yield "without either", replace(whole, crf=replace(whole.crf, bond=-99, context=NEVER))
        yield "without reading", replace(whole, reading_weights=None)
        yield "without the line network", LinesAsWords(whole)
    elif name == "crf":
        yield "CNN", replace(whole, bonds=[0] * 4, context_chance=1)
        yield "CNN + context", replace(whole, bonds=[0] * 4)
        yield "CNN + CRF", replace(whole, context_chance=1)
        yield "binary image alone", replace(whole, shares=(1, 0))
        yield "grey image alone", replace(whole, shares=(0, 1))
    else:
        yield "one channel", replace(whole, channels=1)


def main(methods: list[str], folders: list[Path]) -> None:
    cv2.setNumThreads(1)
    rows: list[tuple] = [
        ("folder", "method", "variant", "DetEval P", "R", "F", "competition", "IoU F", "words", "CPU ms")
    ]
    for folder in folders:
        photos = [(Planes.from_rgb(read_image(path)), labels) for path, labels in labelled_images(folder)]
        for name in methods:
            detector = Detector(method=name)
            detector.detect(photos[0][0])
            for variant, finder in variants(name, detector.finder):
                began = time.process_time()
                found = [(labels, find_words(finder, planes, detector.min_score).words) for planes, labels in photos]
                cost = round(1000 * (time.process_time() - began) / len(photos))
                deteval, iou, competition = (
                    sum((match(labels, comparable_quads(labels, words)) for labels, words in found), Tally())
                    for match in MEASURES.values()
                )
                figures = deteval.precision, deteval.recall, deteval.f, competition.f, iou.f, iou.found, cost
                rows.append((folder.name, name, variant, *figures))
    print_table(rows)


if __name__ == "__main__":
    main(sys.argv[1].split(","), [Path(name) for name in sys.argv[2:]])
