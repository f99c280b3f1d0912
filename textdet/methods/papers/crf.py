"""Method `crf`: MSER, a CNN on binary patches, a CRF, context and random forests. Numbers refer to its paper."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import expit

from textdet.geometry import turn_between
from textdet.methods.crf import minimum_cut
from textdet.methods.lines import linked_groups
from textdet.methods.nms import best_of_overlapping
from textdet.methods.papers.blocks import aspects, blocks_of, padded, split_into_words
from textdet.methods.papers.crf_forests import FORESTS, Samples, confidences, word_samples
from textdet.methods.papers.forest import Forest
from textdet.methods.papers.shapes import Shapes, describe, neighbours, ratio
from textdet.methods.stages import Stages
from textdet.mser.component_tree import Tree
from textdet.mser.regions import extract_regions, maximally_stable
from textdet.planes import Pyramid
from textdet.runtime.models import read_manifest
from textdet.runtime.network import Network
from textdet.words import Words

FILES = MANIFEST, MASK_NET, FOREST_FILE = "crf.json", "crf.onnx", "crf.npz"
MIN_SCORE = 0.55
LEVELS = 128
MAX_VARIATION = 0.2  # of a region's area over one level
MIN_HEIGHT = 10  # px
PRIOR = -0.5  # added to the CNN's logit: text is rarer than among its examples
CONTEXT_PASSES = 2  # a letter that is recovered vouches for the next
LINE_SHARE = 0.6  # a word's score is raised this much of the way to its line's: a short word shows the forests little
CNN_SHARE = 0.3  # of a word's score, beside the forests'
BLANK_LENGTH = 0.4  # heights that are counted into a line's mean score, since a lone shape may pass by chance


def find_shapes(pyramid: Pyramid) -> tuple[Shapes, list[Tree]]:
    select = partial(maximally_stable, max_variation=MAX_VARIATION)
    regions, trees = extract_regions(pyramid, planes=1, levels=LEVELS, select=select)
    return describe(pyramid.planes, regions[regions.sizes[:, 1] >= MIN_HEIGHT], trees), trees


def text_chances(net: Network, shapes: Shapes, prior: float = 0) -> np.ndarray:
    """`prior` is added to the CNN's logits."""
    return expit(net(shapes.masks, batch=4)[:, 0].astype(float) + prior) if len(shapes) else np.empty(0)


