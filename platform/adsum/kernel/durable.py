"""The keeper of an agent whose state and mail outlast the process."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from functools import partial
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

from adsum.kernel.endpoint import Stream
from adsum.kernel.errors import ERRORS, Fail
from adsum.kernel.image import ROWS, image_of
from adsum.kernel.journal import Journal, StorageError, Tables
from adsum.kernel.keeper import Keeper
from adsum.kernel.mail import Mail, pack
from adsum.kernel.outbox import Outbox
from adsum.kernel.replies import OutOfOrder, Replies
from adsum.kernel.scope import Scope
from adsum.kernel.store import Edits
from adsum.kernel.wire import to_wire
from adsum_ontologies.common import Reason

if TYPE_CHECKING:
    from adsum.kernel.cell import Cell

CRASHES = 3
"""How often a mail may be under way when the node dies before it becomes a dead letter."""

_SUSPECT_WAIT = 30.0
_POISON = Reason(code="poison", text=f"the node died {CRASHES} times while this was handled")


def _derive(*parts: object) -> int:
    return int.from_bytes(blake2b(repr(parts).encode(), digest_size=8).digest()) >> 2


class DurableKeeper(Keeper):
    """Mail is written before its turn, and all that a turn did is one change to the agent's log.

    Turns do not wait for each other's commits. What they send does.
    """

    durable = True

    def __init__(self, cell: Cell, journal: Journal, image: Tables) -> None:
        super().__init__(cell, image)
        self.journal = journal
        self.outbox = Outbox(cell.router, journal, cell.name, image)
        self.replies = Replies(image)
        self.enrolled = False
        self._serial = self._written = self._recovered = 0
        self._writing: object = None
        self._strikes: dict[int, int] = dict(image.get("strikes", {}))
        self._suspect: Mail | None = None
        self._commit: tuple[object, list[Mail], list[int]] | None = None
        self._uncommitted = 0
        self._asking: set[int] = set()
        """The causes whose asks a crash could still repeat."""

    def enrol(self) -> None:
        """Begin the log afresh with all that the agent is now."""
        cell = self.cell
        for serial, mail in enumerate(cell.open_mail(), 1):
            mail.serial = self._serial = serial
        image = image_of(cell)
        change = self.journal.reset(cell.name)
        change.scrub = False
        change.tables.update(image)
        self._asking.update(mail.id for mail in cell.open_mail() if mail is not cell.mail)
        self._written, self.enrolled = self._serial, True
        self._open_commit()

    def recover(self) -> None:
        """Go on with the log that this agent was restored from."""
        mails = self.cell.open_mail()
        self._serial = self._written = self._recovered = max((m.serial for m in mails), default=0)
        self._asking.update(mail.id for mail in mails)
        self._asking.add(self.step_cause())
        self.enrolled = True

    def describe(self, image: Tables) -> None:
        image["agent"] |= {"stream": self.outbox.stream, "sent": self.outbox.sent}
        image["outbox"] = self.outbox.stored()
        image["replies"] = self.replies.stored()

    def close(self, reason: str) -> None:
        """Delete the log, unless it is for a later run or, after `hand-over`, for another node."""
        if not self.enrolled:
            return
        self.enrolled, self.fenced = False, reason == "fenced"
        if reason in ("shutdown", "hand-over") and self._strikes:
            self._tables()["strikes"].update(dict.fromkeys(self._strikes))
        if reason in ("quit", "destroy", "move"):
            self.journal.reset(self.cell.name)
        if reason in ("quit", "destroy"):
            self.outbox.orphan()
        else:
            self.outbox.shut = True
        self._clear(self._suspect)

    def unwritten(self) -> list[Mail]:
        return [mail for mail in self.cell.open_mail() if not 0 < mail.serial <= self._written]

    def _tables(self, *, sync: bool = True) -> Tables:
        return self.journal.change(self.cell.name, sync=sync).tables

    # Mail in

    def accept(self, mail: Mail) -> bool:
        journal, router = self.journal, self.cell.router
        if not self.enrolled:
            return True
        try:
            if journal.failure is not None:
                raise journal.failure.with_traceback(None)
            stored = to_wire(mail)
        except (StorageError, ValueError, TypeError) as error:
            router.bounce(mail, Reason(code="not-stored", text=str(error)))
            return False
        change = journal.change(self.cell.name, sync=False)
        mail.serial = self._serial = self._serial + 1
        change.tables["inbox"][mail.serial] = stored
        if self._writing is not change:
            self._writing = change
            journal.after(partial(self._wrote, change.tables["inbox"]), sync=False)
        return True

    def _wrote(self, inbox: dict[int, Any]) -> None:
        if not self.fenced:
            self._written = max(self._written, max(inbox))
        self._writing = None

    def save_mark(self, stream: Stream, position: int | None) -> None:
        if self.enrolled:
            self._tables(sync=False)["marks"][stream] = position

    def when_stored(self, callback: Callable[[], None]) -> None:
        def stored() -> None:
            if self.fenced:  # what was not stored has been sent after the agent
                self.cell.router.when_taken(self.cell.name, callback)
            else:
                callback()

        self.journal.after(stored)

    def resend(self) -> None:
        self.outbox.resend()

    def before_turn(self, mail: Mail) -> Awaitable[bool] | None:
        if self._recovered < mail.serial <= self._written and mail.replays is None:
            return None
        return self._check(mail)

    async def _check(self, mail: Mail) -> bool:
        router = self.cell.router
        try:
            if mail.serial <= self._recovered and not await self._on_probation(mail):
                router.bounce(mail, _POISON)
                self.save(mail, [])
                return False
            if mail.serial > self._written:
                await self.journal.flush(sync=False)
            if self.fenced:
                await asyncio.Future()  # until the agent is stopped
        except StorageError as error:
            router.bounce(mail, Reason(code="not-stored", text=str(error)))
            self.save(mail, [])
            return False
        if mail.replays is not None:
            try:
                again = self.replies.repeat(mail, self._tables())
            except OutOfOrder as error:
                router.bounce(mail, Reason(code="replayed-out-of-order", text=str(error)))
                again = []
            if again is not None:
                self.save(mail, again)
                return False
        return True

    async def _on_probation(self, mail: Mail) -> bool:
        """Count a turn on mail from before a crash. Those counted before run one at a time."""
        strikes = self._strikes.get(mail.serial, 0)
        if strikes + 1 >= CRASHES:
            return False
        if strikes and self._suspect is None:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_SUSPECT_WAIT):
                    await self.journal.suspects.acquire()
                self._suspect = mail
        self._tables(sync=False)["strikes"][mail.serial] = self._strikes[mail.serial] = strikes + 1
        await self.journal.flush(sync=False)
        return True

    def survived(self, mail: Mail) -> None:
        if self._strikes.pop(mail.serial, None) and self.enrolled:
            self._tables(sync=False)["strikes"][mail.serial] = None
            self._clear(mail)

    def _clear(self, mail: Mail | None) -> None:
        if mail is not None and mail is self._suspect:
            self._suspect = None
            self.journal.after(self.journal.suspects.release, sync=False)

    # Turns

    def save_changes(self, edits: dict[str, Edits]) -> None:
        if self.enrolled:
            tables = self._tables()
            facts = tables["agent"]
            facts["state"], facts["place"] = self.saved, self.saved_place
            for name, rows in edits.items():
                tables[ROWS + name].update(rows)
            self._open_commit()

    def save_note(self, key: str, value: Any) -> None:
        if self.enrolled:
            self._tables()["notes"][key] = value

    def check_sendable(self, mail: Mail) -> None:
        mail.content = pack(mail.content)

    def save(self, handled: Mail | None, outgoing: list[Mail]) -> None:
        if not self.enrolled:
            if not self.fenced:
                super().save(handled, outgoing)
            return
        if handled is None and not outgoing:
            return
        tables = self._tables()
        _, leaving, closed = self._open_commit()
        if handled is not None:
            tables["inbox"][handled.serial] = None
            if self._strikes:
                self.survived(handled)
            if handled.id in self._asking:
                closed.append(handled.id)
            if handled.replays is not None:
                self.replies.handled(handled, tables, ok=not any(_says_no(m) for m in outgoing))
        if outgoing:
            self.replies.record(outgoing, tables)
            self.outbox.add(outgoing, tables)
            leaving += outgoing

    def _open_commit(self) -> tuple[object, list[Mail], list[int]]:
        """What leaves, and which causes close, when the open change is stored."""
        change = self.journal.change(self.cell.name)
        if self._commit is None or self._commit[0] is not change:
            self._commit = (change, [], [])
            self._uncommitted += 1
            self.journal.after(partial(self._committed, self._commit))
        return self._commit

    def _committed(self, commit: tuple[object, list[Mail], list[int]]) -> None:
        self._uncommitted -= 1
        if self._commit is commit:
            self._commit = None
        self._asking.difference_update(commit[2])
        self.outbox.release(commit[1])

    def scrub(self) -> None:
        if self.enrolled:
            self.replies.forget_strangers(self.cell.router, self._tables())
            self.journal.change(self.cell.name).scrub = True
            self.outbox.when_empty(self._scrub_again)

    def _scrub_again(self) -> None:
        """What was on its way out at the first scrub was still in the log."""
        if self.enrolled:
            self.journal.change(self.cell.name).scrub = True

    # Asking

    def step_cause(self) -> int:
        return _derive(self.outbox.stream, self.saved_place)

    def step_done(self, cause: int) -> None:
        if cause in self._asking:
            self._open_commit()[2].append(cause)

    async def before_ask(self, mail: Mail, scope: Scope | None) -> None:
        """Let earlier turns commit, and give the ask the id that it will have if it is replayed."""
        leaving = [*self._take_held(mail.to), mail]
        if scope is not None and scope.replayed and scope.name == self.cell.name:
            self._asking.add(scope.cause)
            counts = scope.asked = scope.asked or {}
            for one in leaving:
                kind = (str(one.to), one.act, one.content_name)
                counts[kind] = counts.get(kind, 0) + 1
                one.id = _derive(self.outbox.stream, scope.cause, kind, counts[kind])
                one.replays = ()
        if self._uncommitted:
            try:
                await self.journal.flush()
            except StorageError as error:
                raise Fail(str(error), code="not-stored") from None
        if self.fenced:
            await asyncio.Future()  # until the agent is stopped
        for one in leaving:
            if one.replays is not None:
                one.replays = tuple(self._asking)
        for earlier in leaving[:-1]:
            self.cell.router.post(earlier)


def _says_no(mail: Mail) -> bool:
    return mail.re is not None and mail.act in ERRORS
