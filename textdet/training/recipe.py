"""The settings of a training run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    scenes: int  # synthetic ones
    region_epochs: int
    line_rounds: int
    seed: int = 0
    method: str = "default"
    start: str | None = None  # the model folder to fine-tune


FROM_NOTHING = {
    "default": Recipe(12000, 8, 640),
    "crf": Recipe(300, 3, 0, method="crf"),
    "cluster": Recipe(600, 0, 0, method="cluster"),
}
FINE_TUNING = Recipe(300, 2, 30)
