"""What a durable agent has answered to asks that a crash could make again."""

from typing import Any

from adsum.kernel.errors import ERRORS
from adsum.kernel.journal import Tables
from adsum.kernel.mail import Mail
from adsum.kernel.router import Router
from adsum.kernel.wire import from_stored, to_wire

_NO_REPLY = b""


class Replies:
    """A record lasts until its asker says, with a later ask, that the asking turn has committed.

    A turn that failed changed nothing, so it has no record and may simply run again.
    """

    def __init__(self, image: Tables) -> None:
        self._records: dict[str, dict[int, dict[int, Any]]] = {}
        """By asker, cause and id: the reply, or the ask itself while it is being handled."""
        self._askers: dict[int, tuple[str, int]] = {}
        for mail_id, (asker, cause, reply) in image.get("replies", {}).items():
            self._put(asker, cause, mail_id, reply)

    def _put(self, asker: str, cause: int, mail_id: int, reply: Any) -> list[Any]:
        self._records.setdefault(asker, {}).setdefault(cause, {})[mail_id] = reply
        self._askers[mail_id] = (asker, cause)
        return [asker, cause, reply]

    def stored(self) -> dict[int, Any]:
        return {
            mail_id: [asker, cause, reply]
            for mail_id, (asker, cause) in self._askers.items()
            if not isinstance(reply := self._records[asker][cause][mail_id], Mail)
        }

    def repeat(self, ask: Mail, tables: Tables) -> list[Mail] | None:
        """What to send instead of handling an ask a second time; `None` if this is the first."""
        asker = str(ask.sender)
        causes = self._records.get(asker, {})
        for cause in causes.keys() - set(ask.replays or ()):
            self._drop(causes.pop(cause), tables)
        reply = causes.get(ask.cause, {}).get(ask.id)
        if reply is None or reply is ask:
            self._put(asker, ask.cause, ask.id, ask)
            return None
        ask.replays = None
        if isinstance(reply, Mail) or reply == _NO_REPLY:
            return []
        return [from_stored(reply)]

    def _drop(self, records: dict[int, Any], tables: Tables) -> None:
        for mail_id in records:
            del self._askers[mail_id]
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
