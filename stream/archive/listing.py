"""The videos in some files and folders, and what was left out."""

import os
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePath

import av

from stream.video.opening import MAX_PIXELS
from textdet.errors import TextdetError
from textdet.runtime.atomic import HIDDEN

# A file named so is meant as a video, and is a failure if it cannot be read. Other files are judged by FFmpeg.
VIDEO_SUFFIXES = {
    *(".3gp", ".asf", ".avi", ".dv", ".flv", ".gif", ".h264", ".hevc", ".ivf", ".m2ts", ".m4v", ".mkv", ".mov"),
    *(".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"),
}
_ANNOTATED = re.compile(r"\.annotated(\.(partial|new)(-\d+)?)?\.mp4$")
_TEXT_ART = "tty", "bin", "xbin", "adf", "idf"  # formats as which FFmpeg would play text, or any bytes at all

Judge = Callable[[Path], str | None]  # the reason to leave out a file that was found in a folder


@dataclass
class Listing:
    videos: dict[Path, PurePath] = field(default_factory=dict)  # each with the name that its outputs would best have
    left_out: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))  # by the reason


def _has_moving_pictures(path: Path) -> bool:
    """FFmpeg gets the open file and no protocols, so that a playlist leads it nowhere."""
    options = {"protocol_whitelist": "none", "max_pixels": str(MAX_PIXELS)}
    try:
        with path.open("rb") as file, av.open(file, "r", options=options) as container:
            streams = [stream for stream in container.streams.video if stream.cctx]
            if not streams or container.format.name in _TEXT_ART:
                return False
            pictures = (packet for packet in container.demux(*streams) if packet.size)
            indices = [packet.stream_index for packet in islice(pictures, len(streams) + 1)]
            return len(indices) > len(set(indices))  # a cover or a thumbnail is a stream with one picture
    except (av.FFmpegError, ValueError):
        return False


def why_not_video(path: Path) -> str | None:
    if _ANNOTATED.search(path.name):
        return "annotated already"
    if path.exists() and not path.is_file():
        return "not a regular file"
    return None if path.suffix.lower() in VIDEO_SUFFIXES or _has_moving_pictures(path) else "not a video"


def _videos_in(top: Path, why_not: Judge, left_out: dict[str, list[Path]]) -> Iterator[Path]:
    """Each folder is searched once, and by a link only if there is no plainer way to it."""
    folders, searched = deque([top]), set()
    while folders:
        if (real := (folder := folders.popleft()).resolve()) in searched:
            continue
        searched.add(real)
        try:
            paths = sorted(folder.iterdir())
        except OSError as error:
            left_out[str(error.strerror).lower()].append(folder)
            continue
        for path in paths:
            try:
                if path.name.startswith("."):
                    reason = None if path.name.startswith(HIDDEN) else "hidden"
                elif path.is_dir():
                    (folders.append if path.is_symlink() else folders.appendleft)(path)
                    continue
                elif not (reason := why_not(path)):
                    yield path
            except OSError as error:
                reason = str(error.strerror).lower()
            if reason:
                left_out[reason].append(path)


def list_videos(inputs: Sequence[Path], why_not: Judge = why_not_video) -> Listing:
    """Each video once. Folders are searched to any depth. To take other files from them, give your own `why_not`."""
    listing, known = Listing(), set()
    for given in inputs:
        found = {given: PurePath(given.stem)}
        if given.is_dir():
            paths = sorted(_videos_in(given, why_not, listing.left_out))
            found = {path: path.relative_to(given).with_suffix("") for path in paths}
            if not found:
                raise TextdetError(f"{given}: no videos in this folder")
        for path, name in found.items():
            if (real := os.path.realpath(path)) not in known:
                known.add(real)
                listing.videos[path] = name
    return listing
