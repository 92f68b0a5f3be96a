"""`GET /api/sniff`: the platform's mail as it is sent, with private fields hidden."""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncGenerator, AsyncIterator

import msgspec
from aiohttp import web
from pydantic import ValidationError

from adsum.client import Client
from adsum.kernel.errors import AskError, NotUnderstood, Refused
from adsum.kernel.network import steward_of
from adsum.runtime import Platform
from adsum.services.recent import Recorder
from adsum.services.sniffer import Line, Sniff, Tap
from adsum.web.bodies import flushed, stream
from adsum.web.guard import Denied, require_operator
from adsum.web.observer import observing
from adsum.web.seats import Seats

_REMEMBERED = 20_000
_RETRY = 1.0
_SINGLE = ("conversation", "protocol", "id", "recent", "rate")


class Sniffing:
    def __init__(self, platform: Platform, seats: Seats) -> None:
        self._platform, self._seats = platform, seats

    async def recording(self, app: web.Application) -> AsyncIterator[None]:
        with Recorder(self._platform.node.router):
            yield

    async def get(self, request: web.Request) -> web.StreamResponse:
        """A reader that falls behind gets `{"gap": N}` in place of the mails that it missed."""
        require_operator(request)
        query = _query(request)
        tap = Tap(self._platform.node, query)
        tap.partners = self._other_nodes()
        async with observing(self._platform, self._seats) as client:
            others = asyncio.create_task(self._follow_others(client, query, tap))
            try:
                with tap.listening():
                    return await stream(request, self._lines(tap))
            finally:
                others.cancel()
                await asyncio.wait([others])

    async def _lines(self, tap: Tap) -> AsyncGenerator[Line]:
        """Each mail once, although every node on its way sees it."""
        seen_on = OrderedDict[tuple[str, str], str]()
        async for batch in tap.batches():
            await flushed(self._platform)
            for line in batch:
                node = line.get("node")
                if node is None or seen_on.setdefault((line["id"], line["sender"]), node) == node:
                    yield line
                if len(seen_on) > _REMEMBERED:
                    seen_on.popitem(last=False)

    def _other_nodes(self) -> list[str]:
        """Those that are online and run under an operator's token."""
        others = self._platform.node.network.others()
        return [
            node.name
            for node in others
            if node.online and (node.role != "leaf" or node.owner == "operator")
        ]

    async def _follow_others(self, client: Client, query: Sniff, tap: Tap) -> None:
        """Subscribe to each node as it comes, and again whenever it has been away."""
        tasks: dict[str, asyncio.Task[None]] = {}
        asked: set[str] = set()
        async with asyncio.TaskGroup() as group:
            while True:
                online = tap.partners = self._other_nodes()
                for node, task in list(tasks.items()):
                    if task.done() or node not in online:
                        tasks.pop(node).cancel()
                for node in online:
                    if node not in tasks:
                        wanted = query.model_copy(update={"recent": 0}) if node in asked else query
                        tasks[node] = group.create_task(_follow(client, node, wanted, tap))
                asked.update(online)
                await asyncio.sleep(_RETRY)


async def _follow(client: Client, node: str, query: Sniff, tap: Tap) -> None:
    try:
        async for update in client.subscribe(steward_of(node), query):
            for line in msgspec.json.decode(update):
                tap.add(line)
    except Refused, NotUnderstood:
        await asyncio.Event().wait()  # asking again would change nothing
    except AskError:
        return


def _query(request: web.Request) -> Sniff:
    given = request.query
    lists = {"agents": given.getall("agent", ()), "acts": given.getall("act", ())}
    try:
        query = Sniff.model_validate(lists | {key: given[key] for key in _SINGLE if key in given})
    except ValidationError as error:
        text = f"{error.errors()[0]['loc'][0]} must be a number of messages"
        raise Denied(400, "bad-parameter", text) from None
    return query.model_copy(update={"recent": min(query.recent, _REMEMBERED)})
