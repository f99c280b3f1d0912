"""A job for each video, where one that fails stops no other."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar

from stream.archive.executors import cluster_executor, local_executor
from stream.files import named_errors
from stream.options import Options, core_count
from stream.results import Summary
from textdet.errors import TextdetError

S = TypeVar("S", bound=Summary, covariant=True)
Job = Callable[[Options], S]  # it is pickled for another process, which may have another current folder


@dataclass(frozen=True)
class Outcome(Generic[S]):
    """With neither a summary nor an error, the video was finished by an earlier run."""

    video: Path
    summary: S | None = None
    error: str | None = None


def _outcome(video: Path, future: Future[S]) -> Outcome[S]:
    if (error := future.exception()) is None:
        return Outcome(video, future.result())
    known = isinstance(error, TextdetError)
    return Outcome(video, error=str(error) if known else f"{video}: its worker failed ({error!r})")


def _spread(
    jobs: deque[tuple[Path, Job[S]]], options: Options, scheduler: str | None
) -> Generator[Outcome[S], None, None]:
    cores = options.threads or core_count()
    count = min(cores, len(jobs))
    threads = (options.threads or 1) if scheduler else cores // count
    sent = replace(options, threads=threads, models=options.models and Path(options.models).absolute())
    with cluster_executor(scheduler) if scheduler else local_executor(count) as (executor, room):
        running: dict[Future[S], Path] = {}
        while jobs or running:
            for _ in range(min(room() - len(running), len(jobs))):
                video, job = jobs.popleft()
                running[executor.submit(job, sent)] = video
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                yield _outcome(running.pop(future), future)


def run_jobs(
    videos: Iterable[Path], plan: Callable[[Path], Job[S] | None], options: Options, scheduler: str | None
) -> Generator[Outcome[S], None, None]:
    """Each video's outcome, as soon as it is known.

    `plan` runs here, and gives a video's job, or None if it is finished. The job runs in a worker, and is given the
    `options` with that worker's share of the threads.
    """
    jobs: deque[tuple[Path, Job[S]]] = deque()
    for video in videos:
        try:
            with named_errors(video):
                job = plan(video)
        except TextdetError as error:
            yield Outcome(video, error=str(error))
            continue
        if job:
            jobs.append((video, job))
        else:
            yield Outcome(video)
    if jobs:
        yield from _spread(jobs, options, scheduler)
