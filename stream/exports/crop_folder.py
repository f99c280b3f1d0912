"""A folder with a picture of each track."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from stream.files import check_outputs, named_errors, save_image


def crop_saver(folder: Path, *, force: bool) -> Callable[[int, np.ndarray], None]:
    """Crops of an earlier run would pass for those of this one, so `force` removes them."""
    older = sorted(folder.glob("track-" + "[0-9]" * 6 + ".png"))
    check_outputs(older, [], force=force)
    with named_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for path in older:
            path.unlink()
    return lambda track, image: save_image(image, folder / f"track-{track:06}.png")
