"""Each track's text and each line's, by a vote among a few readings of the whole line."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from stream.options import Options, Recogniser
from stream.pipeline.crops import clear_of_edge, cut_crop
from stream.pipeline.remembered import RememberingReader
from stream.video.display import Colours
from textdet.geometry import angles, heights, lengths
from textdet.planes import Planes
from textdet.reading.alphabet import is_right_to_left
from textdet.reading.layout import rows_of
from textdet.reading.words import ReadWords, is_known, line_text
from textdet.words import Words
from tracking.results import LineSummary

FIRST_WAIT, LONGEST_WAIT = 0.12, 1.0  # seconds between readings of a word: it doubles each time
AGREED, CERTAIN = 0.7, 0.98  # a word needs no more readings once two that agree have the first score, or one the second
MAX_READINGS = 6  # unless it grows
LONGER, LARGER = 0.2, 1.3  # it has grown if it is so many heights longer, or so many times as high
ENOUGH_HEIGHT = 32  # px: a higher word is no easier to read
CUT_OFF = 0.01  # what is left of the vote of a word that touches the picture's edge
JUST_GROWN = 0.1  # of a word that is being typed
WITH_NEIGHBOUR = 0.3  # and of a reading that took in a word beside it, which may yet get a box of its own

ReadLines = Callable[[Planes, Words], ReadWords]
Neighbours = frozenset[int]  # the tracks on either side of a word


@dataclass(frozen=True)
class _Reading:
    text: str
    score: float
    spaced: bool
    inverted: bool
    weight: float
    neighbours: Neighbours
    time: float


@dataclass
class _Word:
    aspect: float  # its length in heights, and its height, at their greatest
    height: float
    next_look: float
    looks: int = 0  # since it last grew
    readings: list[_Reading] = field(default_factory=list)
    best: _Reading | None = None
    final: bool = False  # its text has been given out as part of a line, and it has not grown longer since
    longer_at: float = -np.inf

    def until(self, time: float) -> "_Word":
        """The word as it was known before it last grew longer, if that was after `time`; or else itself."""
        earlier = [reading for reading in self.readings if reading.time < time]
        return replace(self, readings=earlier) if earlier and self.longer_at >= time else self

    def is_higher(self, height: float) -> bool:
        return LARGER * self.height < min(height, LARGER * ENOUGH_HEIGHT)

    def had_just_grown(self, time: float) -> bool:
        """Then it may still have lacked a full stop, which adds next to no length."""
        return time - self.longer_at < FIRST_WAIT / 2

    def is_settled(self) -> bool:
        full = (r for r in self.readings if r.weight > CUT_OFF and not self.had_just_grown(r.time))
        agreeing = [r.score for r in full if self.best and r.text == self.best.text]
        return self.looks >= MAX_READINGS or sum((score > AGREED) + (score > CERTAIN) for score in agreeing) > 1

    def vote(self, reading: _Reading) -> None:
        self.readings = sorted([*self.readings, reading], key=lambda r: r.weight)[-MAX_READINGS:]
        self.elect()

    def elect(self, neighbours: Neighbours | None = None) -> None:
        """A reading that took in a word without a box holds good only if no box has come between it and them."""
        votes: defaultdict[str, float] = defaultdict(float)
        for each in self.readings:
            is_alone = " " not in each.text or each.neighbours == neighbours
            votes[each.text] += each.weight * (1 if is_alone else WITH_NEIGHBOUR if neighbours is None else CUT_OFF)
        self.best = max(self.readings, key=lambda r: (votes[r.text], r.score), default=None)


def _elect_together(words: list[_Word]) -> None:
    """Where no space parts two boxes, a letter may be read now in one and now in the other. So the whole line votes."""
    by_time = [{reading.time: reading for reading in word.readings} for word in words]
    wholes = [[own[time] for own in by_time] for time in by_time[0] if all(time in own for own in by_time)]
    votes: defaultdict[str, float] = defaultdict(float)
    texts = ["".join(reading.text for reading in whole) for whole in wholes]
    weights = [min(reading.weight for reading in whole) for whole in wholes]
    for text, weight in zip(texts, weights, strict=True):
        votes[text] += weight
    if wholes:
        winner = max(range(len(wholes)), key=lambda n: (votes[texts[n]], weights[n]))
        for word, reading in zip(words, wholes[winner], strict=True):
            word.best = reading


def _swallowed(words: dict[int, _Word]) -> set[int]:
    """Of a line's tracks, in order: those whose letters a neighbour took in as its own while they had no box."""
    swallowed = set()
    for pair in pairwise(words):
        for (short, long), has_at_end in (pair, str.startswith), (pair[::-1], str.endswith):
            part, whole = words[short].best, words[long].best
            if part and whole and part.text and part.text != whole.text and has_at_end(whole.text, part.text):
                read_beside = (short in each.neighbours for each in words[long].readings if each.text == whole.text)
                if not any(read_beside):
                    swallowed.add(short)
    return swallowed


def _neighbours(tracks: list[int], lines: list[int]) -> dict[int, Neighbours]:
    """For tracks that are given line by line, in their order along it."""
    return {
        track: frozenset(tracks[k] for k in (n - 1, n + 1) if 0 <= k < len(tracks) and lines[k] == lines[n])
        for n, track in enumerate(tracks)
    }


def _in_rows(words: Words) -> Words:
    """With one id for lines that follow each other closely. Read alone, one would take in the other's words."""
    row = rows_of(words.quads, words.lines)
    return Words(words.quads, words.scores, words.lines[np.unique(row, return_index=True)[1]][row])


