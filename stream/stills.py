"""The detector over many still images."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
import orjson

from stream.claims import Output, output_file
from stream.exports.entries import Entry, printable, word_entries
from stream.files import save_image
from stream.options import LabelKind, Options, core_count
from stream.pipeline.roi import Region
from stream.render.drawing import Overlay
from stream.render.explain import explanation
from textdet.detector import Detector
from textdet.errors import TextdetError
from textdet.evaluation.labels import Labels
from textdet.evaluation.measures import MEASURES, Tally, comparable_quads
from textdet.geometry import boxes_of_quads, heights
from textdet.images import page_count, read_image
from textdet.planes import Planes
from textdet.reading.alphabet import is_right_to_left
from textdet.reading.layout import layout_of, rows_of
from textdet.reading.words import ReadWords, is_known, line_text
from textdet.words import Words

T = TypeVar("T")


def _in_threads(work: Callable[[int], T], count: int, threads: int) -> Iterator[T]:
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, range(count))


def list_pages(files: Sequence[Path]) -> tuple[list[Path], list[int | None]]:
    """Each file once for each of its pages, and their numbers: None where a file has only one."""
    counts = [(path, page_count(path)) for path in files]
    pages = [(path, page if count > 1 else None) for path, count in counts for page in range(1, count + 1)]
    return [path for path, _ in pages], [page for _, page in pages]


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


def _text_fields(text: str, score: float) -> Entry:
    return {"text": text, "text_score": round(score, 3)} if is_known(text) else {"text": None, "text_score": None}


def _with_text(read: ReadWords) -> tuple[Words, Entry]:
    """The words in reading order, and their entries and those of their lines."""
    parts, lines = [read[:0]], []
    if len(read):
        read = replace(read, lines=rows_of(read.quads, read.lines)).in_reading_order()
    for number, rows in enumerate(np.split(np.arange(len(read)), np.flatnonzero(np.diff(read.lines)) + 1), start=1):
        if len(rows):
            words = replace(read[rows], lines=np.full(len(rows), number))
            text, quad = (
                line_text(words.texts.tolist(), words.spaced.tolist()),
                layout_of(words.quads, words.lines).lines.quads[0].round(2),
            )
            shape = {"line": number, "quad": quad.tolist(), "box": boxes_of_quads(quad).tolist()}
            lines.append(shape | _text_fields(text, float(words.text_scores[words.texts != ""].prod())))
            parts.append(words[::-1] if is_right_to_left(text) else words)
    words = ReadWords.concatenate(parts)
    texts = map(_text_fields, words.texts, words.text_scores.tolist())
    return words, {
        "words": [entry | text for entry, text in zip(word_entries(words), texts, strict=True)],
        "lines": lines,
    }


def _draw(channels: Sequence[np.ndarray], words: Words, lines: list[Entry], kind: LabelKind) -> None:
    """Each line's text is given as that of its first word, since the words are no longer as they lie on the page."""
    texts = np.full(len(words), None)
    texts[np.searchsorted(words.lines, [line["line"] for line in lines])] = [line["text"] for line in lines]
    Overlay(kind, yuv=False).draw(channels, words.quads, np.arange(1, len(words) + 1), words.lines, texts)


def detect_images(
    images: Sequence[Path],
    pages: Sequence[int | None],
    drawings: Sequence[Path],
    explanations: Sequence[Path],
    options: Options,
    *,
    force: bool,
) -> Iterator[tuple[bytes, int] | TextdetError]:
    """For each image in order, its line of JSON and its number of words, or what went wrong with it."""
    for names in () if force else (drawings, explanations):
        for path, image in zip(names, images, strict=False):
            Output(path).check_replaceable([image])
    detector = options.load_detector()
    reader = options.load_reader(thorough=True) if options.read else None
    for path in *drawings[:1], *explanations[:1]:
        path.parent.mkdir(parents=True, exist_ok=True)

    def save(picture: np.ndarray, names: Sequence[Path], index: int) -> None:
        with output_file(names[index], [images[index]], force=force) as scratch:
            save_image(picture, scratch)

    def detect(index: int) -> tuple[bytes, int]:
        image = read_image(images[index], pages[index] or 1)
        height, width = image.shape[:2]
        region = Region(options.region, (width, height), images[index])
        planes = region.crop(Planes.from_rgb(image))
        stages = detector.explain(planes)
        if reader:
            read = reader.find_words(planes, stages.words)
            words, fields = _with_text(region.place(read[heights(read.quads) >= options.min_height]))
        else:
            words = region.place(stages.words)
            fields = {"words": word_entries(words)}
        if drawings:
            channels = cv2.split(image)
            _draw(channels, words, fields.get("lines", []), options.label_kind)
            save(cv2.merge(channels), drawings, index)
        if explanations:
            save(explanation(image[region.slices], stages), explanations, index)
        page = {"page": pages[index]} if pages[index] else {}
        line = {"image": printable(images[index]), **page, "width": width, "height": height, **fields}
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
