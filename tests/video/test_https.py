"""Files and HLS over HTTPS, from a server on loopback whose certificate authority the tests make."""

import datetime
import functools
import http.server
import io
import ipaddress
import ssl
import threading
from base64 import b64encode
from contextlib import closing
from pathlib import Path

import pytest
from clips import noise_frames, write_video
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from stream.video.source import Source
from textdet import TextdetError


def issue_certificates(folder):
    """Writes `authority.pem`, and `server.pem` with a key and a certificate for 127.0.0.1."""
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    keys = {name: ec.generate_private_key(ec.SECP256R1()) for name in ("authority", "server")}
    signer = keys["authority"]
    for name, key in keys.items():
        issuer, subject = (x509.Name.from_rfc4514_string(f"CN={each}") for each in ("authority", name))
        builder = x509.CertificateBuilder(issuer, subject, key.public_key(), x509.random_serial_number())
        for extension, critical in [
            (x509.BasicConstraints(key is signer, None), True),
            (x509.KeyUsage(True, False, False, False, False, key is signer, False, False, False), True),
            (x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False),
            (x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), False),
            (x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False),
        ]:
            builder = builder.add_extension(extension, critical)
        certificate = builder.not_valid_before(now - day).not_valid_after(now + day).sign(signer, hashes.SHA256())
        private = b"" if key is signer else key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        (folder / f"{name}.pem").write_bytes(private + certificate.public_bytes(Encoding.PEM))


class Handler(http.server.SimpleHTTPRequestHandler):
    """Serves byte ranges too. `/moved/NAME.m3u8` redirects to `/NAME.m3u8`, and `/private/` needs a password."""

    def send_head(self):
        headers, file = {}, Path(self.translate_path(self.path.removeprefix("/private")))
        status, data = (200, file.read_bytes()) if file.is_file() else (404, b"")
        if self.path.startswith("/moved/") and self.path.endswith(".m3u8"):
            status, headers = 302, {"Location": self.path.removeprefix("/moved")}
        elif "private" in self.path and self.headers["Authorization"] != f"Basic {b64encode(b'me:p@ss').decode()}":
            status, data, headers = 401, b"", {"WWW-Authenticate": 'Basic realm="test"'}
        elif data and self.headers["Range"]:
            first, last = self.headers["Range"].removeprefix("bytes=").split("-")
            first, last = int(first), int(last or len(data) - 1)
            status, headers = 206, {"Content-Range": f"bytes {first}-{last}/{len(data)}"}
            data = data[first : last + 1]
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            self.send_header(name, value)
        self.end_headers()
        return io.BytesIO(data)


@pytest.fixture
def site(in_tmp, monkeypatch):
    """The host and port at which the current folder is served. Its authority is trusted."""
    issue_certificates(in_tmp)
    monkeypatch.setenv("SSL_CERT_FILE", str(in_tmp / "authority.pem"))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("server.pem")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=in_tmp)) as web:
        web.socket = tls.wrap_socket(web.socket, server_side=True)
        threading.Thread(target=web.serve_forever, args=(0.02,)).start()
        yield f"127.0.0.1:{web.server_port}"
        web.shutdown()


def write(name, **muxer):
    """Four seconds, in as many segments if it is a playlist."""
    muxer |= {"hls_time": "1", "hls_list_size": "0"} if name.endswith(".m3u8") else {}
    write_video(Path(name).absolute(), noise_frames(100), options={"g": "25", "sc_threshold": "0"}, muxer=muxer)


def read(url):
    with closing(Source(url)) as source:
        return [round(frame.time * 25) for frame in source.frames()], source.skipped


@pytest.mark.parametrize(
    ("name", "muxer"),
    [
        ("v.mp4", {}),
        ("v.m3u8", {}),
        ("v.m3u8", {"hls_segment_type": "fmp4"}),
        ("v.m3u8", {"hls_flags": "single_file"}),
        ("v.m3u8", {"hls_enc": "1", "hls_enc_key_url": "v.key"}),
    ],
    ids=["file", "hls", "fragments", "byte ranges", "encrypted"],
)
def test_every_frame_arrives(site, name, muxer):
    write(name, **muxer)
    assert read(f"https://{site}/{name}?key=1") == (list(range(100)), [])


@pytest.mark.parametrize("url", ["https://{}/moved/v.m3u8", "https://me:p%40ss@{}/private/v.m3u8"])
def test_segments_are_found_behind_a_redirect_or_a_password(site, url):
    write("v.m3u8")
    assert read(url.format(site)) == (list(range(100)), [])


@pytest.mark.parametrize("name", ["v.mp4", "v.m3u8"])
def test_an_untrusted_certificate_is_refused_by_name(site, name, tmp_path):
    write(name)
    with pytest.raises(TextdetError, match=r"^https://localhost:\d+: its certificate is not trusted \(Hostname"):
        Source(f"https://{site.replace('127.0.0.1', 'localhost')}/{name}")
    issue_certificates(tmp_path)  # another authority
    with pytest.raises(TextdetError, match=f"^https://{site}: its certificate is not trusted"):
        Source(f"https://{site}/{name}")


@pytest.mark.parametrize("instead", ["gone.ts", "file:{}/v1.ts", "crypto+file:{}/v1.ts"])
def test_a_segment_that_is_missing_or_a_local_file_is_reported_as_lost(site, tmp_path, instead):
    write("v.m3u8")
    Path("v.m3u8").write_text(Path("v.m3u8").read_text().replace("v1.ts", instead.format(tmp_path)))
    assert read(f"https://{site}/v.m3u8") == ([*range(25), *range(50, 100)], [[1, 2]])
    with pytest.raises(TextdetError, match=f"^https://{site}: .*404"):
        Source(f"https://{site}/gone.m3u8")
