"""Labels as the papers' methods need them: both look only for text that is roughly level."""

from dataclasses import replace

import numpy as np

from textdet import geometry
from textdet.training.corpus import Scene
from textdet.training.region_samples import UNKNOWN

MAX_TILT = np.pi / 8


def level_only(scene: Scene) -> Scene:
    steep = np.abs(geometry.angles(scene.labels.quads)) > MAX_TILT
    return replace(scene, labels=replace(scene.labels, ignored=scene.labels.ignored | steep))


def label_blocks(scene: Scene, quads: np.ndarray, *, strict: bool = False) -> np.ndarray:
    """For each quad: 1 if it lies on words of about its height, 0 if it lies off text, or else `UNKNOWN`.

    If `strict`, a quad that spans several rows, or only a scrap of a word, is 0 too.
    """
    labels = level_only(scene).labels
    shares = geometry.intersections(quads, labels.quads) / geometry.areas(quads)[:, None]
    relative = geometry.heights(quads)[:, None] / geometry.heights(labels.quads).clip(1)
    on_words = (shares * ((relative > 0.6) & (relative < 1.6) & ~labels.ignored)).sum(axis=1) > 0.55
    excused = labels.ignored | ((relative > 0.5) & (relative < 1.8)) if strict else relative < 2.5
    off_words = ((shares * excused).sum(axis=1) < 0.2) & (not scene.partial)
    return np.select([on_words, off_words], [1, 0], UNKNOWN).astype(np.float32)
