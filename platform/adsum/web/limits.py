"""The limits on size, nesting and rate."""

import re
import time

from adsum.acl.errors import MAX_DEPTH, MAX_SIZE

MAX_FILES = 1 << 30
"""Bytes of files in one request."""

MAX_BODY = MAX_FILES * 4 // 3 + MAX_SIZE
"""Bytes of JSON in one request: the files as Base64, and the other fields."""

RATE, BURST = 100, 200
"""Requests and console messages from one participant: in each second, and at once."""

IN_FLIGHT = 64
"""Open requests and connections of one participant."""

MAX_RECEIVERS = 10_000
"""Of one raw message. A client's mailbox holds as many replies."""

STALL = 30.0
"""Seconds for which a request's body may pause."""

IDLE, IDLE_BEHIND_PROXY = 75.0, 3630.0
"""Seconds for which a connection may have no request. A proxy must be the first to close one."""

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_ALIKE = bytes.maketrans(b"{}", b"[]")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


def too_deep(json: bytes) -> bool:
    """Whether JSON opens more than `MAX_DEPTH` arrays or objects, one inside another."""
    if json.count(b"[") + json.count(b"{") <= MAX_DEPTH:
        return False
    brackets = _STRING.sub(b"", json).translate(_ALIKE, _NOT_BRACKETS)
    if b"[" * (MAX_DEPTH + 1) in brackets:
        return True
    for _ in range(MAX_DEPTH):  # each pass removes the innermost level
        brackets = brackets.replace(b"[]", b"")
    return b"[]" in brackets


class Allowance:
    """A token bucket."""

    def __init__(self) -> None:
        self._left = float(BURST)
        self._at = time.monotonic()

    def take(self) -> bool:
        now = time.monotonic()
        self._left = min(BURST, self._left + (now - self._at) * RATE)
        self._at = now
        if self._left < 1:
            return False
        self._left -= 1
        return True
