"""Training the `crf` method: its CNN, the weights of its pairwise cost, and its forests."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from textdet import geometry
from textdet.evaluation.labels import Labels
from textdet.methods.papers.crf import (
    FOREST_FILE,
    MANIFEST,
    MASK_NET,
    Method,
    edges_of,
    find_shapes,
    text_chances,
)
from textdet.methods.papers.crf_forests import FORESTS
from textdet.methods.papers.shapes import Shapes, neighbours
from textdet.mser.patches import cut_patches
from textdet.planes import Pyramid
from textdet.runtime.models import save_manifest
from textdet.runtime.network import Network
from textdet.training.corpus import Order, Scene, load_scene
from textdet.training.crf_fit import fit_field
from textdet.training.files import load_arrays, save_arrays
from textdet.training.nets import MaskNet
from textdet.training.paper_labels import label_blocks, level_only
from textdet.training.recipe import Examples
from textdet.training.region_samples import UNKNOWN, drawn, true_words
from textdet.training.trees import random_forest
from textdet.training.work import Scenes, Work

FIELD_SCENES = 100  # if there are no dev photos
WORD_SCENES = 1300
LENIENT_PRIOR = 1.5  # the CNN knows its own scenes too well, and would leave the forests few false words to learn from
MIN_LETTER = 0.45  # of its word's height


def _labelled(scene: Scene) -> tuple[Shapes, np.ndarray]:
    """A mask alone cannot show that it lies in a word. So only whole letters are text, and their holes are not."""
    pyramid, scene = Pyramid(scene.planes), level_only(scene)
    shapes, trees = find_shapes(pyramid)
    labels, words = true_words(scene, shapes, cut_patches(pyramid, trees, shapes))
    rows = np.flatnonzero(labels == 1)
    share = shapes.sizes[rows, 1] / geometry.heights(scene.labels.quads[words[rows]])
    light = 2 * shapes.layers[rows] - 1
    is_ink = light * np.bincount(words[rows], light * share**2)[words[rows]] > 0  # as most of its word's regions are
    labels[rows] = np.where(is_ink, np.where(share > MIN_LETTER, 1, UNKNOWN), 0)
    return shapes, labels


def _mask_examples(scene: Scene, rng: np.random.Generator, is_synthetic: bool) -> Examples:
    shapes, labels = _labelled(scene)
    rows = drawn(rng, labels, is_synthetic)
    return shapes.masks[rows], labels[rows, None]


def _fit_bonds(net: Network, scenes: Scenes) -> list[float]:
    parts, count = [], 0
    for file, _ in scenes:
        shapes, labels = _labelled(load_scene(file))
        edges, similarity = edges_of(shapes, neighbours(shapes))
        parts.append((2 * text_chances(net, shapes) - 1, similarity, edges + count, labels))
        count += len(shapes)
    unary, similarity, edges, labels = map(np.concatenate, zip(*parts, strict=True))
    lean, alike = torch.from_numpy(unary).float(), torch.from_numpy(similarity).float()
    # A minimum cut does not care for the scale of its costs, so that is fitted and then divided out.
    scale, *bonds = fit_field(
        lambda values: (values[0] * lean, alike @ values[1:]), [4.0] + [0.2] * 4, 0, edges, labels
    )
    return [round(bond / max(scale, 1), 4) for bond in bonds]


def _save_word_samples(method: Method, scene_file: Path, path: Path) -> None:
    scene = load_scene(scene_file)
    stages, samples = method.propose(Pyramid(scene.planes))
    labels = label_blocks(scene, stages.words.quads, strict=True)
    rows = {name: np.column_stack([features, labels[words]]) for name, (words, features) in samples.items()}
    save_arrays(path, **{name: table[table[:, -1] != UNKNOWN].astype(np.float16) for name, table in rows.items()})


def train(work: Work, scenes: Scenes, dev: Sequence[tuple[Path, Labels]]) -> None:
    net = Network(work.fit_on_shards(MaskNet, MASK_NET, work.shards("masks", _mask_examples, scenes)).read_bytes())
    others = work.scenes([Order("", *photo) for photo in dev], "dev")
    work.report("CRF", 0, 1)
    bonds = _fit_bonds(net, others or scenes[:: max(len(scenes) // FIELD_SCENES, 1)])
    some = [file for file, _ in scenes[:: max(len(scenes) // WORD_SCENES, 1)]]
    files = work.files("words", partial(_save_word_samples, Method(net, bonds, {}, LENIENT_PRIOR)), some)
    samples, arrays = list(map(load_arrays, files)), dict[str, Any]()
    for done, name in enumerate(FORESTS):
        work.report("forests", done, len(FORESTS))
        table = np.concatenate([some[name] for some in samples if name in some] or [np.empty((0, 1))])
        arrays |= random_forest(table[:, :-1], table[:, -1], work.recipe.seed, work.threads).arrays(name)
    save_arrays(work.folder / FOREST_FILE, compressed=True, **arrays)
    save_manifest(work.folder / MANIFEST, work.recipe, bonds=bonds)
