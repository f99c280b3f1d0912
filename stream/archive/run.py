"""`track` and `annotate` over many videos."""

from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Unpack

from stream.api import Request, save
from stream.archive.folder import Task, fill_folder
from stream.archive.jobs import Outcome
from stream.archive.listing import Listing, list_videos
from stream.exports.output import SUBTITLES, format_of
from stream.options import Options, PathName, VideoKeywords
from stream.results import Summary

VIDEO_ENDING = ".annotated.mp4"


def _save(task: Task, options: Options) -> Summary:
    painted = task.files[0] if len(task.files) > 1 else None
    return save(Request(task.video, painted, task.files[-1], task.crops, task.force, task.stamp), options)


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
) -> tuple[Listing, Generator[Outcome[Summary], None, None]]:
    """The videos that the files and folders in `inputs` hold, and their outcomes as each is finished."""
    settings, kind = Options.from_keywords(options), format_of(Path(f"--format .{format.lstrip('.')}"))
    endings = [VIDEO_ENDING] * annotate + [kind if kind in SUBTITLES else f".tracks{kind}"]
    listing = list_videos([Path(path) for path in inputs])
    return listing, fill_folder(
        listing, folder, lambda _: endings, _save, settings, crops=crops, scheduler=scheduler, force=force
    )
