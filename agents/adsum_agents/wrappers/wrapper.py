"""The agent that drives software for others."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic_core import from_json, to_json, to_jsonable_python

from adsum import Agent, AskError, Fail, Failed, Message, Refuse, State, on
from adsum_agents.wrappers.drivers import Arguments, Connection, Software
from adsum_ontologies import software as s

MAX_INSTANCES = 256
MAX_EACH = 16
"""Instances of one participant, and names that it may store under."""
MAX_STORED = 1 << 20

_BACKLOG = 10_000


@dataclass
class _Instance:
    owner: str | None
    software: Software
    connection: Connection
    busy: asyncio.Lock = field(default_factory=asyncio.Lock)
    running: asyncio.Event = field(default_factory=asyncio.Event)
    listeners: list[asyncio.Queue[s.SoftwareEvent | None]] = field(default_factory=list)

    @property
    def shelf(self) -> str:
        """The key of what its owner has stored of this software."""
        return f"{self.owner} {self.software.description.name}"

    def tell(self, event: s.SoftwareEvent | None) -> None:
        for queue in self.listeners:
            if queue.qsize() <= _BACKLOG:
                queue.put_nowait(event)


class Wrapper(Agent[State]):
    """Offers the `software` that a subclass lists, and nothing else."""

    services = ("fipa-wrapper",)
    software: ClassVar[Sequence[Software]] = ()

    @on.start
    async def _register(self) -> None:
        self._instances: dict[str, _Instance] = {}
        self._stored = self.store.table("stored", dict[str, Arguments])
        self._brokers = await self.df.find("fipa-arb", limit=1)
        for broker in self._brokers:
            for one in self.software:
                try:
                    await self.ask(broker, s.RegisterSoftware(description=one.description))
                except Failed:  # it is still listed from before a crash
                    await self.ask(broker, s.ModifyDescription(description=one.description))

    @on.stop
    async def _close_all(self) -> None:
        for name in list(self._instances):
            await self._close(name)
        for broker in self._brokers if self.stop_reason in ("quit", "destroy") else ():
            for one in self.software:
                with contextlib.suppress(AskError):
                    await self.ask(broker, s.DeregisterSoftware(name=one.description.name))

    def _instance(self, name: str, message: Message) -> _Instance:
        instance = self._instances.get(name)
        if instance is None or not (self.sender_is_operator or instance.owner == message.sender):
            raise Refuse(f"you have no instance {name!r}", code="unknown-instance")
        return instance

    @on.query_ref
    async def describe(self, query: s.FindSoftware) -> tuple[s.SoftwareDescription, ...]:
        """What this wrapper offers."""
        return tuple(filter(query.matches, (one.description for one in self.software)))

    @on.request
    async def init(self, action: s.Init, message: Message) -> str:
        offered = {one.description.name: one for one in self.software}
        if action.software not in offered:
            raise Refuse(f"this wrapper offers {', '.join(offered)}", code="unknown-software")
        own = sum(one.owner == message.sender for one in self._instances.values())
        if len(self._instances) >= MAX_INSTANCES or (
            own >= MAX_EACH and not self.sender_is_operator
        ):
            raise Refuse("too many instances are open; close one")
        loop = asyncio.get_running_loop()

        def emit(name: str, value: Any = None) -> None:
            if instance.listeners:
                event = s.SoftwareEvent(name=name, value=to_jsonable_python(value))
                loop.call_soon_threadsafe(instance.tell, event)

        instance = _Instance(
            message.sender, offered[action.software], Connection(emit, self.compute)
        )
        await instance.software.open(instance.connection)
        instance.running.set()
        self._instances[name := f"{action.software}-{secrets.token_hex(4)}"] = instance
        return name

    @on.request(concurrent=32)
    async def invoke(self, action: s.Invoke, message: Message) -> Any:
        instance = self._instance(action.instance, message)
        software = instance.software
        operations = [operation.name for operation in software.description.operations]
        if action.operation not in operations:
            raise Refuse(f"the operations are {', '.join(operations)}", code="unknown-operation")
        if not instance.running.is_set():
            raise Refuse(f"{action.instance} is suspended", code="suspended")
        try:
            async with instance.busy, asyncio.timeout(software.timeout):
                return await software.call(instance.connection, action.operation, action.arguments)
        except TimeoutError:
            raise Fail(f"it took over {software.timeout:g} s", code="software-error") from None

    @on.request(concurrent=32)
    async def achieve(self, action: s.Achieve, message: Message) -> Arguments:
        instance = self._instance(action.instance, message)
        software, names = instance.software, instance.software.description.parameters
        if action.parameters.keys() - names:
            listed = ", ".join(names) or "none"
            raise Refuse(f"the parameters are {listed}", code="unexpected-argument")
        async with instance.busy:
            software.assign(instance.connection, action.parameters)
            return {k: v for k, v in software.values(instance.connection).items() if k in names}

    @on.request(concurrent=32)
    async def store_software(self, action: s.StoreSoftware, message: Message) -> None:
        instance = self._instance(action.instance, message)
        async with instance.busy:
            values = instance.software.values(instance.connection)
        if not values:
            raise Refuse(f"{action.instance} has no parameters or state to store")
        if len(to_json(values)) > MAX_STORED:
            raise Refuse(f"the state is over {MAX_STORED >> 20} MiB")
        async with self.turn():
            own = self._stored.get(instance.shelf, {}) | {action.name: values}
            is_full = instance.shelf not in self._stored and len(self._stored) >= MAX_INSTANCES
            if (is_full or len(own) > MAX_EACH) and not self.sender_is_operator:
                raise Refuse("too many states are stored; use an earlier name again")
            self._stored[instance.shelf] = own

    @on.request(concurrent=32)
    async def restore_software(self, action: s.RestoreSoftware, message: Message) -> None:
        instance = self._instance(action.instance, message)
        if (values := self._stored.get(instance.shelf, {}).get(action.name)) is None:
            raise Refuse(f"nothing is stored as {action.name!r}", code="unknown-state")
        async with instance.busy:
            instance.connection.values.clear()
            instance.software.assign(instance.connection, from_json(to_json(values)))

    @on.subscribe
    async def events(
        self, query: s.SoftwareEvents, message: Message
    ) -> AsyncIterator[s.SoftwareEvent]:
        instance = self._instance(query.instance, message)
        instance.listeners.append(queue := asyncio.Queue[s.SoftwareEvent | None]())
        try:
            while event := await queue.get():
                await instance.running.wait()
                if queue.qsize() >= _BACKLOG:
                    raise Fail("the subscriber fell too far behind the events", code="gap")
                if query.name in (None, event.name):
                    yield event
        finally:
            instance.listeners.remove(queue)

    @on.request
    async def pause(self, action: s.SuspendSoftware | s.ResumeSoftware, message: Message) -> None:
        running = self._instance(action.instance, message).running
        if isinstance(action, s.SuspendSoftware):
            running.clear()
        else:
            running.set()

    @on.request(concurrent=32)
    async def close(self, action: s.Close, message: Message) -> None:
        self._instance(action.instance, message)
        await self._close(action.instance)

    async def _close(self, name: str) -> None:
        instance = self._instances.pop(name)
        async with instance.busy:
            await instance.software.close(instance.connection)
        instance.running.set()
        asyncio.get_running_loop().call_soon(instance.tell, None)
