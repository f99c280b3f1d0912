"""A run over many videos, which a later run takes up where it stopped."""

import hashlib
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from stream.archive.executors import cluster_executor, local_executor
from stream.archive.ledger import STARTED, Ledger, list_videos
from stream.exports.output import SUBTITLES, format_of
from stream.files import check_outputs, named_errors
from stream.options import Options, PathName, VideoKeywords, core_count
from stream.results import Summary
from textdet.errors import TextdetError
from textdet.runtime.atomic import remove_scratches

VIDEO_ENDING = ".annotated.mp4"


@dataclass(frozen=True)
class Outcome:
    """With neither a summary nor an error, the video was finished by an earlier run."""

    video: Path
    summary: Summary | None = None
    error: str | None = None


@dataclass(frozen=True)
class _Job:
    video: Path
    name: str
    outputs: list[Path]
    stamp: str


def _work(video: Path, outputs: list[Path], crops: Path | None, options: VideoKeywords) -> Summary:
    """The outputs were checked before, and a worker that takes over from a lost one may find some of them there."""
    from stream.api import annotate_video, save_tracks

    if len(outputs) == 2:
        return annotate_video(video, outputs[0], outputs[1], crops=crops, force=True, **options)
    return save_tracks(video, outputs[0], crops=crops, force=True, **options)


def _stamp(video: Path, options: Options, crops: bool) -> str:
    own = type(options.detector).__name__, type(options.recogniser).__name__
    settings = replace(
        options, threads=None, models=options.models and Path(options.models).name, detector=None, recogniser=None
    )
    status = video.stat()
    return hashlib.sha256(repr((status.st_size, int(status.st_mtime), own, settings, crops)).encode()).hexdigest()[:16]


def process_archive(
    inputs: Sequence[PathName],
    folder: PathName,
    *,
    annotate: bool = False,
    format: str = "json",
    crops: PathName | None = None,
    scheduler: str | None = None,
    force: bool = False,
    **options: Unpack[VideoKeywords],
) -> tuple[int, Generator[Outcome, None, None]]:
    """How many videos the files and folders in `inputs` hold, and their outcomes as each is finished."""
    out, settings = Path(folder).absolute(), Options.from_keywords(options)
    kind = format_of(Path(f"--format .{format.lstrip('.')}"))
    endings = [VIDEO_ENDING] * annotate + [kind if kind in SUBTITLES else f".tracks{kind}"]
    videos = list_videos([Path(path) for path in inputs])
    ledger = Ledger(out)

    def plan(video: Path) -> _Job | Outcome:
        try:
            with named_errors(video):
                stamp = _stamp(video, settings, crops is not None)
            name = ledger.name_for(video, videos[video])
            outputs = [out / f"{name}{ending}" for ending in endings]
            stamps = [ledger.stamp(name, ending) for ending in endings]
            if not force and set(stamps) == {stamp} and all(path.exists() for path in outputs):
                return Outcome(video)
            for path, old in zip(outputs, stamps, strict=True):
                check_outputs([path], [video], force=force or old in (STARTED, stamp))
            return _Job(video, name, outputs, stamp)
        except TextdetError as error:
            return Outcome(video, error=str(error))

    def outcomes() -> Generator[Outcome, None, None]:
        plans = [plan(video) for video in videos]
        yield from (planned for planned in plans if isinstance(planned, Outcome))
        jobs = deque(planned for planned in plans if isinstance(planned, _Job))
        cores = settings.threads or core_count()
        count = min(cores, len(jobs))
        if not count:
            return
        sent = options.copy()
        sent["threads"] = (settings.threads or 1) if scheduler else cores // count
        sent["models"] = settings.models and Path(settings.models).absolute()
        with cluster_executor(scheduler) if scheduler else local_executor(count) as (executor, room):
            running: dict[Future[Summary], _Job] = {}
            while jobs or running:
                while jobs and len(running) < room():
                    job = jobs.popleft()
                    job.outputs[0].parent.mkdir(parents=True, exist_ok=True)
                    ledger.note(job.name, endings, STARTED)
                    own_crops = Path(crops).absolute() / job.name if crops else None
                    running[executor.submit(_work, job.video.absolute(), job.outputs, own_crops, sent)] = job
                for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                    yield finish(running.pop(future), future)

    def finish(job: _Job, future: Future[Summary]) -> Outcome:
        for path in job.outputs:
            remove_scratches(path)  # of a worker that was killed
        if (error := future.exception()) is None:
            ledger.note(job.name, endings, job.stamp)
            return Outcome(job.video, future.result())
        known = isinstance(error, TextdetError)
        return Outcome(job.video, error=str(error) if known else f"{job.video}: its worker failed ({error!r})")

    return len(videos), outcomes()
