"""Reports sealed for the data mine with HPKE (RFC 9180), so that couriers learn nothing."""

from hashlib import sha256
from struct import Struct
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.hpke import AEAD, KDF, KEM, Suite

from adsum_ontologies.tourist import SealedReport

_SUITE = Suite(KEM.X25519, KDF.HKDF_SHA256, AEAD.CHACHA20_POLY1305)
_FORMAT = b"adsum tourist report 1"
_FIELDS = Struct(">q??16s")


class Report(NamedTuple):
    """All that leaves a device. The token names the venue; `came_from` is a `venue_code`."""

    window: int
    happy: bool | None
    came_from: bytes
    token: bytes


def venue_code(venue: str) -> bytes:
    """A venue's id at a fixed length, so that a report's size does not give it away."""
    return sha256(venue.encode()).digest()[:16]


def seal(report: Report, mine_key: bytes) -> SealedReport:
    """Encrypt a report for the holder of this public key."""
    window, happy, came_from, token = report
    plain = _FIELDS.pack(window, happy is not None, happy, came_from) + token
    key = X25519PublicKey.from_public_bytes(mine_key)
    return SealedReport(box=_SUITE.encrypt(plain, key, info=_FORMAT))


def unseal(sealed: SealedReport, key: X25519PrivateKey) -> Report | None:
    """The report, or None if it is damaged or meant for another mine."""
    try:
        plain = _SUITE.decrypt(sealed.box, key, info=_FORMAT)
    except InvalidTag, ValueError:
        return None
    if len(plain) < _FIELDS.size:
        return None
    window, clear, happy, came_from = _FIELDS.unpack_from(plain)
    return Report(window, happy if clear else None, came_from, plain[_FIELDS.size :])
