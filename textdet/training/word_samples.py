"""Examples for the word network: what the stages before it find, marked against the labels."""

from pathlib import Path

import numpy as np

from textdet.evaluation.measures import MIN_IOU, outside_ignored
from textdet.geometry import areas, intersections, ious
from textdet.methods.crf import CrfWeights
from textdet.methods.default.candidates import find_candidates, label_regions, propose_lines
from textdet.methods.default.line_net import split_into_words
from textdet.methods.default.word_net import FEATURES, word_features
from textdet.planes import Pyramid
from textdet.runtime.network import Network
from textdet.training.corpus import Scene, load_scene
from textdet.training.files import save_arrays
from textdet.training.region_samples import UNKNOWN

ON_TEXT = 0.4  # the label for a box that lies on text but is not one word: of more use than none


def label_words(scene: Scene, quads: np.ndarray) -> np.ndarray:
    """For each quad: 1 if it matches a label, `ON_TEXT`, 0, or `UNKNOWN` if the labels cannot say."""
    labels = scene.labels
    truths = labels.quads[~labels.ignored]
    on_text = intersections(truths, quads).sum(axis=0) > 0.6 * areas(quads)
    word_labels = np.where((ious(truths, quads) >= MIN_IOU).any(axis=0), 1, ON_TEXT * on_text)
    known = outside_ignored(quads, labels.quads[labels.ignored | labels.whole_lines], 0.3) & (not scene.partial)
    return np.where(known, word_labels, UNKNOWN).astype(np.float32)


def save_word_samples(region_net: Network, crf: CrfWeights, line_net: Network, scene_file: Path, path: Path) -> None:
    scene = load_scene(scene_file)
    pyramid = Pyramid(scene.planes)
    found = find_candidates(pyramid, region_net)
    words = split_into_words(line_net, pyramid, propose_lines(found, label_regions(found, crf)))
    features = word_features(words, found) if len(words) else np.empty((0, FEATURES), np.float32)
    word_labels = label_words(scene, words.quads)
    save_arrays(path, inputs=features[word_labels != UNKNOWN], targets=word_labels[word_labels != UNKNOWN, None])
