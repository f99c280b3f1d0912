"""What is known of each track and each line once it is over, gathered from the words of every frame."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from textdet.geometry import boxes_of_quads, heights
from textdet.reading.layout import layout_of
from tracking.results import LineSummary, TrackedWords, TrackSummary

MAX_DRIFT = 0.2  # heights that the words of a still line may be from where they began, on average over its life
VIEW_SECONDS = 0.25  # between looks at the shape of a line whose words stay the same
FLEETING = 0.3  # of a still line's longest stay: a word that stayed for less, and left early, was a phantom of a fade
RECUT = 1.3  # a word whose length changes by this factor at once has been cut anew
SAME_PLACE = 0.5  # a word that shares this much with longer-lasting ones of its line, or hides this much, is not real


class OpenTracks:
    """The summaries of the tracks that have begun and not yet ended."""

    def __init__(self) -> None:
        self.summaries: dict[int, TrackSummary] = {}
        self._words: TrackedWords | None = None
        self._until = 0, 0.0  # the last frame with these words, and its end

    def add(self, frame: int, start: float, end: float, words: TrackedWords, *, changed: bool = True) -> None:
        if changed:
            self._catch_up()
            for track in set(words.tracks.tolist()).difference(self.summaries):
                self.summaries[track] = TrackSummary(track, frame, frame, round(start, 6), end, 0)
        self._words, self._until = words, (frame, round(end, 6))

    def _catch_up(self) -> None:
        if (words := self._words) is not None:
            for track, score in zip(words.tracks.tolist(), words.scores.round(3).tolist(), strict=True):
                if summary := self.summaries.get(track):
                    summary.last_frame, summary.end, summary.score = *self._until, score

    def close(self, tracks: Iterable[int]) -> list[TrackSummary]:
        if ending := sorted(track for track in tracks if track in self.summaries):
            self._catch_up()
        return [self.summaries.pop(track) for track in ending]


@dataclass
class _Member:
    span: np.ndarray  # its two ends, on a scale along the line that moves with the line
    first_ends: np.ndarray  # (2, 2) the middles of those ends in the picture, when it was first seen
    seconds: float = 0
    last_seen: float = 0

    def stood_beside(self, other: "_Member") -> bool:
        """Whether the two came and went together. Then neither took the other's place, even if their boxes overlap."""
        apart = abs(self.last_seen - other.last_seen) + abs(self.seconds - other.seconds)
        return apart < FLEETING * min(self.seconds, other.seconds)


@dataclass
class _Line:
    first_frame: int
    start: float
    quad: np.ndarray  # when it was longest for its height
    last_frame: int = 0
    end: float = 0
    aspect: float = 0
    offset: float = 0  # heights that its words are from where they began
    drift: float = 0  # that, summed over time
    members: dict[int, _Member] = field(default_factory=dict)
    last_view: tuple[list[int], bytes] | None = None  # its tracks and their quads: most lines of a screen never change

    def view(self, tracks: list[int], spans: np.ndarray, ends: np.ndarray, height: float) -> None:
        """Place the words now in sight among those seen before."""
        for track, span, place in zip(tracks, spans, ends, strict=True):
            if self.offset < MAX_DRIFT and (member := self.members.get(track)):
                growth = np.ptp(span) / max(np.ptp(member.span), 1e-6)
                if not 1 / RECUT < growth < RECUT:
                    # It has another box, which is no motion. The end that stayed keeps its place on the line.
                    stayed = np.abs(place - member.first_ends).sum(axis=1).argmin()
                    member.span, member.first_ends = span + member.span[stayed] - span[stayed], place
        if known := [n for n, track in enumerate(tracks) if track in self.members]:
            before = np.array([self.members[tracks[n]].span for n in known])
            # The median, since a word that is being typed or cut again grows while the line stays as it is.
            scale = np.median(np.diff(before) / np.diff(spans[known]).clip(1e-6)) if len(known) > 2 else 1
            spans = spans * scale + np.median(before[:, 0] - spans[known, 0] * scale)
            moves = np.abs(ends[known] - [self.members[tracks[n]].first_ends for n in known]).max(axis=2)
            self.offset = float(np.median(moves.min(axis=1))) / height
        for track, span, place in zip(tracks, spans, ends, strict=True):
            self.members.setdefault(track, _Member(span, place)).span = span

    def summary(self, line: int) -> LineSummary:
        kept, seconds = list[int](), self.end - self.start
        is_still = self.drift <= MAX_DRIFT * seconds
        fleeting = FLEETING * max(member.seconds for member in self.members.values()) * is_still
        lasting = [t for t, m in self.members.items() if m.seconds >= fleeting or m.last_seen >= self.end - fleeting]
        for track in sorted(lasting, key=lambda track: -self.members[track].seconds):
            member = self.members[track]
            others = (self.members[other].span for other in kept if not member.stood_beside(self.members[other]))
            start, stop = member.span
            shares = (max(min(stop, b) - max(start, a), 0) / max(min(stop - start, b - a), 1e-6) for a, b in others)
            if sum(shares) < SAME_PLACE:
                kept.append(track)
        kept.sort(key=lambda track: self.members[track].span.sum())
        span, quad = (self.first_frame, self.last_frame, self.start, self.end), self.quad.round(2)
        return LineSummary(line, *span, quad.tolist(), boxes_of_quads(quad).tolist(), is_still, kept)


