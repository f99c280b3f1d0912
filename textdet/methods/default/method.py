"""The default method: multi-channel MSER, a region network, a CRF, a line network and the reader's verdict."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import expit

from textdet.geometry import quads_of_boxes, touch_any
from textdet.methods.crf import CrfWeights
from textdet.methods.default.candidates import find_candidates, label_regions, propose_lines
from textdet.methods.default.line_net import MARGIN, split_into_words
from textdet.methods.default.saliency import salient_cells
from textdet.methods.default.verification import lone_characters, rescored
from textdet.methods.default.word_net import score_words
from textdet.methods.stages import Stages
from textdet.planes import Pyramid
from textdet.reading.layout import rows_among
from textdet.reading.line_reader import LineReader, lengthened
from textdet.runtime.models import SALIENCY_FILES, read_manifest
from textdet.runtime.network import Network
from textdet.words import Words

NETWORKS = QUICK_REGION_NET, QUICK_LINE_NET, WORD_NET = "region.int8.onnx", "line.int8.onnx", "word.onnx"
MANIFEST, REGION_NET, LINE_NET = "models.json", "region.onnx", "line.onnx"  # these two are for fine-tuning
QUICK_SALIENCY_NET, SALIENCY_NET = SALIENCY_FILES
FILES = MANIFEST, *NETWORKS, REGION_NET, LINE_NET, *SALIENCY_FILES
MIN_SCORE = 0.55  # as good a mean F over the dev sets as any, with the fewest false words


@dataclass(frozen=True)
class Method:
    region_net: Network
    crf: CrfWeights
    line_net: Network
    word_net: Network
    calibration: list[float]  # a gain and a bias for the word network's logit
    reader: LineReader
    reading_weights: list[float] | None  # for `reading_features`. Models that have none do not read
    saliency_net: Network | None = None  # and those that have none of this search everywhere

    def find(self, pyramid: Pyramid, wanted: np.ndarray | None = None) -> Stages:
        salient = salient_cells(self.saliency_net, pyramid.planes, wanted) if self.saliency_net else None
        found = find_candidates(pyramid, self.region_net, salient)
        is_text = label_regions(found, self.crf)
        lines, may_be_lone = propose_lines(found, is_text), is_text
        if wanted is not None and len(lines):
            row = rows_among(lines)
            lines = lines[np.isin(row, row[touch_any(lengthened(lines, MARGIN).quads, wanted)])]
            may_be_lone = is_text & touch_any(quads_of_boxes(found.regions.boxes), wanted)
        words = score_words(self.word_net, self.calibration, split_into_words(self.line_net, pyramid, lines), found)
        if self.reading_weights:
            words = rescored(self.reader, self.reading_weights, pyramid, words)
            words = Words.concatenate([words, lone_characters(self.reader, pyramid, found, may_be_lone, words)])
        # The regions that the network ruled out come last, so that the graph's indices hold.
        boxes, chances = np.concatenate([found.regions.boxes, found.ruled_out]), expit(found.guesses.logits)
        chances, is_text = (np.pad(column, (0, len(found.ruled_out))) for column in (chances, is_text))
        return Stages(boxes, chances, found.graph.ends, is_text, lines.quads, words)


def load(folder: Path) -> Method:
    fitted = read_manifest(folder / MANIFEST)
    region_net, line_net, word_net = (Network((folder / name).read_bytes()) for name in NETWORKS)
    crf, reader = CrfWeights(**fitted["crf"]), LineReader(folder)
    saliency_net = Network(path.read_bytes()) if (path := folder / QUICK_SALIENCY_NET).exists() else None
    calibration, reading_weights = fitted["calibration"], fitted.get("reading_weights")
    return Method(region_net, crf, line_net, word_net, calibration, reader, reading_weights, saliency_net)
