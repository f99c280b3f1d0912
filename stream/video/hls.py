"""Downloads for FFmpeg's HLS demuxer, which by itself would check the segments' certificates against no authority."""

import io
import re
from base64 import b64encode
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import HTTPCookieProcessor, Request, build_opener

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7

HLS_SIGNATURE = b"#EXTM3U"
HLS_REFERENCE = re.compile(r'(?<=URI=")[^"\n]+|^[^#\s][^\r\n]*', re.MULTILINE)
HLS_OPTIONS = {
    "http_persistent": "0",  # these two reach into FFmpeg's own HTTP connections
    "http_multiple": "0",
    "m3u8_hold_counters": "10",  # reloads, half a segment apart, after which a live playlist counts as dead
}
_ENCRYPTED = "crypto+"


class Downloader:
    """An `io_open` for PyAV. What cannot be had reads as empty, so FFmpeg goes on to the next segment."""

    def __init__(self, timeout: float) -> None:
        self.failure: Exception | None = None
        self._timeout, self._opener = timeout, build_opener(HTTPCookieProcessor())

    def __call__(self, url: str, flags: int, options: dict[str, str]) -> io.BytesIO:
        if isinstance(self.failure, OSError) and not isinstance(self.failure, HTTPError):
            return io.BytesIO()  # the server is gone: do not wait for it once more for every segment
        try:
            data = self._download(url.removeprefix(_ENCRYPTED), options)
            return io.BytesIO(_decrypted(data, options) if url.startswith(_ENCRYPTED) else data)
        except (OSError, HTTPException, ValueError) as error:
            self.failure = error
            return io.BytesIO()

    def _download(self, url: str, options: dict[str, str]) -> bytes:
        address = urlsplit(url)
        if address.scheme not in ("http", "https", "data"):  # a server must not point us at local files
            raise ValueError(address.scheme)
        login, _, host = address.netloc.rpartition("@")
        request = Request(address._replace(netloc=host).geturl())
        if login:
            request.add_unredirected_header("Authorization", f"Basic {b64encode(unquote(login).encode()).decode()}")
        if "end_offset" in options:
            request.add_header("Range", f"bytes={options.get('offset', 0)}-{int(options['end_offset']) - 1}")
        with self._opener.open(request, timeout=self._timeout) as response:
            data: bytes = response.read()
        if response.url != request.full_url and data.startswith(HLS_SIGNATURE):  # FFmpeg does not learn of a redirect
            return HLS_REFERENCE.sub(lambda match: urljoin(response.url, match[0]), data.decode()).encode()
        return data


def _decrypted(data: bytes, options: dict[str, str]) -> bytes:
    key, iv = (bytes.fromhex(options[name]) for name in ("key", "iv"))
    decryptor, unpadder = Cipher(algorithms.AES(key), modes.CBC(iv)).decryptor(), PKCS7(128).unpadder()
    return unpadder.update(decryptor.update(data) + decryptor.finalize()) + unpadder.finalize()
