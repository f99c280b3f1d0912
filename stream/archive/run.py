"""A run over many videos, which a later run takes up where it stopped."""

from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from stream.api import Request, save
from stream.archive.executors import cluster_executor, local_executor
from stream.archive.ledger import Row, assign_names
from stream.archive.listing import Listing, list_videos
from stream.archive.stamps import Stamps
from stream.claims import Output
from stream.exports.crop_folder import crops_in
from stream.exports.output import SUBTITLES, format_of
from stream.files import named_errors
from stream.options import Options, PathName, VideoKeywords, core_count
from stream.results import Summary
from textdet.errors import TextdetError

VIDEO_ENDING = ".annotated.mp4"


@dataclass(frozen=True)
class Outcome:
    """With neither a summary nor an error, the video was finished by an earlier run."""

    video: Path
    summary: Summary | None = None
    error: str | None = None


def _work(request: Request, options: Options) -> Summary:
    with named_errors(request.tracks.parent):
        request.tracks.parent.mkdir(parents=True, exist_ok=True)
    return save(request, options)


def _outcome(video: Path, future: Future[Summary]) -> Outcome:
    if (error := future.exception()) is None:
        return Outcome(video, future.result())
    known = isinstance(error, TextdetError)
    return Outcome(video, error=str(error) if known else f"{video}: its worker failed ({error!r})")


def _run(jobs: deque[tuple[Path, Request]], options: Options, scheduler: str | None) -> Generator[Outcome, None, None]:
    cores = options.threads or core_count()
    count = min(cores, len(jobs))
    threads = (options.threads or 1) if scheduler else cores // count
    sent = replace(options, threads=threads, models=options.models and Path(options.models).absolute())
    with cluster_executor(scheduler) if scheduler else local_executor(count) as (executor, room):
        running: dict[Future[Summary], Path] = {}
        while jobs or running:
            for _ in range(min(room() - len(running), len(jobs))):
                video, request = jobs.popleft()
                running[executor.submit(_work, request, sent)] = video
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                yield _outcome(running.pop(future), future)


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
) -> tuple[Listing, Generator[Outcome, None, None]]:
    """The videos that the files and folders in `inputs` hold, and their outcomes as each is finished."""
    out, settings = Path(folder).absolute(), Options.from_keywords(options)
    kind = format_of(Path(f"--format .{format.lstrip('.')}"))
    endings = [VIDEO_ENDING] * annotate + [kind if kind in SUBTITLES else f".tracks{kind}"]
    with named_errors(Path(settings.models or "the shipped models")):
        stamps = Stamps(settings, crops=crops is not None)
    listing = list_videos([Path(path) for path in inputs])

    def plan(video: Path, row: Row) -> Request | None:
        """None if there is nothing to do. The worker checks the outputs too, but has to be started for that."""
        files = [out / f"{row.name}{ending}" for ending in endings]
        own_crops = Path(crops).absolute() / row.name if crops else None
        outputs = [*map(Output, files), *([crops_in(own_crops)] if own_crops else [])]
        if not force:
            old_stamps = [row.stamps.get(ending) for ending in endings]
            if stamps.is_finished(video, outputs) or stamps.was_finished_by_0_1(video, files, old_stamps):
                return None
            for output in outputs:
                output.check_replaceable([video])
        painted = files[0] if annotate else None
        return Request(video.absolute(), painted, files[-1], own_crops, force, stamps.of(video))

    def outcomes() -> Generator[Outcome, None, None]:
        jobs: deque[tuple[Path, Request]] = deque()
        for video, row in assign_names(out, listing.videos).items():
            try:
                with named_errors(video):
                    request = plan(video, row)
            except TextdetError as error:
                yield Outcome(video, error=str(error))
                continue
            if request:
                jobs.append((video, request))
            else:
                yield Outcome(video)
        if jobs:
            yield from _run(jobs, settings, scheduler)

    return listing, outcomes()
