"""The agents of one process."""

import asyncio
import contextlib
import itertools
import re
from collections.abc import Callable, Coroutine
from contextvars import Context
from typing import Any, Protocol, TypeVar

from pydantic import ValidationError

from adsum.kernel.agent import BaseAgent
from adsum.kernel.blueprint import blueprint_of
from adsum.kernel.cell import Cell
from adsum.kernel.errors import Refuse, SpawnError
from adsum.kernel.keeper import Keeper
from adsum.kernel.lifecycle import Life, after
from adsum.kernel.network import Network, steward_of
from adsum.kernel.router import AMS, Router
from adsum.kernel.supervisor import Supervisor
from adsum_ontologies import AID
from adsum_ontologies.control import NodeInfo

T = TypeVar("T")

GRACE = 5.0
"""Seconds in which a platform stops: half to finish its mail, and half for the stop hooks."""

_NAME = re.compile(r"\w[\w.:-]{0,127}")
_COMPUTING = 32


class Observer(Protocol):
    """Hears of each agent's coming and going, before anyone else can."""

    def created(self, cell: Cell) -> None: ...

    def changed(self, cell: Cell) -> None:
        """Its life-cycle state has changed."""

    def ended(self, cell: Cell, reason: str) -> None:
        """`reason` is `quit`, `destroy`, `shutdown`, `move` or `failed`."""


def check_name(name: str) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise SpawnError(
            f"{name!r} cannot be a name: use up to 128 letters, digits and _ . : -,"
            " and begin with a letter or a digit"
        )


