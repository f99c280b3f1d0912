"""Who may talk to the server: no other web site, and beyond this machine only those with the token."""

import datetime
import ipaddress
import secrets
import socket
import ssl
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import ifaddr
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from yarl import URL

from textdet.errors import TextdetError

PUBLIC_FILES = "/page/"  # scripts and styles, which hold nothing of the user's


def own_addresses() -> list[str]:
    """Those that others can reach come first."""
    ips = [ip.ip if isinstance(ip.ip, str) else ip.ip[0] for adapter in ifaddr.get_adapters() for ip in adapter.ips]
    usable = [address for address in map(ipaddress.ip_address, ips) if not address.is_link_local]
    return [str(address) for address in sorted(usable, key=lambda address: (address.is_loopback, address.version))]


def _self_signed(names: list[str]) -> bytes:
    """A private key and its certificate, as PEM."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "textdet")])
    addresses = own_addresses()
    others = [x509.IPAddress(ipaddress.ip_address(name)) if name in addresses else x509.DNSName(name) for name in names]
    day = datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(
        subject, subject, key.public_key(), x509.random_serial_number(), now - day, now + 365 * day
    )
    certificate = builder.add_extension(x509.SubjectAlternativeName(others), critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    return key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    ) + certificate.public_bytes(pem)


class Access:
    def __init__(self, host: str, cert: Path | None, key: Path | None) -> None:
        try:
            self.address = ipaddress.ip_address(
                "127.0.0.1" if host == "localhost" else host if ":" in host else socket.gethostbyname(host)
            )
        except (OSError, ValueError) as error:
            raise TextdetError(f"--host {host}: is not an address of this machine") from error
        self._link_host = own_addresses()[0] if self.address.is_unspecified else host
        self._names = {"localhost", "127.0.0.1", "::1", self._link_host.lower(), str(self.address)}
        self.token: str | None = None
        self.tls: ssl.SSLContext | None = None
        if not self.address.is_loopback:
            machine = socket.gethostname().lower()
            self._names |= {*own_addresses(), machine, f"{machine.split('.')[0]}.local"}
            self.token = secrets.token_urlsafe(18)
        if key and not cert:
            raise TextdetError("--key needs --cert")
        if cert:
            self._use_certificate(cert, key)
        elif self.token:
            with tempfile.TemporaryDirectory() as folder:
                generated = Path(folder) / "textdet.pem"
                generated.write_bytes(_self_signed(sorted(self._names - {"0.0.0.0", "::"})))
                self._use_certificate(generated, None)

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
        return known and request.headers.get("Origin", origin).lower() == origin.lower()

    @web.middleware
    async def guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        if not self._is_ours(request):
            raise web.HTTPForbidden(text="This server answers only its own page, under its own name.")
        if self.token and not request.path.startswith(PUBLIC_FILES):
            given = request.query.get("token") or request.headers.get("Authorization", "").removeprefix("Bearer ")
            if not secrets.compare_digest(given.encode(errors="replace"), self.token.encode()):
                text = "Open the link that textdet printed, with its token."
                raise web.HTTPUnauthorized(text=text, headers={"WWW-Authenticate": "Bearer"})
        return await handler(request)
