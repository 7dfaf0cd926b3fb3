"""Certificates for the scenarios that use TLS."""

from __future__ import annotations

import datetime
import ipaddress
import ssl
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID


@dataclass
class Certificate:
    """The PEM files of a server's certificate, of its key, and of the authority that signed it."""

    file: str
    key_file: str
    ca_file: str

    def server_context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.file, self.key_file)
        return context


def begin_certificate(subject: str, issuer: str,
                      key: ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey
                      ) -> x509.CertificateBuilder:
    now = datetime.datetime.now(datetime.timezone.utc).replace(tzinfo=None)
    day = datetime.timedelta(days=1)
    names = [x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
             for name in (subject, issuer)]
    return x509.CertificateBuilder(
        subject_name=names[0], issuer_name=names[1], public_key=key.public_key(),
        serial_number=x509.random_serial_number(), not_valid_before=now - day,
        not_valid_after=now + day)


def make_certificate(folder: Path, address: str, uses_rsa: bool = False) -> Certificate:
    """Make a new authority, and have it sign a certificate for an IP address."""
    ca_key, key = (rsa.generate_private_key(65537, 2048) if uses_rsa
                   else ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    ca_name = f"authority for {address}"
    ca = begin_certificate(ca_name, ca_name, ca_key).add_extension(
        x509.BasicConstraints(ca=True, path_length=None), critical=True)
    leaf = begin_certificate(address, ca_name, key).add_extension(
        x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))]), critical=False
    ).add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)

    pem = serialization.Encoding.PEM
    files = {
        folder / f"{address}.pem": leaf.sign(ca_key, hashes.SHA256()).public_bytes(pem),
        folder / f"{address}.key": key.private_bytes(pem, serialization.PrivateFormat.PKCS8,
                                                     serialization.NoEncryption()),
        folder / f"{address}-ca.pem": ca.sign(ca_key, hashes.SHA256()).public_bytes(pem),
    }
    for path, content in files.items():
        path.write_bytes(content)
    return Certificate(*map(str, files))
