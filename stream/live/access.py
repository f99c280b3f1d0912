"""Who may talk to the server: no other web site, and beyond this machine only those with the token."""

import ipaddress
import os
import re
import secrets
import socket
import ssl
import sys
import tempfile
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

import ifaddr
import segno
from aiohttp import web
from cryptography import x509
from typer import get_app_dir
from yarl import URL

from stream.live.certificate import certificate_in
from textdet.errors import TextdetError

PUBLIC_FILES = "/page/"  # scripts and styles, which hold nothing of the user's
TOKEN_VARIABLE, _TOKEN = "TEXTDET_TOKEN", re.compile(r"[A-Za-z0-9._~+/=-]{16,}")
_CROSS_ORIGIN = {
    "Access-Control-Allow-Methods": "GET, POST, DELETE, OPTIONS",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Expose-Headers": "Location, Retry-After",
    "Vary": "Origin",
}


def own_addresses() -> list[str]:
    """Those that others can reach come first."""
    ips = [ip.ip if isinstance(ip.ip, str) else ip.ip[0] for adapter in ifaddr.get_adapters() for ip in adapter.ips]
    usable = [address for address in map(ipaddress.ip_address, ips) if not address.is_link_local]
    return [str(address) for address in sorted(usable, key=lambda address: (address.is_loopback, address.version))]


def _origin(given: str) -> str:
    """As a browser would send it."""
    with suppress(ValueError):
        if (url := URL(given)).scheme in ("http", "https") and url.host and url.path_qs == "/":
            return str(url.origin())
    raise TextdetError(f"--allow-origin {given}: expected a scheme and a host, as in https://player.example.org")


def _fixed_token() -> str | None:
    token = os.environ.get(TOKEN_VARIABLE) or None
    if token and not _TOKEN.fullmatch(token):
        raise TextdetError(f"{TOKEN_VARIABLE}: must be 16 or more letters, digits and signs from . _ ~ + / = -")
    return token


def print_link(link: str) -> None:
    """One with a token is too long to type into a phone, so a terminal also gets its QR code."""
    print(link, flush=True)
    if "token" in URL(link).query and sys.stderr.isatty():
        segno.make(link, micro=False).terminal(sys.stderr, compact=True)


class Access:
    def __init__(self, host: str, cert: Path | None, key: Path | None, origins: Sequence[str] = ()) -> None:
        """Pages from the `origins` may use the server too."""
        self._origins = set(map(_origin, origins))
        try:
            self.address = ipaddress.ip_address(
                "127.0.0.1" if host == "localhost" else host if ":" in host else socket.gethostbyname(host)
            )
        except (OSError, ValueError) as error:
            raise TextdetError(f"--host {host}: is not an address of this machine") from error
        self._link_host = own_addresses()[0] if self.address.is_unspecified else host
        self._names = {"localhost", "127.0.0.1", "::1", self._link_host.lower(), str(self.address)}
        self.token = fixed = _fixed_token()
        self.tls: ssl.SSLContext | None = None
        if not self.address.is_loopback:
            machine = socket.gethostname().lower()
            self._names |= {*own_addresses(), machine, f"{machine.split('.')[0]}.local"}
            self.token = fixed or secrets.token_urlsafe(18)
        if key and not cert:
            raise TextdetError("--key needs --cert")
        if cert:
            self._use_certificate(cert, key)
        elif not self.address.is_loopback:
            # A browser that is to come back with a fixed token must meet the certificate that its user accepted.
            with nullcontext(get_app_dir("textdet")) if fixed else tempfile.TemporaryDirectory() as folder:
                self._use_certificate(certificate_in(Path(folder), sorted(self._names - {"0.0.0.0", "::"})), None)

    def _use_certificate(self, cert: Path, key: Path | None) -> None:
        """The names in it are ours too."""
        self.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            self.tls.load_cert_chain(cert, key)
            extensions = x509.load_pem_x509_certificate(cert.read_bytes()).extensions
        except (OSError, ValueError) as error:
            raise TextdetError(f"{cert}: not a PEM certificate with its private key ({error})") from error
        with suppress(x509.ExtensionNotFound):
            self._names |= {
                str(name.value).lower()
                for name in extensions.get_extension_for_class(x509.SubjectAlternativeName).value
            }

    def link(self, port: int) -> str:
        query = {"token": self.token} if self.token else None
        return str(
            URL.build(scheme="https" if self.tls else "http", host=self._link_host, port=port, path="/", query=query)
        )

    def _is_ours(self, request: web.Request) -> bool:
        try:
            name = URL(f"//{request.headers.get('Host', '')}").host or ""
        except ValueError:
            return False
        origin = f"{request.scheme}://{request.host}"
        known = name in self._names or f"*.{name.partition('.')[2]}" in self._names
        return known and request.headers.get("Origin", origin).lower() in {origin.lower(), *self._origins}

    async def add_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        if (origin := request.headers.get("Origin", "")) in self._origins:
            response.headers.update(_CROSS_ORIGIN | {"Access-Control-Allow-Origin": origin})

    @web.middleware
    async def guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        if not self._is_ours(request):
            raise web.HTTPForbidden(text="This server answers only its own page, under its own name.")
        is_preflight = request.method == "OPTIONS"  # a browser sends no token with that
        if self.token and not (is_preflight or request.path.startswith(PUBLIC_FILES)):
            given = request.query.get("token") or request.headers.get("Authorization", "").removeprefix("Bearer ")
            if not secrets.compare_digest(given.encode(errors="replace"), self.token.encode()):
                text = "Open the link that textdet printed, with its token."
                raise web.HTTPUnauthorized(text=text, headers={"WWW-Authenticate": "Bearer"})
        return await handler(request)
