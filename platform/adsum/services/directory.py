"""The DF's entries: indexed, leased and watched."""

import asyncio
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC
from itertools import islice
from typing import Any

from adsum.kernel.router import Router
from adsum.services.matching import keys, keys_suffice, matches
from adsum_ontologies import AID
from adsum_ontologies.management import DFAgentDescription

Entry = DFAgentDescription
Watcher = Callable[[str, Entry | None, Entry | None], None]

_POSTINGS = 8


class Directory:
    """Entries by the name that mail carries: short for this platform's agents."""

    def __init__(self, router: Router) -> None:
        self.entries: dict[str, Entry] = {}
        self.watchers: list[Watcher] = []
        """Called with the name, the old entry and the new one."""
        self.partners: list[AID] = []
        """The DFs that the operator has federated this one with."""
        self.foreign = 0
        """How many of the entries are other platforms' agents."""
        self._router = router
        self._index: dict[Hashable, dict[str, None]] = {}
        self._waiting: dict[Hashable, dict[Watcher, None]] = {}
        """The watchers of templates, each under one key that an entry needs in order to match."""
        self._leases: dict[str, asyncio.TimerHandle] = {}

    def put(self, name: str, entry: Entry | None) -> None:
        """Add, replace or, with `None`, remove an entry."""
        if lease := self._leases.pop(name, None):
            lease.cancel()
        if entry is not None and (lapses := entry.lease_time) is not None:
            left = lapses.replace(tzinfo=lapses.tzinfo or UTC).timestamp() - self._router.now()
            if left > 0:
                loop = self._router.scheduler.loop
                self._leases[name] = loop.call_later(left, self.put, name, None)
            else:
                entry = None
        old = self.entries.pop(name, None)
        old_keys, new_keys = _keys(old), _keys(entry)
        for key in old_keys:
            _drop(self._index, key, name)
        for key in new_keys:
            self._index.setdefault(key, {})[name] = None
        if entry is not None:
            self.entries[name] = entry
        if "@" in name:
            self.foreign += (entry is not None) - (old is not None)
        if old != entry:
            for watcher in self.watchers:
                watcher(name, old, entry)
            for key in (None, *(old_keys | new_keys)) if self._waiting else ():
                for watcher in self._waiting.get(key, ()):
                    watcher(name, old, entry)

    @contextmanager
    def watching(self, template: Entry, watcher: Watcher) -> Iterator[None]:
        """Call a watcher for each change to an entry that may match a template."""

        def crowd(key: Hashable) -> int:
            return len(self._index.get(key, ())) + len(self._waiting.get(key, ()))

        key = min(_keys(template), key=crowd, default=None)
        self._waiting.setdefault(key, {})[watcher] = None
        try:
            yield
        finally:
            _drop(self._waiting, key, watcher)

    def search(
        self, template: Entry, limit: int | None = None, *, shared: bool = False
    ) -> tuple[Entry, ...]:
        """The matching entries, oldest first. `shared` leaves out those whose scope is local."""
        template = self.qualified(template)
        postings = sorted((self._index.get(key, {}) for key in _keys(template)), key=len)
        names: Iterable[str] = postings[0] if postings else self.entries
        for posting in postings[1:_POSTINGS]:
            names = filter(posting.__contains__, names)
        entries: Iterable[Entry] = map(self.entries.__getitem__, names)
        if self._router.addresses:
            entries = map(self.addressed, entries)
        if shared:
            entries = (entry for entry in entries if entry.scope != ("local",))
        if len(postings) > _POSTINGS or not keys_suffice(template):
            entries = (entry for entry in entries if matches(template, entry))
        return tuple(islice(entries, limit))

    def addressed(self, entry: Entry) -> Entry:
        """An entry of this platform with the addresses that the platform has now."""
        name, router = entry.name, self._router
        if name is None or name.addresses == router.addresses or "@" in router.short(name):
            return entry
        return entry.model_copy(update={"name": AID(name, router.addresses)})

    def qualified(self, description: Entry) -> Entry:
        """The description with a short name made a full one."""
        name = description.name
        if name is None or name.platform:
            return description
        full = AID(self._router.aid(name), name.addresses)
        return description.model_copy(update={"name": full})

    def close(self) -> None:
        for lease in self._leases.values():
            lease.cancel()


def _keys(entry: Entry | None) -> dict[Hashable, None]:
    if entry is None:
        return {}
    return dict.fromkeys(
        keys(entry) if entry.name is None else (entry.name.casefold(), *keys(entry))
    )


def _drop(index: dict[Hashable, dict[Any, None]], key: Hashable, member: object) -> None:
    del index[key][member]
    if not index[key]:
        del index[key]
