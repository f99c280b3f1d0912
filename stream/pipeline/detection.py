"""A detector, set to work on bands of frames, and a first reading of the lines that it finds."""

from dataclasses import dataclass, replace

import numpy as np

from stream.options import Options, WordFinder
from stream.pipeline.keyframes import Search
from stream.pipeline.roi import Region
from stream.video.display import Colours, full_range, rgb_of
from textdet.detector import Detector
from textdet.geometry import areas, heights
from textdet.planes import Planes
from textdet.reading.words import ReadWords
from textdet.words import Words
from tracking.picture import Picture

MIN_SCORE = 0.25  # lower than for stills, since a faint word must also be confirmed by other keyframes
EDGE_ROOM = 0.25  # heights: a word nearer than this to a band's cut edge may go on beyond it


@dataclass(frozen=True)
class Found:
    words: ReadWords
    boxes: np.ndarray  # (n, 4) where any whole word would have been found
    changed: np.ndarray  # (m, 4) if its line touches one of these too
    share: float  # of the picture that was searched


class _OurDetector:
    """It takes the planes as they are, any band of them, and any number of threads."""

    takes_threads = True

    def __init__(self, detector: Detector) -> None:
        self._detector, self.method, self.digest = detector, detector.method, detector.digest

    def detect(self, planes: Planes, colours: Colours, search: Search) -> tuple[Words, Search]:
        (width, height), parts = planes.size, list[Words]()
        for top, bottom in search.bands:
            band = Region((0, top, width, bottom), planes.size, "")
            changed = search.changed - [0, top, 0, top]
            words = band.place(
                self._detector.detect(full_range(band.crop(planes)), part_of=planes.size, wanted=changed)
            )
            limits = top or -np.inf, np.inf if bottom == height else bottom
            room = np.minimum(words.boxes[:, 1] - limits[0], limits[1] - words.boxes[:, 3])
            words = words[room > EDGE_ROOM * heights(words.quads)]
            parts.append(replace(words, lines=words.lines * len(search.bands) + len(parts)))
        return Words.concatenate(parts), search


class _UsersDetector:
    """It gets the whole picture in RGB, on one thread at a time."""

    takes_threads, method, digest = False, "custom", None

    def __init__(self, detector: WordFinder) -> None:
        self._detector = detector

    def detect(self, planes: Planes, colours: Colours, search: Search) -> tuple[Words, Search]:
        return self._detector.detect(rgb_of(planes, colours)), Search.whole(planes.size)


def _adapted(detector: WordFinder) -> _OurDetector | _UsersDetector:
    if isinstance(detector, Detector) and type(detector).detect is Detector.detect:
        return _OurDetector(detector)
    return _UsersDetector(detector)


class Searcher:
    def __init__(self, options: Options) -> None:
        self._options, self._reader = options, options.load_reader(thorough=False)
        detector, self.min_score = options.detector, options.min_score or 0
        if detector is None:
            detector = options.load_detector(MIN_SCORE if options.method == "default" else None)
            self.min_score = detector.min_score
        self._detector = _adapted(detector)
        self.takes_threads = self._detector.takes_threads

    @property
    def settings(self) -> dict[str, object]:
        """What a track file says of how it was made."""
        given = {name: getattr(self._options, name) for name in ("region", "start", "end", "min_height", "max_gap")}
        made_by = {"method": self._detector.method, "models": self._detector.digest, "reader": self._reader.digest}
        return made_by | {"min_score": self.min_score, **given, "read": self._options.reads}

    def search(self, planes: Planes, colours: Colours, search: Search) -> Found:
        """Only the default method's words are cut again by their reading: the others' boxes are their own."""
        words, search = self._detector.detect(planes, colours, search)
        words = words[(words.scores >= self.min_score) & (areas(words.quads) > 0)]
        read = (self._reader.find_words if self._detector.method == "default" else self._reader.read_words)(
            planes, words
        )
        boxes = np.array([(0, top, planes.size[0], bottom) for top, bottom in search.bands], float)
        share = float((boxes[:, 3] - boxes[:, 1]).sum() / planes.size[1])
        return Found(read[heights(read.quads) >= self._options.min_height], boxes, search.changed, share)

    def read_again(self, picture: Picture, words: Words) -> ReadWords:
        """For the tracker, when still text seems to have changed."""
        return self._reader.read_words(Planes(*(picture.plane(c, min(c, 1)) for c in picture.channels)), words)
