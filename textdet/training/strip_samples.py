"""Examples for the line network: strips round labelled words, and the lines that the earlier stages propose."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from textdet import geometry
from textdet.methods.crf import CrfWeights
from textdet.methods.default.candidates import find_candidates, label_regions, propose_lines
from textdet.methods.default.line_net import BOTTOM, COLUMN, GAP, INVERTED, OUTPUTS, TEXT, TOP, split_into_words
from textdet.methods.lines import Lines, lines_of
from textdet.methods.strips import STRIP_HEIGHT, TEXT_HEIGHT, cut_strip, strip_matrices
from textdet.planes import Pyramid
from textdet.runtime.network import Network
from textdet.training.corpus import Scene, load_scene
from textdet.training.files import load_arrays, save_arrays
from textdet.training.region_samples import UNKNOWN
from textdet.training.word_samples import label_words

WIDTHS = (96, 128, 192, 128)  # rounds take these in turn
SCENES_PER_ROUND = 400
WORD_STRIPS, PROPOSED_STRIPS, MISTAKEN_STRIPS = 8, 8, 4  # at most, from one scene
PROPOSAL_BONUS = 1.5  # more lenient than the detector, for more false lines to learn from
SYNTHETIC_WEIGHT = 0.6  # against 1 for a photo
MIN_GAP, MAX_GAP = 3, 1.5 * TEXT_HEIGHT  # px. Narrower gaps are widened; wider ones are simply not text
GAP_WEIGHT = 2  # gaps are few columns, and one missed costs two words
INVERTED_SHARE, INVERTED_WEIGHT = 0.07, 0.25  # of the strips, and of the loss


def save_proposals(net: Network, weights: CrfWeights, scene_file: Path, path: Path) -> None:
    found = find_candidates(Pyramid(load_scene(scene_file).planes), net)
    save_arrays(path, **vars(propose_lines(found, label_regions(found, weights, PROPOSAL_BONUS))))


def save_mistakes(proposals: Path, net: Network, scene_file: Path, path: Path) -> None:
    """Save the words that a half-trained line network finds and that match no label: it trains on them next."""
    scene = load_scene(scene_file)
    words = split_into_words(net, Pyramid(scene.planes), Lines(**load_arrays(proposals / scene_file.name)))
    words = words[np.isin(label_words(scene, words.quads), [1, UNKNOWN], invert=True)]
    save_arrays(path, **vars(lines_of(words.quads, words.scores)))


def strip_targets(scene: Scene, matrix: np.ndarray, width: int) -> np.ndarray:
    """(2 * OUTPUTS, width / COLUMN): what the network should say of a strip, then how much each value counts."""
    labels = scene.labels
    x = (np.arange(width // COLUMN) + 0.5) * COLUMN
    wanted, weights = targets = np.zeros((2, OUTPUTS, len(x)), np.float32)
    weights[TEXT] = not scene.partial

    def cover(start: float, stop: float) -> np.ndarray:
        return np.minimum(np.maximum(np.minimum(x - start, stop - x) / COLUMN + 0.5, 0), 1)

    quads = geometry.transform(labels.quads, cv2.invertAffineTransform(matrix))
    boxes = geometry.boxes_of_quads(quads)
    near = (boxes[:, 2] > -MAX_GAP) & (boxes[:, 0] < width + MAX_GAP) & (boxes[:, 3] > 8) & (boxes[:, 1] < 24)
    spans = []
    quads = quads[near]
    ends = ((quads[:, :2] + quads[:, :1:-1]) / 2).tolist()
    sizes = geometry.lengths(quads).tolist(), geometry.heights(quads).tolist()
    for pair, length, height, box, ignored in zip(ends, *sizes, boxes[near], labels.ignored[near], strict=True):
        (start, y0), (stop, y1) = sorted(pair)
        slope = (y1 - y0) / max(stop - start, 1e-3)
        if abs(slope) > 0.6:  # the strip crosses the word, which is wrong unless the word is one letter
            if length < 1.5 * height and 7 < height < 36:
                weights[TEXT, cover(box[0], box[2]) > 0] = 0
            continue
        middle = y0 + slope * (x - start)
        seen = min(max(width / 2, start), stop)
        miss = abs(y0 + slope * (seen - start) - STRIP_HEIGHT / 2) / max(height, TEXT_HEIGHT)
        if miss < 0.4 and 9.5 < height < 27 and abs(slope) < 0.35:
            spans.append((start, stop, ignored, middle, height, pair[0] > pair[1]))
        elif miss < 0.65 and 7 < height < 36:
            weights[TEXT, cover(start - 2, stop + 2) > 0] = 0

    spans.sort(key=lambda span: (not span[2], span[0]))  # words are drawn over ignored ones
    for start, stop, ignored, middle, height, inverted in spans:
        inside = cover(start, stop)
        shown = (inside > 0) & (np.abs(middle - STRIP_HEIGHT / 2) < 0.6 * TEXT_HEIGHT) & ~ignored
        weights[TEXT, cover(start - 2 * ignored, stop + 2 * ignored) > 0] = 0
        weights[TEXT, shown], weights[GAP, shown] = 1, GAP_WEIGHT
        weights[TOP, shown] = weights[BOTTOM, shown] = not (labels.whole_lines or scene.partial)  # those are loose
        wanted[INVERTED, shown], weights[INVERTED, shown] = inverted, INVERTED_WEIGHT
        weights[GAP, shown] *= 0.2 if inverted else 1  # it will be turned round before it is split
        wanted[TEXT] = np.maximum(wanted[TEXT], inside * shown)
        wanted[TOP, shown] = (middle[shown] - height / 2 - STRIP_HEIGHT / 2) / TEXT_HEIGHT
        wanted[BOTTOM, shown] = wanted[TOP, shown] + height / TEXT_HEIGHT

    spans.sort(key=lambda span: span[0])
    for (_, stop, ignored, *_), (start, _, next_ignored, *_) in pairwise(spans):
        if -TEXT_HEIGHT / 2 < start - stop < MAX_GAP and not (ignored and next_ignored):
            half = max(start - stop, MIN_GAP) / 2
            gap = cover((start + stop) / 2 - half, (start + stop) / 2 + half)
            wanted[GAP] = np.maximum(wanted[GAP], gap)
            wanted[TEXT, gap > 0], weights[TEXT, gap > 0], weights[GAP, gap > 0] = (
                1,
                not (ignored or next_ignored),
                GAP_WEIGHT,
            )
    weights[[GAP, INVERTED]] *= not labels.whole_lines  # labels of lines may start at either end
    return targets.reshape(2 * OUTPUTS, -1)


def _windows(rng: np.random.Generator, lines: Lines, width: int, error: float) -> np.ndarray:
    """A strip somewhere along each line, misplaced by about `error` times what the earlier stages manage."""
    count = len(lines)
    noise = rng.normal(size=(5, count)) * [[0.12], [0.17], [0.05], [0.13], [0.08]]
    noise[:3] *= error * rng.choice([0.35, 1, 1.4], count)
    along, down = geometry.axes(lines.angles)
    slide = rng.uniform(-0.5, 0.5, count) * (
        np.abs(lines.lengths - lines.heights * (width / TEXT_HEIGHT - 3)) + lines.heights
    )
    centres = lines.centres + along * slide[:, None] + down * (noise[0] * lines.heights)[:, None]
    angles = lines.angles + noise[2] + np.pi * (rng.random(count) < INVERTED_SHARE)
    matrices = strip_matrices(centres, angles, lines.heights * np.exp(noise[1]), np.zeros(count))
    middles = matrices[:, :, 2] + matrices[:, :, 1] * STRIP_HEIGHT / 2
    matrices[:, :, 0] *= np.exp(noise[3, :, None])  # narrower or wider letters
    matrices[:, :, 1] += matrices[:, :, 0] * noise[4, :, None]  # slanted ones
    matrices[:, :, 2] = middles - matrices[:, :, :2] @ [width / 2, STRIP_HEIGHT / 2]
    return matrices


def recolour(rng: np.random.Generator, strips: np.ndarray) -> np.ndarray:
    """Other hues, another contrast, and now and then a negative, some blur or some noise."""
    count = len(strips)
    hue = rng.uniform(0, 2 * np.pi, count) * (rng.random(count) < 0.6)
    contrast, saturation = np.exp(rng.normal(-0.15, 0.3, (2, count)))
    mix = np.zeros((count, 3, 3), np.float32)
    mix[:, 0, 0] = np.minimum(contrast, 1.1) * rng.choice([1, 1, 1, -1], count)
    mix[:, 1:, 1:] = np.stack(geometry.axes(hue), axis=1) * (saturation * (rng.random(count) > 0.05))[:, None, None]
    for strip, m in zip(strips, mix, strict=True):
        picture = cv2.transform(cv2.merge(list(strip)), np.column_stack([m, 128 - 128 * m.sum(axis=1)]))
        if rng.random() < 0.15:
            picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1))
        strip[:] = picture.transpose(2, 0, 1)
        if rng.random() < 0.2:
            strip[0] = np.clip(strip[0] + rng.normal(0, 0.2 * rng.random() * strip[0].std(), strip[0].shape), 0, 255)
    return strips


def _likely(rng: np.random.Generator, path: Path, count: int) -> Lines:
    """Some of the lines saved in a file, drawn by their scores."""
    lines = Lines(**load_arrays(path))
    return lines[np.argsort(rng.exponential(1 / lines.scores))[:count]]


def strip_round(
    scenes: Sequence[tuple[Path, bool]], proposals: Path, mistakes: Path | None, seed: int, number: int
) -> tuple[np.ndarray, np.ndarray]:
    """One round's strips and targets, from scenes each given as its file and whether it is synthetic."""
    rng = np.random.default_rng([seed, number])
    width = WIDTHS[number % len(WIDTHS)]
    odds = np.array([SYNTHETIC_WEIGHT if is_synthetic else 1 for _, is_synthetic in scenes])
    strips, targets = [], []
    for index in rng.choice(len(scenes), min(SCENES_PER_ROUND, len(scenes)), replace=False, p=odds / odds.sum()):
        file, is_synthetic = scenes[index]
        scene = load_scene(file)
        quads = scene.labels.quads[~scene.labels.ignored]
        quads = rng.permutation(np.tile(quads, (3, 1, 1)))[:WORD_STRIPS]
        words = lines_of(quads, np.ones(len(quads)))
        hard = _likely(rng, mistakes / file.name, MISTAKEN_STRIPS) if mistakes and not is_synthetic else Lines.empty()
        proposed = _likely(rng, proposals / file.name, PROPOSED_STRIPS // (2 if is_synthetic else 1) - len(hard))
        proposed = Lines.concatenate([hard, proposed])
        pyramid = Pyramid(scene.planes)
        for matrix in [*_windows(rng, words[words.heights > 1], width, 1), *_windows(rng, proposed, width, 0.3)]:
            target = strip_targets(scene, matrix, width)
            if target[OUTPUTS + TEXT].any():
                strips.append(cut_strip(pyramid, matrix, width))
                targets.append(target)
    order = rng.permutation(len(strips))
    return recolour(rng, np.array(strips)[order]), np.array(targets)[order]
