"""Pictures without text, and the man-made patterns that look most like it."""

import colorsys
from collections.abc import Sequence
from pathlib import Path
from random import Random

import cv2
import numpy as np

from textdet.images import read_image
from textdet.training.synthetic.camera import smooth_noise


def pick_colour(rng: Random) -> np.ndarray:
    """RGB. Half of all paint is near white, grey or black."""
    if rng.random() < 0.5:
        value = rng.choice([rng.uniform(0, 0.25), rng.uniform(0.75, 1), rng.random()])
        return 255 * np.array(colorsys.hsv_to_rgb(rng.random(), rng.uniform(0, 0.15), value), np.float32)
    hsv = rng.random(), rng.uniform(0.2, 1), rng.uniform(0.25, 1)
    return 255 * np.array(colorsys.hsv_to_rgb(*hsv), np.float32)


def _pattern(rng: Random, image: np.ndarray) -> None:
    """Draw rows of one repeated shape: windows, railings, bricks, rivets, arrows."""
    height, width = image.shape[:2]
    size = np.exp(rng.uniform(np.log(5), np.log(70))) * np.array([np.exp(rng.uniform(-1.8, 0.6)), 1])
    corners = rng.choice([4, 4, 4, 4, 3, 5, 16])
    turn = np.arange(corners) * 2 * np.pi / corners + (np.pi / 4 if corners == 4 else rng.uniform(0, 6))
    shape = np.stack([np.cos(turn), np.sin(turn)], axis=1) * size * 0.7
    pitch = size * [rng.uniform(1.1, 2.5), rng.uniform(1.1, 2)]
    tilt = np.array([[1, rng.gauss(0, 0.15)], [rng.gauss(0, 0.15), 1]])
    origin = np.array([rng.uniform(-50, width), rng.uniform(0, height)])
    colour, stagger, wobble = pick_colour(rng).tolist(), rng.choice([0, 0, 0.5]), rng.choice([0, 0, 0.15])
    outline, columns = rng.choice([0, 0, 1, 2, 3]), rng.choice([1, 2, 3, 5, 8, 14])
    for row in range(rng.choice([1, 1, 2, 4, 7])):
        for column in range(columns):
            at = pitch * [column + stagger * (row % 2) + rng.gauss(0, wobble), row]
            points = [(16 * ((shape * rng.gauss(1, wobble) + at) @ tilt + origin)).astype(np.int32)]
            if outline:
                cv2.polylines(image, points, True, colour, outline, cv2.LINE_AA, 4)
            else:
                cv2.fillPoly(image, points, colour, cv2.LINE_AA, 4)


def flat_backdrop(rng: Random, width: int, height: int) -> np.ndarray:
    """uint8 RGB: the panes of a slide or a window."""
    image = np.full((height, width, 3), pick_colour(rng), np.uint8)
    for _ in range(rng.randint(0, 4)):
        corners = [(rng.randint(-width // 2, width), rng.randint(-height // 2, height)) for _ in range(2)]
        cv2.rectangle(image, corners[0], corners[1], pick_colour(rng).tolist(), rng.choice([-1, -1, 1, 2]))
    for _ in range(rng.choice([0, 0, 1])):
        _pattern(rng, image)
    return image


def backdrop(rng: Random, width: int, height: int, photos: Sequence[Path]) -> np.ndarray:
    """uint8 RGB: part of one of the `photos`, or a painted wall."""
    if photos and rng.random() < 0.7:
        photo = read_image(rng.choice(photos))[:, :: rng.choice([1, -1])]
        rows, columns = np.maximum(np.array(photo.shape[:2]) * min(1, rng.uniform(0.5, 1.4)), 1).astype(int)
        top, left = rng.randint(0, photo.shape[0] - rows), rng.randint(0, photo.shape[1] - columns)
        crop = photo[top : top + rows, left : left + columns]
        image = cv2.resize(crop, (width, height), interpolation=cv2.INTER_CUBIC)
    else:
        grain = sum(smooth_noise(rng, width, height, n) * rng.random() ** 2 * 14 for n in (3, 20, 150))
        image = np.clip(pick_colour(rng) + np.asarray(grain)[..., None], 0, 255).astype(np.uint8)
    for _ in range(rng.choice([0, 1, 2, 4])):
        _pattern(rng, image)
    return image
