"""An output folder in which each video has files of its own."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from stream.archive.jobs import Job, Outcome, S, run_jobs
from stream.archive.ledger import assign_names
from stream.archive.listing import Listing
from stream.archive.stamps import Stamps
from stream.claims import Output
from stream.exports.crop_folder import crops_in
from stream.files import named_errors
from stream.options import Options, PathName


@dataclass(frozen=True)
class Task:
    """One video, and where its results go. The paths are absolute."""

    video: Path
    files: list[Path]  # one for each ending
    crops: Path | None
    force: bool
    stamp: str


def _do(work: Callable[[Task, Options], S], task: Task, options: Options) -> S:
    with named_errors(folder := task.files[0].parent):
        folder.mkdir(parents=True, exist_ok=True)
    return work(task, options)


def fill_folder(
    listing: Listing,
    folder: PathName,
    endings: Callable[[Path], Sequence[str]],
    work: Callable[[Task, Options], S],
    options: Options,
    *,
    settings: object = None,
    crops: PathName | None = None,
    scheduler: str | None = None,
    force: bool = False,
) -> Generator[Outcome[S], None, None]:
    """Have `work` write `NAME + ending` for each video that is not finished, and for each of `endings(video)`.

    `work` is a module's function or a `partial` of one, since it is pickled. It must write the task's files through
    `Outputs([task.video], force=task.force, stamp=task.stamp)`: that is how a later run knows them as finished.
    `settings` is whatever shapes them besides the `options`; a video is done again when its `repr` changes.
    """
    out, stamps = Path(folder).absolute(), Stamps(options, settings, crops=crops is not None)
    rows = assign_names(out, listing.videos)

    def plan(video: Path) -> Job[S] | None:
        """The worker checks the outputs too, but has to be started for that."""
        row = rows[video]
        files = [out / f"{row.name}{ending}" for ending in endings(video)]
        own_crops = Path(crops).absolute() / row.name if crops else None
        outputs = [*map(Output, files), *([crops_in(own_crops)] if own_crops else [])]
        if not force:
            old_stamps = [row.stamps.get(ending) for ending in endings(video)]
            if stamps.is_finished(video, outputs) or stamps.was_finished_by_0_1(video, files, old_stamps):
                return None
            for output in outputs:
                output.check_replaceable([video])
        return partial(_do, work, Task(video.absolute(), files, own_crops, force, stamps.of(video)))

    yield from run_jobs(rows, plan, options, scheduler)
