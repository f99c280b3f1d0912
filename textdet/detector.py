"""The default method: multi-channel MSER, a region network, a CRF and a line network."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from textdet.candidates import find_candidates, propose_lines
from textdet.geometry import areas, heights
from textdet.line_net import read_lines
from textdet.lines import renumber_lines
from textdet.models import SHIPPED, load_models
from textdet.overlaps import suppress_overlaps
from textdet.planes import Planes, Pyramid, working_size
from textdet.word_net import score_words
from textdet.words import Words

MIN_SCORE = 0.7  # the best mean F over the dev sets


class Detector:
    """Finds words in pictures. One detector may serve several threads at once.

    `models` is a folder written by `textdet train`. Words that score under `min_score`, or are lower than
    `min_height` pixels, are left out.
    """

    def __init__(
        self,
        models: str | PathLike[str] | None = None,
        *,
        min_score: float | None = None,
        min_height: float = 0,
    ) -> None:
        self.models = load_models(SHIPPED if models is None else Path(models))
        self.min_score = MIN_SCORE if min_score is None else min_score
        self.min_height = min_height

    def detect(self, image: np.ndarray | Planes) -> Words:
        """The words of a (height, width, 3) uint8 RGB array, or of YUV planes, in reading order."""
        given = image if isinstance(image, Planes) else Planes.from_rgb(np.asarray(image))
        planes = given.resized(*working_size(*given.size))
        pyramid = Pyramid(planes)
        candidates = find_candidates(planes, pyramid, self.models.region_net)
        lines = propose_lines(candidates, self.models.crf)
        words = score_words(self.models.word_net, read_lines(self.models.line_net, pyramid, lines), candidates)
        words = replace(words, quads=(words.quads * np.divide(given.size, planes.size)).clip(0, given.size))
        words = suppress_overlaps(words[(words.scores >= self.min_score) & (areas(words.quads) > 0)])
        words = renumber_lines(words[heights(words.quads) >= self.min_height]).in_reading_order()
        return replace(words, lines=np.cumsum(np.diff(words.lines, prepend=-1) != 0))
