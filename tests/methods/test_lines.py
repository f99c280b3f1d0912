import cv2
import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from textdet import Words
from textdet.geometry import axes, intersections, overlaps, quads_of_boxes, transform
from textdet.methods.lines import Lines, join, linked_groups, merge_overlapping
from textdet.methods.nms import suppress_overlaps
from textdet.methods.strips import cut_strip, strip_matrices
from textdet.planes import Planes, Pyramid


def pieces(centres, angle=0.0, height=10.0, length=10.0):
    return Lines(np.array(centres, float), *(np.full(len(centres), value) for value in (angle, height, length, 1.0)))


@pytest.mark.parametrize("seed", range(20))
def test_pieces_on_a_line_join_into_that_line(seed):
    rng = np.random.default_rng(seed)
    angle, origin, places = rng.uniform(-1.3, 1.7), rng.uniform(0, 500, 2), rng.uniform(0, 200, 6)
    line = join(pieces(origin + places[:, None] * axes(angle)[0], angle + np.pi * (seed % 2)), np.zeros(6, int))
    assert np.cos(line.angles[0] - angle) == pytest.approx((-1) ** seed)
    assert line.lengths[0] == pytest.approx(np.ptp(places) + 10)
    assert line.centres[0] == pytest.approx(origin + (places.min() + places.max()) / 2 * axes(angle)[0])


def test_overlapping_stretches_merge_but_stacked_lines_do_not():
    merged = merge_overlapping(pieces([(50, 20), (110, 20), (50, 28)], length=100.0))
    assert sorted(merged.lengths) == pytest.approx([100, 160])


@pytest.mark.parametrize("height", [12, 16, 40, 100])
def test_a_strip_shows_the_place_that_its_matrix_names(height):
    matrix = strip_matrices(np.array([[300.0, 200.0]]), np.array([0.4]), np.array([height]), np.array([64]))[0]
    x, y = transform(np.array([40.0, 12.0]), matrix)
    rows, columns = np.mgrid[:400, :600] + 0.5
    spot = (255 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (height / 5) ** 2)).astype(np.uint8)
    strip = cut_strip(Pyramid(Planes.from_rgb(np.dstack([spot] * 3))), matrix, 64)[0]
    centre = (np.mgrid[:32, :64] + 0.5).reshape(2, -1) @ strip.ravel() / strip.sum()
    assert centre == pytest.approx([12, 40], abs=0.1)


def words(boxes, scores, lines):
    return Words(quads_of_boxes(np.array(boxes, float)), np.array(scores), np.array(lines))


def test_the_better_of_two_words_stays_and_so_does_its_neighbour():
    found = words([(0, 0, 20, 20), (0, 0, 100, 20), (98, 0, 150, 20)], [0.9, 0.97, 0.8], [1, 2, 3])
    assert sorted(suppress_overlaps(found).lines) == [2, 3]


def test_reading_order():
    boxes = [(0, 40, 30, 60), (200, 0, 260, 20), (50, 2, 90, 22), (0, 2, 40, 22)]
    assert words(boxes, [4, 3, 2, 1], [7, 8, 9, 9]).in_reading_order().scores.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("seed", range(20))
def test_overlaps_agree_with_trying_every_pair(seed):
    rng = np.random.default_rng(seed)
    corners = rng.integers(0, 12, (2, rng.integers(0, 25), 2))  # whole numbers, so that edges often coincide
    a, b = boxes = np.concatenate([corners, corners + rng.integers(1, 6, corners.shape)], axis=2)
    sides = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    i, j, shared = overlaps(*quads_of_boxes(boxes.astype(float)))
    assert len(i) == (sides > 0).all(axis=2).sum()
    assert shared == pytest.approx(sides.clip(0).prod(axis=2)[i, j])


@pytest.mark.parametrize("seed", range(10))
def test_groups_are_the_connected_components(seed):
    a, b = np.random.default_rng(seed).integers(0, 60, (2, 5 * seed))
    expected = connected_components(coo_array((np.ones(len(a)), (a, b)), (60, 60)), directed=False)[1]
    assert linked_groups(60, a, b).tolist() == expected.tolist()


@pytest.mark.parametrize("seed", range(20))
def test_overlaps_of_turned_quads_agree_with_opencv(seed):
    rng = np.random.default_rng(seed)
    rectangles = zip(rng.uniform(0, 20, (40, 2)), rng.uniform(1, 30, (40, 2)), rng.uniform(0, 360, 40), strict=True)
    a, b = np.array([cv2.boxPoints(r)[:: rng.choice([1, -1])] for r in rectangles]).reshape(2, 20, 4, 2)
    expected = [[cv2.intersectConvexConvex(p, q)[0] for q in b] for p in a]
    assert intersections(a, b) == pytest.approx(np.array(expected), abs=0.01)


def test_quads_with_no_area_or_no_number_overlap_nothing():
    square = quads_of_boxes(np.array([[0.0, 0, 9, 9]]))
    odd = np.concatenate([square * 0 + 4, square[:, [0, 2, 2, 0]], square * np.nan, square])
    assert overlaps(odd, square)[0].tolist() == overlaps(square, odd)[1].tolist() == [3]
