"""What the name of a source means."""

import os
import re
import sys
from pathlib import Path
from urllib.parse import urlsplit

STANDARD_INPUT = "-"
_NETWORK = re.compile(r"(rtsps?|rtmps?|https?)://", re.IGNORECASE)
_CAMERA = re.compile(r"/dev/(video\d+|v4l/.+)|camera:.+")
_CAMERA_FORMAT = {"darwin": "avfoundation", "win32": "dshow"}.get(sys.platform, "v4l2")


def is_network(name: str | os.PathLike[str]) -> bool:
    return bool(_NETWORK.match(os.fspath(name)))


def is_file(name: str | os.PathLike[str]) -> bool:
    return not (name == STANDARD_INPUT or is_network(name) or _CAMERA.fullmatch(os.fspath(name)))


def ffmpeg_address(name: str) -> tuple[str, str | None]:
    """What FFmpeg is to open for a source that is not a file, and as which format if it cannot tell."""
    if name == STANDARD_INPUT:
        return "pipe:0", None
    return (name, None) if is_network(name) else (name.removeprefix("camera:"), _CAMERA_FORMAT)


def shown_name(name: str | os.PathLike[str]) -> str:
    """For messages and track files: without the password, query or stream key that an address may hold."""
    if not is_network(name):
        return os.fspath(name)
    scheme, rest = os.fspath(name).split("://", 1)
    place = re.split("[?#;&]", rest.rpartition("@")[2])[0]
    return f"{scheme}://{'/'.join(place.split('/')[:2]) if scheme.lower().startswith('rtmp') else place}"


def stem(name: str | os.PathLike[str]) -> str:
    """The start of the default names for its outputs."""
    if is_network(name):
        return Path(urlsplit(shown_name(name)).path).stem or "stream"
    return Path(name).stem if is_file(name) else "stdin" if name == STANDARD_INPUT else "camera"
