"""Still images on disk."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from textdet.errors import TextdetError

SUFFIXES = {".avif", ".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


def list_images(paths: Iterable[Path]) -> list[Path]:
    """The files named, with each folder replaced by the images in it, sorted by name."""
    images = []
    for path in paths:
        if not path.exists():
            raise TextdetError(f"{path}: No such file or directory")
        if not path.is_dir():
            images.append(path)
        elif inside := [p for p in path.iterdir() if p.suffix.lower() in SUFFIXES and p.name[0] != "."]:
            images += sorted(inside)
        else:
            raise TextdetError(f"{path}: no images in this folder")
    return images


def read_image(path: Path) -> np.ndarray:
    """An image as a viewer shows it: (height, width, 3) uint8 RGB, turned as its EXIF tag says."""
    try:
        data = np.frombuffer(path.read_bytes(), np.uint8)
    except OSError as error:
        raise TextdetError(f"{path}: {error.strerror}") from error
    image = cv2.imdecode(data, cv2.IMREAD_COLOR_RGB) if data.size else None
    if image is None:
        raise TextdetError(f"{path}: not a readable image")
    return image
