"""The calls for whole videos. Each takes the `VideoKeywords`."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Generator, Iterator
from contextlib import ExitStack, aclosing, closing
from dataclasses import replace
from functools import partial
from itertools import dropwhile
from pathlib import Path
from typing import Unpack

from stream.exports.crop_folder import crop_saver
from stream.exports.entries import frame_entry, head_entry
from stream.exports.output import SUBTITLES, TrackOutput, format_of
from stream.files import STANDARD_OUTPUT, check_outputs, check_suffix, named_errors, partial_name
from stream.options import Options, PathName, VideoKeywords, core_count
from stream.pipeline.concurrency import blocking
from stream.pipeline.offline import Pipeline
from stream.pipeline.reading import reader_for
from stream.render.drawing import paint_words
from stream.render.writer import FORMATS, VideoWriter
from stream.results import FrameResult, Interrupted, Summary
from stream.video.addresses import STANDARD_INPUT, is_file, stem
from stream.video.reconnect import endless_frames
from stream.video.source import Frame, Source
from textdet.runtime.atomic import publish, scratch_beside

Progress = Callable[[Summary], None]


def _opener(video: PathName, options: Options, *, with_sound: bool = False) -> Callable[[], Source]:
    return partial(Source, video, threads=min(options.threads or core_count(), 8), with_sound=with_sound)


def _frames(source: Source, reopen: Callable[[], Source], options: Options, finish: threading.Event) -> Iterator[Frame]:
    if not source.is_live:
        return source.frames(options.start, options.end)
    return dropwhile(lambda frame: frame.time < options.start, endless_frames(source, reopen, finish, end=options.end))


async def _batches(video: PathName, options: Options) -> AsyncGenerator[list[FrameResult], None]:
    open_source, finish = _opener(video, options), threading.Event()
    with closing(await asyncio.to_thread(open_source)) as source, ExitStack() as stack:
        stack.callback(finish.set)
        pipeline = await asyncio.to_thread(
            lambda: Pipeline(source, options, reader_for(options, source.display.colours))
        )
        async with aclosing(pipeline.run(_frames(source, open_source, options, finish))) as batches:
            async for batch in batches:
                yield batch


async def track_video_async(video: PathName, **options: Unpack[VideoKeywords]) -> AsyncGenerator[FrameResult, None]:
    """The `async for` form of `track_video`."""
    async with aclosing(_batches(video, Options.from_keywords(options))) as batches:
        async for batch in batches:
            for result in batch:
                yield result


def track_video(video: PathName, **options: Unpack[VideoKeywords]) -> Generator[FrameResult, None, None]:
    """The words on every frame of a video, in order. Leaving the loop early stops the work."""
    with closing(blocking(_batches(video, Options.from_keywords(options)))) as batches:
        for batch in batches:
            yield from batch


def save_tracks(
    video: PathName,
    output: PathName | None = None,
    *,
    crops: PathName | None = None,
    force: bool = False,
    progress: Progress | None = None,
    **options: Unpack[VideoKeywords],
) -> Summary:
    """Write a video's tracks, in the format that the name asks for: by default `NAME.tracks.json`, here."""
    tracks = Path(output or f"{stem(video)}.tracks.json")
    return _save(video, None, tracks, crops, force, progress, Options.from_keywords(options))


def annotate_video(
    video: PathName,
    output: PathName | None = None,
    tracks: PathName | None = None,
    *,
    crops: PathName | None = None,
    force: bool = False,
    progress: Progress | None = None,
    **options: Unpack[VideoKeywords],
) -> Summary:
    """Write the video with its words boxed, and its tracks.

    By default they are `NAME.annotated.mp4` in the current folder, and `NAME.tracks.json` beside it.
    """
    output = Path(output or f"{stem(video)}.annotated.mp4")
    check_suffix(output, FORMATS)
    tracks = Path(tracks or output.with_name(output.stem.removesuffix(".annotated") + ".tracks.json"))
    return _save(video, output, tracks, crops, force, progress, Options.from_keywords(options))


class OutputFiles:
    """They are written under hidden names, and given their own only when whole."""

    def __init__(self, stack: ExitStack, output: Path | None, tracks: Path) -> None:
        self._stack, self._output, self._tracks = stack, output, tracks
        self.scratches: dict[Path, Path] = {}
        for path in output, tracks:
            if path and path != STANDARD_OUTPUT:
                with named_errors(path):
                    self.scratches[path] = stack.enter_context(scratch_beside(path))

    def open(self, source: Source, pipeline: Pipeline, start: float) -> None:
        head = head_entry(source.name, source.display.size, float(source.rate), pipeline.searcher.settings)
        self._reporter = pipeline.reporter
        self._track_file = TrackOutput(self.scratches.get(self._tracks), format_of(self._tracks), head)
        self._stack.callback(self._track_file.close)
        if self._output:
            with named_errors(self._output):
                self._writer = VideoWriter(self.scratches[self._output], source, start, paint_words)
            self._stack.callback(self._writer.close)

    def write(self, frame: Frame, result: FrameResult) -> None:
        if self._output:
            with named_errors(self._output):
                self._writer.write(frame, result)
        with named_errors(self._tracks):
            self._track_file.write(frame_entry(result))

    def finish(self, summary: Summary) -> None:
        if self._output:
            with named_errors(self._output):
                self._writer.finish()
        still_open = [vars(track) for track in self._reporter.close()]
        with named_errors(self._tracks):
            self._track_file.finish(still_open, {"complete": summary.complete, "skipped": summary.skipped})
        for path, scratch in self.scratches.items():
            summary.outputs.append(path if summary.complete else partial_name(path))
            with named_errors(path):
                publish(scratch, summary.outputs[-1])


def _save(
    video: PathName,
    output: Path | None,
    tracks: Path,
    crops: PathName | None,
    force: bool,
    progress: Progress | None,
    options: Options,
) -> Summary:
    options = replace(options, read=options.read | (format_of(tracks) in SUBTITLES))
    open_source, finish = _opener(video, options, with_sound=output is not None), threading.Event()
    with ExitStack() as stack:
        source = stack.enter_context(closing(open_source()))
        inputs: list[Path | int] = [Path(video)] if is_file(video) else [0] if video == STANDARD_INPUT else []
        check_outputs([output, tracks] if output else [tracks], inputs, force=force)
        files = OutputFiles(stack, output, tracks)
        keep = crop_saver(Path(crops), force=force) if crops else None
        pipeline = Pipeline(source, options, reader_for(options, source.display.colours, keep))
        files.open(source, pipeline, options.start)
        stack.callback(finish.set)
        ends = [end for end in (options.end, source.duration) if end]
        summary = Summary([], source.skipped, expected_seconds=min(ends) - options.start if ends else None)

        def write(frame: Frame, result: FrameResult) -> None:
            files.write(frame, result)
            summary.frames, summary.keyframes = summary.frames + 1, summary.keyframes + result.keyframe
            summary.tracks = int(result.words.tracks.max(initial=summary.tracks))
            summary.seconds = frame.end - options.start

        batches = pipeline.run(_frames(source, open_source, options, finish), write, finish, encodes=output is not None)
        try:
            with closing(blocking(batches, finish if source.is_live else None)) as results:
                for _ in results:
                    if progress:
                        progress(summary)
            summary.complete = True
        except KeyboardInterrupt:
            if not summary.frames:
                raise
            summary.complete = source.is_live  # it has no other end
        files.finish(summary)
    if not summary.complete:
        raise Interrupted(summary)
    return summary
