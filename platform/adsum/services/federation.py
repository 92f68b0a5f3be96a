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
from adsum_ontologies.management import MANAGEMENT, Deregister, Register, ServiceDescription

log = logging.getLogger("adsum")

RENEW = 30.0
"""Seconds between registrations, which are repeated because a DF forgets when it restarts."""

_FIRST_RETRY = 0.25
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
        router, pause, told = self._node.router, _FIRST_RETRY, False
        while cell := self._node.cells.get(DF):
            entry = Entry(name=router.aid(DF), services=(_SERVICE,))
            try:
                await cell.agent.ask(df, Register(description=entry), timeout=RENEW / 3)
            except AskError as error:
                if error.reason.code != "already-registered":
                    if not told:
                        log.warning("not federated with %s, and will keep trying: %s", df, error)
                    self._registered.discard(df)
                    await asyncio.sleep(pause)
                    pause, told = min(2 * pause, RENEW / 6), True
                    continue
            if df not in self._registered:
                log.info("federated with %s", df)
                self._registered.add(df)
                async with self._changed:
                    self._changed.notify_all()
            pause, told = _FIRST_RETRY, False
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