def _turn(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.nan_to_num(np.abs(turn_between(b, a)))


def edges_of(shapes: Shapes, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that are neighbours (eq. 3), and (m, 4) their similarity in colour, shape, stroke and place (6-10)."""
    (a, b), sizes = pairs.T, shapes.sizes
    distance, larger = np.linalg.norm(shapes.centres[a] - shapes.centres[b], axis=1), ratio(sizes[a], sizes[b])
    near = (
        (distance < 2 * np.maximum(sizes[a], sizes[b]).min(axis=1))
        & (_turn(shapes.orientations[a], shapes.orientations[b]) < np.pi / 6)
        & (larger < 1 / 0.4).all(axis=1)
        & (np.abs(shapes.colours[a, 3] - shapes.colours[b, 3]) < 30)
    )
    differences = [
        np.linalg.norm(shapes.colours[a] - shapes.colours[b], axis=1) / 255,
        larger.mean(axis=1) - 1,
        ratio(shapes.strokes[a], shapes.strokes[b]) - 1,
        distance / np.minimum(sizes[a, 0], sizes[b, 0]),
    ]
    return pairs[near], np.exp(-np.column_stack(differences)[near])


def recover_missing(
    shapes: Shapes, pairs: np.ndarray, is_text: np.ndarray, likely: np.ndarray, size: tuple[int, int]
) -> np.ndarray:
    """Also accept each region that meets the ten constraints of table 1 beside an accepted one."""
    pairs = np.concatenate([pairs, pairs[:, ::-1]])
    (lost, kept), sizes = pairs[(likely & ~is_text)[pairs[:, 0]] & is_text[pairs[:, 1]]].T, shapes.sizes
    distance, (width, height) = np.linalg.norm(shapes.centres[lost] - shapes.centres[kept], axis=1), sizes[lost].T
    fits = (
        (ratio(height, sizes[kept, 1]) <= 2)
        & (ratio(height, width) <= 5)
        & (ratio(shapes.areas[lost], shapes.areas[kept]) <= 8)
        & (ratio(shapes.strokes[lost], shapes.strokes[kept]) <= 1.5)
        & (np.abs(shapes.colours[lost, 3] - shapes.colours[kept, 3]) < 15)
        & ((height > 6) & (height < 0.8 * size[1]))
        & (width < 0.8 * size[0])
        & (_turn(shapes.orientations[lost], shapes.orientations[kept]) < np.radians(40))
        & (distance < 2 * np.minimum(sizes[lost].max(axis=1), sizes[kept].max(axis=1)))
    )
    return is_text | np.isin(np.arange(len(shapes)), lost[fits])


def group_letters(letters: Shapes) -> np.ndarray:
    """Each letter's line, numbered from 0 (eq. 11)."""
    (a, b), sizes = neighbours(letters).T, letters.sizes
    apart = np.abs(letters.boxes[a] - letters.boxes[b]).reshape(-1, 2, 2).max(axis=1) / ((sizes[a] + sizes[b]) / 2)
    linked = (
        ((ratio(sizes[a], sizes[b]) < [8, 2.5]) & (apart < [3.5, 0.6])).all(axis=1)
        & (ratio(letters.strokes[a], letters.strokes[b]) < 2.5)
        & (np.linalg.norm(letters.colours[a] - letters.colours[b], axis=1) < 150)
    )
    return linked_groups(len(letters), a[linked], b[linked])


def _means(group: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.bincount(group, values * weights) / np.bincount(group, weights)


@dataclass(frozen=True)
class Method:
    net: Network
    bonds: list[float]  # lambda times each alpha of eq. 6
    forests: dict[str, Forest]
    prior: float = PRIOR
    context_chance: float = 0.05  # the alpha of table 1, from dev/focused
    shares: tuple[float, float] = 0.47, 0.53  # of the binary and the grey image (eq. 13)

    def propose(self, pyramid: Pyramid) -> tuple[Stages, Samples]:
        """The words before their last check, scored by the CNN alone, and what that check looks at."""
        shapes, trees = find_shapes(pyramid)
        chances, pairs = text_chances(self.net, shapes, self.prior), neighbours(shapes)
        edges, similarity = edges_of(shapes, pairs)
        is_text = minimum_cut(2 * chances - 1, edges, similarity @ self.bonds)
        for _ in range(CONTEXT_PASSES):
            is_text = recover_missing(shapes, pairs, is_text, chances > self.context_chance, pyramid.planes.size)
        letters = shapes[is_text]
        line = group_letters(letters)
        lines = blocks_of(letters, line, np.zeros(line.max(initial=-1) + 1))
        word, line_of_word = split_into_words(pyramid, letters, line, lines)
        quads = blocks_of(letters, word, np.zeros(len(line_of_word)))
        words = Words(quads, _means(word, chances[is_text], letters.sizes[:, 0]), line_of_word)
        stages = Stages(shapes.boxes, chances, edges, is_text, lines, words)
        return stages, word_samples(pyramid, trees, letters, word, quads)

    def find(self, pyramid: Pyramid, wanted: np.ndarray | None = None) -> Stages:
        stages, samples = self.propose(pyramid)
        quads, line = stages.words.quads, stages.words.lines
        scores = confidences(self.forests, samples, len(quads)) @ self.shares
        scores += CNN_SHARE * (stages.words.scores - scores)
        scores += LINE_SHARE * (_means(line, scores, aspects(quads))[line] - scores).clip(0)
        line_lengths = np.bincount(line, aspects(quads))[line]
        scores *= line_lengths / (line_lengths + BLANK_LENGTH)
        best = best_of_overlapping(quads, np.where(scores < MIN_SCORE, scores - 1, scores * aspects(quads).clip(1)))
        return replace(stages, words=Words(padded(quads), scores, line)[best])


def load(folder: Path) -> Method:
    bonds = read_manifest(folder / MANIFEST)["bonds"]
    with np.load(folder / FOREST_FILE) as arrays:
        forests = {name: Forest.named(name, arrays) for name in FORESTS}
    return Method(Network((folder / MASK_NET).read_bytes()), bonds, forests)
