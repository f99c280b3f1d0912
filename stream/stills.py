"""The detector over many still images."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
import orjson
from PIL import Image

from stream.drawing import draw_words
from stream.outputs import named_errors
from stream.region import Region
from stream.track_file import printable, word_entries
from textdet.atomic import atomic_path
from textdet.detector import Detector
from textdet.errors import TextdetError
from textdet.evaluation import MEASURES, Tally
from textdet.images import read_image
from textdet.labels import Labels
from textdet.planes import Planes
from textdet.words import Words

T = TypeVar("T")


def _in_threads(work: Callable[[int], T], count: int, threads: int) -> Iterator[T]:
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, range(count))


def drawing_names(images: Sequence[Path], folder: Path) -> list[Path]:
    """`NAME.png` for each image, with a number where two share a name."""
    names: dict[str, Path] = {}
    for image in images:
        name, number = image.stem, 1
        while name.lower() in names:
            number += 1
            name = f"{image.stem}-{number}"
        names[name.lower()] = folder / f"{name}.png"
    return list(names.values())


def _draw(image: np.ndarray, words: Words, path: Path) -> None:
    channels = cv2.split(image)
    draw_words(channels, words.quads, np.arange(1, len(words) + 1), yuv=False)
    with named_errors(path), atomic_path(path) as scratch:
        Image.fromarray(cv2.merge(channels)).save(scratch, compress_level=2)


def detect_images(
    detector: Detector,
    images: Sequence[Path],
    drawings: Sequence[Path],
    region: tuple[int, int, int, int] | None,
    threads: int,
) -> Iterator[tuple[bytes, int] | TextdetError]:
    """For each image in order, its line of JSON and its number of words, or what is wrong with it."""

    def work(index: int) -> tuple[bytes, int] | TextdetError:
        try:
            image = read_image(images[index])
            height, width = image.shape[:2]
            searched = Region(region, (width, height), images[index])
        except TextdetError as error:
            return error
        words = searched.place(detector.detect(searched.crop(Planes.from_rgb(image))))
        if drawings:
            _draw(image, words, drawings[index])
        entry = {
            "image": printable(images[index]),
            "width": width,
            "height": height,
            "words": word_entries(words),
        }
        return orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE), len(words)

    return _in_threads(work, len(images), threads)


def score_images(detector: Detector, photos: Sequence[tuple[Path, Labels]], threads: int) -> Iterator[dict[str, Tally]]:
    """For each photo, its counts by every measure."""

    def work(index: int) -> dict[str, Tally]:
        path, labels = photos[index]
        quads = detector.detect(read_image(path)).quads
        return {name: match(labels, quads) for name, match in MEASURES.items()}

    return _in_threads(work, len(photos), threads)
