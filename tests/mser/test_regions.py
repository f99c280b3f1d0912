import cv2
import numpy as np
import pytest
from scipy import ndimage

from textdet.methods.graph import _ink
from textdet.mser.levels import quantised
from textdet.mser.patches import CONTRAST_FLOOR, PATCH_HEIGHT, PATCH_WIDTH, cut_patches, patch_steps
from textdet.mser.regions import extract_regions
from textdet.planes import Planes, Pyramid


def regions_of(image):
    planes = Planes.from_rgb(image)
    regions, trees = extract_regions(Pyramid(planes))
    return planes, regions, trees, cut_patches(Pyramid(planes), trees, regions)


def block_on(ground, colour):
    image = np.full((60, 80, 3), ground, np.uint8)
    image[20:38, 30:42] = colour
    return image


@pytest.mark.parametrize(("ground", "colour", "layer"), [(200, 60, 0), (60, 200, 1), (120, (120, 100, 222), 3)])
def test_a_block_is_one_region_of_its_layer(ground, colour, layer):
    regions = regions_of(block_on(ground, colour))[1]
    assert regions.boxes[regions.layers == layer].tolist() == [[30, 20, 42, 38]]


def test_a_soft_edge_gives_few_regions_not_one_for_each_level():
    regions = regions_of(cv2.GaussianBlur(block_on(250, 0), (0, 0), 1))[1]
    assert 1 <= (regions.layers == 0).sum() <= 2


def test_a_step_of_a_few_grey_values_is_not_stable():
    assert 0 not in regions_of(block_on(128, 122))[1].layers


@pytest.mark.parametrize("seed", range(12))
def test_levels_agree_with_plain_arithmetic(seed):
    rng = np.random.default_rng(seed)
    plane, levels, grain, gain = (
        rng.integers(0, 256, rng.integers(1, 90, 2)),
        [36, 256][seed % 2],
        seed % 3,
        1 + seed // 6,
    )
    around = (ndimage.convolve(plane, np.ones((3, 3), int), mode="nearest") - plane + 4) // 8
    expected = np.clip(128 + gain * (around.clip(plane - grain, plane + grain) - 128), 0, 255) * levels // 256
    assert np.array_equal(quantised(plane.astype(np.uint8), levels, grain, gain), expected)


def test_colour_and_stroke_of_a_block():
    planes, regions, _, patches = regions_of(block_on(200, 60))
    ink = np.zeros((1, 4))
    _ink(*planes.channels, patches[:1], regions.centres, patch_steps(regions), ink)
    assert ink[0, 1:] == pytest.approx([128, 128, 2 * 12 * 18 / 60], rel=0.1)
    assert ink[0, 0] < 90


@pytest.mark.parametrize("seed", range(8))
def test_patches_agree_with_plain_resampling(seed):
    rng = np.random.default_rng(seed)
    image = cv2.resize(rng.integers(0, 256, (9, 12, 3), np.uint8), tuple(rng.integers(50, 90, 2)), interpolation=0)
    planes, regions, trees, patches = regions_of(image)
    steps = patch_steps(regions)
    checked = np.flatnonzero((regions.layers < 2) & (steps <= 1.5))
    assert len(checked) > 5
    for n in checked:

        def grid(samples, n=n):
            y, x = (np.mgrid[: PATCH_HEIGHT * samples, : PATCH_WIDTH * samples] + 0.5) / samples
            return (
                regions.centres[n, ::-1, None, None] + np.stack([y - PATCH_HEIGHT / 2, x - PATCH_WIDTH / 2]) * steps[n]
            )

        grey = ndimage.map_coordinates(planes.y.astype(float), grid(1) - 0.5, order=1, mode="nearest")
        grey = (grey - grey.mean()) / (grey.std() + CONTRAST_FLOOR) * (-40 if regions.layers[n] else 40)
        assert np.abs(patches[n, 1] - np.clip(grey + 128, 0, 255)).max() <= 1

        tree, (start, stop) = trees[regions.layers[n]], regions.spans[n]
        mask = np.isin(tree.zones.image, np.flatnonzero((start <= tree.ranks) & (tree.ranks < stop)))
        fine = ndimage.map_coordinates(mask.astype(float), np.floor(grid(2)), order=0)
        assert np.abs(patches[n, 0] - 63 * fine.reshape(PATCH_HEIGHT, 2, PATCH_WIDTH, 2).sum(axis=(1, 3))).mean() < 2
