"""Word boxes beside PP-OCRv6's, on folders of labelled photos.

python benchmarks/accuracy.py DATA/photos/dev/* DATA/photos/test/icdar2013
"""

import sys
from collections import defaultdict
from pathlib import Path

import peer

from stream.cli.terminal import print_table
from textdet import Detector, read_image
from textdet.evaluation.labels import labelled_images
from textdet.evaluation.measures import MEASURES, Tally, comparable_quads


def main(folders: list[Path]) -> None:
    detector = Detector()
    rows: list[tuple] = [("folder", "method", *(f"{name}: F" for name in MEASURES), "words")]
    for folder in folders:
        tallies: defaultdict[str, defaultdict[str, Tally]] = defaultdict(lambda: defaultdict(Tally))
        for path, labels in labelled_images(folder):
            image = read_image(path)
            ours, theirs = (
                comparable_quads(labels, detector.detect(image)),
                peer.words_and_lines(image)[labels.whole_lines],
            )
            for measure, match in MEASURES.items():
                tallies["textdet"][measure] += match(labels, ours)
                tallies["PP-OCRv6, trimmed"][measure] += match(labels, peer.trimmed(theirs.quads, peer.TRIM[measure]))
                tallies["PP-OCRv6"][measure] += match(labels, theirs.quads)
        for name, by_measure in tallies.items():
            rows.append((folder.name, name, *(tally.f for tally in by_measure.values()), by_measure["IoU 0.5"].found))
    print_table(rows)


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
