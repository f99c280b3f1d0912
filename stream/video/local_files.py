"""The files behind a local name: one video, the parts of a playlist, or the images of a pattern."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import av

from stream.video.hls import HLS_REFERENCE, HLS_SIGNATURE
from textdet.errors import TextdetError

PLAYLIST_SUFFIXES = ".ffconcat", ".ffcat", ".m3u8", ".m3u"
PLAYLIST_FORMATS = {"concat", "dash", "hls", "imf"}  # FFmpeg's demuxers that open the files that a file names
_FRAME_NUMBER = re.compile(r"%(0\d+)?d")
_PLAYLIST_SIGNATURES = b"ffconcat version", HLS_SIGNATURE
_CONCAT_PART = re.compile(r"^[ \t]*file[ \t]+(\S+)", re.MULTILINE)


@dataclass(frozen=True)
class LocalInput:
    """What FFmpeg is to open, and every file that it will then read."""

    url: str
    options: dict[str, str]
    files: list[Path]
    lacks_parts: bool = False  # a playlist names files that are not there


def local_input(path: Path) -> LocalInput:
    """Only a name that says so leads to other files: FFmpeg by itself would go by the content."""
    if _FRAME_NUMBER.search(path.name) and not path.exists():
        return _image_sequence(path)
    url, options = f"file:{path.absolute()}", {"pattern_type": "none"}  # a name may hold a colon or a per cent sign
    if path.suffix.lower() in PLAYLIST_SUFFIXES:
        named = list(dict.fromkeys(_with_parts(path)))
        files = [file for file in named if file.exists()]
        return LocalInput(url, options, files, files != named)
    if _is_playlist(path):
        raise TextdetError(f"{path}: is a list of other files, which is followed only if named .ffconcat or .m3u8")
    return LocalInput(url, options | {"format_whitelist": ",".join(av.formats_available - PLAYLIST_FORMATS)}, [path])


def _is_playlist(path: Path) -> bool:
    if not path.is_file():  # what is read from a pipe is gone
        return False
    with path.open("rb") as file:
        return file.read(max(map(len, _PLAYLIST_SIGNATURES))).startswith(_PLAYLIST_SIGNATURES)


def _with_parts(path: Path, within: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The file and, if it is a playlist, all that it leads to."""
    if path.resolve() in within:
        raise TextdetError(f"{path}: the list includes itself")
    yield path
    if not _is_playlist(path):
        return
    text = path.read_text(encoding="utf-8", errors="surrogateescape")
    if text.startswith("#"):
        names = [name.strip().removeprefix("file:") for name in HLS_REFERENCE.findall(text)]
    else:  # FFmpeg allows no spaces in these names, nor any character that needs its quotes
        names = [re.sub(r"['\\]", "", name) for name in _CONCAT_PART.findall(text)]
    for name in names:
        yield from _with_parts(path.parent / name, (*within, path.resolve()))


def _image_sequence(pattern: Path) -> LocalInput:
    """The images that a name such as `f%03d.png` stands for, from the lowest number."""
    before, digits, after = _FRAME_NUMBER.split(pattern.name, maxsplit=1)

    def image(number: int) -> Path:
        return pattern.with_name(f"{before}{number:{digits or ''}d}{after}")

    middles = ((path, path.name.removeprefix(before).removesuffix(after)) for path in pattern.parent.iterdir())
    numbers = sorted(int(middle) for path, middle in middles if middle.isdecimal() and path == image(int(middle)))
    if not numbers:
        raise TextdetError(f"{pattern}: no file fits this pattern")
    for number, following in pairwise(numbers):
        if following > number + 1:
            raise TextdetError(f"{pattern}: {image(number + 1).name} is missing from the sequence")
    head, tail = (text.replace("%", "%%") for text in (f"{pattern.parent.absolute()}/{before}", after))
    options = {"pattern_type": "sequence", "start_number": str(numbers[0])}
    return LocalInput(f"file:{head}%{digits or ''}d{tail}", options, [image(number) for number in numbers])
