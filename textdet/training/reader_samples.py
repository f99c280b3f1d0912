"""Examples for the reader: strips of synthetic rows and of labelled photos, in batches of like width."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from random import Random

import cv2
import numpy as np

from textdet import geometry
from textdet.evaluation.labels import IGNORED, WHOLE_LINE, labelled_images, read_labels
from textdet.images import read_image
from textdet.methods.lines import Lines, lines_of
from textdet.methods.strips import STRIP_HEIGHT, cut_strip
from textdet.planes import Planes, Pyramid
from textdet.reading.alphabet import FOREIGN, HAN, SYMBOLS, spelt
from textdet.reading.strips import STEP, STEPS_PER_SYMBOL, STRETCH, TEXT_HEIGHT, padded, strip_matrices, strip_widths
from textdet.training.recipe import Batches
from textdet.training.strip_samples import recolour
from textdet.training.synthetic.backdrops import backdrop
from textdet.training.synthetic.camera import numpy_rng
from textdet.training.synthetic.languages import is_readable
from textdet.training.synthetic.rows import synthetic_rows

ECHOES = 2  # making a line costs half as much as learning from it, so each is learnt twice, in other colours
BATCH_PIXELS = 11264  # the summed width of a batch's strips
WIDTH_STEP, MAX_WIDTH = 32, 640
NO_TEXT_SHARE, INVERTED_SHARE = 0.15, 0.012  # for each picture of rows, and for each long line
BACKDROPS, BACKDROP_SIZE = 48, (640, 448)  # made afresh for each round
KEPT_HEIGHT = 40  # px: a photo's words are kept no larger
_CLASSES = {symbol: n for n, symbol in enumerate(SYMBOLS, start=1)}

Example = tuple[np.ndarray, str]  # a strip and its symbols


@dataclass(frozen=True)
class Sources:
    """All that a round is made from. It is small, since it is sent to another process."""

    folders: tuple[Path, ...]
    lines: int  # in a round
    photo_share: float  # of those
    seed: int


def transcribed(folder: Path) -> Iterator[tuple[Path, np.ndarray, list[str]]]:
    """Each photo, with the quads whose text is known and their texts. A `read_NAME.txt` goes before its labels."""
    for path, labels in labelled_images(folder):
        if (transcript := path.with_name(f"read_{path.stem}.txt")).exists():
            labels = read_labels(transcript)
        known = [
            n for n, text in enumerate(labels.texts) if text not in ("", IGNORED, WHOLE_LINE) and is_readable(text)
        ]
        known = [n for n in known if geometry.heights(labels.quads[n]) > 4]
        if known:
            yield path, labels.quads[known], [labels.texts[n] for n in known]


def has_transcripts(folder: Path) -> bool:
    """Labels that were made for boxes alone give most words one placeholder, which the reader must not learn."""
    counts = Counter(text for _, _, texts in transcribed(folder) for text in texts)
    return 0 < 2 * max(counts.values(), default=0) <= counts.total()


@lru_cache(maxsize=1)
def _photo_words(folders: tuple[Path, ...]) -> tuple[list[tuple[Pyramid, np.ndarray, str]], list[Path]]:
    """Each transcribed word with a little of its surroundings, and the photos that have no text."""
    words = []
    for path, quads, texts in (photo for folder in filter(has_transcripts, folders) for photo in transcribed(folder)):
        image = read_image(path)
        for quad, height, text in zip(quads, geometry.heights(quads), texts, strict=True):
            box = geometry.boxes_of_quads(quad) + height * np.array([-1, -1, 1, 1]) * 0.6
            left, top, right, bottom = box.clip(0, image.shape[1::-1] * 2).astype(int)
            if min(right - left, bottom - top) > 4:
                size = np.ceil(np.multiply((right - left, bottom - top), min(KEPT_HEIGHT / height, 1))).astype(int)
                crop = cv2.resize(image[top:bottom, left:right], size.tolist(), interpolation=cv2.INTER_AREA)
                quad = (quad - (left, top)) * size / (right - left, bottom - top)
                words.append((Pyramid(Planes.from_rgb(crop)), quad, spelt(text)))
    return words, [path for folder in folders for path, labels in labelled_images(folder) if not len(labels.quads)]


def _misplaced(
    rng: Random, quad: np.ndarray, symbols: str, text_height: float, margin: float, turn: float = 0
) -> tuple[np.ndarray, int]:
    """The map and the width of a strip round a quad, as far off as a detector's line might be.

    The quad is about `text_height` px high in it, with up to `margin` of its heights beyond each end.
    """
    line = lines_of(quad[None], np.ones(1))
    (along,), (down,) = geometry.axes(line.angles)
    before, after = (rng.uniform(0.03, margin) * line.heights for _ in range(2))
    line = Lines(
        line.centres + along * (after - before) / 2 + down * line.heights * rng.gauss(0, 0.045),
        line.angles + turn + rng.gauss(0, 0.07) * line.heights / np.maximum(line.lengths, 1.5 * line.heights),
        line.heights * TEXT_HEIGHT / np.clip(rng.gauss(text_height, 2.8), 14, 31),
        line.lengths + before + after,
        line.scores,
    )
    room = (line.lengths - before - after) / line.heights * TEXT_HEIGHT * STRETCH / STEP
    stretch = max(np.exp(rng.gauss(0, 0.14)), rng.uniform(1, 1.15) * STEPS_PER_SYMBOL * len(symbols) / room[0])
    matrix, width = strip_matrices(line)[0], strip_widths(replace(line, lengths=line.lengths * stretch))[0]
    matrix[:, 0] /= stretch
    slant = matrix[:, 0] * rng.gauss(0, rng.choice([0.02, 0.02, 0.15]))
    matrix[:, 1] += slant
    matrix[:, 2] -= slant * STRIP_HEIGHT / 2
    return matrix, int(width)


def _synthetic(rng: Random, backdrops: Sequence[np.ndarray]) -> Iterator[Example]:
    if rows := synthetic_rows(rng, backdrops):
        pyramid = Pyramid(Planes.from_rgb(rows.image))
        for quad, symbols in zip(rows.quads, rows.symbols, strict=True):
            # Text on its head reads as nothing, which tells the way up. A short word might pass for another.
            inverted = len(symbols) > 6 and not {HAN, FOREIGN} & set(symbols) and rng.random() < INVERTED_SHARE
            place = _misplaced(rng, quad, symbols, 22, rng.choice([0.4, 1.5]), np.pi * inverted)
            yield cut_strip(pyramid, *place), "" if inverted else symbols
    if rng.random() < NO_TEXT_SHARE:
        left, top, height = rng.randint(0, 150), rng.randint(0, 100), rng.randint(10, 50)
        part = rng.choice(backdrops)[rng.randint(0, 280) :, rng.randint(0, 280) :][:168, :360]
        quad = geometry.quads_of_boxes(np.array([left, top, left + height * rng.uniform(0.5, 5), top + height]))
        yield cut_strip(Pyramid(Planes.from_rgb(part)), *_misplaced(rng, quad, "", 22, 1)), ""


def _batch(rng: np.random.Generator, examples: list[Example]) -> tuple[np.ndarray, np.ndarray]:
    """Strips of one width, and their classes filled out with zeros."""
    width = -(-max(strip.shape[2] for strip, _ in examples) // WIDTH_STEP) * WIDTH_STEP
    classes = np.zeros((len(examples), 1 + max(len(symbols) for _, symbols in examples)), np.int64)
    for row, (_, symbols) in zip(classes, examples, strict=True):
        row[: len(symbols)] = [_CLASSES[symbol] for symbol in symbols]
    return recolour(rng, np.array([padded(strip, width) for strip, _ in examples])), classes


def reader_examples(sources: Sources, rng: Random) -> list[Example]:
    words, empty_photos = _photo_words(sources.folders)
    examples = []
    # Labels are looser than ink, and what lies beside a word is not part of its text.
    for pyramid, quad, symbols in rng.choices(words, k=round(sources.lines * sources.photo_share)) if words else ():
        examples.append((cut_strip(pyramid, *_misplaced(rng, quad, symbols, 25, 0.25)), symbols))
    backdrops = [backdrop(rng, *BACKDROP_SIZE, empty_photos) for _ in range(BACKDROPS * (sources.photo_share < 1))]
    while len(examples) < sources.lines:
        examples += _synthetic(rng, backdrops)
    return [(strip, symbols) for strip, symbols in examples if strip.shape[2] <= MAX_WIDTH]


def reader_round(sources: Sources, number: int) -> Batches:
    rng = Random(f"{sources.seed}/lines/{number}")
    examples = reader_examples(sources, rng)
    batches, colours = [], numpy_rng(rng)
    for _ in range(ECHOES):
        rng.shuffle(examples)
        echo = []
        for width in range(WIDTH_STEP, MAX_WIDTH + 1, WIDTH_STEP):
            alike = [example for example in examples if width - WIDTH_STEP < example[0].shape[2] <= width]
            count = BATCH_PIXELS // width
            # Whole batches only: each new shape costs PyTorch a new kernel.
            echo += [_batch(colours, alike[n : n + count]) for n in range(0, len(alike) - count + 1, count)]
        rng.shuffle(echo)
        batches += echo
    return batches
