"""Work files that are either whole or absent, so that an interrupted run can go on."""

from pathlib import Path
from typing import Any

import numpy as np

from textdet.runtime.atomic import atomic_path


def save_arrays(path: Path, *, compressed: bool = False, **arrays: Any) -> None:
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        (np.savez_compressed if compressed else np.savez)(file, **arrays)


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    with np.load(path) as arrays:
        return dict(arrays)
