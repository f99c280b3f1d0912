import shutil
import subprocess
from pathlib import Path
from random import Random

import numpy as np
import pytest
from clips import sign, write_text
from conftest import COMMAND
from PIL import Image

from textdet import Detector, Planes, TextdetError
from textdet.evaluation.labels import Labels
from textdet.geometry import ious, quads_of_boxes
from textdet.methods.default.line_net import split_into_words
from textdet.methods.default.method import FILES
from textdet.methods.lines import Lines
from textdet.planes import Pyramid
from textdet.training.corpus import Scene
from textdet.training.recipe import Recipe
from textdet.training.run import train
from textdet.training.strip_samples import strip_targets
from textdet.training.synthetic.phrases import font_families
from textdet.training.synthetic.scenes import synthetic_scene
from textdet.training.synthetic.typeset import typeset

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
    monkeypatch.setattr(
        "textdet.methods.default.line_net.cut_strip", lambda _, matrix, width: strip_targets(scene, matrix, width)
    )

    monkeypatch.setattr("textdet.methods.default.line_net.PAD_SHARE", 0)

    def oracle(targets, batch):
        return np.concatenate([(targets[:, :2] - 0.5) * 8, targets[:, 2:4], (targets[:, 4:5] - 0.5) * 8], axis=1)

    rough = Lines(np.array([[90.0, 62]]), np.array([0.04]), np.array([24.0]), np.array([60.0]), np.ones(1))
    words = split_into_words(oracle, Pyramid(scene.planes), rough)
    assert len(words) == 3
    assert np.diag(ious(words.quads, quads)).min() > 0.85


def labelled(folder, image, quads):
    folder.mkdir()
    Image.fromarray(image).save(folder / "a.png")
    (folder / "gt_a.txt").write_text("".join(",".join(map(str, quad.ravel())) + ",word\n" for quad in quads))
    return folder


@pytest.fixture
def photos(tmp_path):
    return labelled(tmp_path / "photos", *sign())


@needs_fonts
@pytest.mark.parametrize("method", ["crf", "cluster"])
def test_a_papers_method_is_trained_and_loaded(tmp_path, photos, method):
    command = ["train", photos, "--method", method, "--scenes", 60, "--region-epochs", 4, "-o", tmp_path / "m", "-q"]
    subprocess.run([COMMAND, *map(str, command)], check=True)
    image, quads = sign()
    assert ious(Detector(tmp_path / "m", method=method, min_score=0.1).detect(image).quads, quads).max() > 0.5


def test_fine_tuning_learns_a_users_labels_and_keeps_the_rest(tmp_path, detector):
    """This user's frames have a logo that is not to count as text."""
    image, quads = sign()
    logo = write_text(image, "TV7", 200, 145, fill="yellow")
    assert ious(detector.detect(image).quads, logo).max() > 0.5
    folder = labelled(tmp_path / "frames", image, quads)
    command = ["train", folder, "--fine-tune", "--scenes", 0, "--line-rounds", 80, "-o", tmp_path / "m", "-q"]
    subprocess.run([COMMAND, *map(str, command)], check=True)
    words = Detector(tmp_path / "m").detect(image)
    assert len(words) == 4
    assert np.diag(ious(words.quads, quads)).min() > 0.7


@needs_fonts
def test_an_interrupted_run_ends_with_the_same_models(tmp_path, photos):
    def run(name, stop_at=None, seed=3):
        def report(stage, done, _):
            if (stage, done) == stop_at:
                raise KeyboardInterrupt

        recipe = Recipe(scenes=4, region_epochs=2, line_rounds=2, saliency_rounds=2, seed=seed)
        train(tmp_path / name, recipe, [photos], [], [photos], threads=1, report=report)

    run("whole")
    for stop_at in ("scenes", 3), ("saliency network", 1), ("region network", 1), ("line network", 1):
        with pytest.raises(KeyboardInterrupt):
            run("resumed", stop_at)
    with pytest.raises(TextdetError, match="other photos or settings"):
        run("resumed", seed=4)
    run("resumed")
    assert sorted(path.name for path in (tmp_path / "resumed").iterdir()) == sorted(FILES)
    assert Detector(tmp_path / "resumed").digest == Detector(tmp_path / "whole").digest


def test_a_released_folder_is_fine_tuned_and_may_keep_its_region_network(tmp_path, photos):
    start, quietly = Path(__file__).parents[1] / "formats/0.1.0/models", {"threads": 1, "report": lambda *_: None}
    recipe = Recipe(scenes=0, region_epochs=0, line_rounds=2, saliency_rounds=1, start=str(start))
    (tmp_path / "m").mkdir()
    (stale := tmp_path / "m" / "saliency.int8.onnx").touch()
    train(tmp_path / "m", recipe, [photos], **quietly)
    assert not stale.exists()  # the released folder has no such network, and may know text that ours would pass over
    kept = [path.name for path in (tmp_path / "m").iterdir() if path.read_bytes() == (start / path.name).read_bytes()]
    assert sorted(kept) == ["region.int8.onnx", "region.onnx"]
    assert len(Detector(tmp_path / "m").detect(sign()[0])) == 4
    with pytest.raises(TextdetError, match="region-epochs 0"):
        train(tmp_path / "n", Recipe(scenes=0, region_epochs=0, line_rounds=2), [photos], **quietly)
