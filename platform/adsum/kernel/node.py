"""The agents of one process."""

import asyncio
import itertools
import logging
import re
from collections.abc import Callable, Coroutine
from contextvars import Context
from typing import Any, Protocol

from pydantic import ValidationError

from adsum.kernel.agent import BaseAgent
from adsum.kernel.blueprint import blueprint_of
from adsum.kernel.cell import Cell
from adsum.kernel.durable import DurableKeeper
from adsum.kernel.errors import NameTaken, Refuse, SpawnError, refusing
from adsum.kernel.image import Dormant, check_fits, dormant_cell, embody, likeness_of
from adsum.kernel.journal import Journal, Tables
from adsum.kernel.keeper import Keeper
from adsum.kernel.lifecycle import Life, after
from adsum.kernel.network import ONWARD, Network, steward_of
from adsum.kernel.outbox import Outbox
from adsum.kernel.router import AMS, Router
from adsum.kernel.scheduler import Waiter
from adsum.kernel.settings import settings_as_data
from adsum.kernel.supervisor import Supervisor
from adsum.kernel.values import codec_for, faults
from adsum_ontologies import AID
from adsum_ontologies.control import NodeInfo

log = logging.getLogger("adsum")


GRACE = 5.0
"""Seconds in which a platform stops: half to finish its mail, and half for the stop hooks."""

