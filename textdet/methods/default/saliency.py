"""Where a picture may hold text. A small network takes a coarse look, so that regions need be sought only there."""

import cv2
import numpy as np

from textdet.mser.cells import Cells
from textdet.planes import Planes
from textdet.runtime.network import Network

BLOCK, BLOCK_VALUES = 4, 24  # px for each input, and how many values that has
CELL = 16  # px for each output
SIDE_STEP = 2 * CELL  # the network's coarsest stride, of which the sides of its input are multiples
# A patch of cells is searched if all its logits pass the first of these, and one passes the second (hysteresis).
LOW, HIGH = -1.5, 0.0  # higher ones lose words on the dev sets
ROW_REACH = 3  # cells on either side of a patch, across which its row of text may go on


def blocks(planes: Planes) -> np.ndarray:
    """(height / 4, width / 4, 24) uint8: for each block, its 16 pixels of Y, and the 4 of U and of V."""
    rows, columns = -(-np.array(planes.y.shape) // SIDE_STEP) * (SIDE_STEP // BLOCK)
    out = np.empty((rows, columns, BLOCK_VALUES), np.uint8)
    sides, parts = (BLOCK, BLOCK // 2, BLOCK // 2), np.split(out, [16, 20], axis=2)
    for plane, side, part in zip(planes.channels, sides, parts, strict=True):
        below, beside = rows * side - len(plane), columns * side - plane.shape[1]
        padded = cv2.copyMakeBorder(plane, 0, below, 0, beside, cv2.BORDER_REPLICATE)
        for row in range(side):  # each row of a block is copied as one number
            part.view(f"u{side}")[..., row] = padded[row::side].view(f"u{side}")
    return out


def salient_cells(net: Network, planes: Planes, wanted: np.ndarray | None = None) -> Cells:
    """With (n, 4) `wanted` boxes, only the stretches of text that touch one of them."""
    logits = net(blocks(planes)[None], batch=1)[0, 0]
    salient = Cells(Cells(logits > LOW, CELL).joined_to(logits > HIGH), CELL)
    if wanted is None:
        return salient
    touched = Cells.under(wanted, logits.shape, CELL).mask & salient.grown().mask
    return Cells(salient.mask & salient.grown(ROW_REACH).joined_to(touched), CELL)
