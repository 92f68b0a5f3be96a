"""The Agent Management System: the white pages, and the way to each agent's life cycle."""

from collections.abc import AsyncIterator

from adsum.acl import AID
from adsum.kernel.errors import Fail, Refuse
from adsum.kernel.lifecycle import Life
from adsum.kernel.marks import on
from adsum.services.management import require, result_limit
from adsum.services.matching import matches
from adsum.services.steward import Steward
from adsum_ontologies import control as c
from adsum_ontologies import management as m

Entry = m.AMSAgentDescription

_STATES = tuple(state.value for state in Life if state is not Life.UNKNOWN)
_FIPA_STATE = {"failed": "initiated", "dormant": "initiated", "away": "transit"}
_COMMANDS: dict[tuple[str, str], type[c.Suspend | c.Resume | c.WakeUp]] = {
    ("active", "suspended"): c.Suspend,
    ("suspended", "active"): c.Resume,
    ("waiting", "active"): c.WakeUp,
}
_FOREIGN = 10_000


class AgentManagementSystem(Steward):
    """The white pages and the life-cycle commands. Every agent of the platform is listed."""

    def __init__(self, transports: list[m.APService]) -> None:
        self.transports = transports
        self.foreign: dict[str, Entry] = {}

    def _own(self, description: m.Description) -> tuple[str, Entry]:
        entry = self._frame(description, Entry)
        name = self._subject(entry)
        self._allow(name)
        if entry.state is not None and entry.state.lower() not in _STATES:
            raise Refuse(code="unrecognised-parameter-value", args=("state", entry.state))
        return name, entry

    def _hosted(self, name: str) -> bool:
        return "@" not in name and self._port.router.find(name) is not None

    @on.request
    async def register(self, action: m.Register) -> None:
        name, entry = self._own(action.description)
        require(entry, "state")
        if name in self.foreign or self._hosted(name):
            raise Fail(code="already-registered")
        if "@" not in name:
            raise Refuse("an agent of this platform is registered by spawning it")
        if len(self.foreign) >= _FOREIGN:
            raise Refuse(f"the AMS lists {_FOREIGN:,} foreign agents, which is its limit")
        self.foreign[name] = entry

    @on.request(concurrent=16)
    async def modify(self, action: m.Modify) -> None:
        """Replace an entry. For an agent of this platform, a new state is a life-cycle command."""
        name, entry = self._own(action.description)
        require(entry, "state")
        if name in self.foreign:
            self.foreign[name] = entry
            return
        if not self._hosted(name):
            raise Fail(code="not-registered")
        inspection = await self._about(name, c.Inspect(agent=name))
        change = (inspection.agent.state, str(entry.state).lower())
        if change in _COMMANDS:
            await self.command(_COMMANDS[change](agent=name))
        elif change[0] != change[1]:
            text = f"cannot make {name} {change[1]}: it is {change[0]}"
            raise Refuse(text, code="illegal-transition")
        if cell := self._port.node.cells.get(name):
            cell.note("ownership", entry.ownership)

    @on.request(concurrent=16)
    async def deregister(self, action: m.Deregister) -> None:
        """Remove an entry. An agent of this platform is asked to quit."""
        name, _ = self._own(action.description)
        if self._hosted(name):
            await self.command(c.Quit(agent=name))
        elif self.foreign.pop(name, None) is None:
            raise Fail(code="not-registered")

    @on.request(concurrent=16)
    async def search(self, action: m.Search) -> tuple[Entry, ...]:
        router, template = self._port.router, self._frame(action.template, Entry)
        if template.name is not None and not template.name.platform:
            template = template.model_copy(update={"name": AID(router.aid(template.name))})
        found: list[Entry] = []
        limit = result_limit(action.constraints)
        async for entry in self._entries(template.name and router.short(template.name)):
            if matches(template, entry):
                found.append(entry)
            if limit is not None and len(found) >= limit:
                break
        return tuple(found[:limit])

    async def _entries(self, name: str | None) -> AsyncIterator[Entry]:
        if name is None or "@" not in name:
            async for info in self._visible(name):
                yield self._entry(info)
        for entry in list(self.foreign.values()):
            yield entry

    def _entry(self, info: c.AgentInfo) -> Entry:
        cell = self._port.node.cells.get(info.name)
        return Entry(
            name=self._port.router.aid(info.name),
            ownership=cell.notes.get("ownership") if cell and cell.notes else None,
            state=_FIPA_STATE.get(info.state, info.state),
        )

    @on.request
    async def get_description(self, action: m.GetDescription) -> m.APDescription:
        return m.APDescription(name=self._port.router.platform, ap_services=tuple(self.transports))
