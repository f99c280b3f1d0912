"""The calls for whole videos. Each takes the fields of `Options` as keywords."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Generator, Sequence
from contextlib import ExitStack, aclosing, closing
from pathlib import Path
from typing import Any

from stream.options import Options, PathName, core_count
from stream.outputs import check_outputs, check_suffix, named_errors, partial_name
from stream.pipeline import Pipeline
from stream.results import FrameResult, Interrupted, Summary
from stream.source import STANDARD_INPUT, Frame, Source
from stream.stages import blocking
from stream.track_file import TrackFile
from stream.video_file import FORMATS, VideoFile
from textdet.atomic import publish, scratch_beside
from textdet.errors import TextdetError

Progress = Callable[[Summary], None]


def _open(video: PathName, options: Options, *, with_sound: bool = False) -> Source:
    return Source(video, threads=min(options.threads or core_count(), 8), with_sound=with_sound)


async def track_video_async(video: PathName, **options: Any) -> AsyncGenerator[FrameResult, None]:
    """The `async for` form of `track_video`."""
    settings = Options(**options)
    with closing(await asyncio.to_thread(_open, video, settings)) as source:
        pipeline = await asyncio.to_thread(Pipeline, source, settings)
        async with aclosing(pipeline.run()) as results:
            async for result in results:
                yield result


def track_video(video: PathName, **options: Any) -> Generator[FrameResult, None, None]:
    """The words on every frame of a video, in order. Leaving the loop early stops the work."""
    return blocking(track_video_async(video, **options))


def default_name(video: PathName, ending: str) -> Path:
    return Path(("stdin" if video == STANDARD_INPUT else Path(video).stem) + ending)


def track_file_names(videos: Sequence[str], output: Path | None) -> list[Path]:
    """Where each video's tracks go: to `output` if that names a file, or else into it as a folder."""
    if output and output.suffix and not output.is_dir():
        if len(videos) > 1:
            raise TextdetError(f"{output}: a track file holds one video; for several, name a folder")
        return [output]
    names = [(output or Path()) / default_name(video, ".tracks.json") for video in videos]
    check_outputs(names, [], force=True)
    names[0].parent.mkdir(parents=True, exist_ok=True)
    return names


def save_tracks(
    video: PathName,
    output: PathName | None = None,
    *,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Summary:
    """Write a video's track file: by default `NAME.tracks.json`, in the current folder."""
    return _save(video, None, Path(output or default_name(video, ".tracks.json")), force, progress, Options(**options))


def annotate_video(
    video: PathName,
    output: PathName | None = None,
    tracks: PathName | None = None,
    *,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Summary:
    """Write the video with its words boxed, and its track file.

    By default they are `NAME.annotated.mp4` in the current folder, and `NAME.tracks.json` beside it.
    """
    output = Path(output or default_name(video, ".annotated.mp4"))
    check_suffix(output, FORMATS)
    tracks = Path(tracks or output.with_name(output.stem.removesuffix(".annotated") + ".tracks.json"))
    return _save(video, output, tracks, force, progress, Options(**options))


def _save(
    video: PathName,
    output: Path | None,
    tracks: Path,
    force: bool,
    progress: Progress | None,
    options: Options,
) -> Summary:
    check_suffix(tracks, [".json"])
    with ExitStack() as stack:
        source = stack.enter_context(closing(_open(video, options, with_sound=output is not None)))
        paths = [output, tracks] if output else [tracks]
        check_outputs(paths, [0 if source.name == STANDARD_INPUT else Path(video)], force=force)
        pipeline = Pipeline(source, options)
        files: dict[Path, VideoFile | TrackFile] = {}
        for path in paths:
            with named_errors(path):
                scratch = stack.enter_context(scratch_beside(path))
                file = (
                    TrackFile(scratch, source, pipeline.settings)
                    if path is tracks
                    else VideoFile(scratch, source, options.start)
                )
            files[path] = stack.enter_context(closing(file))
        ends = [end for end in (options.end, source.duration) if end]
        summary = Summary(paths, source.skipped, expected_seconds=min(ends) - options.start if ends else None)

        def write(frame: Frame, result: FrameResult) -> None:
            for path, file in files.items():
                with named_errors(path):
                    file.write(frame, result)
            summary.frames, summary.keyframes = summary.frames + 1, summary.keyframes + result.keyframe
            summary.tracks = int(result.words.tracks.max(initial=summary.tracks))
            summary.seconds = frame.end - options.start

        try:
            with closing(blocking(pipeline.run(write))) as results:
                for _ in results:
                    if progress:
                        progress(summary)
            summary.complete = True
        except KeyboardInterrupt:
            if not summary.frames:
                raise
            summary.outputs = [partial_name(path) for path in paths]
        for path, file in files.items():
            with named_errors(path):
                file.finish(summary)
        for file, name in zip(files.values(), summary.outputs, strict=True):
            with named_errors(name):
                publish(file.path, name)
    if not summary.complete:
        raise Interrupted(summary)
    return summary
