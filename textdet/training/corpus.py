"""The scenes that the models learn from: synthetic ones, labelled photos, and altered copies of those."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import cv2
import numpy as np

from textdet.evaluation.labels import Labels, labelled_images
from textdet.geometry import boxes_of_quads, heights, transform
from textdet.images import read_image
from textdet.planes import Planes, working_size
from textdet.training.files import load_arrays, save_arrays
from textdet.training.synthetic.camera import degrade
from textdet.training.synthetic.scenes import legible, synthetic_scene

# A small folder is repeated, altered each time, until it has this many scenes.
SCENES_PER_FOLDER = 1000
MAX_COPIES = 6


@dataclass(frozen=True)
class Scene:
    planes: Planes
    labels: Labels
    partial: bool  # some text has no label, so nothing here may serve as a negative


@dataclass(frozen=True)
class Order:
    """How to make one scene: from a photo, or with the generator if there is none."""

    seed: str
    photo: Path | None = None
    labels: Labels | None = None
    altered: bool = False
    partial: bool = False
    backdrops: Sequence[Path] = ()


def plan_scenes(folders: Sequence[Path], partial: Sequence[Path], synthetic: int, seed: int) -> list[Order]:
    orders, backdrops = [], []
    for number, folder in enumerate([*folders, *partial]):
        photos, is_partial = labelled_images(folder), folder in partial
        backdrops += [path for path, labels in photos if not len(labels.quads) and not is_partial]
        orders += [
            Order(f"{seed}/{number}/{path.name}/{copy}", path, labels, copy > 0, is_partial)
            for copy in range(min(math.ceil(SCENES_PER_FOLDER / len(photos)), MAX_COPIES))
            for path, labels in photos
        ]
    return orders + [Order(f"{seed}/{number}", backdrops=backdrops) for number in range(synthetic)]


def _close_up(rng: Random, image: np.ndarray, labels: Labels) -> tuple[np.ndarray, Labels]:
    """The part round one word, which may then fill the picture."""
    quad = rng.choice(list(labels.quads[~labels.ignored]))
    reach = [float(heights(quad)) * rng.choice([0.6, 2, 5]) * rng.random() + 2 for _ in range(4)]
    box = boxes_of_quads(quad) + np.multiply(reach, [-1, -1, 1, 1])
    left, top, right, bottom = box.clip(0, image.shape[1::-1] * 2).astype(int)
    if min(right - left, bottom - top) < 32:
        return image, labels
    return image[top:bottom, left:right], replace(labels, quads=labels.quads - [left, top])


def _alter(rng: Random, image: np.ndarray, labels: Labels) -> tuple[np.ndarray, Labels]:
    """The same view from nearer or further, turned, in other colours and through a worse camera."""
    if not labels.ignored.all() and rng.random() < 0.25:
        image, labels = _close_up(rng, image, labels)
    height, width = image.shape[:2]
    smallest = np.median(heights(labels.quads)) if len(labels.quads) else np.inf
    scale = rng.uniform(np.clip(14 / max(smallest, 1), 0.3, 0.9), 0.95)
    size = max(round(width * scale * rng.uniform(0.85, 1.15)), 1), max(round(height * scale), 1)
    degrees = rng.choice([rng.gauss(0, 3)] * 7 + [rng.gauss(0, 25), rng.uniform(-100, 100)])
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), degrees, 1)
    image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    image = cv2.warpAffine(image, turn, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    image = image[..., rng.sample(range(3), 3)]
    quads = transform(labels.quads * np.divide(size, (width, height)), turn)
    labels = replace(labels, quads=quads, ignored=labels.ignored | ~legible(quads, *size))
    return degrade(rng, 255 - image if rng.random() < 0.2 else image, strength=0.5), labels


def make_scene(order: Order, path: Path) -> None:
    rng = Random(order.seed)
    if order.photo is None or order.labels is None:
        image, labels = synthetic_scene(rng, order.backdrops)
    else:
        image = read_image(order.photo)
        size = working_size(image.shape[1], image.shape[0])
        labels = replace(order.labels, quads=order.labels.quads * np.divide(size, image.shape[1::-1]))
        image = cv2.resize(image, size, interpolation=cv2.INTER_CUBIC if size[1] > len(image) else cv2.INTER_AREA)
        if order.altered:
            image, labels = _alter(rng, image, labels)
    save_arrays(path, **vars(Planes.from_rgb(image)), **vars(replace(labels, texts=())), partial=order.partial)


def load_scene(path: Path) -> Scene:
    saved = load_arrays(path)
    labels = Labels(saved["quads"].astype(np.float32), saved["ignored"], bool(saved["whole_lines"]))
    return Scene(Planes(saved["y"], saved["u"], saved["v"]), labels, bool(saved["partial"]))