class OpenLines:
    """A line is over when each of its tracks has ended or gone on to another line."""

    def __init__(self) -> None:
        self._lines: dict[int, _Line] = {}
        self._line_of: dict[int, int] = {}
        self._viewed = np.empty((2, 0), int)  # the tracks and their lines at the last view
        self._viewed_quads = np.empty((0, 4, 2))
        self._since, self._until = 0.0, (0, 0.0)  # that view's time; the last frame, and its end
        self._may_have_ended = False

    def add(
        self, frame: int, start: float, end: float, tracks: np.ndarray, lines: np.ndarray, quads: np.ndarray
    ) -> None:
        order = np.argsort(tracks)
        ids = np.array([tracks, lines], int)[:, order]
        is_due = start - self._since >= VIEW_SECONDS and not np.array_equal(quads, self._viewed_quads)
        if is_due or not np.array_equal(ids, self._viewed):
            self._catch_up()
            self._viewed, self._viewed_quads, self._since, self._may_have_ended = ids, quads, start, True
            if len(tracks):
                self._view(frame, round(start, 6), ids, quads[order])
        self._until = frame, round(end, 6)

    def _view(self, frame: int, time: float, ids: np.ndarray, quads: np.ndarray) -> None:
        layout, ends = layout_of(quads, ids[1]), (quads[:, :2] + quads[:, :1:-1]) / 2
        self._line_of.update(ids.T.tolist())
        aspects = layout.lines.lengths / layout.lines.heights
        for members, quad, aspect in zip(layout.members, layout.lines.quads, aspects.tolist(), strict=True):
            line = self._lines.setdefault(int(ids[1, members[0]]), _Line(frame, time, quad))
            if line.last_view == (view := (ids[0, members].tolist(), quads[members].tobytes())):
                continue
            line.last_view = view
            line.view(view[0], layout.spans[members], ends[members], max(float(heights(quad)), 1))
            if aspect > line.aspect:
                line.quad, line.aspect = quad, aspect

    def _catch_up(self) -> None:
        for track, number in self._viewed.T.tolist():
            if line := self._lines.get(number):
                line.last_frame, line.end = self._until
                line.members[track].last_seen = line.end
                line.members[track].seconds += line.end - self._since
        for number in self._lines.keys() & self._viewed[1].tolist():
            self._lines[number].drift += self._lines[number].offset * (self._until[1] - self._since)
        self._since = self._until[1]

    def close(self, ended_tracks: Iterable[int] | None) -> list[LineSummary]:
        """The lines that are over now that these tracks are, or all lines. Their tracks run from start to end."""
        for track in list(self._line_of) if ended_tracks is None else ended_tracks:
            self._line_of.pop(track, None)
            self._may_have_ended = True
        ending = sorted(self._lines.keys() - self._line_of.values()) if self._may_have_ended else []
        if ending:
            self._catch_up()
        self._may_have_ended = False
        return [self._lines.pop(number).summary(number) for number in ending]

    def holds(self) -> set[int]:
        """The tracks of the lines that are not over."""
        return {track for line in self._lines.values() for track in line.members}
