"""What each stage of a method made of one picture."""

from dataclasses import dataclass, replace

import numpy as np

from textdet.words import Words


@dataclass(frozen=True)
class Stages:
    regions: np.ndarray  # (n, 4) the boxes of all regions
    chances: np.ndarray  # (n,) how much each looked like text, from 0 to 1
    links: np.ndarray  # (m, 2) indices of neighbouring regions
    is_text: np.ndarray  # (n,)
    lines: np.ndarray  # (k, 4, 2) quads
    words: Words

    def scaled(self, factors: np.ndarray) -> "Stages":
        words = replace(self.words, quads=self.words.quads * factors)
        return replace(self, regions=self.regions * np.tile(factors, 2), lines=self.lines * factors, words=words)
