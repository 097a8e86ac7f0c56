"""TLS over bytes in memory, since its handshake travels inside TDS packets."""

import ssl
import tempfile
from datetime import UTC, datetime, timedelta
from functools import cache
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple

from dialogsql.wire.tds.fields import malformed

_RECORD_BYTES = 2**14


def load_certificate(certificate: str, key: str | None) -> ssl.SSLContext:
    """Both are PEM files. Raises OSError."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    # Most clients cannot carry the handshake of TLS 1.3 in TDS 7.4's packets.
    context.minimum_version = context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.load_cert_chain(certificate, key, password="")  # or it would ask at the terminal
    return context


@cache
def own_certificate() -> ssl.SSLContext:
    """It is made when the first client asks, and lasts as long as the process."""
    with tempfile.TemporaryDirectory() as folder:  # private to the user; `ssl` reads only files
        path = Path(folder, "certificate.pem")
        path.write_bytes(b"".join(self_signed()))
        return load_certificate(str(path), None)


class Pem(NamedTuple):
    certificate: bytes
    key: bytes


def self_signed() -> Pem:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "dialogsql")])
    hosts = [x509.DNSName("localhost"), x509.IPAddress(ip_address("127.0.0.1"))]
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=3650))
        .add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return Pem(certificate.public_bytes(pem), secret)


class Tls:
    def __init__(self, context: ssl.SSLContext) -> None:
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._session = context.wrap_bio(self._incoming, self._outgoing, server_side=True)
        self.is_established = False

    def shake_hands(self, data: bytes) -> bytes:
        """Takes the client's next step, and gives ours."""
        self._incoming.write(data)
        try:
            self._session.do_handshake()
            self.is_established = True
        except ssl.SSLWantReadError:
            pass
        except ssl.SSLError as cause:
            raise malformed(f"the TLS handshake failed ({cause.reason})") from None
        return self._outgoing.read()

    def decrypt(self, data: bytes) -> bytes:
        self._incoming.write(data)
        parts = []
        try:
            while part := self._session.read(_RECORD_BYTES):
                parts.append(part)
        except (ssl.SSLWantReadError, ssl.SSLZeroReturnError):
            pass
        except ssl.SSLError as cause:
            raise malformed(f"TLS failed ({cause.reason})") from None
        return b"".join(parts)

    def encrypt(self, data: bytes) -> bytes:
        """Once TLS has failed or the client has closed it, nothing can be said."""
        try:
            self._session.write(data)
        except ssl.SSLError:
            return b""
        return self._outgoing.read()
