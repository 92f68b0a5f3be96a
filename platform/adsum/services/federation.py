"""Keeps this platform's DF registered with other platforms' DFs."""

import asyncio
import contextlib
import logging

from adsum.kernel.client import Inbox
from adsum.kernel.errors import AskError
from adsum.kernel.node import Node
from adsum.kernel.speaker import Speaker
from adsum.services.df import DF
from adsum.services.directory import Directory, Entry
from adsum.services.forwarding import FEDERATED
from adsum_ontologies import AID
from adsum_ontologies.management import (
    MANAGEMENT,
    Deregister,
    Modify,
    Register,
    Search,
    ServiceDescription,
)

log = logging.getLogger("adsum")

RENEW = 30.0
"""Seconds between checks of the registration, which a DF forgets when it restarts."""

_FIRST_RETRY = 0.25
_LONGEST_RETRY = 5.0
_PATIENCE = 10.0
_FAREWELL = 1.0
_SERVICE = ServiceDescription(
    name=DF,
    type=FEDERATED,
    protocols=("fipa-request",),
    ontologies=(MANAGEMENT.name,),
    languages=("fipa-sl0",),
)


class Federation:
    """Searches that have depth go both ways between this DF and each that it has joined."""

    def __init__(self, node: Node, directory: Directory) -> None:
        self._node = node
        self._directory = directory
        self._tasks: dict[AID, asyncio.Task[None]] = {}
        self._registered: set[AID] = set()
        self._changed = asyncio.Condition()

    def join(self, df: AID) -> None:
        """Search through `df` from now on, and register with it as soon as it can be reached."""
        if df not in self._tasks:
            self._directory.partners.append(df)
            self._tasks[df] = self._node.start_task(self._stay(df), f"federation with {df}")

    async def joined(self) -> None:
        """Wait until every partner has this DF's registration."""
        async with self._changed:
            await self._changed.wait_for(lambda: self._registered == self._tasks.keys())

    async def _stay(self, df: AID) -> None:
        pause = _FIRST_RETRY
        while cell := self._node.cells.get(DF):
            try:
                await _enlist(cell.agent, df)
            except AskError as error:
                if pause == _FIRST_RETRY:
                    log.warning("not federated with %s, and will keep trying: %s", df, error)
                self._registered.discard(df)
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_RETRY)
                continue
            if df not in self._registered:
                log.info("federated with %s", df)
                self._registered.add(df)
                async with self._changed:
                    self._changed.notify_all()
            pause = _FIRST_RETRY
            await asyncio.sleep(RENEW)

    async def leave(self) -> None:
        """Deregister from each partner that answers within a second."""
        for df, task in self._tasks.items():
            task.cancel()
            self._directory.partners.remove(df)
        self._tasks.clear()
        if not self._registered:
            return
        router, speaker = self._node.router, Speaker()
        goodbye = Deregister(description=Entry(name=router.aid(DF)))
        with contextlib.ExitStack() as stack:
            if cell := self._node.cells.get(DF):
                speaker._port = cell
            else:  # the DF has stopped, and only its name can deregister it
                speaker._port = stack.enter_context(contextlib.closing(Inbox(router, DF)))
            asks = (speaker.ask(df, goodbye, timeout=_FAREWELL) for df in self._registered)
            await asyncio.gather(*asks, return_exceptions=True)
        self._registered.clear()


async def _enlist(ours: Speaker, df: AID) -> None:
    """Register, or correct an entry that an earlier run left with another address."""
    entry = Entry(name=ours.aid, services=(_SERVICE,))
    found = await ours.ask(df, Search(template=Entry(name=AID(ours.aid))), timeout=_PATIENCE)
    if not found:
        await ours.ask(df, Register(description=entry), timeout=_PATIENCE)
    elif found[0].name is None or found[0].name.addresses != ours.aid.addresses:
        await ours.ask(df, Modify(description=entry), timeout=_PATIENCE)
