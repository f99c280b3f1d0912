"""A method and its models, for pictures of any size."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from textdet.geometry import areas, heights
from textdet.methods import Finder, load_method, method_module
from textdet.methods.lines import renumber_lines
from textdet.methods.nms import suppress_overlaps
from textdet.methods.stages import Stages
from textdet.planes import Planes, Pyramid, working_size
from textdet.runtime.models import SHIPPED, digest
from textdet.words import Words


def find_words(
    finder: Finder,
    given: Planes,
    min_score: float,
    min_height: float = 0,
    whole: tuple[int, int] | None = None,
    wanted: np.ndarray | None = None,
) -> Stages:
    whole = whole or given.size
    size = np.maximum(np.round(np.divide(working_size(*whole), whole) * given.size), 1).astype(int)
    pyramid = Pyramid(given.resized(*size.tolist()), enlarged=size[0] > given.size[0])
    stages = finder.find(pyramid, None if wanted is None else wanted * np.tile(size / given.size, 2)).scaled(
        given.size / size
    )
    words = replace(stages.words, quads=stages.words.quads.clip(0, given.size))
    words = suppress_overlaps(words[(words.scores >= min_score) & (areas(words.quads) > 0)])
    words = renumber_lines(words[heights(words.quads) >= min_height]).in_reading_order()
    return replace(stages, words=replace(words, lines=np.cumsum(np.diff(words.lines, prepend=-1) != 0)))


class Detector:
    """Finds words in pictures. One detector may serve several threads at once.

    `models` is a folder written by `textdet train`. Words that score under `min_score`, or are lower than
    `min_height` pixels, are left out.
    """

    def __init__(
        self,
        models: str | PathLike[str] | None = None,
        *,
        method: str = "default",
        min_score: float | None = None,
        min_height: float = 0,
    ) -> None:
        folder, module = SHIPPED if models is None else Path(models), method_module(method)
        self.method, self.finder = method, load_method(method, folder)
        self.digest = digest(folder, module.FILES)
        self.min_score: float = module.MIN_SCORE if min_score is None else min_score
        self.min_height = min_height

    def detect(
        self, image: np.ndarray | Planes, *, part_of: tuple[int, int] | None = None, wanted: np.ndarray | None = None
    ) -> Words:
        """The words of a (height, width, 3) uint8 RGB array, or of YUV planes, in reading order.

        An image that is `part_of` a picture of some width and height is searched at that picture's scale.
        With (n, 4) `wanted` boxes, lines that touch none of them may be left out, which saves time.
        """
        return self.explain(image, part_of=part_of, wanted=wanted).words

    def explain(
        self, image: np.ndarray | Planes, *, part_of: tuple[int, int] | None = None, wanted: np.ndarray | None = None
    ) -> Stages:
        """As `detect`, with what each stage made."""
        planes = image if isinstance(image, Planes) else Planes.from_rgb(np.asarray(image))
        return find_words(self.finder, planes, self.min_score, self.min_height, part_of, wanted)
