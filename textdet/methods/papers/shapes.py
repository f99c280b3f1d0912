"""What both papers measure of a region."""

from dataclasses import dataclass

import cv2
import numpy as np

from textdet.methods.graph import measure_ink, nearest_pairs
from textdet.mser.component_tree import Tree
from textdet.mser.patches import draw_masks
from textdet.mser.regions import Regions
from textdet.planes import Planes

MASK_SIDE = 32
NEIGHBOURS = 16  # in place of all pairs, whose number would grow as the square of the regions'
MIN_ELONGATION = 0.35  # the difference of the variances along the two axes, over their sum
YUV_TO_RGB = np.array([[1, 0, 1.403], [1, -0.344, -0.714], [1, 1.773, 0]], np.float32)

_Y, _X = np.mgrid[:MASK_SIDE, :MASK_SIDE].reshape(2, -1)
_POWERS = np.column_stack([np.ones(len(_X)), _X, _Y, _X * _X + _Y * _Y, _X * _X - _Y * _Y, _X * _Y]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Shapes(Regions):
    masks: np.ndarray  # (n, 1, 32, 32) uint8, 0 or 1, in the region's own proportions
    areas: np.ndarray  # (n,) in pixels of Y
    colours: np.ndarray  # (n, 4) mean R, G, B and grey
    strokes: np.ndarray  # (n,) widths in pixels
    orientations: np.ndarray  # (n,) of the longer axis, in radians; NaN for a region too round to have one


def describe(planes: Planes, regions: Regions, trees: list[Tree]) -> Shapes:
    steps = regions.sizes.max(axis=1) / (MASK_SIDE - 2)
    masks = np.zeros((len(regions), 1, MASK_SIDE, MASK_SIDE), np.uint8)
    draw_masks(trees, regions, steps, masks)
    yuv = measure_ink(planes, regions, masks, steps)[:, :3]
    masks = masks.clip(max=1)
    sheet = masks.reshape(-1, MASK_SIDE)  # each has a blank rim, so one transform serves all
    depths = cv2.distanceTransform(sheet, cv2.DIST_L2, 3) if len(sheet) else sheet
    count, x, y, squares, difference, product = (masks.reshape(-1, len(_POWERS)) @ _POWERS).T + 1e-3
    cos, sin = count * difference - x * x + y * y, 2 * (count * product - x * y)
    elongated = np.hypot(cos, sin) > MIN_ELONGATION * (count * squares - x * x - y * y)
    return Shapes(
        **vars(regions),
        masks=masks,
        areas=count * steps**2,
        colours=np.column_stack([(yuv - [0, 128, 128]) @ YUV_TO_RGB.T, yuv[:, 0]]),
        strokes=(4 * depths.reshape(-1, len(_POWERS)).sum(axis=1) / count - 2).clip(1) * steps,
        orientations=np.where(elongated, np.arctan2(sin, cos) / 2, np.nan),
    )


def neighbours(regions: Regions) -> np.ndarray:
    """(m, 2): each region with those of its layer that are nearest in place and height, rows counting double."""
    apart = 1e6 * (regions.layers + 1)  # never 0, which KDTree splits for ever while training flushes denormals
    points = np.column_stack([regions.centres * [1, 2], 3 * regions.sizes[:, 1], apart])
    pairs = nearest_pairs(points, NEIGHBOURS)
    return pairs[regions.layers[pairs[:, 0]] == regions.layers[pairs[:, 1]]]


def ratio(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The larger over the smaller."""
    return np.maximum(a, b) / np.minimum(a, b)
