"""The life-cycle manager: starts, suspends, restarts and ends agents."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any

from adsum.kernel.cell import Cell
from adsum.kernel.errors import Refuse
from adsum.kernel.jobs import FAULTS, Job, was_cancelled
from adsum.kernel.lifecycle import Life, after
from adsum.kernel.network import ONWARD
from adsum.kernel.routines import start_routines
from adsum.kernel.scope import SCOPE
from adsum_ontologies.common import Reason

if TYPE_CHECKING:
    from adsum.kernel.node import Node

log = logging.getLogger("adsum")

RESTARTS = 5
"""Restarts allowed within `WINDOW` seconds. The next crash makes the agent failed."""
WINDOW = 60.0
BACK_OFF = 0.1
"""Seconds before the first restart. Each further one waits twice as long."""

_UNWIND = 0.5


class Supervisor:
    """At most one task tends a cell at a time: starting, restarting, moving or ending it."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.tending: dict[Cell, asyncio.Task[Any]] = {}
        self._ending: set[Cell] = set()
        self._crashes: dict[Cell, list[float]] = {}

    def tend(self, cell: Cell, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = self.tending[cell] = self.node.start_task(work, f"{cell.name}: supervisor")

        def release(_: object) -> None:
            work.close()  # in case it was cancelled before it began
            if self.tending.get(cell) is task:
                del self.tending[cell]

        task.add_done_callback(release)
        return task

    # Starting

    def invoke(self, cell: Cell) -> asyncio.Task[None] | None:
        """Start an agent. If that takes time, the task ends when it is active or has failed."""
        if "start" in cell.blueprint.marked:
            return self.tend(cell, self.start(cell))
        self._activate(cell)
        return None

    async def start(self, cell: Cell) -> None:
        while not await self._hooks(cell, "start"):
            await cell.jobs.stop(_UNWIND)
            if not await self._renew(cell):
                return
        self._activate(cell)

    def _activate(self, cell: Cell) -> None:
        cell.stop_reason = None
        self.tending.pop(cell, None)
        transition = "execute" if cell.life is Life.TRANSIT else "invoke"
        cell.life = after(transition, cell.life, cell.name)
        cell.running = True
        if cell.blueprint.marked:
            start_routines(cell)
        if cell.notes:
            cell.agent._take_up_notes()
            if pause := cell.notes.get("pause"):
                self.pause(cell, *pause)
            if target := cell.notes.get(ONWARD):
                self.node.start_move(cell, target, resumed=True)
        if cell.box:
            cell.rouse()
        for observer in self.node.observers:
            observer.changed(cell)

    async def _hooks(self, cell: Cell, kind: str) -> bool:
        """Run a halted agent's hooks, each as a turn. False if one raised."""
        ok = True
        for hook in cell.blueprint.marked.get(kind, ()):
            job = Job(cell, hook.label)
            SCOPE.set(job)
            try:
                async with job.turn(at_once=True):
                    await job.watch(hook.method(cell.agent))
            except FAULTS as error:
                if was_cancelled(asyncio.current_task(), error):
                    raise
                cell.report(job, error)
                ok = False
                if kind == "start":
                    break
        return ok

    # Pausing

    def pause(self, cell: Cell, transition: str, until: float | None = None) -> None:
        """`suspend` or `wait`, from the end of the present turn. `until` is a Unix time."""
        cell.life = after(transition, cell.life, cell.name)
        cell.running = False
        pause = [transition, until]
        cell.note("pause", pause)

        async def alarm(at: float) -> None:
            await asyncio.sleep(at - cell.router.now())
            if cell.notes and cell.notes.get("pause") is pause:
                self.carry_on(cell, "wake-up")

        if until is not None:
            cell.jobs.background("wait", lambda: alarm(until))
        for observer in self.node.observers:
            observer.changed(cell)

    def carry_on(self, cell: Cell, transition: str) -> None:
        """`resume` or `wake-up`. Resuming a failed agent starts it afresh."""
        if cell.failed and transition == "resume":
            if not self.node.awaken(cell):
                raise Refuse(f"cannot resume {cell.name}: {cell.error}", code="cannot-start")
            self.invoke(cell)
            return
        cell.life = after(transition, cell.life, cell.name)
        cell.note("pause", None)
        cell.running = cell not in self.tending
        cell.rouse()
        for observer in self.node.observers:
            observer.changed(cell)

    # Crashing

    def crashed(self, cell: Cell) -> None:
        if cell not in self.tending and cell.stop_reason is None:
            cell.running = False
            self.tend(cell, self._restart(cell))

    async def _restart(self, cell: Cell) -> None:
        await self.halt(cell, "restart", patience=self.node.grace)
        if await self._renew(cell):
            await self.start(cell)

    async def _renew(self, cell: Cell) -> bool:
        """After a crash, wait and make the agent's object anew. False if it has failed instead."""
        cell.life = Life.INITIATED
        while True:
            now = cell.router.time()
            crashes = [at for at in self._crashes.get(cell, ()) if now - at < WINDOW]
            self._crashes[cell] = [*crashes, now]
            if len(crashes) >= RESTARTS:
                log.error("%s has failed: it crashed %d times", cell.name, len(crashes) + 1)
                self.fail(cell)
                return False
            await asyncio.sleep(BACK_OFF * 2 ** len(crashes))
            try:
                self.node.rebuild(cell)
            except Exception as error:
                cell.report(Job(cell, "__init__"), error)
            else:
                return True

    def fail(self, cell: Cell) -> None:
        """Leave a halted agent stopped until it is resumed. A durable one keeps its mail."""
        cell.failed = "failed"
        self._crashes.pop(cell, None)
        if not cell.durable:
            self.return_mail(cell, cell.failure())
        for observer in self.node.observers:
            observer.ended(cell, "failed")

    # Stopping

    async def halt(self, cell: Cell, reason: str, patience: float = 0) -> None:
        """Stop all that runs in an agent, and run its stop hooks. Its mail stays in its box.

        The present turn and the concurrent handlers have `patience` seconds to finish.
        """
        cell.running = False
        if patience:
            await self.finish(cell, patience)
        started, cell.stop_reason = cell.stop_reason is None, reason
        if (task := cell.task) is not None:
            task.cancel()
            await asyncio.wait([task], timeout=_UNWIND)
            cell.task = None
        await cell.jobs.stop(_UNWIND)
        cell.holder = None
        cell.close_exchanges()
        if cell.failed == "stopped" and not cell.durable:
            self.return_mail(cell, cell.failure())
        if started and "stop" in cell.blueprint.marked:
            try:
                async with asyncio.timeout(self.node.grace / 2):
                    await self._hooks(cell, "stop")
            except TimeoutError:
                log.error("%s: its stop hook did not finish in time", cell.name)
            await cell.jobs.stop(_UNWIND)

    async def finish(self, cell: Cell, patience: float) -> bool:
        """Wait for the present turn and the concurrent handlers. False if they take too long."""
        try:
            async with asyncio.timeout(patience):
                if cell.holder is not None:
                    await cell.when(lambda: True)
                if tasks := cell.jobs.answering():
                    await asyncio.wait(tasks)
        except TimeoutError:
            return False
        return True

    def end(self, cell: Cell, reason: str, patience: float = 0) -> asyncio.Task[None] | None:
        """Halt an agent and remove it. At `shutdown` it stays, to take others' last mail."""
        earlier = self.tending.get(cell)
        if cell in self._ending or cell.life is Life.UNKNOWN:
            return earlier
        cell.running = False
        if reason == "shutdown":
            cell.failed = "stopped"
        if cell.quiet and earlier is None:
            if reason != "shutdown":
                self.remove(cell, reason)
            return None
        self._ending.add(cell)
        return self.tend(cell, self._end(cell, reason, patience, earlier))

    async def _end(
        self, cell: Cell, reason: str, patience: float, earlier: asyncio.Task[None] | None
    ) -> None:
        if earlier is not None:
            earlier.cancel()
            await asyncio.wait([earlier], timeout=_UNWIND)
        await self.halt(cell, reason, patience)
        if reason != "shutdown":
            self.remove(cell, reason)

    def remove(self, cell: Cell, reason: str) -> None:
        """Take a halted agent out of this node, and return the mail that nothing keeps."""
        cell.life = after("quit" if reason == "quit" else "destroy", cell.life, cell.name)
        cell.stop_reason = reason
        self._ending.discard(cell)
        self._crashes.pop(cell, None)
        self.node.forget(cell)
        if cell.keeper is not None:
            cell.keeper.close(reason)
        for observer in self.node.observers:
            observer.ended(cell, reason)
        kept = reason in ("move", "fenced") or (reason == "shutdown" and cell.durable)
        if cell.box and not kept:
            text = f"{cell.name} ended before it had dealt with this"
            self.return_mail(cell, Reason(code="agent-ended", text=text))
        if reason == "move":
            cell.clear_box()
        if reason in ("quit", "destroy"):
            for question in (cell.deferred or {}).values():
                text = f"{cell.name} ended before it had answered"
                cell.router.bounce(question, Reason(code="agent-ended", text=text))
        cell.release_blocked()
        if cell.watchers:
            cell.watchers.release()

    def return_mail(self, cell: Cell, reason: Reason) -> None:
        mails = cell.open_mail()
        cell.clear_box()
        for mail in mails:
            cell.router.bounce(mail, reason)
        cell.admit()

    async def quit(self, cell: Cell) -> None:
        """Ask an agent to quit after the mail that it has now. Its quit hooks may refuse."""

        async def ask() -> Refuse | None:
            try:
                async with job.turn():
                    for hook in cell.blueprint.marked.get("quit", ()):
                        await hook.method(cell.agent)
                    cell.running = False
            except Refuse as refusal:
                return refusal
            except Exception as error:
                cell.report(job, error)
            return None

        if cell.running:
            job = Job(cell, "quit")
            await asyncio.wait([asking := cell.jobs.start(job, ask)])
            if not asking.cancelled() and (refusal := asking.result()):
                raise refusal
        if ending := self.end(cell, "quit", self.node.grace):
            await asyncio.wait([ending])
