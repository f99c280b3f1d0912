import shutil
from pathlib import Path
from random import Random

import numpy as np
import pytest
from clips import sign
from PIL import Image

from textdet import Detector, Planes, TextdetError
from textdet.geometry import ious, quads_of_boxes
from textdet.labels import Labels
from textdet.line_net import read_lines
from textdet.lines import Lines
from textdet.methods.default import FILES
from textdet.planes import Pyramid
from textdet.training.corpus import Scene
from textdet.training.phrases import font_families
from textdet.training.recipe import Recipe
from textdet.training.run import train
from textdet.training.strip_samples import strip_targets
from textdet.training.synthetic import synthetic_scene
from textdet.training.typeset import typeset

needs_fonts = pytest.mark.skipif(
    not (shutil.which("fc-list") and font_families("en") and Path("/usr/share/dict/american-english").exists()),
    reason="needs fontconfig, a font and the wamerican word list",
)


@needs_fonts
@pytest.mark.parametrize("seed", range(10))
def test_word_boxes_hold_all_the_ink(seed):
    block = typeset(Random(seed), 30, 500)
    ink = block.ink.copy()
    for (left, top), _, (right, bottom), _ in block.quads.astype(int):
        word = block.ink[top:bottom, left:right]
        assert word[0].any() and word[-1].any() and word[:, 0].any() and word[:, -1].any()
        ink[top:bottom, left:right] = 0
    assert not ink.any()


@needs_fonts
def test_scenes_follow_their_seed():
    first, again, other = (synthetic_scene(Random(seed))[0] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_network_that_gave_its_targets_would_give_the_labels(monkeypatch):
    quads = quads_of_boxes(np.array([[40, 50, 120, 70], [128, 54, 300, 76], [310, 50, 380, 70]], np.float32))
    scene = Scene(Planes.from_rgb(np.zeros((120, 420, 3), np.uint8)), Labels(quads, np.zeros(3, bool)), partial=False)
    monkeypatch.setattr("textdet.line_net.cut_strip", lambda _, matrix, width: strip_targets(scene, matrix, width))

    def oracle(targets, batch):
        return np.concatenate([(targets[:, :2] - 0.5) * 8, targets[:, 2:4], (targets[:, 4:5] - 0.5) * 8], axis=1)

    rough = Lines(np.array([[90.0, 62]]), np.array([0.04]), np.array([24.0]), np.array([60.0]), np.ones(1))
    words = read_lines(oracle, Pyramid(scene.planes), rough)
    assert len(words) == 3
    assert np.diag(ious(words.quads, quads)).min() > 0.85


@needs_fonts
def test_an_interrupted_run_ends_with_the_same_models(tmp_path):
    image, quads = sign()
    photos = tmp_path / "photos"
    photos.mkdir()
    Image.fromarray(image).save(photos / "a.png")
    (photos / "gt_a.txt").write_text("".join(",".join(map(str, quad.ravel())) + ",word\n" for quad in quads))

    def run(name, stop_at=None, seed=3):
        def report(stage, done, _):
            if (stage, done) == stop_at:
                raise KeyboardInterrupt

        recipe = Recipe(scenes=4, region_epochs=2, line_rounds=2, seed=seed)
        train(tmp_path / name, recipe, [photos], [], [photos], threads=1, report=report)

    run("whole")
    for stop_at in ("scenes", 3), ("region network", 1), ("line network", 1):
        with pytest.raises(KeyboardInterrupt):
            run("resumed", stop_at)
    with pytest.raises(TextdetError, match="other photos or settings"):
        run("resumed", seed=4)
    run("resumed")
    assert sorted(path.name for path in (tmp_path / "resumed").iterdir()) == sorted(FILES)
    assert Detector(tmp_path / "resumed").digest == Detector(tmp_path / "whole").digest
