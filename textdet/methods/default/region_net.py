"""The region network's verdict on each region: is it text, and on what line?"""

import numpy as np

from textdet.methods.guesses import Guesses
from textdet.mser.patches import REGION_HEIGHT, patch_steps
from textdet.mser.regions import Regions
from textdet.runtime.network import Network

# The network's outputs. Distances are in region heights. The angle is doubled, since a line has no front.
TEXT, OFFSET, LOG_HEIGHT, DOUBLE_ANGLE = 0, slice(1, 3), 3, slice(4, 6)
OUTPUTS = 6


def judge_regions(net: Network, patches: np.ndarray, regions: Regions) -> Guesses:
    outputs = net(patches, batch=32) if len(patches) else np.empty((0, OUTPUTS), np.float32)
    unit = patch_steps(regions) * REGION_HEIGHT
    cos, sin = outputs[:, DOUBLE_ANGLE].T
    return Guesses(
        outputs[:, TEXT].copy(),
        regions.centres + outputs[:, OFFSET] * unit[:, None],
        np.exp(outputs[:, LOG_HEIGHT]) * unit,
        np.arctan2(sin, cos) / 2,
    )


def outputs_for(guesses: Guesses, regions: Regions) -> np.ndarray:
    """The inverse of `judge_regions`: what the network would have to say to make these guesses."""
    unit = patch_steps(regions) * REGION_HEIGHT
    outputs = np.empty((len(regions), OUTPUTS), np.float32)
    outputs[:, TEXT] = guesses.logits
    outputs[:, OFFSET] = (guesses.centres - regions.centres) / unit[:, None]
    outputs[:, LOG_HEIGHT] = np.log(guesses.heights / unit)
    outputs[:, DOUBLE_ANGLE] = np.stack([np.cos(2 * guesses.angles), np.sin(2 * guesses.angles)], axis=1)
    return outputs
