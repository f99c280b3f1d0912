"""The settings of a training run."""

from dataclasses import dataclass

import numpy as np

Examples = tuple[np.ndarray, np.ndarray]  # inputs and targets
Batches = list[Examples]


@dataclass(frozen=True)
class Recipe:
    scenes: int  # synthetic ones
    region_epochs: int
    line_rounds: int
    reader_rounds: int = 0
    saliency_rounds: int = 0
    seed: int = 0
    method: str = "default"
    start: str | None = None  # the model folder to fine-tune
    reader_only: bool = False


FROM_NOTHING = {
    "default": Recipe(12000, 8, 640, 250, 300),
    "crf": Recipe(600, 2, 0, method="crf"),
    "cluster": Recipe(600, 0, 0, method="cluster"),
}
FINE_TUNING = Recipe(300, 2, 30, 4, 2)
