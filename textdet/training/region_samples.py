"""Examples for the region network. Word quads are enough to label them."""

import numpy as np

from textdet import geometry
from textdet.evaluation.labels import Labels
from textdet.methods.default.region_net import outputs_for
from textdet.methods.guesses import Guesses
from textdet.mser.patches import PATCH_HEIGHT, PATCH_WIDTH, cut_patches, patch_steps
from textdet.mser.regions import Regions, extract_regions
from textdet.planes import Pyramid
from textdet.training.corpus import Scene

UNKNOWN = -1
# The most regions of each label taken from one scene. Photos teach more, and synthetic backdrops repeat.
PHOTO_LIMITS, SYNTHETIC_LIMITS = {1: 120, 0: 220}, {1: 40, 0: 40}

_ROWS, _COLUMNS = np.mgrid[:PATCH_HEIGHT, :PATCH_WIDTH].reshape(2, -1)
_PATCH_POINTS = np.stack([_COLUMNS + 0.5 - PATCH_WIDTH / 2, _ROWS + 0.5 - PATCH_HEIGHT / 2]).astype(np.float32)


def _letters(regions: Regions, patches: np.ndarray, labels: Labels, words: np.ndarray) -> np.ndarray:
    """Whether each region's mask fills a fair share of its word's height, and stays within that height."""
    quads = labels.quads[words]
    down = geometry.axes(geometry.angles(quads))[1]
    depth = down @ _PATCH_POINTS * patch_steps(regions)[:, None]
    depth += ((regions.centres - quads.mean(axis=1)) * down).sum(axis=1, keepdims=True)
    depth /= geometry.heights(quads)[:, None]
    mask = patches[:, 0].reshape(len(patches), -1) > 0
    top, bottom = depth.min(axis=1, where=mask, initial=9), depth.max(axis=1, where=mask, initial=-9)
    return (top > -0.7) & (bottom < 0.7) & (bottom - top > 0.28) & ~labels.ignored[words]


def true_words(scene: Scene, regions: Regions, patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each region: 1 for a letter, 0 for not text, or `UNKNOWN`; and for a letter, the index of its word."""
    labels = scene.labels
    region_labels = np.full(len(regions), UNKNOWN if scene.partial else 0, np.float32)
    if not len(labels.quads):
        return region_labels, np.zeros(len(regions), int)
    inside = geometry.intersections(geometry.quads_of_boxes(regions.boxes), labels.quads)
    inside /= regions.sizes.prod(axis=1, keepdims=True)
    rows, words = np.flatnonzero(inside.sum(axis=1) > 0.45), inside.argmax(axis=1)
    if len(rows):
        region_labels[rows] = np.where(_letters(regions[rows], patches[rows], labels, words[rows]), 1, UNKNOWN)
    return region_labels, words


def true_guesses(scene: Scene, regions: Regions, patches: np.ndarray) -> Guesses:
    """What the labels say of each region, with the region_labels of `true_words` in place of logits."""
    region_labels, words = true_words(scene, regions, patches)
    truth = Guesses(region_labels, regions.centres, regions.sizes[:, 1].copy(), np.zeros(len(regions), np.float32))
    rows = np.flatnonzero(region_labels == 1)
    quads = scene.labels.quads[words[rows]]
    down = geometry.axes(geometry.angles(quads))[1]
    truth.centres[rows] += down * ((quads.mean(axis=1) - truth.centres[rows]) * down).sum(axis=1, keepdims=True)
    truth.heights[rows], truth.angles[rows] = geometry.heights(quads), geometry.angles(quads)
    return truth


def drawn(rng: np.random.Generator, region_labels: np.ndarray, is_synthetic: bool) -> np.ndarray:
    """The indices of some of a scene's examples of each label."""
    limits = SYNTHETIC_LIMITS if is_synthetic else PHOTO_LIMITS
    return np.concatenate(
        [rng.permutation(np.flatnonzero(region_labels == label))[:limit] for label, limit in limits.items()]
    )


def region_examples(scene: Scene, rng: np.random.Generator, is_synthetic: bool) -> tuple[np.ndarray, np.ndarray]:
    pyramid = Pyramid(scene.planes)
    regions, trees = extract_regions(pyramid)
    patches = cut_patches(pyramid, trees, regions)
    truth = true_guesses(scene, regions, patches)
    rows = drawn(rng, truth.logits, is_synthetic)
    return patches[rows], outputs_for(truth[rows], regions[rows])
