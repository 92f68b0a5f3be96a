"""The Agent Resource Broker: the directory of software that is not an agent."""

from collections.abc import MutableMapping

from adsum import Agent, Fail, Message, Refuse, State, on
from adsum_ontologies.software import (
    DeregisterSoftware,
    FindSoftware,
    ModifyDescription,
    Registered,
    RegisterSoftware,
    SoftwareDescription,
)

MAX_ENTRIES = 10_000


class ResourceBroker(Agent[State]):
    """Lists software, and the wrapper through which each can be used."""

    services = ("fipa-arb",)

    @property
    def listed(self) -> MutableMapping[str, SoftwareDescription]:
        return self.store.table("software", SoftwareDescription)

    def _check_owner(self, name: str, message: Message) -> None:
        if name not in self.listed:
            raise Fail(code="not-registered")
        if self.listed[name].wrapper != message.sender:
            raise Refuse("an agent can change only what it registered", code="unauthorised")

    def _put(self, description: SoftwareDescription, message: Message) -> None:
        self.listed[description.name] = description.model_copy(update={"wrapper": message.sender})

    @on.request
    async def register(self, action: RegisterSoftware, message: Message) -> None:
        if action.description.name in self.listed:
            raise Fail(code="already-registered")
        if len(self.listed) >= MAX_ENTRIES:
            raise Refuse(f"{MAX_ENTRIES:,} are listed, which is the limit")
        self._put(action.description, message)

    @on.request
    async def modify(self, action: ModifyDescription, message: Message) -> None:
        self._check_owner(action.description.name, message)
        self._put(action.description, message)

    @on.request
    async def deregister(self, action: DeregisterSoftware, message: Message) -> None:
        if not (self.sender_is_operator and action.name in self.listed):
            self._check_owner(action.name, message)
        del self.listed[action.name]

    @on.query_if
    async def registered(self, claim: Registered) -> bool:
        return claim.name in self.listed

    @on.query_ref
    @on.request
    async def find(self, query: FindSoftware) -> tuple[SoftwareDescription, ...]:
        names = self.listed.keys() & {query.name} if query.name else self.listed
        return tuple(filter(query.matches, map(self.listed.__getitem__, names)))
