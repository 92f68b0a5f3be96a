"""The Directory Facilitator: the yellow pages."""

import asyncio
from collections.abc import AsyncIterator

from adsum.kernel.errors import Fail, Refuse
from adsum.kernel.exchange import BACKLOG
from adsum.kernel.mail import Mail
from adsum.kernel.marks import on
from adsum.kernel.scope import SCOPE
from adsum.services.directory import Directory, Entry
from adsum.services.forwarding import FEDERATED, Forwarder
from adsum.services.management import Service, require, result_limit
from adsum.services.matching import matches
from adsum_ontologies import AID
from adsum_ontologies.management import (
    Deregister,
    Description,
    Modify,
    Register,
    Search,
    ServiceDescription,
)

DF = "df"

_FOREIGN = 10_000
_FORWARDING = 1000
_OTHER_DFS = Entry(services=(ServiceDescription(type=FEDERATED),))


class DirectoryFacilitator(Service):
    """The yellow pages: who offers which service."""

    def __init__(self, directory: Directory) -> None:
        self.directory = directory
        self._forwarder = Forwarder(self)
        self._forwarding = 0

    def _own(self, description: Description) -> tuple[str, Entry]:
        entry = self._frame(description, Entry)
        name, asker = self._subject(entry), self._asker
        if name != asker and ("@" not in name or name.casefold() != asker.casefold()):
            raise Refuse("an agent can change only its own entry", code="unauthorised")
        if "@" in name:
            name = asker.casefold()
            if entry.name is not None and not entry.name.addresses:
                entry = entry.model_copy(update={"name": AID.of(asker)})
        return name, self.directory.qualified(entry)

    def _put(self, description: Description, *, exists: bool) -> None:
        name, entry = self._own(description)
        for service in entry.services:
            require(service, "name")
            require(service, "type")
        if (name in self.directory.entries) != exists:
            raise Fail(code="not-registered" if exists else "already-registered")
        if "@" in name and not exists and self.directory.foreign >= _FOREIGN:
            raise Refuse(f"the DF lists {_FOREIGN:,} foreign agents, which is its limit")
        self.directory.put(name, entry)

    @on.request
    async def register(self, action: Register) -> None:
        self._put(action.description, exists=False)

    @on.request
    async def modify(self, action: Modify) -> None:
        self._put(action.description, exists=True)

    @on.request
    async def deregister(self, action: Deregister) -> None:
        name, _ = self._own(action.description)
        if name not in self.directory.entries:
            raise Fail(code="not-registered")
        self.directory.put(name, None)

    @on.request
    async def search(self, action: Search) -> tuple[Entry, ...]:
        """The entries that match. With a `max-depth`, also those of federated DFs."""
        template, constraints = self._frame(action.template, Entry), action.constraints
        limit, forwarded = result_limit(constraints), constraints.search_id is not None
        if constraints.search_id is not None:
            self._forwarder.note(constraints.search_id)
        found = self.directory.search(template, limit, shared=forwarded)
        if constraints.max_depth and len(found) != limit and (others := self._federated()):
            if self._forwarding >= _FORWARDING:
                raise Refuse(f"{_FORWARDING:,} federated searches are under way, the most allowed")
            question = SCOPE.get().mail
            assert question is not None
            self.defer()
            self._forwarding += 1
            self.background(self._forward(question, action, found, others))
        return found

    def _federated(self) -> list[AID]:
        listed = (entry.name for entry in self.directory.search(_OTHER_DFS) if entry.name)
        others = {name.casefold(): name for name in (*listed, *self.directory.partners)}
        others.pop(self._port.router.aid(self._asker).casefold(), None)
        return list(others.values())

    async def _forward(
        self, question: Mail, action: Search, found: tuple[Entry, ...], others: list[AID]
    ) -> None:
        router, due = self._port.router, question.header.reply_by if question.header else None
        try:
            found = await self._forwarder.search(action, found, others, due)
        finally:
            self._forwarding -= 1
        router.post(router.answer(question, "inform", found, self.name))

    @on.subscribe
    async def watch(self, action: Search) -> AsyncIterator[tuple[Entry, ...]]:
        """The matches now, and then each change. An entry with only a name has left them."""
        template = self.directory.qualified(self._frame(action.template, Entry))
        changes: asyncio.Queue[Entry] = asyncio.Queue()

        def changed(name: str, old: Entry | None, new: Entry | None) -> None:
            if changes.qsize() > BACKLOG:
                return
            if new is not None and matches(template, new):
                changes.put_nowait(self.directory.addressed(new))
            elif old is not None and matches(template, old):
                changes.put_nowait(Entry(name=old.name))

        with self.directory.watching(template, changed):
            yield self.directory.search(template, result_limit(action.constraints))
            while changes.qsize() <= BACKLOG:
                yield (await changes.get(),)
            raise Fail("the subscriber fell too far behind the changes", code="gap")
