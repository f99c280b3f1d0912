"""Where a picture may hold text. A small network takes a coarse look, so that regions need be sought only there."""

import cv2
import numpy as np

from textdet.mser.cells import Cells
from textdet.planes import Planes
from textdet.runtime.network import Network

BLOCK, BLOCK_VALUES = 4, 24  # px for each input, and how many values that has
CELL = 16  # px for each output
SIDE_STEP = 2 * CELL  # the network's coarsest stride, of which the sides of its input are multiples
MIN_LOGIT = -1.0
REACH = np.ones((3, 3), np.uint8)  # cells round a salient one that are searched too
ROW_REACH = np.ones((1, 5), np.uint8)  # and those that a gap in a row of text may span


def blocks(planes: Planes) -> np.ndarray:
    """(height / 4, width / 4, 24) uint8: for each block, its 16 pixels of Y, and the 4 of U and of V."""
    rows, columns = -(-np.array(planes.y.shape) // SIDE_STEP) * (SIDE_STEP // BLOCK)
    out = np.empty((rows, columns, BLOCK_VALUES), np.uint8)
    for plane, side, part in zip(
        planes.channels, (BLOCK, BLOCK // 2, BLOCK // 2), np.split(out, [16, 20], 2), strict=True
    ):
        below, beside = rows * side - len(plane), columns * side - plane.shape[1]
        padded = cv2.copyMakeBorder(plane, 0, below, 0, beside, cv2.BORDER_REPLICATE)
        for row in range(side):  # each row of a block is copied as one number
            part.view(f"u{side}")[..., row] = padded[row::side].view(f"u{side}")
    return out


def salient_cells(net: Network, planes: Planes, wanted: np.ndarray | None = None) -> Cells:
    """With (n, 4) `wanted` boxes, only the stretches of text that touch one of them."""
    logits = net(blocks(planes)[None], batch=1)[0, 0]
    salient = cv2.dilate((logits > MIN_LOGIT).view(np.uint8), REACH)
    if wanted is None:
        return Cells(salient > 0, CELL)
    stretches = cv2.connectedComponents(cv2.dilate(salient, ROW_REACH), connectivity=4)[1] * salient
    touched = stretches[Cells.under(wanted, salient.shape, CELL).mask]
    return Cells(np.isin(stretches, touched[touched > 0]), CELL)
