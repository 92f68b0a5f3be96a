"""Single-use tokens that limit what a visitor can add, with no record of who got one.

A token holds keyed hashes, under a key that lasts a day. Its holder's mark depends only on the
visitor, so that all the tokens which they collect draw on one daily allowance. Its guest mark
depends only on the visitor and the venue, so they count there once in a window.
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
_CLAIMS = Struct(">16s16s32s32s")
_FORMAT = b"adsum tourist token 1"


class Token(NamedTuple):
    """An opened token, with its keys in the store.

    The marks are those of the day on which it was opened. If a late report drew on another day's
    allowance than its window's, one day's reports could change what counts of the next day's.
    """

    venue: bytes
    serial: str
    holder: str
    guest: str


class Mint:
    """Issues and redeems tokens. A token is good on its day, and in the next day's first window."""

    def __init__(self, store: Store, policy: Policy) -> None:
        self._store, self._policy = store, policy

    def issue(self, visitor: str, venue: str, now: float) -> bytes:
        """A token for one report of a visit."""
        day = self._policy.day(now)
        today, tomorrow = self._keys(day), self._keys(day + 1)
        claims = _CLAIMS.pack(
            venue_code(venue),
            secrets.token_bytes(16),
            *(_mark(keys, visitor) + _mark(keys, visitor, venue) for keys in (today, tomorrow)),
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
        venue, serial, that_day, next_day = _CLAIMS.unpack(claims)
        today = window // self._policy.windows_per_day
        marks = (that_day if today == day else next_day).hex()
        serial, holder = f"spent/{day}/{serial.hex()}", f"spent/{today}/{marks[:32]}"
        return Token(venue, serial, holder, guest=f"guest/{marks[32:]}")

    def spend(self, token: Token) -> bool:
        """Use a token up. False if it was spent before, or its holder has counted here already."""
        for key in (token.serial, token.guest):
            if key in self._store:
                return False
            self._store[key] = True
        return True

    def draw(self, token: Token, allowance: str, most: int) -> bool:
        """Take one from a daily allowance of the token's holder. False once `most` are taken."""
        key = f"{token.holder}/{allowance}"
        if (taken := self._store.get(key, 0)) >= most:
            return False
        self._store[key] = taken + 1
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


def _mark(keys: bytes, *about: str) -> bytes:
    return hmac.digest(keys[64:], json.dumps(about).encode(), "sha256")[:16]
