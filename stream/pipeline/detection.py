"""A detector, set to work on bands of frames."""

from dataclasses import dataclass, replace

import numpy as np

from stream.options import Options, WordFinder
from stream.pipeline.keyframes import Bands
from stream.pipeline.roi import Region
from stream.video.display import Colours, full_range, rgb_of
from textdet.detector import Detector
from textdet.geometry import heights
from textdet.planes import Planes
from textdet.words import Words

MIN_SCORE = 0.25  # lower than for stills, since a faint word must also be confirmed by other keyframes


@dataclass(frozen=True)
class Found:
    words: Words
    boxes: np.ndarray  # (n, 4) where any whole word would have been found
    share: float  # of the picture that was searched


class Searcher:
    def __init__(self, options: Options) -> None:
        self._options = options
        if options.detector is None:
            ours = options.load_detector(MIN_SCORE if options.method == "default" else None)
            self.detector: WordFinder = ours
            self.min_score = ours.min_score
        else:
            self.detector, self.min_score = options.detector, options.min_score or 0
        self.takes_threads = isinstance(self.detector, Detector)

    @property
    def settings(self) -> dict[str, object]:
        """What a track file says of how it was made."""
        detector, names = self.detector, ("region", "start", "end", "min_height", "max_gap")
        method, digest = (detector.method, detector.digest) if isinstance(detector, Detector) else ("custom", None)
        given = {name: getattr(self._options, name) for name in names}
        return {"method": method, "models": digest, "min_score": self.min_score, **given, "read": self._options.reads}

    def search(self, planes: Planes, colours: Colours, bands: Bands) -> Found:
        """A user's detector always gets the whole picture."""
        width, height = planes.size
        parts, boxes = list[Words](), []
        for top, bottom in bands if isinstance(self.detector, Detector) else [(0, height)]:
            band = Region((0, top, width, bottom), planes.size, "")
            if isinstance(self.detector, Detector):
                words = band.place(self.detector.detect(full_range(band.crop(planes)), part_of=planes.size))
            else:
                words = self.detector.detect(rgb_of(planes, colours))
            # A word near a cut edge may go on beyond it.
            limits = top or -np.inf, np.inf if bottom == height else bottom
            room = np.minimum(words.boxes[:, 1] - limits[0], limits[1] - words.boxes[:, 3])
            words = words[room > 0.25 * heights(words.quads)]
            parts.append(replace(words, lines=words.lines * len(bands) + len(parts)))
            boxes.append((0, top, width, bottom))
        words, area = Words.concatenate(parts), np.array(boxes, float)
        words = words[(words.scores >= self.min_score) & (heights(words.quads) >= self._options.min_height)]
        return Found(words, area, float((area[:, 3] - area[:, 1]).sum() / height))
