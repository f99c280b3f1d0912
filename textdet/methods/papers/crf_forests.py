"""The `crf` method's last check on a word: random forests for its shape, on HOG of its binary and grey images."""

from collections.abc import Iterator, Mapping

import cv2
import numpy as np

from textdet.methods.papers.blocks import aspects, members, normalised
from textdet.methods.papers.forest import Forest
from textdet.methods.papers.hog import hog
from textdet.mser.component_tree import Tree
from textdet.mser.regions import Regions
from textdet.planes import Pyramid

SIDE, STEP = 32, 16
THIN, LONG = 0.5, 2  # width over height
IMAGES, VIEWS = ("binary", "grey"), ("thin", "square", "long", "part")  # a long word is seen whole and in parts
FORESTS = [f"{image}-{view}" for image in IMAGES for view in VIEWS]

Samples = dict[str, tuple[np.ndarray, np.ndarray]]  # for each forest: the word of each sample, and its features


def _binary(trees: list[Tree], regions: Regions) -> np.ndarray:
    boxes = regions.boxes.astype(int)
    x, y = boxes[:, :2].min(axis=0)
    image = np.zeros((boxes[:, 3].max() - y, boxes[:, 2].max() - x), bool)
    for layer, (left, top, right, bottom), (start, stop) in zip(regions.layers, boxes, regions.spans, strict=True):
        ranks = trees[layer].ranks.take(trees[layer].zones.image[top:bottom, left:right])
        image[top - y : bottom - y, left - x : right - x] |= (start <= ranks) & (ranks < stop)
    return image.view(np.uint8) * 255


def _views(image: np.ndarray, aspect: float) -> Iterator[tuple[str, np.ndarray]]:
    if aspect < LONG:
        yield "thin" if aspect <= THIN else "square", cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        return
    yield "long", cv2.resize(image, (2 * SIDE, SIDE), interpolation=cv2.INTER_AREA)
    strip = cv2.resize(image, (STEP * round(aspect * SIDE / STEP), SIDE), interpolation=cv2.INTER_AREA)
    for left in range(0, strip.shape[1] - STEP, STEP):
        yield "part", strip[:, left : left + SIDE]


def word_samples(pyramid: Pyramid, trees: list[Tree], regions: Regions, word: np.ndarray, quads: np.ndarray) -> Samples:
    seen: dict[str, list[tuple[int, np.ndarray]]] = {}
    for number, (quad, rows) in enumerate(zip(quads, members(word), strict=True)):
        images = _binary(trees, regions[rows]), normalised(pyramid, quad, SIDE, SIDE)[0]
        for name, image in zip(IMAGES, images, strict=True):
            for view, picture in _views(image, aspects(quad).item()):
                seen.setdefault(f"{name}-{view}", []).append((number, picture))
    return {
        name: (np.array([number for number, _ in found]), hog(np.array([picture for _, picture in found])))
        for name, found in seen.items()
    }


def confidences(forests: Mapping[str, Forest], samples: Samples, count: int) -> np.ndarray:
    """(count, 2): for each word, the mean vote on its binary image and that on its grey one (eq. 12)."""
    votes, views = np.zeros((2, count, len(IMAGES)))
    for name, (words, features) in samples.items():
        image = IMAGES.index(name.partition("-")[0])
        votes[:, image] += np.bincount(words, forests[name](features), count)
        views[:, image] += np.bincount(words, minlength=count)
    return votes / views
