"""Keeps a node's latest mail for sniffers that start late, within a bound in bytes.

Recording a mail is one append to a ring. A timer then swaps the bulk in it for summaries.
"""

import dataclasses
from collections.abc import Collection, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from itertools import islice
from time import thread_time
from typing import Any, Self
from uuid import UUID

from msgspec import Struct
from msgspec.structs import astuple, replace
from pydantic import BaseModel

from adsum.acl import Message
from adsum.kernel.mail import Mail
from adsum.kernel.router import Router
from adsum.services.reports import shown

RECENT = 500
"""Mails kept. Twice as many crowd the processor's cache, and slow all mail by about 4%."""

HEAVIEST = 16_384
"""Bytes in the content of one, and again in its other parameters."""

OBSERVER = "observer:"
"""Begins the name under which a node's dashboard and sniffers ask. That mail is not shown."""

_PERIOD = 0.25
_HASTE = 0.01
_SHARE = 0.02
_STRIDE = 97
_VALUE = 64
_EFFORT = 1 << 20
_LONGEST_WORD = 200
_SCALARS = (float, date, time, timedelta, Decimal, Enum, UUID)


class Summary(Struct, frozen=True, gc=False):
    """What is shown of a content that was not kept."""

    data: Any


def is_observers(mail: Mail) -> bool:
    if mail.to.startswith(OBSERVER):  # a participant's leaf answers it too
        return not mail.guest or mail.re is not None
    return not mail.guest and mail.sender.startswith(OBSERVER)


def weight(value: object) -> int:
    """About the bytes that a value holds. Counting stops once they are over `HEAVIEST`."""
    total, todo = _VALUE, [value]
    while todo and total <= HEAVIEST:
        value = todo.pop()
        if type(value) is int:
            total += value.bit_length() >> 3
        elif isinstance(value, (str, bytes)):
            total += len(value) if value.isascii() or type(value) is bytes else 4 * len(value)
        elif value is not None and type(value) is not bool:
            parts = _parts(value)
            total += HEAVIEST if parts is None else _VALUE * len(parts)
            if parts and total <= HEAVIEST:
                todo += parts
    return total


def _parts(value: Any) -> Collection[object] | None:
    """The values inside one, or `None` if they are unknown or too many."""
    if BaseModel in type(value).__mro__:
        return None if value.__pydantic_extra__ else vars(value).values()
    if isinstance(value, (tuple, list, set, frozenset)):
        return value
    if isinstance(value, Struct):
        return [part for part in astuple(value) if part]
    if isinstance(value, _SCALARS):
        return ()
    if isinstance(value, Mapping):
        return None if len(value) * _VALUE > HEAVIEST else [*value, *value.values()]
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name) for field in dataclasses.fields(value)]
    return None


def lightened(router: Router, mail: Mail) -> tuple[Mail, int]:
    """A mail without its bulk, and a measure of the work that this took."""
    effort = weight(mail.content)
    if effort > HEAVIEST and type(mail.content) is not Summary:
        data = shown(router, mail)
        mail = _summed_up(mail, data if weight(data) <= HEAVIEST else None)
        effort = 4 * HEAVIEST
    if mail.header is not None and weight(mail.header) > HEAVIEST:
        mail = replace(mail, header=_brief(mail.header))
    return mail, effort


def _summed_up(mail: Mail, data: Any = None) -> Mail:
    return replace(mail, content=Summary(data or f"[{mail.content_name or 'content'}: not kept]"))


def _brief(header: Message) -> Message:
    names = ("protocol", "conversation_id", "reply_with", "in_reply_to", "language", "ontology")
    words = {name: word[:_LONGEST_WORD] for name in names if (word := getattr(header, name))}
    return Message(header.performative[:_LONGEST_WORD], **words)


class Recorder:
    """Has a router keep its recent mail, for the length of a `with`."""

    def __init__(self, router: Router) -> None:
        self._router = router
        self._swept: Mail | None = None
        self._latest: Mail | None = None
        self._period = _PERIOD

    def __enter__(self) -> Self:
        self._router.traffic.keep(RECENT)
        self._tick()
        return self

    def __exit__(self, *exception: object) -> None:
        self._timer.cancel()
        self._router.traffic.keep(0)

    def _tick(self) -> None:
        """Come back sooner while there is bulk, but never use more than a small share of CPU."""
        start, bulky, recent = thread_time(), False, self._router.traffic.recent
        try:
            bulky = not self._clears_itself() and self.sweep()
        finally:
            self._latest = recent[-1] if recent else None
            self._period = _HASTE if bulky else min(2 * self._period, _PERIOD)
            pause = max(self._period, (thread_time() - start) / _SHARE)
            self._timer = self._router.scheduler.loop.call_later(pause, self._tick)

    def _clears_itself(self) -> bool:
        """Whether the ring has turned over since the last tick, and a sample of it is light."""
        recent = self._router.traffic.recent
        if len(recent) < RECENT or self._latest in recent:
            return False
        return all(weight(mail.content) <= HEAVIEST for mail in islice(recent, 0, None, _STRIDE))

    def sweep(self) -> bool:
        """Lighten the new mail, latest first, and say whether there was bulk.

        Past a fixed effort, content is dropped without being weighed.
        """
        recent, new, allowance, bulky = self._router.traffic.recent, [], _EFFORT, False
        while recent and recent[-1] is not self._swept:
            mail = recent.pop()
            if not is_observers(mail):
                light, effort = lightened(self._router, mail if allowance > 0 else _summed_up(mail))
                allowance -= effort
                bulky |= light is not mail
                new.append(light)
        recent.extend(reversed(new))
        self._swept = recent[-1] if recent else None
        return bulky
