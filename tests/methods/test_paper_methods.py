import subprocess
import sys

import cv2
import numpy as np
import pytest
from clips import sign, write_text
from scipy import ndimage
from sklearn.ensemble import RandomForestClassifier

from stream import track_video
from textdet import Detector, Planes, TextdetError, read_image
from textdet.evaluation.labels import labelled_images
from textdet.evaluation.measures import Tally, match_deteval
from textdet.geometry import ious
from textdet.methods.papers.blocks import word_gaps
from textdet.methods.papers.cluster import voted_slope
from textdet.methods.papers.cluster_squares import mesh_features
from textdet.methods.papers.crf import find_shapes, group_letters, recover_missing
from textdet.methods.papers.hog import hog
from textdet.methods.papers.shapes import neighbours
from textdet.mser.component_tree import component_tree
from textdet.mser.zones import flat_zones
from textdet.planes import Pyramid
from textdet.training.trees import forest_of

papers = pytest.mark.parametrize("method", ["crf", "cluster"])


def bars(*boxes, greys=None):
    image = np.full((120, 300, 3), 220, np.uint8)
    for (left, top, right, bottom), grey in zip(boxes, greys or [30] * len(boxes), strict=True):
        image[top:bottom, left:right] = grey
    shapes = find_shapes(Pyramid(Planes.from_rgb(image)))[0]
    shapes = shapes[shapes.layers == 0]
    return shapes[np.argsort(shapes.boxes[:, 0])]


@papers
def test_it_finds_the_words_of_a_sign_in_a_picture_and_a_video(method, clip):
    image, quads = sign()
    for words in Detector(method=method).detect(image), next(track_video(clip, method=method)).words:
        assert len(words) == 4
        assert np.diag(ious(words.quads, quads)).min() > 0.6


@papers
@pytest.mark.parametrize("size", [(1, 1), (3, 200), (80, 80)])
def test_a_blank_picture_has_no_words(method, size):
    assert not len(Detector(method=method).detect(np.zeros((*size, 3), np.uint8)))


def test_running_them_loads_no_training_library():
    program = (
        "import sys, textdet; [textdet.Detector(method=name) for name in ('crf', 'cluster')];"
        "assert not {'torch', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_an_unknown_method_is_named():
    with pytest.raises(TextdetError, match="swt: no such method"):
        Detector(method="swt")


@pytest.mark.parametrize(("method", "least"), [("crf", 0.82), ("cluster", 0.86)])
def test_accuracy_on_dev_photos(shared, method, least):
    detector, photos = Detector(method=method), labelled_images(shared / "photos" / "dev" / "focused")
    tallies = (match_deteval(labels, detector.detect(read_image(path)).quads) for path, labels in photos)
    assert sum(tallies, Tally()).f >= least


@pytest.mark.parametrize("seed", range(5))
def test_a_forest_votes_as_scikit_learn_does(seed):
    samples = np.random.default_rng(seed).normal(size=(400, 6)).astype(np.float32)
    model = RandomForestClassifier(7, min_samples_leaf=3, random_state=seed).fit(
        samples[:200], samples[:200].sum(1) > 0
    )
    trees = [part.tree_ for part in model.estimators_]
    forest = forest_of(trees, [tree.value[:, 0, 1] / 7 for tree in trees])
    assert forest(samples) == pytest.approx(model.predict_proba(samples)[:, 1], abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_a_grown_node_is_the_component_at_the_higher_threshold(seed):
    image = np.random.default_rng(seed).integers(0, 9, (12, 14), np.uint8)
    tree = component_tree(flat_zones(image))
    ranks = tree.ranks[tree.zones.image]
    for level, (start, stop), area in zip(tree.levels, tree.spans, tree.areas[tree.grown(2)], strict=True):
        parts = ndimage.label(image <= level + 2)[0]
        assert area == (parts == parts[(start <= ranks) & (ranks < stop)][0]).sum()


def test_what_is_measured_of_a_bar():
    upright, level = vars(bars((20, 20, 32, 80))), vars(bars((20, 20, 80, 32)))
    assert (upright["strokes"], upright["areas"]) == (pytest.approx(12, rel=0.3), pytest.approx(720, rel=0.3))
    assert np.abs([upright["orientations"], level["orientations"]]).ravel() == pytest.approx([np.pi / 2, 0], abs=0.01)
    assert upright["colours"][0] == pytest.approx([30] * 4, abs=2)


def test_context_recovers_only_a_like_and_near_region():
    shapes = bars(*[(left, 40, left + 10, 70) for left in (20, 40, 60, 250)], greys=[90, 30, 30, 30])
    is_text, likely = np.arange(4) == 1, np.ones(4, bool)
    assert recover_missing(shapes, neighbours(shapes), is_text, likely, (300, 120)).tolist() == [
        False,
        True,
        True,
        False,
    ]
    assert (recover_missing(shapes, neighbours(shapes), is_text, ~likely, (300, 120)) == is_text).all()


def test_letters_are_grouped_by_row_and_distance():
    shapes = bars((20, 10, 32, 40), (25, 60, 37, 90), (40, 10, 52, 40), (45, 60, 57, 90), (200, 10, 212, 40))
    assert group_letters(shapes).tolist() == [0, 1, 0, 1, 2]


def test_only_the_space_is_a_word_gap():
    image = np.full((48, 420), 240, np.uint8)
    first, second = write_text(image, "Harbour Road", 4, -8, size=56, fill="black")
    (gap,) = word_gaps(image) * 420
    assert first[1, 0] <= gap <= second[0, 0]


@pytest.mark.parametrize("slope", [-0.3, 0, 0.12])
def test_skew_by_voting_ignores_ascenders(slope):
    x = np.arange(9) * 20.0
    boxes = np.column_stack([x, slope * x - [20, 30, 20, 20, 20, 30, 30, 20, 20], x + 16, slope * x])
    assert voted_slope(boxes) == pytest.approx(slope, abs=0.02)


def test_mesh_features_count_pixels_and_changes():
    square = np.zeros((1, 48, 48), bool)
    square[0, 2:6, 14:19] = True
    level, upright = (mesh_features(square, 4) ** 2).round().reshape(2, 3, 4).tolist()
    assert level == [[20, 0, 0, 0], [5, 0, 0, 0], [5, 0, 0, 0]]
    assert upright == [[0, 20, 0, 0], [0, 4, 0, 0], [0, 4, 0, 0]]


def test_hog_follows_the_edges_direction_and_not_their_sign():
    stripes = np.tile(np.arange(32) // 4 % 2 * 200, (32, 1)).astype(np.uint8)
    upright, negative, slanted = hog(np.array([stripes, 255 - stripes, cv2.transpose(stripes)])).reshape(3, 36, 9)
    assert np.allclose(upright, negative)
    assert (upright.argmax(axis=1) == 0).all() and np.isin(slanted.argmax(axis=1), [4, 5]).all()
