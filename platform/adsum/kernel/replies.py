"""What a durable agent has answered to asks that a crash could make again."""

import logging
from hashlib import blake2b
from typing import Any

from adsum.kernel.errors import ERRORS
from adsum.kernel.journal import Tables
from adsum.kernel.mail import Mail, Packed, pack
from adsum.kernel.router import Router
from adsum.kernel.wire import from_stored, to_wire

log = logging.getLogger("adsum")

_NO_REPLY = b""


class OutOfOrder(Exception):
    """A replayed turn asks for something whose reply it has been given for another ask."""


def _digest(ask: Mail) -> bytes | None:
    content = pack(ask.content)
    return blake2b(content.json, digest_size=8).digest() if type(content) is Packed else None


class Replies:
    """A record lasts until its asker says, with a later ask, that the asking turn has committed.

    A turn that failed changed nothing, so it has no record and may simply run again.
    """

    def __init__(self, image: Tables) -> None:
        self._records: dict[str, dict[int, dict[int, Any]]] = {}
        """By asker, cause and id: the reply, or the ask itself while it is being handled."""
        self._askers: dict[int, tuple[str, int]] = {}
        self._digests: dict[int, bytes | None] = {}
        self._lent: set[tuple[str, int, bytes | None]] = set()
        """The asker, cause and digest of each record whose reply went to other content."""
        for mail_id, (asker, cause, reply, *digest) in image.get("replies", {}).items():
            self._digests[mail_id] = digest[0] if digest else None
            self._put(asker, cause, mail_id, reply)

    def _put(self, asker: str, cause: int, mail_id: int, reply: Any) -> list[Any]:
        self._records.setdefault(asker, {}).setdefault(cause, {})[mail_id] = reply
        self._askers[mail_id] = (asker, cause)
        return [asker, cause, reply, self._digests[mail_id]]

    def stored(self) -> dict[int, Any]:
        return {
            mail_id: [asker, cause, reply, self._digests[mail_id]]
            for mail_id, (asker, cause) in self._askers.items()
            if not isinstance(reply := self._records[asker][cause][mail_id], Mail)
        }

    def repeat(self, ask: Mail, tables: Tables) -> list[Mail] | None:
        """What to send instead of handling an ask a second time; `None` if this is the first."""
        asker = str(ask.sender)
        causes = self._records.get(asker, {})
        for cause in causes.keys() - set(ask.replays or ()):
            self._drop(causes.pop(cause), tables)
        records, digest = causes.get(ask.cause, {}), _digest(ask)
        if (asker, ask.cause, digest) in self._lent and self._digests.get(ask.id) != digest:
            raise OutOfOrder(
                f"{ask.to} had done this {ask.content_name} before {asker}'s turn was interrupted, "
                "and the replay asks in another order; sort a set before you loop over it"
            )
        if records.get(ask.id, ask) is ask:
            self._digests[ask.id] = digest
            self._put(asker, ask.cause, ask.id, ask)
            return None
        ask.replays = None
        if self._digests[ask.id] not in (None, digest):
            self._reorder(ask, digest, records, tables)
        if isinstance(records[ask.id], Mail) or records[ask.id] == _NO_REPLY:
            return []
        reply = from_stored(records[ask.id])
        reply.re = ask.id
        return [reply]

    def _reorder(
        self, ask: Mail, digest: bytes | None, records: dict[int, Any], tables: Tables
    ) -> None:
        """An id stands for a place in its turn. If the content had another, swap the records."""
        answered = [key for key, reply in records.items() if not isinstance(reply, Mail)]
        twin = next((key for key in answered if self._digests[key] == digest), None)
        if twin is None or ask.id not in answered:
            text = "%s replays a turn with other content in its %s to %s, and gets the first reply"
            log.warning(text, ask.sender, ask.content_name, ask.to)
            self._lent.add((*self._askers[ask.id], self._digests[ask.id]))
            return
        self._digests[twin], self._digests[ask.id] = self._digests[ask.id], digest
        for key, reply in ((ask.id, records[twin]), (twin, records[ask.id])):
            tables["replies"][key] = self._put(*self._askers[key], key, reply)

    def _drop(self, records: dict[int, Any], tables: Tables) -> None:
        for mail_id in records:
            self._lent.discard((*self._askers.pop(mail_id), self._digests.pop(mail_id)))
            tables["replies"][mail_id] = None

    def record(self, outgoing: list[Mail], tables: Tables) -> None:
        for mail in outgoing:
            if mail.re is not None and mail.re in self._askers and mail.act not in ERRORS:
                stored = to_wire(mail)
                stored.stamp = None
                tables["replies"][mail.re] = self._put(*self._askers[mail.re], mail.re, stored)

    def handled(self, ask: Mail, tables: Tables, *, ok: bool) -> None:
        if ask.id not in self._askers:
            return
        asker, cause = self._askers[ask.id]
        records = self._records[asker][cause]
        if not ok:
            self._drop({ask.id: records.pop(ask.id)}, tables)
        elif records[ask.id] is ask:
            tables["replies"][ask.id] = self._put(asker, cause, ask.id, _NO_REPLY)

    def forget_strangers(self, router: Router, tables: Tables) -> None:
        """Drop the records of askers that no longer exist."""
        for asker in [name for name in self._records if router.find(name) is None]:
            for records in self._records.pop(asker).values():
                self._drop(records, tables)
