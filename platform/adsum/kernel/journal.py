"""Group commit: gathers what every agent changes, and stores it in one write.

All that is stored is a set of named logs. A log is a sequence of changes to a few tables, and
folding them gives the tables as they are now. An agent's log has the agent's name; the node's own
begin with `!`.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import Any, Protocol

from adsum.kernel.scheduler import Scheduler, Waiter

log = logging.getLogger("adsum")

FORMAT = 1
"""The version of all stored and moved data."""

Tables = dict[str, dict[Any, Any]]
"""Values by table and key. In a change, `None` deletes the key."""

_RETRY = 1.0
_SYNC_WITHIN = 0.02


class StorageError(OSError):
    """Nothing can be stored for now, as when the disk is full."""


class Change:
    """What happens to one log in one commit, all of it or none."""

    __slots__ = ("reset", "scrub", "tables")

    def __init__(self, *, reset: bool = False) -> None:
        self.tables: Tables = defaultdict(dict)
        self.reset = reset
        """Drop the log first. If there are no tables, it stays gone."""
        self.scrub = reset
        """Leave no trace of what the log no longer holds."""


def fold(changes: Iterable[Tables], tables: Tables | None = None) -> Tables:
    """The tables after these changes. Those given to begin with are changed in place."""
    tables = {} if tables is None else tables
    for change in changes:
        for name, edits in change.items():
            rows = tables.setdefault(name, {})
            for key, value in edits.items():
                if value is None:
                    rows.pop(key, None)
                else:
                    rows[key] = value
    return {name: rows for name, rows in tables.items() if rows}


class Storage(Protocol):
    async def load(self) -> dict[str, Tables]:
        """The logs that this node starts with."""

    async def commit(self, batch: dict[str, Change], *, sync: bool) -> Collection[str]:
        """Store a batch, and return the logs that another node has taken over instead.

        Without `sync` it need only survive the death of this process. With it, so must every
        earlier batch survive the machine's. After an `OSError` the same changes come again.
        """


class Journal:
    def __init__(self, storage: Storage, scheduler: Scheduler) -> None:
        self.storage = storage
        self.batch: dict[str, Change] = {}
        self.failure: StorageError | None = None
        self.on_fenced: Callable[[str], None] = lambda name: None
        self.suspects = asyncio.Lock()
        """Held while a mail that may have crashed the node is handled."""
        self._scheduler = scheduler
        self._on_written: list[Callable[[], None]] = []
        self._on_synced: list[Callable[[], None]] = []
        self._waiters: set[Waiter] = set()
        self._wants_sync = self._unsynced = self._writing = False
        self._idle: asyncio.Future[None] | None = None
        self._timer: asyncio.TimerHandle | None = None

    def change(self, name: str, *, sync: bool = True) -> Change:
        """The open change to a log. Whatever is put in it before the next `await` is one commit."""
        change = self.batch.get(name)
        if change is None:
            change = self.batch[name] = Change()
            self._rouse()
        if sync:
            self._wants_sync = True
        return change

    def reset(self, name: str) -> Change:
        self.change(name)
        change = self.batch[name] = Change(reset=True)
        return change

    @property
    def clean(self) -> bool:
        return not (self.unwritten or self._unsynced)

    @property
    def unwritten(self) -> bool:
        return bool(self.batch or self._writing)

    def after(self, callback: Callable[[], None], *, sync: bool = True) -> None:
        """Call back, in order, once all that has been changed so far is stored."""
        (self._on_synced if sync else self._on_written).append(callback)
        if sync:
            self._wants_sync = True
        self._rouse()

    async def flush(self, *, sync: bool = True) -> None:
        """Wait until all that has been changed so far is stored. Raises `StorageError`."""
        if self.failure is not None:
            raise StorageError(*self.failure.args)
        if self.clean and not self._on_synced:
            return
        waiter = Waiter(self._scheduler)
        self._waiters.add(waiter)
        self.after(waiter.wake, sync=sync)
        try:
            await waiter
        finally:
            self._waiters.discard(waiter)

    def _rouse(self) -> None:
        idle, self._idle = self._idle, None
        if idle is not None and not idle.done():
            idle.set_result(None)

    def _sync_soon(self) -> None:
        self._timer = None
        if self._unsynced:
            self._wants_sync = True
            self._rouse()

    async def run(self) -> None:
        """Commit for as long as the node runs."""
        loop = self._scheduler.loop
        try:
            while True:
                if self.batch or self._wants_sync or self._on_written:
                    await self._commit()
                    await asyncio.sleep(0)
                    continue
                if self._unsynced and self._timer is None:
                    self._timer = loop.call_later(_SYNC_WITHIN, self._sync_soon)
                self._idle = loop.create_future()
                await self._idle
        finally:
            if self._timer is not None:
                self._timer.cancel()

    async def _commit(self) -> None:
        batch, sync, written, synced = (
            self.batch,
            self._wants_sync,
            self._on_written,
            self._on_synced,
        )
        self.batch, self._wants_sync, self._on_written, self._on_synced = {}, False, [], []
        if batch or (sync and self._unsynced):
            self._writing = True
            try:
                fenced = await self.storage.commit(batch, sync=sync)
            except OSError as error:
                self._put_back(batch, written, synced)
                self._fail(error)
                await asyncio.sleep(_RETRY)
                return
            finally:
                self._writing = False
            self._unsynced = not sync
            if self.failure is not None:
                log.warning("storage works again")
                self.failure = None
            for name in fenced:
                self.batch.pop(name, None)
                self.on_fenced(name)
        for callback in (*written, *synced):
            try:
                callback()
            except Exception:
                log.exception("could not act on a commit")

    def _put_back(
        self,
        batch: dict[str, Change],
        written: list[Callable[[], None]],
        synced: list[Callable[[], None]],
    ) -> None:
        for name, later in self.batch.items():
            if later.reset or name not in batch:
                batch[name] = later
            else:
                batch[name].scrub |= later.scrub
                for table, edits in later.tables.items():
                    batch[name].tables[table].update(edits)
        self.batch, self._wants_sync = batch, True
        self._on_written[:0], self._on_synced[:0] = written, synced

    def _fail(self, error: OSError) -> None:
        if self.failure is None:
            log.error("cannot store anything, so durable agents refuse new mail: %s", error)
        self.failure = StorageError(f"the platform cannot store anything: {error}")
        for waiter in self._waiters:
            waiter.wake(StorageError(*self.failure.args))
