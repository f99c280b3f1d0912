"""How hard redaction looks: first often, and then, on the covered picture, more finely."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from stream.options import Options
from stream.pipeline.keyframes import Pace
from stream.redact.paint import mask_of
from stream.redact.patterns import Patterns
from stream.redact.readings import judged
from textdet.detector import Detector
from textdet.geometry import boxes_of_quads, heights, overlaps
from textdet.methods.default.method import Method
from textdet.methods.stages import Stages
from textdet.planes import ENLARGE_TO_PIXELS, Planes, working_size
from textdet.reading.words import ReadWords
from tracking.association import contacts

# Text that has scrolled is found and read anew, since each look is another chance to catch it.
SURVEY_PACE = Pace(usual_gap=0.25, glance=0.05, follows_scrolls=False)
CHECK_PACE = Pace(usual_gap=0.7, follows_scrolls=False)
MIN_SCORE, CHECK_MIN_SCORE = 0.1, 0.2
FINER = 1.5
CONTRAST_LIMIT = 3  # times that the check stretches the contrast of flat and dark parts, at most
MAX_FINE_PIXELS = 2560 * 1440
COVERED = 0.85  # of a word's box: it is a cover's own outline, or the margin of what is under it
_AS_IT_IS = 1280, ENLARGE_TO_PIXELS // 1280  # a picture of this size is searched at its own scale


class _FinerDetector(Detector):
    def explain(
        self, image: np.ndarray | Planes, *, part_of: tuple[int, int] | None = None, wanted: np.ndarray | None = None
    ) -> Stages:
        assert isinstance(image, Planes)
        width, height = part_of or image.size
        scale = min(FINER * working_size(width, height)[0] / width, (MAX_FINE_PIXELS / (width * height)) ** 0.5)
        larger = image.resized(*(max(round(side * scale), 1) for side in image.size))
        larger = replace(larger, y=cv2.createCLAHE(CONTRAST_LIMIT).apply(larger.y))
        wanted = None if wanted is None else wanted * scale
        return super().explain(larger, part_of=_AS_IT_IS, wanted=wanted).scaled(np.divide(image.size, larger.size))


@dataclass(frozen=True, kw_only=True)
class _FinerOptions(Options):
    def load_detector(self, usual_min_score: float | None = None) -> Detector:
        detector = _FinerDetector(self.models, min_score=self.min_score)
        assert isinstance(detector.finder, Method)
        detector.finder = replace(detector.finder, saliency_net=None)  # what that passed over gets its chance here
        return detector


def for_survey(options: Options, patterns: Patterns) -> Options:
    return replace(
        options, read=patterns.needs_text, min_score=MIN_SCORE if options.min_score is None else options.min_score
    )


def for_check(options: Options) -> Options:
    min_score = CHECK_MIN_SCORE if options.min_score is None else options.min_score
    return _FinerOptions(**vars(replace(options, read=False, min_score=min_score)))


def _lie_on(words: ReadWords, quads: np.ndarray) -> np.ndarray:
    touching = contacts(words.quads, quads)
    return np.isin(np.arange(len(words)), touching.first[touching.clash])


def still_showing(
    words: ReadWords,
    patterns: Patterns,
    size: tuple[int, int],
    *,
    covers: np.ndarray,
    left: np.ndarray,
    kept: np.ndarray,
) -> np.ndarray:
    """A mask of the words, found on a covered picture, that should not be there.

    `left` are the quads of the words that were left on purpose, and `kept` those of them that a pattern spares. A
    word that is none of them and touches a cover is the rest of what that hides, whatever it says.
    """
    wanted, is_kept = judged(words, patterns)
    is_rest = np.zeros(len(words), bool)
    touching, cover, _ = overlaps(words.quads, covers)
    is_rest[touching[heights(words.quads[touching]) < heights(covers[cover])]] = True
    wanted = (wanted | (is_rest & ~_lie_on(words, left))) & ~is_kept & ~_lie_on(words, kept)
    mask = mask_of(covers, size)
    for n in np.flatnonzero(wanted):
        x0, y0, x1, y1 = (boxes_of_quads(words.quads[n]).clip(0) // 2).astype(int)
        own = mask_of(words.quads[n : n + 1] - (2 * x0, 2 * y0), (2 * (x1 - x0 + 1), 2 * (y1 - y0 + 1)))
        under = mask[y0 : y1 + 1, x0 : x1 + 1]
        own = own[: under.shape[0], : under.shape[1]]
        wanted[n] = np.count_nonzero(own & under) < COVERED * np.count_nonzero(own)
    return wanted
