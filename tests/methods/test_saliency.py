from dataclasses import replace

import cv2
import numpy as np
import pytest
from clips import write_text

from textdet import Planes, read_image
from textdet.detector import find_words
from textdet.geometry import boxes_of_quads, ious
from textdet.images import list_images
from textdet.methods.default.saliency import blocks
from textdet.mser.cells import Cells
from textdet.mser.regions import extract_regions
from textdet.planes import Pyramid


@pytest.mark.parametrize("seed", range(8))
def test_each_block_holds_its_own_pixels(seed):
    rng = np.random.default_rng(seed)
    planes = Planes.from_rgb(rng.integers(0, 256, (*rng.integers(4, 90, 2), 3), np.uint8))
    row, column = (rng.integers(side // 4) for side in planes.y.shape)
    parts = zip(planes.channels, (4, 2, 2), strict=True)
    expected = np.concatenate([plane[row * n :, column * n :][:n, :n].ravel() for plane, n in parts])
    assert blocks(planes)[row, column].tolist() == expected.tolist()
    assert not np.any(np.array(blocks(planes).shape[:2]) % 8)


@pytest.mark.parametrize("seed", range(8))
def test_cells_come_back_from_their_boxes(seed):
    cells = Cells(np.random.default_rng(seed).random((7, 11)) < 0.4, 16)
    assert (Cells.under(cells.boxes, (7, 11), 16).mask == cells.mask).all()
    others = Cells(~cells.mask, 16).boxes
    assert cells.touch(cells.boxes).all() and not cells.touch(others).any()
    assert cells.pixels((56, 88), 2).mean() == pytest.approx(cells.mask.mean())


def test_a_patch_of_cells_is_kept_whole_if_it_holds_a_seed():
    mask, seeds = np.array([[1, 1, 0, 1, 0, 0, 1], [1, 0, 0, 0, 0, 1, 0]], bool), np.zeros((2, 7), bool)
    seeds[1, [0, 3, 5]] = True
    assert Cells(mask, 16).joined_to(seeds).tolist() == [[1, 1, 0, 0, 0, 0, 1], [1, 0, 0, 0, 0, 1, 0]]


def test_the_letters_on_some_cells_are_those_of_the_whole_picture():
    image = np.full((200, 400, 3), 200, np.uint8)
    words = np.concatenate([write_text(image, "Harbour", x, 80, 30, "black") for x in (20, 250)])
    pyramid, cells = Pyramid(Planes.from_rgb(image)), Cells.under(boxes_of_quads(words[:1]), (13, 25), 16)
    everywhere, on = (extract_regions(pyramid, on=some)[0] for some in (None, cells))
    everywhere, on = (regions.boxes[regions.sizes[:, 1] < 32] for regions in (everywhere, on))
    assert sorted(on.tolist()) == sorted(everywhere[everywhere[:, 0] < 200].tolist())


def test_saliency_spares_most_regions_and_no_word(detector, shared):
    photos = list_images([shared / "photos/dev/notext"])[:4]
    image = np.vstack([np.hstack([cv2.resize(read_image(p), (640, 360)) for p in photos[n : n + 2]]) for n in (0, 2)])
    image[90:130, 80:220] = image[400:600, 580:1200] = 60
    write_text(image, "Tickets here", 100, 100, 14), write_text(image, "Museum", 600, 400, 150)
    finders = detector.finder, replace(detector.finder, saliency_net=None)
    quick, thorough = (find_words(finder, Planes.from_rgb(image), 0.55) for finder in finders)
    assert len(quick.words) == len(thorough.words) == 3
    assert np.diag(ious(quick.words.quads, thorough.words.quads)).min() > 0.85
    assert len(quick.regions) < 0.7 * len(thorough.regions)


def test_a_wanted_letter_brings_its_row_and_no_other(detector):
    image = np.full((720, 1280, 3), 40, np.uint8)
    row = write_text(image, "The train leaves at nine", 300, 600)
    write_text(image, "Channel Four", 50, 50)
    stages = detector.explain(image, wanted=np.array([[305.0, 610, 315, 620]]))
    assert np.diag(ious(stages.words.quads, row)).min() > 0.6
    assert stages.regions[:, 3].min() > 500
