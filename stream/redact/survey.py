"""What one pass over a video has learnt: where its words are, what they said, and how the picture moved."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from stream.exports.entries import Entry
from stream.pipeline.keyframes import Cuts
from stream.redact.ink import Ink, InkAges, blur_of
from stream.redact.readings import lines_in
from stream.video.source import Frame
from textdet.geometry import heights, lengths
from textdet.runtime.table import Table
from textdet.words import Words
from tracking.flow import measure_flow
from tracking.picture import Picture

RESIZED = 0.3  # heights by which a word grows or shrinks in one frame when a letter is typed or deleted
NO_MOTION = np.eye(2, 3)[None]


@dataclass(frozen=True, eq=False)
class Places(Table):
    """The words on one frame, by rising id. Frames on which nothing changes share one."""

    tracks: np.ndarray
    quads: np.ndarray

    @classmethod
    def empty(cls) -> "Places":
        return cls(np.empty(0, int), np.empty((0, 4, 2), np.float32))

    def shared_with(self, other: "Places") -> tuple[np.ndarray, np.ndarray]:
        """The rows here and there of the words that both have."""
        return np.intersect1d(self.tracks, other.tracks, assume_unique=True, return_indices=True)[1:]

    def lost_in(self, other: "Places") -> np.ndarray:
        """A mask of the words that the other lacks, or has fewer letters of."""
        lost, (here, there) = np.ones(len(self), bool), self.shared_with(other)
        own = self.quads[here]
        lost[here] = lengths(own) - lengths(other.quads[there]) > RESIZED * heights(own)
        return lost


@dataclass(frozen=True, slots=True)
class View:
    time: float
    end: float
    places: Places
    layers: np.ndarray  # (k, 2, 3) how the large parts of the picture have moved since the frame before
    is_cut: bool


@dataclass
class Word:
    first: int  # frames, counted from the first of the survey
    last: int
    blur: float  # px
    texts: set[str] = field(default_factory=set)  # all that it was read as
    text: str = ""  # in the end
    text_score: float = 0


@dataclass
class Survey:
    size: tuple[int, int]
    views: list[View] = field(default_factory=list)
    words: dict[int, Word] = field(default_factory=dict)
    # By a track and a frame on which it came or grew, the first frame with some of that ink; where it went, the last.
    inked_from: dict[tuple[int, int], int] = field(default_factory=dict)
    inked_until: dict[tuple[int, int], int] = field(default_factory=dict)
    readings: set[tuple[tuple[int, ...], tuple[str, ...]]] = field(default_factory=set)  # lines on any frame
    lines: list[tuple[list[int], str]] = field(default_factory=list)  # the track file's: tracks, and text

    def with_words_of(self, other: "Survey") -> "Survey":
        """Another survey of the same frames, whose ids are all higher, adds its words to these."""
        views = [
            replace(own, places=Places.concatenate([own.places, more.places])) if len(more.places) else own
            for own, more in zip(self.views, other.views, strict=True)
        ]
        inked = self.inked_from | other.inked_from, self.inked_until | other.inked_until
        return Survey(self.size, views, self.words | other.words, *inked, self.readings, self.lines)


class Surveyor:
    """Makes a survey, frame by frame. One that adds to an `earlier` numbers its words on, and measures no motion."""

    def __init__(self, size: tuple[int, int], earlier: Survey | None = None) -> None:
        self.survey = Survey(size)
        self._first_id, self._measures = (max(earlier.words, default=0), False) if earlier else (0, True)
        self._cuts, self._places = Cuts(), Places.empty()
        self._wording: object = None
        self._lingering: dict[tuple[int, int], Ink] = {}  # of words that have gone, by their track and last frame

    def add(
        self, frame: Frame, tracks: np.ndarray, words: Words, texts: Sequence[str | None], *, changed: bool
    ) -> None:
        """Unless `changed`, the words are those of the frame before."""
        picture, before, now = Picture(frame.planes.y, frame.time), self._places, len(self.survey.views)
        if not now:
            self._ages, self._picture = InkAges(picture), picture
        has_moved = self._ages.update(picture, now)
        if changed:
            tracks, order = tracks + self._first_id, np.argsort(tracks)
            self._places = Places(tracks[order], words.quads[order].astype(np.float32))
            self._note_comings_and_goings(picture, before, now)
            self._note_texts(tracks.tolist(), words, [text or "" for text in texts])
        for key, ink in list(self._lingering.items()) if has_moved or changed else ():
            if self._ages.oldest(ink) > key[1]:
                self.survey.inked_until[key] = now - 1
                del self._lingering[key]
        layers, is_cut = NO_MOTION, self._cuts.is_cut(picture)
        if self._measures and has_moved:
            here, there = before.shared_with(self._places)
            known = before.quads[here], self._places.quads[there]
            layers = measure_flow(self._picture, picture, before.quads[:0], known).layers
        self.survey.views.append(View(frame.time, frame.end, self._places, layers, is_cut))
        self._picture = picture

    def _note_comings_and_goings(self, picture: Picture, before: Places, now: int) -> None:
        came, went = self._places[self._places.lost_in(before)], before[before.lost_in(self._places)]
        for track, quad in zip(came.tracks.tolist(), came.quads, strict=True):
            word = self.survey.words.setdefault(track, Word(now, now, 0))
            word.blur = max(word.blur, blur_of(picture, quad))
            if ink := self._ages.ink(picture, quad):
                self.survey.inked_from[track, now] = self._ages.oldest(ink)
        for track, quad in zip(went.tracks.tolist(), went.quads, strict=True):
            self.survey.words[track].last = now - 1
            if ink := self._ages.ink(self._picture, quad):
                self._lingering[track, now - 1] = ink

    def _note_texts(self, tracks: list[int], words: Words, texts: list[str]) -> None:
        wording = set(zip(tracks, words.lines.tolist(), texts, strict=True))
        if wording == self._wording or not any(texts):
            return
        self._wording = wording
        for track, text in zip(tracks, texts, strict=True):
            self.survey.words[track].texts.add(text)
        for members in lines_in(words, texts):
            self.survey.readings.add((tuple(tracks[n] for n in members), tuple(texts[n] for n in members)))

    def finish(self, tracks: Iterable[Entry], lines: Iterable[Entry]) -> Survey:
        """Given the entries of the tracks and lines, as a track file has them."""
        survey, last = self.survey, len(self.survey.views) - 1
        survey.inked_until |= dict.fromkeys(self._lingering, last)
        for track in self._places.tracks.tolist():
            survey.words[track].last = last
        for entry in tracks:
            if word := survey.words.get(entry["track"] + self._first_id):
                word.text, word.text_score = entry["text"] or "", entry.get("text_score") or 0
        for entry in lines:
            members = [track + self._first_id for track in entry["tracks"]]
            if members := [track for track in members if track in survey.words]:
                survey.lines.append((members, entry["text"] or ""))
        return survey
