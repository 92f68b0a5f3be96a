"""A durable agent's outgoing mail, stored from its turn's commit until its receiver has it."""

import secrets
import time
from collections.abc import Callable
from functools import partial

from adsum.kernel.journal import Journal, Tables
from adsum.kernel.mail import Mail
from adsum.kernel.router import Router
from adsum.kernel.wire import Wire, from_stored, to_wire

ORPHANS = "!outbox "
"""The logs of mail whose sender has ended."""


class Outbox:
    """Each mail is stamped with a place in this agent's stream, so a repeat is recognised."""

    def __init__(self, router: Router, journal: Journal, name: str, image: Tables) -> None:
        self._router = router
        self._journal = journal
        self._log = name
        facts = image.get("agent", {})
        self.stream: int = facts.get("stream") or secrets.randbits(62) + 1
        self.sent: int = max(facts.get("sent", 0), time.time_ns() // 1000)
        """Rises even across the restore of an old backup, which receivers know nothing of."""
        self.open: dict[int, Wire] = {}
        self.shut = False
        """Whether mail now stays stored, for the next run or the next owner."""
        self._stored: dict[int, Wire] = image.get("outbox", {})
        self._on_empty: list[Callable[[], None]] = []

    def stored(self) -> dict[int, Wire]:
        return self._stored | self.open

    def resend(self) -> None:
        """Send what an earlier run had committed and may not have delivered."""
        mails = [from_stored(self._stored[position]) for position in sorted(self._stored)]
        self.open.update((mail.stamp[1], to_wire(mail)) for mail in mails if mail.stamp)
        self._stored = {}
        self.release(mails)

    def add(self, mails: list[Mail], tables: Tables) -> None:
        """Put mail in a commit, to be released once that is stored."""
        for mail in mails:
            target = self._router.routes.get(mail.to)
            if mail.re is not None and target is not None and target.local and not target.durable:
                continue  # the asker would not outlive this process
            self.sent += 1
            mail.stamp = (self.stream, self.sent)
            tables["outbox"][self.sent] = self.open[self.sent] = to_wire(mail)
            tables["agent"]["sent"] = self.sent

    def release(self, mails: list[Mail]) -> None:
        if self.shut:
            return
        router = self._router
        stamped: dict[str, list[int]] = {}
        for mail in mails:
            if mail.stamp and (target := router.routes.get(mail.to)) and target.gone_until_restart:
                continue
            router.post(mail)
            if mail.stamp is not None:
                stamped.setdefault(mail.to, []).append(mail.stamp[1])
        for name, positions in stamped.items():
            if target := router.find(name):
                target.when_safe(partial(self._taken, positions))
            else:
                self._taken(positions)

    def _taken(self, positions: list[int]) -> None:
        if self.shut:
            return
        for position in positions:
            self.open.pop(position, None)
        if self._log.startswith(ORPHANS) and not self.open:
            self._journal.reset(self._log)
        else:
            change = self._journal.change(self._log, sync=False)
            change.tables["outbox"].update(dict.fromkeys(positions))
        while self._on_empty and not self.open:
            self._on_empty.pop()()

    def when_empty(self, callback: Callable[[], None]) -> None:
        if self.open:
            self._on_empty.append(callback)
        else:
            callback()

    def orphan(self) -> None:
        """Go on without the agent, in a log of its own."""
        self._log = f"{ORPHANS}{self.stream:x}"
        if self.open:
            self._journal.change(self._log).tables["outbox"].update(self.open)
