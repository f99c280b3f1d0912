"""Still images on disk."""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import TiffImageFile

from textdet.errors import TextdetError

MAX_PIXELS = 80_000_000
NOT_DECODED = {"BUFR", "EPS", "GRIB", "HDF5", "MPEG", "WMF"}  # Pillow knows them, but needs another program for them
THUMBNAIL_OR_MASK = 0b101  # in a TIFF directory's NewSubfileType

_UNREADABLE = OSError, SyntaxError, ValueError, EOFError, TypeError  # what Pillow raises for a malformed file


def list_images(paths: Iterable[Path], on_left_out: Callable[[Path], None] = lambda path: None) -> list[Path]:
    """The files named, with each folder replaced by the images in it, sorted by name.

    `on_left_out` is told of everything else in a folder that is not hidden.
    """
    images = []
    for path in paths:
        if not path.exists():
            raise TextdetError(f"{path}: No such file or directory")
        if not path.is_dir():
            images.append(path)
            continue
        count = len(images)
        for entry in sorted(entry for entry in path.iterdir() if not entry.name.startswith(".")):
            if is_image(entry):
                images.append(entry)
            else:
                on_left_out(entry)
        if len(images) == count:
            raise TextdetError(f"{path}: no images in this folder")
    return images


def is_image(path: Path) -> bool:
    """By its content, or by its name so that a broken image is an error."""
    if not path.is_file():
        return False
    kind = Image.registered_extensions().get(path.suffix.lower())
    if kind in Image.OPEN and kind not in NOT_DECODED:
        return True
    try:
        with Image.open(path) as file:
            return file.format not in NOT_DECODED
    except Image.DecompressionBombError:
        return True
    except _UNREADABLE:
        return False


def page_count(path: str | PathLike[str]) -> int:
    """More than 1 only for a TIFF file. If the file is unreadable, it is for `read_image` to say why."""
    if not Path(path).is_file():  # what is read from a pipe is gone
        return 1
    try:
        with Image.open(path) as file:
            return len(_pages(file))
    except (Image.DecompressionBombError, *_UNREADABLE):
        return 1


def _pages(file: Image.Image) -> list[int]:
    """Which of the file's frames are pages. Those of other formats are previews, layers or animation."""
    pages = [0]
    if isinstance(file, TiffImageFile):
        for frame in range(1, file.n_frames):
            file.seek(frame)
            if not file.tag_v2.get(Tag.NewSubfileType, 0) & THUMBNAIL_OR_MASK:
                pages.append(frame)
    return pages


def read_image(path: str | PathLike[str], page: int = 1) -> np.ndarray:
    """An image as a viewer shows it: (height, width, 3) uint8 RGB, turned as its EXIF tag says."""
    try:
        with Image.open(path) as file:
            if page != 1:
                if not 1 < page <= len(pages := _pages(file)):
                    raise TextdetError(f"{path}: has no page {page}")
                file.seek(pages[page - 1])
            if file.width * file.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if isinstance(file, TiffImageFile) and file.mode == "RGB" and max(file.tag_v2[Tag.BitsPerSample]) > 8:
                return _eight_bit(_deep_colour(path, file.tell()))
            image = ImageOps.exif_transpose(file)
    except Image.DecompressionBombError as error:
        raise TextdetError(f"{path}: over the limit of {MAX_PIXELS:,} pixels") from error
    except _UNREADABLE as error:
        raise TextdetError(f"{path}: {getattr(error, 'strerror', None) or 'not an image that can be read'}") from error
    if image.mode.startswith(("I", "F")):  # deep grey, which Pillow would clip
        image = Image.fromarray(_eight_bit(np.asarray(image)))
    if image.has_transparency_data:  # on white, unless that would hide what is drawn
        image = image.convert("RGBA")
        grey, alpha = np.moveaxis(np.asarray(image.convert("LA")), 2, 0)
        is_pale = alpha.any() and np.average(grey, weights=alpha) > 200
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black" if is_pale else "white"), image)
    return np.array(image.convert("RGB"))


def _deep_colour(path: str | PathLike[str], frame: int) -> np.ndarray:
    """Pillow would keep only the high byte of each value."""
    _, (bgr,) = cv2.imreadmulti(str(path), frame, 1, flags=cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
    return cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)


def _eight_bit(values: np.ndarray) -> np.ndarray:
    """White is the least power of two that holds the values: a file does not say how much of its range it uses."""
    values = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
    values -= min(values.min(), 0)
    white = 2 ** np.ceil(np.log2(values.max() or 1))
    return np.minimum(values * (256 / white), 255).astype(np.uint8)
