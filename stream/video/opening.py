"""From the name of a source to an open container, or to the reason why there is none."""

import errno
import os
import socket
import ssl
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from stream.options import PathName
from stream.video.addresses import device_address, is_file, is_network, shown_name
from stream.video.hls import HLS_OPTIONS, Downloader
from stream.video.local_files import local_input
from textdet.errors import TextdetError

MAX_PIXELS = 8192 * 4608
NETWORK_TIMEOUT = 5.0  # seconds
OPTIONS = {"max_pixels": str(MAX_PIXELS), "resync_size": str(2**31 - 1)}  # MPEG-TS gives up on a hole after 64 KB
NETWORK_OPTIONS = OPTIONS | {"rtsp_flags": "prefer_tcp", "analyzeduration": "1000000", "tls_verify": "1"}
TLS_PORTS = {"https": 443, "rtmps": 443, "rtsps": 322}


@dataclass(frozen=True)
class Input:
    container: InputContainer
    files: list[Path] = field(default_factory=list)  # every local file that it reads
    lacks_parts: Callable[[], bool] = lambda: False  # whether a playlist has named something that could not be had


def open_input(name: PathName) -> Input:
    try:
        if is_file(name):
            return _open_local(Path(name))
        if is_network(name):
            return _open_network(os.fspath(name))
        url, kind, options = device_address(os.fspath(name))
        return Input(av.open(url, "r", kind, OPTIONS | options))
    except (av.FFmpegError, OSError, ValueError) as error:
        raise TextdetError(f"{shown_name(name)}: {cause_of(error)}") from None  # the error holds the whole address


def cause_of(error: BaseException) -> str:
    if isinstance(error, HTTPError):
        return f"Server returned {error.code} {error.reason}"
    if isinstance(error, URLError) and isinstance(error.reason, OSError):
        return cause_of(error.reason)
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message.rstrip('.')})"
    if isinstance(error, av.ExitError | TimeoutError):
        return f"no answer within {NETWORK_TIMEOUT:.0f} s"
    is_plain = isinstance(error, OSError | av.HTTPError | av.HTTPClientError)
    return (is_plain and getattr(error, "strerror", None)) or "not a video that can be read"


def _open_local(path: Path) -> Input:
    local = local_input(path)
    container = av.open(local.url, "r", options=OPTIONS | local.options)
    if _is_indexed_avi(container):
        # AVI has no timestamps. Read in file order, every frame after a hole would take the time of a lost one.
        container.close()
        container = av.open(local.url, "r", options=OPTIONS | local.options | {"fflags": "+sortdts"})
    return Input(container, local.files, lambda: local.lacks_parts)


def _is_indexed_avi(container: InputContainer) -> bool:
    """Whether its index reaches the last frame, which that of a cut-off file does not."""
    return container.format.name == "avi" and any(
        len(video.index_entries) > 1 and video.index_entries[-1].timestamp + 2 >= video.frames > 0
        for video in container.streams.video
    )


def _open_network(url: str) -> Input:
    address = urlsplit(url)
    if address.scheme in ("http", "https") and address.path.lower().endswith(".m3u8"):
        downloader = Downloader(NETWORK_TIMEOUT)
        try:
            container = av.open(url, "r", "hls", NETWORK_OPTIONS | HLS_OPTIONS, io_open=downloader)
        except av.FFmpegError as error:
            raise downloader.failure or error from None
        return Input(container, lacks_parts=lambda: downloader.failure is not None)
    authorities = ssl.get_default_verify_paths().cafile  # the GnuTLS in PyAV's wheel looks only where Red Hat has them
    options, began = NETWORK_OPTIONS | ({"ca_file": authorities} if authorities else {}), monotonic()
    try:
        return Input(av.open(url, "r", options=options, timeout=NETWORK_TIMEOUT))
    except av.FFmpegError as error:
        if monotonic() - began >= NETWORK_TIMEOUT:  # RTSP calls that invalid data
            raise TimeoutError from None
        if error.errno == errno.EIO and address.scheme in TLS_PORTS:  # all that FFmpeg says of a failed handshake
            _shake_hands(address.hostname or "", address.port or TLS_PORTS[address.scheme])
        raise


def _shake_hands(host: str, port: int) -> None:
    """Raises an error that says what is wrong with the server's TLS, if anything is."""
    with socket.create_connection((host, port), NETWORK_TIMEOUT) as connection:
        ssl.create_default_context().wrap_socket(connection, server_hostname=host).close()
