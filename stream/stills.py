"""The detector over many still images."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
import orjson

from stream.claims import Output, output_file
from stream.exports.entries import printable, word_entries
from stream.files import save_image
from stream.options import Options, core_count
from stream.pipeline.crops import upright
from stream.pipeline.roi import Region
from stream.render.drawing import draw_words
from stream.render.explain import explanation
from textdet.detector import Detector
from textdet.errors import TextdetError
from textdet.evaluation.labels import Labels
from textdet.evaluation.measures import MEASURES, Tally, comparable_quads
from textdet.images import read_image
from textdet.planes import Planes
from textdet.reading.pp_ocr import default_recogniser

T = TypeVar("T")


def _in_threads(work: Callable[[int], T], count: int, threads: int) -> Iterator[T]:
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, range(count))


def drawing_names(images: Sequence[Path], folder: Path | None, tag: str) -> list[Path]:
    """`NAME.png` for each image, with the `tag` before the suffix, and a number where two share a name."""
    if folder is None:
        return []
    names: dict[str, Path] = {}
    for image in images:
        name, number = image.stem, 1
        while name.lower() in names:
            number += 1
            name = f"{image.stem}-{number}"
        names[name.lower()] = folder / f"{name}{tag}.png"
    return list(names.values())


def detect_images(
    images: Sequence[Path], drawings: Sequence[Path], explanations: Sequence[Path], options: Options, *, force: bool
) -> Iterator[tuple[bytes, int] | TextdetError]:
    """For each image in order, its line of JSON and its number of words, or what went wrong with it."""
    for names in () if force else (drawings, explanations):
        for path, image in zip(names, images, strict=False):
            Output(path).check_replaceable([image])
    detector = options.load_detector()
    recogniser = default_recogniser() if options.read else None
    for path in *drawings[:1], *explanations[:1]:
        path.parent.mkdir(parents=True, exist_ok=True)

    def save(picture: np.ndarray, names: Sequence[Path], index: int) -> None:
        with output_file(names[index], [images[index]], force=force) as scratch:
            save_image(picture, scratch)

    def detect(index: int) -> tuple[bytes, int]:
        image = read_image(images[index])
        height, width = image.shape[:2]
        region = Region(options.region, (width, height), images[index])
        stages = detector.explain(region.crop(Planes.from_rgb(image)))
        words = region.place(stages.words)
        entries = word_entries(words)
        if recogniser:
            for entry, quad in zip(entries, words.quads, strict=True):
                text, score = recogniser.read(upright(image, quad))
                entry |= {"text": text, "text_score": round(score, 3)}
        if drawings:
            channels, texts = cv2.split(image), np.array([entry.get("text") for entry in entries], object)
            draw_words(channels, words.quads, np.arange(1, len(words) + 1), texts, yuv=False)
            save(cv2.merge(channels), drawings, index)
        if explanations:
            save(explanation(image[region.slices], stages), explanations, index)
        line = {"image": printable(images[index]), "width": width, "height": height, "words": entries}
        return orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE), len(words)

    def work(index: int) -> tuple[bytes, int] | TextdetError:
        """The error is made anew, since a caught one holds on to the image's arrays."""
        try:
            return detect(index)
        except TextdetError as error:
            return TextdetError(str(error))
        except MemoryError:
            return TextdetError(f"{images[index]}: not enough memory for this image")
        except Exception as error:  # OpenCV and onnxruntime run out of memory with errors of their own
            return TextdetError(f"{images[index]}: could not be searched ({' '.join(str(error).split())})")

    return _in_threads(work, len(images), options.threads or core_count())


def score_images(detector: Detector, photos: Sequence[tuple[Path, Labels]], threads: int) -> Iterator[dict[str, Tally]]:
    """For each photo, its counts by every measure."""

    def work(index: int) -> dict[str, Tally]:
        path, labels = photos[index]
        quads = comparable_quads(labels, detector.detect(read_image(path)))
        return {name: match(labels, quads) for name, match in MEASURES.items()}

    return _in_threads(work, len(photos), threads)