class Node:
    def __init__(self, name: str, router: Router, grace: float = GRACE) -> None:
        self.name = name
        self.router = router
        self.grace = grace
        self.cells: dict[str, Cell] = {}
        self.classes: dict[str, type[BaseAgent[Any]]] = {}
        """The agent classes that are installed here, by wire name."""
        self.observers: list[Observer] = []
        self.network = Network()
        self.supervisor = Supervisor(self)
        self.on_error: Callable[[str, BaseException], None] | None = None
        self.computing = asyncio.Semaphore(_COMPUTING)
        self.tasks: set[asyncio.Task[Any]] = set()
        self._numbers = itertools.count(2)

    def start_task(self, coroutine: Coroutine[Any, Any, T], name: str) -> asyncio.Task[T]:
        """A task that belongs to this node, in a context of its own."""
        task = self.router.scheduler.loop.create_task(coroutine, name=name, context=Context())
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)
        return task

    def install(self, kind: type[BaseAgent[Any]]) -> None:
        """Make a class known by its wire name."""
        if not (isinstance(kind, type) and issubclass(kind, BaseAgent)):
            raise TypeError(f"expected a subclass of Agent, not {kind!r}")
        self.classes[blueprint_of(kind).wire_name] = kind

    def class_named(self, wire_name: str) -> type[BaseAgent[Any]]:
        if wire_name not in self.classes:
            text = f"the class {wire_name!r} is not installed on node {self.name!r}"
            raise Refuse(f"{text}; it has {', '.join(sorted(self.classes))}", code="unknown-class")
        return self.classes[wire_name]

    def free_name(self, stem: str) -> str:
        name = stem
        while self.router.find(name):
            name = f"{stem}-{next(self._numbers)}"
        return name

    async def reserve(self, name: str) -> None:
        """Make sure of a name on the whole platform. Give it to an endpoint without awaiting."""
        check_name(name)
        if not self.router.find(name):
            await self.network.claim(name)
            if name not in self.router.routes:
                return
        raise SpawnError(f"the name {name!r} is taken")

    async def create(
        self, kind: type[BaseAgent[Any]], name: str | None, state: Any, settings: dict[str, Any]
    ) -> Cell:
        """Make an agent that can be sent mail, and that handles none until it is invoked."""
        self.install(kind)
        if name is None:
            name = self.free_name(blueprint_of(kind).wire_name)
        await self.reserve(name)
        try:
            cell = self.build(kind, name, settings)
            if cell.blueprint.state or cell.blueprint.steps:
                self.keep(cell, _first_state(cell, state))
            elif state is not None:
                raise SpawnError(f"{kind.__name__} has no state; declare it as Agent[YourModel]")
            self.rebuild(cell)
        except BaseException:
            self.network.release(name)
            raise
        self.enter(cell)
        return cell

    def build(self, kind: type[BaseAgent[Any]], name: str, settings: dict[str, Any]) -> Cell:
        cell = Cell(self, str(name), blueprint_of(kind), kind.mailbox_size, settings)
        cell.life = after("create", Life.UNKNOWN, name)
        cell.agent = kind.__new__(kind)
        return cell

    def rebuild(self, cell: Cell) -> None:
        """Give an agent the ordinary attributes that it has when it is new."""
        agent = cell.agent
        if cell.stop_reason != "new" or cell.errors:
            vars(agent).clear()
        agent._port = cell
        type(agent).__init__(agent, **cell.settings)

    def enter(self, cell: Cell) -> None:
        self.cells[cell.name] = self.router.routes[cell.name] = cell
        self.announce(cell)

    def announce(self, cell: Cell) -> None:
        for observer in self.observers:
            observer.created(cell)

    def forget(self, cell: Cell) -> None:
        del self.cells[cell.name]
        if self.router.routes.get(cell.name) is cell:
            del self.router.routes[cell.name]

    def keep(self, cell: Cell, state: Any) -> Keeper:
        cell.keeper = Keeper(cell, state)
        return cell.keeper

    async def spawn(
        self, kind: type[BaseAgent[Any]], name: str | None, state: Any, settings: dict[str, Any]
    ) -> Cell:
        cell = await self.create(kind, name, state, settings)
        if (starting := self.supervisor.invoke(cell)) is not None:
            await asyncio.wait([starting])
            if cell.failed:
                raise SpawnError(f"{cell.name} could not start: {cell.error}")
        return cell

    async def move_later(self, cell: Cell, node: str) -> None:
        """Check a move that an agent has asked for itself, and make it when its turn ends."""
        if node == self.name:
            return
        await self.network.check_move(cell, node)

        async def move() -> None:
            try:
                await self.network.move(cell, node)
            except Refuse as refusal:
                self.router.post(self.router.new_mail("failure", AMS, cell.name, refusal.reason))

        cell.running = False
        self.start_task(move(), f"{cell.name}: move")

    async def clone(self, cell: Cell, name: str | None, node: str | None) -> AID:
        raise NotImplementedError

    def info(self) -> NodeInfo:
        own = self.cells.keys() & {steward_of(self.name)}
        return NodeInfo(
            name=self.name,
            role=self.network.role,
            agents=len(self.cells) - len(own),
            classes=tuple(sorted(self.classes)),
        )

    async def settle(self) -> None:
        """Wait until no agent that is running has mail to handle."""
        while busy := [cell for cell in self.cells.values() if _busy(cell)]:
            for cell in busy:
                if tasks := cell.jobs.answering():
                    await asyncio.wait(tasks)
                elif _busy(cell):
                    await cell.when(lambda cell=cell: not (cell.box and cell.running))  # type: ignore[misc]

    async def close(self, last: tuple[str, ...]) -> None:
        """Stop every agent, those named in `last` after the others, and then every task."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self.grace * 0.4):
                await self.settle()
        for final in (False, True):
            while cells := [c for c in self.cells.values() if final or c.name not in last]:
                ending = [self.supervisor.end(cell, "shutdown") for cell in cells]
                if tasks := [task for task in ending if task]:
                    await asyncio.wait(tasks)

    async def cancel_tasks(self) -> None:
        self.router.deadlines.close()
        if tasks := list(self.tasks):
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=1)


def _busy(cell: Cell) -> bool:
    if cell.quiet:
        return False
    return bool(cell.holder or (cell.box and cell.running) or cell.jobs.answering())


def _first_state(cell: Cell, state: Any) -> Any:
    model = cell.blueprint.state
    if model is None:
        return None
    try:
        return model.model_validate({} if state is None else state)
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise SpawnError(f"the state of {cell.name} is not valid ({faults})") from None
