"""Subscriptions whose updates arrive as mail, and which outlast a restart or a move."""

import asyncio
from typing import TYPE_CHECKING, Any

from adsum.acl import Message
from adsum.kernel.agent import BaseAgent
from adsum.kernel.errors import AskError
from adsum.kernel.mail import Packed, pack, unpack
from adsum.kernel.scheduler import Waiter
from adsum.kernel.speaker import To
from adsum.protocols.subscribe import Subscribing, Subscription
from adsum_ontologies import Concept

if TYPE_CHECKING:
    from adsum.kernel.cell import Cell

_NOTE = "follow "
_LOOK, _LOOKS = 0.1, 300


class Following[S = Any](BaseAgent[S], Subscribing):
    async def follow(self, to: To, query: Concept) -> None:
        """Subscribe, and get each update as an `inform` and a broken stream as a `failure`.

        The subscription is made again after a restart or a move. Following twice does nothing.
        """
        cell = self._port
        name, packed, key = _describe(cell, to, query)
        if key not in (cell.notes or ()):
            subscription = await Subscribing.subscribe(self, name, query)
            cell.note(key, [str(name), packed.json, packed.name, packed.ontology])
            _relay(cell, key, name, subscription)

    async def unfollow(self, to: To, query: Concept) -> None:
        cell = self._port
        key = _describe(cell, to, query)[2]
        cell.note(key, None)
        for job in cell.jobs.running:
            if job.label == key and job.task is not None:
                job.task.cancel()

    def _take_up_notes(self) -> None:
        cell = self._port
        relayed = {job.label for job in cell.jobs.running}
        for key, note in (cell.notes or {}).items():
            if key.startswith(_NOTE) and key not in relayed:
                name, *packed = note
                query = unpack(Packed(*packed))
                _relay(cell, key, name, Subscribing.subscribe(self, name, query))


def _describe(cell: Cell, to: To, query: Concept) -> tuple[str, Packed, str]:
    name, packed = cell.router.short(to), pack(query)
    assert isinstance(packed, Packed)
    return name, packed, f"{_NOTE}{name} {packed.json.decode()}"


def _relay(cell: Cell, key: str, source: str, subscription: Subscription[Any]) -> None:
    router = cell.router

    async def deliver(act: str, content: Any) -> None:
        cell.when_room((room := Waiter(router.scheduler)).wake)
        await room
        mail = router.new_mail(act, source, cell.name, content)
        mail.guest, mail.header = True, Message(act, protocol="fipa-subscribe")
        cell.push(mail)
        await asyncio.sleep(0)

    async def relay() -> None:
        for _ in range(_LOOKS):  # after a restart, its source may be spawned later than it
            if router.find(source):
                break
            await asyncio.sleep(_LOOK)
        try:
            async with subscription:
                async for update in subscription:
                    for item in update if isinstance(update, tuple) else (update,):
                        await deliver("inform", item)
        except AskError as error:
            await deliver("failure", error.reason)
        cell.note(key, None)

    cell.jobs.background(key, relay)