class Transcriber:
    def __init__(self, read: ReadLines) -> None:
        self._read = read
        self._words: dict[int, _Word] = {}
        self._time, self._next_look = 0.0, np.inf

    def look(self, planes: Planes, time: float, tracks: np.ndarray, words: Words, *, changed: bool = True) -> bool:
        """Read the lines that have a word worth reading, and say whether there were any."""
        self._time = time
        if not changed and time < self._next_look:
            return False
        height = heights(words.quads).clip(1)
        aspect, is_whole = lengths(words.quads) / height, clear_of_edge(words.quads, planes.size)
        wanted, self._next_look = np.zeros(len(words), bool), np.inf
        for n, (track, *shape) in enumerate(zip(tracks.tolist(), aspect.tolist(), height.tolist(), strict=True)):
            word = self._words.get(track) or self._words.setdefault(track, _Word(shape[0], shape[1], time))
            is_longer = shape[0] > word.aspect + LONGER
            if (word.final and not is_longer) or (word.readings and not is_whole[n]):
                continue
            if is_longer or word.is_higher(shape[1]):
                if is_longer:  # what was read before may have been only part of it
                    word.readings = [replace(reading, weight=reading.weight * CUT_OFF) for reading in word.readings]
                    word.final, word.longer_at = False, time
                word.aspect, word.height, word.looks = max(shape[0], word.aspect), max(shape[1], word.height), 0
                word.next_look = min(word.next_look, time + FIRST_WAIT)
            if not word.looks or not word.is_settled():
                wanted[n] = time >= word.next_look
                self._next_look = min(self._next_look, word.next_look)
        if wanted.any():
            words = _in_rows(words)
            rows = np.flatnonzero(np.isin(words.lines, words.lines[wanted]))
            read = self._read(planes, words[rows])
            rows = rows[read.sources]
            inverted = np.cos(angles(read.quads) - angles(words.quads[rows])) < 0
            weights = np.where(is_whole[rows], 1, CUT_OFF) * np.minimum(height[rows] / ENOUGH_HEIGHT, 1) ** 0.5
            neighbours = _neighbours(tracks[rows].tolist(), read.lines.tolist())
            columns = read.texts, read.text_scores.tolist(), read.spaced.tolist(), inverted.tolist(), weights.tolist()
            for track, text, score, spaced, turned, weight in zip(tracks[rows].tolist(), *columns, strict=True):
                if not (word := self._words[track]).final:
                    weight *= max(score**2, 0.02) * (JUST_GROWN if word.had_just_grown(time) else 1)
                    word.vote(_Reading(text, score, spaced, turned, weight, neighbours[track], time))
                    word.next_look, word.looks = (
                        time + min(FIRST_WAIT * 2**word.looks, LONGEST_WAIT),
                        min(word.looks + 1, MAX_READINGS),
                    )
        return bool(wanted.any())

    def text(self, track: int) -> tuple[str | None, float | None]:
        """A track's text so far, and its score."""
        best = self._words[track].best if track in self._words else None
        return (best.text, round(best.score, 3)) if best and is_known(best.text) else (None, None)

    def is_reading(self, line: LineSummary, open_tracks: Collection[int]) -> bool:
        """Whether a line that is over should wait for more readings of its words, as early in a fade."""
        words = (self._words[track] for track in line.tracks if track in open_tracks and track in self._words)
        return self._time < line.end + LONGEST_WAIT and not all(word.final or word.is_settled() for word in words)

    def finish(self, line: LineSummary) -> None:
        """Give a line that is over its text, and put its tracks in written order. Their texts are then final."""
        known = {track: self._words[track].until(line.end) for track in line.tracks if track in self._words}
        for track, neighbours in _neighbours(line.tracks, [line.line] * len(line.tracks)).items():
            if (word := known.get(track)) and not word.final:
                word.elect(neighbours)
        for track in _swallowed(known):
            line.tracks.remove(track)
            del known[track]
        words = [word for word in known.values() if word.best and word.best.text]
        if any(word.best and not word.best.spaced for word in words) and not any(word.final for word in words):
            _elect_together(words)
        found = [word.best for word in words if word.best and word.best.text]
        if inverted := 2 * sum(best.inverted for best in found) > len(found):
            found.reverse()
        for word in words:
            word.final = True
        text = line_text([best.text for best in found], [best.spaced for best in found])
        if inverted != is_right_to_left(text):
            line.tracks.reverse()
        if is_known(text):
            line.text, line.text_score = text, round(float(np.prod([best.score for best in found])), 3)

    def keep_only(self, tracks: Collection[int]) -> None:
        self._words = {track: word for track, word in self._words.items() if track in tracks}


def _word_by_word(recogniser: Recogniser, colours: Colours) -> ReadLines:
    def read(planes: Planes, words: Words) -> ReadWords:
        texts, scores = zip(
            *(recogniser.read(cut_crop(planes, quad).rgb(colours)) for quad in words.quads), strict=True
        )
        flat = np.array([" ".join(text.split()) for text in texts], object)
        return replace(ReadWords.unread(words), texts=flat, text_scores=np.array(scores, float))

    return read


def transcriber_for(options: Options, colours: Colours) -> Transcriber | None:
    if options.recogniser:
        return Transcriber(_word_by_word(options.recogniser, colours))
    return Transcriber(RememberingReader(options.load_reader(thorough=True)).read_words) if options.read else None
