"""Carries out the life-cycle commands, on this node or through the node that has the agent."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from adsum.acl.content import redact
from adsum.kernel.cell import Cell
from adsum.kernel.errors import AskError, Fail, Refuse, Refused, SpawnError, refusing
from adsum.kernel.lifecycle import Life
from adsum.kernel.marks import on
from adsum.kernel.network import steward_of, unknown_node
from adsum.kernel.router import AMS
from adsum.kernel.settings import settings_from
from adsum.services import reports
from adsum.services.df import DF
from adsum.services.listing import Outlook, paced, residents, same_name
from adsum.services.management import Service
from adsum_ontologies import Action
from adsum_ontologies import control as c

_MANY = 256
_WAITING_SHOWN = 20
_LOOK, _LOOKS = 0.1, 20
_NODE_TIMEOUT = 5.0
_RELAY_TIMEOUT = 28.0


class Steward(Service):
    """Carries out the AMS's commands on one node."""

    def _allow(self, agent: str | None = None) -> None:
        """Refuse a participant anything that is not about itself."""
        if not self.sender_is_operator and agent != self._asker:
            raise Refuse("this needs the operator's token", code="unauthorised")

    def _offline(self, node: str) -> Refuse:
        where = f"node {node!r}" if self.sender_is_operator else "its node"
        return Refuse(f"{where} is offline", code="node-offline")

    async def _ask_node(self, other: str, action: Action[Any], timeout: float) -> Any:
        """Every node of a cluster has an `ams`, so an answer needs a name that only this has."""
        node = self._port.node
        own = node.cells[steward_of(node.name)].agent
        asking = asyncio.ensure_future(own.ask(steward_of(other), action, timeout=timeout))
        try:
            while not (await asyncio.wait([asking], timeout=_LOOK))[0]:
                if not any(one.name == other and one.online for one in node.network.others()):
                    raise self._offline(other)
            return asking.result()
        finally:
            asking.cancel()

    async def _relay(self, node: str, action: Action[Any]) -> Any:
        others = {other.name: other for other in self._port.node.network.others()}
        if node not in others:
            raise unknown_node(node)
        if not others[node].online:
            raise self._offline(node)
        try:
            return await self._ask_node(node, action, _RELAY_TIMEOUT)
        except AskError as error:
            decline = Refuse if isinstance(error, Refused) else Fail
            raise decline(str(error.reason), code=error.reason.code) from None

    @on.request(concurrent=_MANY)
    async def command(
        self, action: c.Suspend | c.Resume | c.WakeUp | c.Quit | c.Kill | c.Move | c.Clone
    ) -> Any:
        name = self._port.router.short(action.agent)
        self._allow(None if isinstance(action, c.Move | c.Clone) else name)
        if name in (AMS, DF) or name.startswith(steward_of("")):
            raise Refuse(f"{name} is part of the platform", code="unauthorised")
        return await self._about(name, action.model_copy(update={"agent": name}))

    @on.request(concurrent=_MANY)
    async def look(self, action: c.Describe | c.Inspect) -> Any:
        if isinstance(action, c.Inspect):
            self._allow()
        return await self._about(self._port.router.short(action.agent), action)

    async def _about(self, name: str, action: Action[Any]) -> Any:
        """In a cluster, an agent whose node has just died is about to be somewhere else."""
        for _ in range(_LOOKS if self._port.node.network.role == "cluster" else 0):
            try:
                return await self._about_now(name, action)
            except Refuse as refusal:
                if refusal.reason.code != "node-offline" or isinstance(action, c.Move | c.Clone):
                    raise
            await asyncio.sleep(_LOOK)
        return await self._about_now(name, action)

    async def _about_now(self, name: str, action: Action[Any]) -> Any:
        node = self._port.node
        if cell := node.cells.get(name):
            return await self._carry_out(cell, action)
        if (home := node.network.home_of(name)) and self.name == AMS:
            if isinstance(action, c.Kill) and node.network.forget(name):
                await node.network.caught_up()
                return None
            node.network.ordered(action)
            return await self._relay(home, action)
        if node.has(name):
            if isinstance(action, c.Describe):
                return c.Manual(name=name, kind="client")
            raise Refuse(f"{name} is a client, not an agent", code="not-an-agent")
        if "@" in name:
            text = f"{name} belongs to another platform, so only its own AMS knows of it"
            raise Fail(text, code="not-registered")
        unknown = node.router.unknown(name, guest=not self.sender_is_operator)
        raise Fail(unknown.text, code="not-registered")

    async def _carry_out(self, cell: Cell, action: Action[Any]) -> Any:
        node, supervisor = cell.node, cell.node.supervisor
        if cell.life is Life.TRANSIT and not isinstance(action, c.Describe | c.Inspect):
            raise Refuse(f"{cell.name} is in transit", code="illegal-transition")
        match action:
            case c.Suspend():
                supervisor.pause(cell, "suspend")
            case c.Resume():
                supervisor.carry_on(cell, "resume")
            case c.WakeUp():
                supervisor.carry_on(cell, "wake-up")
            case c.Quit() if cell.name == self._asker:
                supervisor.end(cell, "quit", node.grace)
            case c.Quit():
                await supervisor.quit(cell)
            case c.Kill():
                if ending := supervisor.end(cell, "destroy"):
                    await asyncio.wait([ending])
            case c.Move() if cell.name == self._asker:
                await node.move_later(cell, action.node)
            case c.Move() if action.node != node.name:
                await node.network.move(cell, action.node)
            case c.Clone():
                return c.Spawned(name=await node.clone(cell, action.name, action.node))
            case c.Describe():
                return reports.manual(cell)
            case c.Inspect():
                waiting = cell.open_mail()[:_WAITING_SHOWN]
                return c.Inspection(
                    agent=reports.agent_info(cell),
                    state=redact(cell.keeper.state) if cell.keeper else None,
                    waiting=tuple(reports.mail_info(cell.router, mail) for mail in waiting),
                )
        return None

    @on.request(concurrent=_MANY)
    async def spawn(self, action: c.Spawn) -> Any:
        self._allow()
        node = self._port.node
        if action.node not in (None, node.name):
            return await self._relay(action.node or "", action)
        kind = node.class_named(action.kind)
        with refusing(SpawnError, code="cannot-spawn"):
            settings = settings_from(kind, action.settings or {})
            cell = await node.spawn(kind, action.name, action.state, settings)
        return c.Spawned(name=node.router.aid(cell.name))

    async def _from_others(self, action: Action[Any], only: str | None = None) -> list[Any]:
        """What the other nodes answer. Only the AMS asks them; a silent one is left out."""
        others = self._port.node.network.others() if self.name == AMS else []
        names = (one.name for one in others if one.online and only in (None, one.name))
        asked = (self._ask_node(name, action, _NODE_TIMEOUT) for name in names)
        answers = await asyncio.gather(*asked, return_exceptions=True)
        return [answer for answer in answers if not isinstance(answer, BaseException)]

    def _outlook(self) -> Outlook | None:
        """What the asker may see, unless that is everything. Only the AMS knows enough to tell."""
        if self.name != AMS:
            self._allow()
        return None if self.sender_is_operator else Outlook(self._port.node, self._asker)

    async def _agents(self, name: str | None) -> AsyncIterator[c.AgentInfo]:
        """This node's agents. The AMS goes on to the other nodes, if it is read that far."""
        node = self._port.node
        async for info in paced(residents(node, name)):
            if self.name == AMS or info.name not in (AMS, DF):
                yield info
        if self.name != AMS or (name is not None and node.has(name)):
            return
        home = node.network.home_of(name) if name else None
        for answer in await self._from_others(c.ListAgents(name=name), home):
            async for info in paced(answer.agents):
                yield info
        for info in list(node.network.absent()):
            if name is None or same_name(info.name, name):
                yield info

    async def _visible(self, name: str | None) -> AsyncIterator[c.AgentInfo]:
        outlook = self._outlook()
        async for info in self._agents(name):
            if seen := info if outlook is None else outlook.agent(info):
                yield seen

    @on.request(concurrent=_MANY)
    async def list_agents(self, action: c.ListAgents) -> c.Agents:
        return c.Agents(agents=tuple([info async for info in self._visible(action.name)]))

    @on.request
    async def list_nodes(self, action: c.ListNodes) -> c.Nodes:
        node, outlook = self._port.node, self._outlook()
        nodes = (node.info(), *node.network.others()) if outlook is None else outlook.nodes()
        return c.Nodes(nodes=tuple(nodes))

    @on.request(concurrent=_MANY)
    async def list_dead_letters(self, action: c.ListDeadLetters) -> c.Letters:
        self._allow()
        node, dead = self._port.node, self._port.router.dead_letters
        total = dead.total
        letters = [reports.letter_info(node, letter) async for letter in paced(dead, 50)]
        for answer in await self._from_others(action):
            letters += answer.letters
            total += answer.total
        return c.Letters(letters=tuple(sorted(letters, key=lambda letter: letter.at)), total=total)

    @on.request(concurrent=_MANY)
    async def resend(self, action: c.Resend) -> Any:
        self._allow()
        if action.node not in (None, self.node_name):
            return await self._relay(action.node or "", action)
        router = self._port.router
        letter = next((one for one in router.dead_letters if one.number == action.number), None)
        if letter is None:
            raise Refuse(f"there is no dead letter {action.number}", code="unknown-letter")
        old = letter.mail
        if router.find(old.to) is None:
            raise Fail(router.unknown(old.to).text, code="unknown-agent")
        router.dead_letters.take(action.number)
        mail = router.new_mail(old.act, old.sender, old.to, old.content)
        mail.guest, mail.header, mail.cause = old.guest, old.header, old.id
        router.post(mail)
        return None
