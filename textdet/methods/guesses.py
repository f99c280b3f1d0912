"""What a classifier makes of each region, as the graph, the CRF and the grouping into lines need it."""

from dataclasses import dataclass

import numpy as np

from textdet.runtime.table import Table


@dataclass(frozen=True, eq=False)
class Guesses(Table):
    logits: np.ndarray  # (n,) log odds that the region is text
    centres: np.ndarray  # (n, 2) the nearest point on the middle of its line
    heights: np.ndarray  # (n,) of its line
    angles: np.ndarray  # (n,) of its line, within a quarter turn of level
