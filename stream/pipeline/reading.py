"""Each track's text, from its best few crops."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from stream.options import Options, Recogniser
from stream.pipeline.crops import Crop, cut_crop
from stream.video.display import Colours
from textdet.planes import Planes
from textdet.reading.pp_ocr import default_recogniser

FIRST_WAIT, LONGEST_WAIT = 0.1, 1.0  # seconds between looks at a word: it doubles while the word looks no better
BETTER = 1.25  # a crop with this much more quality than any that was read is read too
SURE = 0.98  # and so is any good one, until a reading is this sure or two agree
MAX_READINGS = 4


@dataclass
class _Word:
    best: Crop
    next_look: float
    wait: float = FIRST_WAIT
    readings: list[tuple[float, str, float]] = field(default_factory=list)  # the quality, the text and its score
    text: str | None = None
    score: float | None = None

    def deserves_reading(self, crop: Crop) -> bool:
        if self.readings and not crop.whole:
            return False
        if not self.readings or crop.quality > BETTER * max(self.readings)[0]:
            return True
        texts = [text for _, text, _ in self.readings]
        doubtful = (self.score or 0) < SURE and texts.count(self.text or "") < 2
        return doubtful and len(texts) < MAX_READINGS and crop.quality * BETTER > self.best.quality


class Reader:
    """Without a recogniser it only keeps crops. `keep` is handed each track's best one when the track ends."""

    def __init__(
        self, recogniser: Recogniser | None, colours: Colours, keep: Callable[[int, np.ndarray], None] | None = None
    ) -> None:
        self._recogniser, self._colours, self._keep = recogniser, colours, keep
        self._words: dict[int, _Word] = {}
        self._last: tuple[np.ndarray, float] | None = None  # the last quads, and when the first of them is due
        self.readings = 0

    def look(self, planes: Planes, time: float, tracks: np.ndarray, quads: np.ndarray) -> None:
        if self._last and self._last[0] is quads and time < self._last[1]:
            return
        due = np.inf
        for track, quad in zip(tracks.tolist(), quads, strict=True):
            word = self._words.get(track)
            if not word or time >= word.next_look:
                crop = cut_crop(planes, quad)
                word = self._words[track] = word or _Word(crop, time)
                improving = crop.quality > 1.05 * word.best.quality or not word.best.whole
                word.wait = FIRST_WAIT if improving else min(2 * word.wait, LONGEST_WAIT)
                word.best, word.next_look = max(word.best, crop, key=lambda c: c.quality), time + word.wait
                if word.deserves_reading(crop):
                    self._read(word, crop)
            due = min(due, word.next_look)
        self._last = quads, due

    def _read(self, word: _Word, crop: Crop) -> None:
        if self._recogniser is None:
            return
        text, score = self._recogniser.read(crop.rgb(self._colours))
        word.readings = sorted([*word.readings, (crop.quality, " ".join(text.split()), float(score))])[-MAX_READINGS:]
        votes: defaultdict[str, float] = defaultdict(float)
        for quality, text, score in word.readings:
            votes[text] += quality**2 * score**4
        text = max(votes, key=votes.__getitem__)
        word.text, word.score = text, round(max(score for _, other, score in word.readings if other == text), 3)
        self.readings += 1

    def text(self, track: int) -> str | None:
        word = self._words.get(track)
        return word.text if word else None

    def finish(self, track: int) -> tuple[str | None, float | None]:
        """The text of a track that has ended, and its score."""
        if not (word := self._words.pop(track, None)):
            return None, None
        if self._keep:
            self._keep(track, word.best.rgb(self._colours))
        return word.text, word.score


def reader_for(
    options: Options, colours: Colours, keep: Callable[[int, np.ndarray], None] | None = None
) -> Reader | None:
    recogniser = options.recogniser or (default_recogniser() if options.read else None)
    return Reader(recogniser, colours, keep) if recogniser or keep else None