_NAME = re.compile(r"\w[\w.-]{0,127}")
_COMPUTING = 32
_RETRY, _RETRIES = 0.25, 40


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
            f"{name!r} cannot be a name: use up to 128 letters, digits and _ . -,"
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
        self.journal: Journal | None = None
        self.closed = self.stuck = False
        self._dormant: dict[str, dict[Cell, None]] = {}
        """By kind, the restored agents that may still be waiting for their class."""
        self._moving: set[Cell] = set()
        self.services: set[str] = set()
        self.resumable: set[str] = set()
        """The stored agents that no `spawn` has asked for yet."""
        self.unsent: list[Keeper | Outbox] = []
        self.supervisor = Supervisor(self)
        self.on_error: Callable[[str, BaseException], None] | None = None
        self.computing = asyncio.Semaphore(_COMPUTING)
        self.tasks: set[asyncio.Task[Any]] = set()
        self._numbers = itertools.count(2)

    def start_task[T](self, coroutine: Coroutine[Any, Any, T], name: str) -> asyncio.Task[T]:
        """A task that belongs to this node, in a context of its own."""
        task = self.router.scheduler.loop.create_task(coroutine, name=name, context=Context())
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)
        return task

    def install(self, kind: type[BaseAgent[Any]]) -> str:
        """Make a class known by its wire name, and return that."""
        if not (isinstance(kind, type) and issubclass(kind, BaseAgent)):
            raise TypeError(f"expected a subclass of Agent, not {kind!r}")
        wire_name = blueprint_of(kind).wire_name
        if self.classes.get(wire_name) is not kind:
            self.classes[wire_name] = kind
            self.network.classes_changed()
            for companion in kind.spawns:
                self.install(companion)
        return wire_name

    def class_named(self, wire_name: str) -> type[BaseAgent[Any]]:
        if wire_name not in self.classes:
            text = f"the class {wire_name!r} is not installed on node {self.name!r}"
            raise Refuse(f"{text}; it has {', '.join(sorted(self.classes))}", code="unknown-class")
        return self.classes[wire_name]

    def has(self, name: str) -> bool:
        """Whether an agent or a client of this node has the name."""
        endpoint = self.router.routes.get(name)
        return name in self.cells or (endpoint is not None and endpoint.local)

    def add_service(self, kind: type[BaseAgent[Any]], name: str, settings: dict[str, Any]) -> Cell:
        """Start one of the platform's own agents."""
        cell = self.build(kind, name, settings)
        self.rebuild(cell)
        self.enter(cell)
        self.services.add(name)
        self.supervisor.invoke(cell)
        return cell

    async def stored(self) -> None:
        """Wait until every change so far is stored, however long storage is out of order."""
        if self.journal is not None and not self.journal.clean:
            self.journal.after((waiter := Waiter(self.router.scheduler)).wake)
            await waiter

    def free_name(self, stem: str) -> str:
        name = stem
        while self.has(name) or self.network.home_of(name):
            name = f"{stem}-{next(self._numbers)}"
        return name

    async def reserve(self, name: str) -> None:
        """Make sure of a name on the whole platform. Give it to an endpoint without awaiting."""
        check_name(name)
        if not self.has(name) and not self.network.home_of(name):
            await self.network.claim(name)
            if not self.has(name):
                return
        raise NameTaken(f"the name {name!r} is taken")

    async def create(
        self, kind: type[BaseAgent[Any]], name: str | None, state: Any, settings: dict[str, Any]
    ) -> Cell:
        """Make an agent that can be sent mail, and that handles none until it is invoked."""
        if self.closed:
            raise SpawnError("the platform has stopped")
        wire_name = self.install(kind)
        await self.network.take_stock()
        if name is None:
            name = wire_name if wire_name in self.resumable else self.free_name(wire_name)
        if name in self.resumable and (cell := self.cells.get(name)) and cell.kind == wire_name:
            return self._resume(cell, settings)
        await self.reserve(name)
        try:
            cell = self.build(kind, name, settings)
            if cell.blueprint.state or cell.blueprint.steps:
                self.keep(cell, state)
            elif state is not None:
                raise SpawnError(f"{kind.__name__} has no state; declare it as Agent[YourModel]")
            self.rebuild(cell)
            if cell.keeper is not None:
                cell.keeper.enrol()
        except BaseException:
            self.network.release(name)
            raise
        self.enter(cell)
        return cell

    def _resume(self, cell: Cell, settings: dict[str, Any]) -> Cell:
        """Hand a stored agent to the first `spawn` of its name. Settings given replace its own."""
        self.resumable.discard(cell.name)
        if cell.blueprint.kind is Dormant and cell.life is not Life.TRANSIT:
            if settings:
                cell.settings = settings_as_data(self.classes[cell.kind], settings)
            self.awaken(cell)
        return cell

    def restore(self, name: str, image: Tables, *, stored: bool, routed: bool = True) -> Cell:
        """Add a dormant agent from its image, which is `stored` here already or else will be."""
        cell = dormant_cell(self, name, image)
        if (keeper := cell.keeper) is not None:
            if stored:
                keeper.recover()
                self.resumable.add(name)
            else:
                keeper.enrol()
            self.unsent.append(keeper)
        self.cells[name] = cell
        self._dormant.setdefault(cell.kind, {})[cell] = None
        if routed:
            self.router.attach(cell)
        return cell

    def awaken(self, cell: Cell) -> bool:
        """Make a dormant or failed agent ready to be invoked. If that fails, its error says why."""
        try:
            if cell.blueprint.kind is not Dormant:
                self.rebuild(cell)
            elif cell.kind in self.classes:
                embody(cell, self.classes[cell.kind])
            else:
                cell.failed = "dormant"
                return False
        except Exception as error:
            cell.failed, cell.error = "failed", str(error)
            log.error("%s cannot start, and keeps its state and its mail: %s", cell.name, error)
            return False
        cell.failed = ""
        self.announce(cell)
        return True

    def wake_dormant(self) -> list[Cell]:
        """Awaken the stored agents whose classes are now installed."""
        kinds = [kind for kind in self._dormant if kind in self.classes]
        cells = [cell for kind in kinds for cell in self._dormant.pop(kind)]
        return [cell for cell in cells if cell.failed == "dormant" and self.awaken(cell)]

    async def start(self, cells: list[Cell]) -> None:
        """Invoke agents together, so that their start hooks can ask each other."""
        tending = self.supervisor.tending
        for cell in cells:
            if cell.life is Life.INITIATED and not cell.failed and cell not in tending:
                self.supervisor.invoke(cell)
        if tending and (
            starting := [tending[c] for c in cells if c in tending and c.life is Life.INITIATED]
        ):
            await asyncio.wait(starting)
        if self.journal is not None and any(cell.durable for cell in cells):
            await self.journal.flush()
        await self.network.caught_up()

    def resend(self) -> None:
        """Send the stored outgoing mail of restored agents, now that its receivers exist."""
        while self.unsent:
            self.unsent.pop().resend()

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
        self.cells[cell.name] = cell
        self.router.attach(cell)
        self.announce(cell)

    def announce(self, cell: Cell) -> None:
        for observer in self.observers:
            observer.created(cell)

    def forget(self, cell: Cell) -> None:
        del self.cells[cell.name]
        self._dormant.get(cell.kind, {}).pop(cell, None)
        if self.router.routes.get(cell.name) is cell:
            del self.router.routes[cell.name]

    def new_keeper(self, cell: Cell, image: Tables) -> Keeper:
        if self.journal is None:
            return Keeper(cell, image)
        return DurableKeeper(cell, self.journal, image)

    def keep(self, cell: Cell, state: Any) -> Keeper:
        """Give an agent its first state."""
        model = cell.blueprint.state
        codec = codec_for(model or Any)
        try:
            data = codec.dump(model and model.model_validate({} if state is None else state))
        except ValidationError as error:
            raise SpawnError(f"the state of {cell.name} is not valid ({faults(error)})") from None
        keeper = self.new_keeper(cell, {"agent": {"state": data, "place": ("", 0)}})
        keeper.take_class()
        cell.keeper = keeper
        if self.cells.get(cell.name) is cell:
            try:
                keeper.enrol()
            except SpawnError:
                cell.keeper = None
                raise
        return keeper

    async def spawn(
        self, kind: type[BaseAgent[Any]], name: str | None, state: Any, settings: dict[str, Any]
    ) -> Cell:
        cell = await self.create(kind, name, state, settings)
        await self.start([cell])
        if cell.failed:
            raise SpawnError(f"{cell.name} could not start: {cell.error}")
        return cell

    async def arrive(self, name: str, image: Tables) -> Cell:
        """Start a clone from its likeness."""
        check_fits(self, name, image)
        with refusing(SpawnError, code="name-taken"):
            await self.reserve(name)
        cell = self.restore(name, image, stored=False)
        if not self.awaken(cell):
            self.supervisor.end(cell, "destroy")
            raise Refuse(f"{name} cannot start here: {cell.error}", code="cannot-start")
        await self.start([cell])
        return cell

    async def move_later(self, cell: Cell, node: str) -> None:
        """Check a move that an agent has asked for itself, and make it when its turn ends."""
        if node == self.name:
            return
        if cell.life is Life.INITIATED or cell.stop_reason is not None:
            raise Refuse(
                "an agent cannot move from a start or stop hook", code="illegal-transition"
            )
        await self.network.check_move(cell, node)
        cell.at_commit(lambda: self.start_move(cell, node))

    def start_move(self, cell: Cell, node: str, *, resumed: bool = False) -> None:
        """Move an agent before its next turn. If that fails, it stays and is told why.

        A move that is `resumed` after a restart waits a while for its target to be back.
        """

        async def move(tries: int) -> None:
            try:
                await self.network.move(cell, node)
            except Refuse as refusal:
                if tries and refusal.reason.code in ("node-offline", "unknown-class"):
                    cell.running = False
                    await asyncio.sleep(_RETRY)
                    await move(tries - 1)
                elif self.cells.get(cell.name) is cell and not cell.failed:
                    cell.note(ONWARD, None)
                    if cell.life is Life.ACTIVE and cell not in self.supervisor.tending:
                        cell.running = True
                    self.router.post(
                        self.router.new_mail("failure", AMS, cell.name, refusal.reason)
                    )

        if cell not in self._moving:
            cell.note(ONWARD, None if node == self.name else node)
            if node != self.name:
                cell.running = False
                self._moving.add(cell)
                moving = self.start_task(move(_RETRIES * resumed), f"{cell.name}: move")
                moving.add_done_callback(lambda _: self._moving.discard(cell))

    async def clone(self, cell: Cell, name: str | None, node: str | None) -> AID:
        name = name or self.free_name(cell.name)
        with refusing(SpawnError, code="cannot-start"):
            likeness = likeness_of(cell)
        if node is None or node == self.name:
            await self.arrive(name, likeness)
        else:
            await self.network.clone(name, likeness, node)
        return self.router.aid(name)

    def info(self) -> NodeInfo:
        own = self.cells.keys() & {steward_of(self.name)}
        return NodeInfo(
            name=self.name,
            role=self.network.role,
            agents=len(self.cells) - len(own),
            classes=tuple(sorted(self.classes)),
        )
