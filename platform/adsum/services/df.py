"""The Directory Facilitator: the yellow pages."""

import asyncio
from collections.abc import AsyncIterator

from adsum.kernel.errors import Fail, Refuse
from adsum.kernel.exchange import BACKLOG
from adsum.kernel.marks import on
from adsum.services.directory import Directory, Entry
from adsum.services.management import Service, require, result_limit
from adsum.services.matching import matches
from adsum_ontologies.management import Deregister, Description, Modify, Register, Search

DF = "df"


class DirectoryFacilitator(Service):
    """The yellow pages: who offers which service."""

    def __init__(self, directory: Directory) -> None:
        self.directory = directory

    def _own(self, description: Description) -> tuple[str, Entry]:
        entry = self._frame(description, Entry)
        name = self._subject(entry)
        if name != self._asker:
            raise Refuse("an agent can change only its own entry", code="unauthorised")
        return name, self.directory.qualified(entry)

    def _put(self, description: Description, *, exists: bool) -> None:
        name, entry = self._own(description)
        for service in entry.services:
            require(service, "name")
            require(service, "type")
        if (name in self.directory.entries) != exists:
            raise Fail(code="not-registered" if exists else "already-registered")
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
        template = self._frame(action.template, Entry)
        return self.directory.search(template, result_limit(action.constraints))

    @on.subscribe
    async def watch(self, action: Search) -> AsyncIterator[tuple[Entry, ...]]:
        """The matches now, and then each change. An entry with only a name has left them."""
        template = self.directory.qualified(self._frame(action.template, Entry))
        changes: asyncio.Queue[Entry] = asyncio.Queue()

        def changed(name: str, old: Entry | None, new: Entry | None) -> None:
            if changes.qsize() > BACKLOG:
                return
            if new is not None and matches(template, new):
                changes.put_nowait(new)
            elif old is not None and matches(template, old):
                changes.put_nowait(Entry(name=old.name))

        self.directory.watchers.append(changed)
        try:
            yield self.directory.search(template, result_limit(action.constraints))
            while changes.qsize() <= BACKLOG:
                yield (await changes.get(),)
            raise Fail("the subscriber fell too far behind the changes", code="gap")
        finally:
            self.directory.watchers.remove(changed)
