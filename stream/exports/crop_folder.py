"""A folder with a picture of each track."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from stream.claims import Output, Outputs
from stream.files import named_errors, save_image

if TYPE_CHECKING:
    import numpy as np

CropSaver = Callable[[int, "np.ndarray"], None]  # takes a track's id and its RGB picture


def crops_in(folder: Path) -> Output:
    return Output(folder / "crops", "track-" + "[0-9]" * 6 + ".png")


def crop_saver(folder: Path, outputs: Outputs) -> CropSaver:
    """The crops reach the folder when `outputs` are published, in place of all earlier ones."""
    with named_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
    scratch = outputs.claim(crops_in(folder))

    def save(track: int, image: "np.ndarray") -> None:
        with named_errors(folder):
            save_image(image, scratch / f"track-{track:06}.png")

    return save
