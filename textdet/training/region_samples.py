"""Examples for the region network. Word quads are enough to label them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from textdet import geometry
from textdet.labels import Labels
from textdet.patches import PATCH_HEIGHT, PATCH_WIDTH, cut_patches, patch_steps
from textdet.planes import Pyramid
from textdet.region_net import Guesses, outputs_for
from textdet.regions import Regions, extract_regions
from textdet.training.corpus import Scene, load_scene
from textdet.training.files import save_arrays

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


def true_guesses(scene: Scene, regions: Regions, patches: np.ndarray) -> Guesses:
    """What the labels say of each region. In place of logits: 1 for text, 0 for not, or `UNKNOWN`."""
    labels = scene.labels
    truth = Guesses(
        np.full(len(regions), UNKNOWN if scene.partial else 0, np.float32),
        regions.centres,
        regions.sizes[:, 1].copy(),
        np.zeros(len(regions), np.float32),
    )
    if not len(labels.quads):
        return truth
    inside = geometry.intersections(geometry.quads_of_boxes(regions.boxes), labels.quads)
    inside /= regions.sizes.prod(axis=1, keepdims=True)
    rows = np.flatnonzero(inside.sum(axis=1) > 0.45)
    truth.logits[rows] = UNKNOWN
    if len(rows):
        rows = rows[_letters(regions[rows], patches[rows], labels, inside[rows].argmax(axis=1))]
    quads = labels.quads[inside[rows].argmax(axis=1)]
    down = geometry.axes(geometry.angles(quads))[1]
    truth.logits[rows] = 1
    truth.centres[rows] += down * ((quads.mean(axis=1) - truth.centres[rows]) * down).sum(axis=1, keepdims=True)
    truth.heights[rows], truth.angles[rows] = geometry.heights(quads), geometry.angles(quads)
    return truth


def make_shard(scenes: Sequence[tuple[Path, bool]], seed: Sequence[int], path: Path) -> None:
    """Save patches and their targets from some scenes, each given as its file and whether it is synthetic."""
    rng = np.random.default_rng(seed)
    inputs, targets = [], []
    for file, is_synthetic in scenes:
        scene = load_scene(file)
        pyramid = Pyramid(scene.planes)
        regions, trees = extract_regions(pyramid)
        patches = cut_patches(pyramid, trees, regions)
        truth = true_guesses(scene, regions, patches)
        for label, limit in (SYNTHETIC_LIMITS if is_synthetic else PHOTO_LIMITS).items():
            rows = rng.permutation(np.flatnonzero(truth.logits == label))[:limit]
            inputs.append(patches[rows])
            targets.append(outputs_for(truth[rows], regions[rows]))
    save_arrays(path, inputs=np.concatenate(inputs), targets=np.concatenate(targets))
