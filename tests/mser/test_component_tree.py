import cv2
import numpy as np
import pytest
from scipy import ndimage

from textdet.mser.component_tree import component_tree
from textdet.mser.zones import flat_zones


def random_image(seed):
    """Noise or blobs, of any shape from one pixel up."""
    rng = np.random.default_rng(seed)
    height, width = rng.choice([1, 2, 3, 7, 16]), rng.choice([1, 2, 3, 7, 25, 64, 65, 130])
    image = rng.integers(0, rng.choice([1, 2, 4, 12, 256]), (height, width), np.uint8)
    return cv2.blur(image, (3, 3)) if seed % 3 == 0 else image


def components_by_thresholding(image, min_area):
    """Each distinct component's pixels, with the lowest threshold that gives it."""
    found = {}
    for level in np.unique(image):
        labels, count = ndimage.label(image <= level)
        for label in range(1, count + 1):
            found.setdefault(frozenset(np.flatnonzero(labels == label).tolist()), int(level))
    return {pixels: level for pixels, level in found.items() if len(pixels) >= min_area}


@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize("seed", range(60))
def test_tree_agrees_with_thresholding(seed, inverted):
    image, min_area = random_image(seed), 1 + seed % 2 * 4
    tree = component_tree(flat_zones(image), inverted=inverted, min_area=min_area)
    ranks = tree.ranks[tree.zones.image]
    nodes = [frozenset(np.flatnonzero((start <= ranks) & (ranks < stop)).tolist()) for start, stop in tree.spans]

    expected = components_by_thresholding(255 - image if inverted else image, min_area)
    assert len(nodes) == len(expected)
    assert dict(zip(nodes, tree.levels.tolist(), strict=True)) == expected
    for index, pixels in enumerate(nodes):
        y, x = np.divmod(list(pixels), image.shape[1])
        assert tree.boxes[index].tolist() == [x.min(), y.min(), x.max() + 1, y.max() + 1]
        assert tree.spans[index, 1] - tree.spans[index, 0] == len(pixels)
        assert nodes[tree.parents[index]] == min((n for n in nodes if n > pixels), key=len, default=pixels)
        assert tree.parents[index] >= index


@pytest.mark.parametrize("seed", range(30))
def test_zones_agree_with_labelling_each_level(seed):
    image = random_image(seed)
    zones = flat_zones(image)
    assert len(zones.levels) == sum(ndimage.label(image == level)[1] for level in np.unique(image))
    assert np.array_equal(zones.levels[zones.map.image], image)
    assert np.array_equal(zones.areas, np.bincount(zones.map.image.ravel()))
    grid = zones.map.image
    touching = {
        (min(a, b), max(a, b))
        for one, other in [(grid[1:], grid[:-1]), (grid[:, 1:], grid[:, :-1])]
        for a, b in zip(one.flat, other.flat, strict=True)
        if a != b
    }
    assert set(map(tuple, zones.pairs)) == touching
