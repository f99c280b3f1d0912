"""Redaction of many videos and images."""

import re
from collections.abc import Generator, Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

from stream.archive.folder import Task, fill_folder
from stream.archive.jobs import Outcome
from stream.archive.listing import VIDEO_SUFFIXES, Listing, list_videos, why_not_video
from stream.options import Options, PathName
from stream.redact import image, video
from stream.redact.settings import Redaction, RedactKeywords, Request, Settings
from textdet.images import is_image

_REDACTED = re.compile(r"\.redacted(\.new(-\d+)?)?\.\w+$")


def is_still(path: Path) -> bool:
    """An image that moves, as a GIF may, is a video."""
    return path.suffix.lower() not in VIDEO_SUFFIXES and is_image(path) and bool(why_not_video(path))


def _why_not(path: Path) -> str | None:
    if _REDACTED.search(path.name):
        return "redacted already"
    reason = None if is_image(path) else why_not_video(path)
    return "not a video or an image" if reason == "not a video" else reason


def _endings(path: Path) -> list[str]:
    return [image.ending_for(path) if is_still(path) else video.ENDING]


def _redact(settings: Settings, task: Task, options: Options) -> Redaction:
    request = Request(task.video, task.files[0], force=task.force, stamp=task.stamp)
    return (image if is_still(task.video) else video).redact(request, settings, options)


def redact_archive(
    inputs: Sequence[PathName],
    folder: PathName,
    settings: Settings,
    *,
    scheduler: str | None = None,
    force: bool = False,
    **options: Unpack[RedactKeywords],
) -> tuple[Listing, Generator[Outcome[Redaction], None, None]]:
    """The videos and images that the files and folders in `inputs` hold, and their outcomes as each is finished."""
    listing, work = list_videos([Path(path) for path in inputs], _why_not), partial(_redact, settings)
    given = Options.from_keywords(options, RedactKeywords)
    return listing, fill_folder(
        listing, folder, _endings, work, given, settings=settings, scheduler=scheduler, force=force
    )
