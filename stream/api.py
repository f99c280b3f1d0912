"""The calls for whole videos. Each takes the `VideoKeywords`."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Generator, Iterator
from contextlib import ExitStack, aclosing, closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import dropwhile
from pathlib import Path
from typing import Unpack

from stream.claims import Outputs
from stream.exports.output import SUBTITLES, format_of
from stream.files import check_outputs, check_suffix
from stream.options import Options, PathName, VideoKeywords, core_count
from stream.pipeline.concurrency import blocking
from stream.pipeline.offline import Pipeline
from stream.render.writer import FORMATS
from stream.results import FrameResult, Interrupted, Summary
from stream.sink import OutputFiles
from stream.video.addresses import STANDARD_INPUT, stem
from stream.video.reconnect import endless_frames
from stream.video.source import Frame, Source

Progress = Callable[[Summary], None]


@dataclass(frozen=True)
class Request:
    """One video, and where its results go."""

    video: PathName
    output: Path | None  # the annotated copy
    tracks: Path
    crops: PathName | None
    force: bool
    stamp: str | None = None  # by which an archive will know the results as finished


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
        pipeline = await asyncio.to_thread(Pipeline, source, options)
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
    return save(Request(video, None, tracks, crops, force), Options.from_keywords(options), progress)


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
    return save(Request(video, output, tracks, crops, force), Options.from_keywords(options), progress)


def save(request: Request, options: Options, progress: Progress | None = None) -> Summary:
    """What `save_tracks`, `annotate_video` and an archive's workers do."""
    video, output, tracks = request.video, request.output, request.tracks
    options = replace(options, read=options.read | (format_of(tracks) in SUBTITLES))
    open_source, finish = _opener(video, options, with_sound=output is not None), threading.Event()
    with ExitStack() as stack:
        source = stack.enter_context(closing(open_source()))
        check_outputs([output, tracks] if output else [tracks], [0] if video == STANDARD_INPUT else source.files)
        origin = [Path(video)] if source.is_file else []
        outputs = stack.enter_context(Outputs(origin, force=request.force, stamp=request.stamp))
        files = OutputFiles(outputs, output, tracks, Path(request.crops) if request.crops else None)
        pipeline = Pipeline(source, options)
        files.open(source, pipeline, options)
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
