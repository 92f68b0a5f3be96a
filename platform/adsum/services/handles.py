"""`self.df` and `self.ams`: the two services' actions as methods."""

from collections.abc import Iterable
from datetime import timedelta
from functools import cached_property
from typing import Any

from adsum.acl import AID
from adsum.kernel.router import AMS
from adsum.kernel.speaker import Speaker, To
from adsum.protocols.subscribe import Subscribing, Subscription
from adsum.services.adverts import Offered, service_descriptions
from adsum.services.df import DF
from adsum_ontologies import Action
from adsum_ontologies import control as c
from adsum_ontologies import management as m

Wanted = str | m.ServiceDescription | m.DFAgentDescription | None
"""A service's type, a template of a service or of a whole entry, or `None` for all."""


def template_of(wanted: Wanted) -> m.DFAgentDescription:
    if isinstance(wanted, str):
        wanted = m.ServiceDescription(type=wanted)
    if isinstance(wanted, m.ServiceDescription):
        return m.DFAgentDescription(services=(wanted,))
    return wanted or m.DFAgentDescription()


class Handle:
    def __init__(self, speaker: Subscribing, service: str) -> None:
        self._speaker = speaker
        self._service = service

    async def _ask(self, action: Action[Any]) -> Any:
        return await Speaker.ask(self._speaker, self._service, action)


class DFHandle(Handle):
    def at(self, df: str) -> DFHandle:
        """The same methods for another platform's DF."""
        return DFHandle(self._speaker, df)

    async def search(
        self, wanted: Wanted = None, *, limit: int = -1, depth: int | None = None
    ) -> tuple[m.DFAgentDescription, ...]:
        """The entries that match. `depth` reaches into federated DFs."""
        constraints = m.SearchConstraints(max_results=limit, max_depth=depth)
        return tuple(
            await self._ask(m.Search(template=template_of(wanted), constraints=constraints))
        )

    async def find(
        self, wanted: Wanted = None, *, limit: int = -1, depth: int | None = None
    ) -> list[AID]:
        """Just the names of the agents that match."""
        return [one.name for one in await self.search(wanted, limit=limit, depth=depth) if one.name]

    def watch(self, wanted: Wanted = None) -> Subscription[tuple[m.DFAgentDescription, ...]]:
        """The matches now, and then each change. An entry with only a name has left them."""
        query: Action[Any] = m.Search(template=template_of(wanted))
        return Subscribing.subscribe(self._speaker, self._service, query)

    def _entry(
        self, services: Iterable[Offered] = (), lease: float | None = None, **slots: Any
    ) -> m.DFAgentDescription:
        port = self._speaker._port
        lapses = None if lease is None else port.router.clock.now() + timedelta(seconds=lease)
        return m.DFAgentDescription(
            name=port.router.aid(port.name),
            services=service_descriptions(services),
            lease_time=lapses,
            **slots,
        )

    async def register(self, *services: Offered, lease: float | None = None, **slots: Any) -> None:
        """List this agent, for `lease` seconds or until it ends. `slots` are the entry's others."""
        await self._ask(m.Register(description=self._entry(services, lease, **slots)))

    async def modify(self, *services: Offered, lease: float | None = None, **slots: Any) -> None:
        """Replace this agent's entry, which is also how a lease is renewed."""
        await self._ask(m.Modify(description=self._entry(services, lease, **slots)))

    async def deregister(self) -> None:
        await self._ask(m.Deregister(description=self._entry()))


class AMSHandle(Handle):
    def _name(self, agent: To) -> str:
        return str(self._speaker._port.router.short(agent))

    async def search(
        self, name: str | None = None, *, state: str | None = None, limit: int = -1
    ) -> tuple[m.AMSAgentDescription, ...]:
        template = m.AMSAgentDescription(name=AID.of(name) if name else None, state=state)
        constraints = m.SearchConstraints(max_results=limit)
        return tuple(await self._ask(m.Search(template=template, constraints=constraints)))

    async def get_description(self) -> m.APDescription:
        description: m.APDescription = await self._ask(m.GetDescription())
        return description

    async def agents(self) -> dict[str, c.AgentInfo]:
        return {info.name: info for info in (await self._ask(c.ListAgents())).agents}

    async def nodes(self) -> dict[str, c.NodeInfo]:
        return {info.name: info for info in (await self._ask(c.ListNodes())).nodes}

    async def describe(self, agent: To) -> c.Manual:
        manual: c.Manual = await self._ask(c.Describe(agent=self._name(agent)))
        return manual

    async def spawn(
        self,
        kind: str,
        name: str | None = None,
        *,
        node: str | None = None,
        state: dict[str, Any] | None = None,
        **settings: Any,
    ) -> AID:
        """Spawn an agent of an installed class, given by its wire name, on any node."""
        action = c.Spawn(kind=kind, name=name, node=node, state=state, settings=settings)
        return AID.of((await self._ask(action)).name)

    async def suspend(self, agent: To) -> None:
        await self._ask(c.Suspend(agent=self._name(agent)))

    async def resume(self, agent: To) -> None:
        await self._ask(c.Resume(agent=self._name(agent)))

    async def wake_up(self, agent: To) -> None:
        await self._ask(c.WakeUp(agent=self._name(agent)))

    async def quit(self, agent: To) -> None:
        await self._ask(c.Quit(agent=self._name(agent)))

    async def kill(self, agent: To) -> None:
        await self._ask(c.Kill(agent=self._name(agent)))

    async def move(self, agent: To, node: str) -> None:
        await self._ask(c.Move(agent=self._name(agent), node=node))

    async def clone(self, agent: To, name: str | None = None, *, node: str | None = None) -> AID:
        spawned = await self._ask(c.Clone(agent=self._name(agent), name=name, node=node))
        return AID.of(spawned.name)


class UsesServices(Subscribing):
    @cached_property
    def df(self) -> DFHandle:
        """The yellow pages."""
        return DFHandle(self, DF)

    @cached_property
    def ams(self) -> AMSHandle:
        """The white pages and the life-cycle commands."""
        return AMSHandle(self, AMS)
