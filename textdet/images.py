"""Still images on disk."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from textdet.errors import TextdetError

MAX_PIXELS = 80_000_000
SUFFIXES = {".avif", ".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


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


def read_image(path: str | PathLike[str]) -> np.ndarray:
    """An image as a viewer shows it: (height, width, 3) uint8 RGB, turned as its EXIF tag says."""
    try:
        with Image.open(path) as file:
            if file.width * file.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image = ImageOps.exif_transpose(file)
    except Image.DecompressionBombError as error:
        raise TextdetError(f"{path}: over the limit of {MAX_PIXELS:,} pixels") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise TextdetError(f"{path}: {getattr(error, 'strerror', None) or 'not an image that can be read'}") from error
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:  # on white, unless that would hide what is drawn
        image = image.convert("RGBA")
        grey, alpha = np.moveaxis(np.asarray(image.convert("LA")), 2, 0)
        is_pale = alpha.any() and np.average(grey, weights=alpha) > 200
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black" if is_pale else "white"), image)
    return np.array(image.convert("RGB"))
