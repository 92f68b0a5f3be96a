"""Single-use tokens that limit what a visitor can add, with no record of who got one.

A token holds keyed hashes, under a key that lasts a day. Its serial depends only on the visitor
and a slot, so however many tokens a visitor collects, only one for each slot can be spent. Its
guest mark depends only on the visitor and the venue, so they count there once in a window.
"""

import hmac
import json
import secrets
from struct import Struct
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from adsum_agents.tourist.sealing import venue_code
from adsum_agents.tourist.store import Store, take_all
from adsum_ontologies.tourist import Policy

_DAY = Struct(">q")
_CLAIMS = Struct(">16s?16s16s16s")
_FORMAT = b"adsum tourist token 1"


class Token(NamedTuple):
    """An opened token. `guest` is the mark for the window in which it was opened."""

    day: int
    venue: bytes
    first_of_day: bool
    serial: str
    guest: str


class Mint:
    """Issues and redeems tokens. A token is good on its day, and in the next day's first window."""

    def __init__(self, store: Store, policy: Policy) -> None:
        self._store, self._policy = store, policy

    def issue(self, visitor: str, venue: str, slot: int, now: float) -> bytes:
        """A token for the visitor's report number `slot` of the day, counted from 0."""
        if not 0 <= slot < self._policy.reports_per_day:
            raise ValueError(f"a visitor may report {self._policy.reports_per_day} visits a day")
        day = self._policy.day(now)
        today, tomorrow = self._keys(day), self._keys(day + 1)
        claims = _CLAIMS.pack(
            venue_code(venue),
            slot == 0,
            _mark(today, visitor, slot),
            _mark(today, visitor, venue),
            _mark(tomorrow, visitor, venue),
        )
        return _DAY.pack(day) + AESSIV(today[:64]).encrypt(claims, [_FORMAT])

    def open(self, token: bytes, window: int) -> Token | None:
        """What a token says, or None if it is forged or has expired."""
        if len(token) <= _DAY.size:
            return None
        (day,) = _DAY.unpack_from(token)
        keys = self._store.get(f"key/{day}")
        if keys is None:
            return None
        try:
            claims = AESSIV(bytes.fromhex(keys)[:64]).decrypt(token[_DAY.size :], [_FORMAT])
        except InvalidTag:
            return None
        venue, first, serial, guest_today, guest_tomorrow = _CLAIMS.unpack(claims)
        guest = guest_today if window // self._policy.windows_per_day == day else guest_tomorrow
        return Token(day, venue, first, serial.hex(), guest.hex())

    def spend(self, token: Token) -> bool:
        """Use a token up. False if it was spent before, or its holder has counted here already."""
        serial, guest = f"spent/{token.day}/{token.serial}", f"guest/{token.guest}"
        if serial in self._store:
            return False
        self._store[serial] = True
        if guest in self._store:
            return False
        self._store[guest] = True
        return True

    def expire(self, window: int) -> None:
        """Erase the marks and keys that are of no use once this window has opened."""
        take_all(self._store, "guest/")
        oldest = (window - 1) // self._policy.windows_per_day
        for key in [key for key in self._store if key.startswith(("key/", "spent/"))]:
            if int(key.split("/")[1]) < oldest:
                del self._store[key]

    def _keys(self, day: int) -> bytes:
        """The day's key material: 64 bytes for AES-SIV, then 32 for HMAC."""
        name = f"key/{day}"
        if name not in self._store:
            self._store[name] = secrets.token_hex(96)
        return bytes.fromhex(self._store[name])


def _mark(keys: bytes, visitor: str, about: str | int) -> bytes:
    return hmac.digest(keys[64:], json.dumps([visitor, about]).encode(), "sha256")[:16]
