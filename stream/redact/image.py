"""One still image, from its file to its covered copy."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from stream.claims import Output, Outputs
from stream.files import check_outputs, check_suffix, named_errors
from stream.options import Options
from stream.pipeline.roi import Region
from stream.redact import effort
from stream.redact.covers import margins_for, padded
from stream.redact.findings import Verdict, on_page
from stream.redact.ink import blur_of
from stream.redact.paint import Painter
from stream.redact.readings import judged
from stream.redact.review import Review
from stream.redact.settings import Redaction, Request, Settings
from textdet.detector import Detector
from textdet.errors import TextdetError
from textdet.images import page_count, read_image
from textdet.planes import Planes
from textdet.reading.words import ReadWords
from tracking.picture import Picture

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP", ".tif": "TIFF", ".tiff": "TIFF"}
_SAVING: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 92},
    "WEBP": {"quality": 92},
    "TIFF": {"compression": "tiff_deflate"},
    "PNG": {},
}


def ending_for(image: Path) -> str:
    """The copy keeps the image's format if we write that, and only TIFF holds pages."""
    suffix = image.suffix.lower()
    if FORMATS.get(suffix) != "TIFF" and page_count(image) > 1:
        suffix = ".tif"
    return f".redacted{suffix if suffix in FORMATS else '.png'}"


def _painted(image: np.ndarray, quads: np.ndarray, painter: Painter) -> np.ndarray:
    painter.paint(channels := cv2.split(image), quads)
    return cv2.merge(channels)


class _Pages:
    """Searches a picture, and then searches it again with what was found covered."""

    def __init__(self, settings: Settings, options: Options, name: Path) -> None:
        self._settings, self._box, self._name = settings, options.region, name
        self.painter = Painter(settings.style)
        self._first = effort.for_survey(options, settings.patterns).load_detector()
        self._second = effort.for_check(options).load_detector()
        self._reader = options.load_reader(thorough=settings.patterns.needs_text)

    def _search(self, detector: Detector, image: np.ndarray) -> ReadWords:
        region = Region(self._box, (image.shape[1], image.shape[0]), self._name)
        planes = region.crop(Planes.from_rgb(image))
        return region.place(self._reader.find_words(planes, detector.detect(planes)))

    def redact(self, image: np.ndarray) -> tuple[np.ndarray, ReadWords, list[Verdict]]:
        patterns, picture = self._settings.patterns, Picture(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), 0)

        def covers_of(quads: np.ndarray) -> np.ndarray:
            return padded(quads, margins_for(patterns), np.array([blur_of(picture, quad) for quad in quads]))

        words = self._search(self._first, image)
        wanted, kept = judged(words, patterns)
        covers = covers_of(words.quads[wanted])
        missed = self._search(self._second, _painted(image, covers, Painter("fill")))
        known = {"covers": covers, "left": words.quads[~wanted], "kept": words.quads[kept]}
        missed = missed[effort.still_showing(missed, patterns, picture.size, **known)]
        result = _painted(image, np.concatenate([covers, covers_of(missed.quads)]), self.painter)
        verdicts = np.select([wanted, kept], ["covered", "kept"], "left").tolist() + ["check"] * len(missed)
        missed = replace(missed, lines=missed.lines + words.lines.max(initial=0) + 1)
        return result, ReadWords.concatenate([words, missed]), verdicts


def redact(request: Request, settings: Settings, options: Options) -> Redaction:
    """The copy is made from the pixels alone, so it has none of the source's tags, thumbnails or hidden layers."""
    path, kind = request.source, FORMATS[check_suffix(request.output, FORMATS)]
    with named_errors(path):
        check_outputs(request.outputs, [path])
    summary = Redaction(request.outputs, [], frames=page_count(path))
    if summary.frames > 1 and kind != "TIFF":
        raise TextdetError(f"{request.output}: cannot hold the {summary.frames} pages of {path}; end it in .tif")
    review = Review(path) if request.review else None

    def covered(pages: _Pages) -> Iterator[Image.Image]:
        for page in range(1, summary.frames + 1):
            result, words, verdicts = pages.redact(image := read_image(path, page))
            summary.area += pages.painter.share / summary.frames
            summary.tracks += len(words)
            summary.covered += verdicts.count("covered") + verdicts.count("check")
            summary.found_by_check += verdicts.count("check")
            if review:
                review.expect(on_page(words, verdicts, page), {page: f"page {page}"})
                review.look(page, image, result)
            yield Image.fromarray(result)

    with Outputs([path], force=request.force, stamp=request.stamp) as outputs:
        scratches = [outputs.claim(Output(output)) for output in request.outputs]
        first, *others = covered(_Pages(settings, options, path))
        with named_errors(request.output):
            first.save(scratches[0], kind, **_SAVING[kind], **({"append_images": others} if others else {}))
        if review and request.review:
            with named_errors(request.review):
                review.save(scratches[1], summary.notes())
        outputs.publish()
    summary.complete = True
    return summary
