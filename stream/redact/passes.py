"""The three passes over a video: to find its words, to search it again with them covered, and to write it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from stream.exports.entries import Entry
from stream.exports.loading import TrackFile
from stream.options import Options, core_count
from stream.pipeline.concurrency import blocking
from stream.pipeline.offline import Pipeline, Policy
from stream.redact import effort
from stream.redact.covers import Covers
from stream.redact.paint import Painter
from stream.redact.patterns import Patterns
from stream.redact.review import Review
from stream.redact.settings import Redaction, Settings
from stream.redact.survey import Survey, Surveyor
from stream.render.writer import VideoWriter
from stream.results import FrameResult
from stream.video.display import rgb_of
from stream.video.source import Frame, Source
from textdet.errors import TextdetError
from textdet.planes import Planes
from textdet.reading.words import ReadWords
from textdet.words import Words


class Passes:
    """Each opens the video anew. They keep the `summary` up to date, and show it to `progress`."""

    def __init__(
        self, video: Path, options: Options, summary: Redaction, progress: Callable[[Redaction], None] | None
    ) -> None:
        self._video, self._options, self._summary, self._progress = video, options, summary, progress

    @contextmanager
    def _opened(self, stage: str, *, with_sound: bool = False) -> Iterator[Source]:
        self._summary.stage, self._summary.frames, self._summary.seconds = stage, 0, 0
        threads = min(self._options.threads or core_count(), 8)
        with closing(Source(self._video, threads=threads, with_sound=with_sound)) as source:
            self._summary.skipped = source.skipped
            yield source

    def _count(self, frame: Frame) -> None:
        self._summary.frames, self._summary.seconds = self._summary.frames + 1, frame.end - self._options.start

    def _report(self) -> None:
        if self._progress:
            self._progress(self._summary)

    def _frames(self, source: Source) -> Iterator[Frame]:
        return source.frames(self._options.start, self._options.end)

    def _frames_again(self, source: Source, survey: Survey) -> Iterator[tuple[int, Frame]]:
        """A frame that was not surveyed, as of a file that is still being recorded, would go out uncovered."""
        for number, frame in enumerate(self._frames(source)):
            if number >= len(survey.views) or frame.time != survey.views[number].time:
                break
            yield number, frame
        else:
            if number + 1 == len(survey.views):
                return
        raise TextdetError(f"{self._video}: changed while it was being redacted")

    def _tracked(self, pipeline: Pipeline, frames: Iterable[Frame], surveyor: Surveyor) -> Survey:
        def add(frame: Frame, result: FrameResult) -> None:
            words = result.words
            surveyor.add(frame, words.tracks, words, words.texts.tolist(), changed=result.changed)
            self._summary.keyframes += result.keyframe
            self._count(frame)

        tracks, lines = list[Entry](), list[Entry]()
        with closing(blocking(pipeline.run(frames, add))) as batches:
            for batch in batches:
                tracks += (vars(track) for result in batch for track in result.ended)
                lines += (vars(line) for result in batch for line in result.ended_lines)
                self._report()
        return surveyor.finish(tracks, [*lines, *map(vars, pipeline.reporter.close()[1])])

    def survey(self, patterns: Patterns) -> Survey:
        with self._opened("searching") as source:
            policy = Policy(effort.SURVEY_PACE, believe=lambda *_: True)
            pipeline = Pipeline(source, effort.for_survey(self._options, patterns), policy)
            return self._tracked(pipeline, self._frames(source), Surveyor(source.display.size))

    def survey_saved(self, saved: TrackFile, path: Path) -> Survey:
        with self._opened("searching") as source:
            surveyor, before = Surveyor(source.display.size), None
            entries = saved.entries()
            for frame in self._frames(source):
                entry = next((entry for entry in entries if entry["frame"] >= frame.index), None)
                if entry is None or entry["frame"] != frame.index:
                    raise TextdetError(f"{path}: lacks frame {frame.index} of the video, which would go uncovered")
                tracks, *columns = (
                    np.array([word[name] for word in entry["words"]]) for name in ("track", "quad", "score", "line")
                )
                texts = [word.get("text") for word in entry["words"]]
                surveyor.add(frame, tracks.astype(int), Words(*columns), texts, changed=entry["words"] != before)
                before = entry["words"]
                self._count(frame)
                self._report()
            return surveyor.finish(saved.tracks, saved.lines)

    def check(self, covers: Covers, patterns: Patterns) -> Survey:
        """The words that still show under these covers. They are filled: a blur's mottle might pass for text."""
        survey, painter, numbers = covers.survey, Painter("fill"), dict[int, int]()
        covered, kept = list(covers.choice.covered), list(covers.choice.kept)

        def with_covers(source: Source) -> Iterator[Frame]:
            for number, frame in self._frames_again(source, survey):
                numbers.setdefault(0, frame.index)
                if len(quads := covers.on(number)):
                    frame = replace(frame, planes=Planes(*(plane.copy() for plane in frame.planes.channels)))
                    painter.paint(frame.planes.channels, quads)
                yield frame

        def wanted(frame: Frame, words: ReadWords) -> np.ndarray:
            places = survey.views[number := frame.index - numbers[0]].places
            left, spared = places.quads[~np.isin(places.tracks, covered)], places.quads[np.isin(places.tracks, kept)]
            return effort.still_showing(words, patterns, survey.size, covers=covers.on(number), left=left, kept=spared)

        with self._opened("checking") as source:
            policy = Policy(effort.CHECK_PACE, believe=lambda *_: True, wanted=wanted)
            pipeline = Pipeline(source, effort.for_check(self._options), policy)
            return self._tracked(pipeline, with_covers(source), Surveyor(survey.size, survey))

    def write(self, path: Path, covers: Covers, settings: Settings, review: Review | None) -> None:
        """Of the source's other streams only the sound is kept, and none of its tags."""
        painter = Painter(settings.style)

        def paint(planes: Planes, numbered: tuple[int, Frame]) -> None:
            number, frame = numbered
            painter.paint(planes.channels, covers.on(number))
            self._summary.area += painter.share / len(covers.survey.views)
            if review and review.wants(number):
                review.look(
                    number, rgb_of(frame.planes, source.display.colours), rgb_of(planes, source.display.colours)
                )

        with self._opened("writing", with_sound=not settings.mute) as source:
            source.remuxed_streams = [stream for stream in source.remuxed_streams if stream.type == "audio"]
            for stream in source.remuxed_streams:
                stream.metadata.clear()
            self._summary.has_sound = bool(source.remuxed_streams)
            with closing(VideoWriter(path, source, self._options.start, paint)) as writer:
                for number, frame in self._frames_again(source, covers.survey):
                    writer.write(frame, (number, frame))
                    self._count(frame)
                    self._report()
                writer.finish()
