"""What the name of a source means."""

import os
import re
import sys
from pathlib import Path
from urllib.parse import urlsplit

STANDARD_INPUT = "-"
_ADDRESS = re.compile(r"[a-z][a-z0-9+]+://", re.IGNORECASE)  # also of a kind that we refuse
_HOST = re.compile(r"[\w.:-]+")
_NETWORK = re.compile(r"(rtsps?|rtmps?|https?)://", re.IGNORECASE)
_CAMERA = re.compile(r"/dev/(video\d+|v4l/.+)|camera:.+")


def is_network(name: str | os.PathLike[str]) -> bool:
    return bool(_NETWORK.match(os.fspath(name)))


def is_file(name: str | os.PathLike[str]) -> bool:
    return not (name == STANDARD_INPUT or is_network(name) or _CAMERA.fullmatch(os.fspath(name)))


def device_address(name: str) -> tuple[str, str | None, dict[str, str]]:
    """What FFmpeg is to open for standard input or a camera, as which format if it cannot tell, and its options."""
    if name == STANDARD_INPUT:
        return "pipe:0", None, {}
    device = name.removeprefix("camera:")
    if sys.platform == "darwin":  # cameras there refuse FFmpeg's default of 29.97
        return device, "avfoundation", {"framerate": "30"}
    if sys.platform == "win32":
        return f"video={device.removeprefix('video=')}", "dshow", {}
    return device, "v4l2", {}


def _host_and_port(address: str) -> tuple[str, int | None]:
    """No host if the address is malformed, as when a password holds a slash: that might be part of the password."""
    try:
        parts = urlsplit(address)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        return "", None
    return (host, port) if _HOST.fullmatch(host) else ("", None)


def shown_name(name: str | os.PathLike[str]) -> str:
    """For messages and track files. Of an address only the scheme, host and port: any other part may be a secret."""
    name = os.fspath(name)
    if not (address := _ADDRESS.match(name)):
        return name
    host, port = _host_and_port(name)
    return address[0] + (f"[{host}]" if ":" in host else host or "...") + (f":{port}" if port else "")


def stem(name: str | os.PathLike[str]) -> str:
    """The start of the default names for its outputs."""
    if _ADDRESS.match(os.fspath(name)):
        return _host_and_port(os.fspath(name))[0].replace(":", "-").strip("-") or "stream"
    return Path(name).stem if is_file(name) else "stdin" if name == STANDARD_INPUT else "camera"
