"""textdet and PP-OCRv6 side by side: accuracy and CPU time on folders of labelled photos.

    pip install ".[bench]"
    python benchmarks/peer.py DATA/photos/dev/focused DATA/photos/dev/incidental

Both run on one thread, in turn on each decoded image, after a warm-up. The peer pads its word boxes, so it is
also scored with their tops and bottoms trimmed.
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from stream.terminal import print_table
from textdet import Detector, read_image
from textdet.evaluation import MEASURES, Tally
from textdet.labels import labelled_images

TRIM = {"DetEval": 0.10, "IoU 0.5": 0.15}  # of the height, off each side: the peer's best on the dev sets


def trimmed(quads: np.ndarray, share: float) -> np.ndarray:
    return quads + share * (quads[:, ::-1] - quads)


def main(folders: list[Path]) -> None:
    cv2.setNumThreads(1)
    detector = Detector()
    from rapidocr import RapidOCR  # after ours, which turns off onnxruntime's telemetry

    one_thread = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}
    ocr = RapidOCR(params={"Global.log_level": "error", **one_thread})

    def peer(rgb: np.ndarray) -> np.ndarray:
        lines = getattr(ocr(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), return_word_box=True), "word_results", ())
        quads = [word[2] for line in lines for word in line if isinstance(word, tuple) and word[2]]
        return np.array(quads, np.float32).reshape(-1, 4, 2)

    methods = {"textdet": lambda rgb: detector.detect(rgb).quads, "PP-OCRv6": peer}
    rows: list[tuple] = [("folder", "method", "DetEval F", "IoU F", "words", "CPU ms", "x ours")]
    for folder in folders:
        photos = labelled_images(folder)
        seconds, tallies = defaultdict(float), defaultdict(Tally)
        for method in methods.values():
            method(read_image(photos[0][0]))
        for path, labels in photos:
            image = read_image(path)
            for name, method in methods.items():
                began = time.process_time()
                quads = method(image)
                seconds[name] += time.process_time() - began
                for measure, match in MEASURES.items():
                    tallies[name, measure] += match(labels, quads)
                    if method is peer:
                        tallies[f"{name}, trimmed", measure] += match(labels, trimmed(quads, TRIM[measure]))
        for name in "textdet", "PP-OCRv6, trimmed", "PP-OCRv6":
            spent = seconds[name.split(",")[0]]
            deteval, iou = (tallies[name, measure] for measure in MEASURES)
            cost = round(1000 * spent / len(photos)), f"{spent / seconds['textdet']:.1f}"
            rows.append((folder.name, name, deteval.f, iou.f, iou.found, *cost))
    print_table(rows)


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
