"""Whether a command was given one input or an archive."""

from pathlib import Path
from typing import Any

from stream.cli.options import ARCHIVE
from stream.video.addresses import is_file, shown_name
from textdet.errors import TextdetError


def _names_folder(output: Path | None) -> bool:
    return output is not None and str(output) != "-" and (output.is_dir() or not output.suffix)


def is_archive(videos: list[str], output: Path | None, options: dict[str, Any]) -> bool:
    """The options that only archives take are removed if they were not given."""
    for name in ARCHIVE:
        if options.get(name) is None:
            options.pop(name, None)
    return (
        len(videos) > 1 or Path(videos[0]).is_dir() or _names_folder(output) or not options.keys().isdisjoint(ARCHIVE)
    )


def check_archive(videos: list[str], output: Path | None) -> None:
    if output and not _names_folder(output):
        raise TextdetError(f"{output}: names one file, but here the output must be a folder")
    if live := [video for video in videos if not is_file(video)]:
        raise TextdetError(f"{shown_name(live[0])}: is not a file, so give it alone, with a file as its output")
