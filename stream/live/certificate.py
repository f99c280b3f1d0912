"""A certificate that the server signs for itself."""

import datetime
import ipaddress
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from textdet.runtime.atomic import atomic_path

DAY = datetime.timedelta(days=1)


def _general_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)


def _self_signed(names: list[str]) -> bytes:
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "textdet")])
    builder = x509.CertificateBuilder(
        subject, subject, key.public_key(), x509.random_serial_number(), now - DAY, now + 365 * DAY
    )
    others = x509.SubjectAlternativeName(list(map(_general_name, names)))
    certificate = builder.add_extension(others, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return secret + certificate.public_bytes(pem)


def _is_good_for(pem: bytes, names: list[str]) -> bool:
    certificate = x509.load_pem_x509_certificate(pem)
    known = set(certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value)
    lasts = certificate.not_valid_after_utc > datetime.datetime.now(datetime.UTC) + 30 * DAY
    return lasts and known >= set(map(_general_name, names))


def certificate_in(folder: Path, names: list[str]) -> Path:
    """A PEM file with a private key and its certificate. One that the folder holds is kept while it will do."""
    path = folder / "server.pem"
    if not (path.exists() and _is_good_for(path.read_bytes(), names)):
        folder.mkdir(parents=True, exist_ok=True)
        with atomic_path(path) as scratch:
            scratch.touch()
            scratch.chmod(0o600)
            scratch.write_bytes(_self_signed(names))
    return path
