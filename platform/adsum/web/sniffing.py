"""`GET /api/sniff`: this node's mail as it is sent, with private fields hidden."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Any

import msgspec
from aiohttp import web

from adsum.kernel.mail import Mail
from adsum.kernel.router import Router
from adsum.runtime import Platform
from adsum.services.reports import shown
from adsum.web.bodies import flushed, stream
from adsum.web.guard import Denied, require_operator

RECENT = 100
"""Mails kept for a sniffer that starts late."""

_BACKLOG = 10_000
_BATCH = 100


def sniffed(router: Router, mail: Mail) -> dict[str, Any]:
    """One mail as JSON data."""
    return {
        "at": datetime.fromtimestamp(mail.at, UTC).isoformat(timespec="milliseconds"),
        "act": mail.act,
        "sender": str(mail.sender),
        "receiver": str(mail.to),
        "conversation": mail.conversation,
        "content": shown(router, mail),
    }


def forget_bulk(router: Router, ask: int) -> None:
    """Keep only a summary of a large ask and its answers among the recent mail."""
    recent = router.traffic.recent
    for index, mail in list(enumerate(recent)):
        if ask in (mail.id, mail.re):
            recent[index] = msgspec.structs.replace(mail, content=shown(router, mail))


class Sniffing:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._router = platform.node.router
        if not self._router.traffic.recent.maxlen:
            self._router.traffic.keep(RECENT)

    async def get(self, request: web.Request) -> web.StreamResponse:
        """A reader that falls behind gets `{"gap": N}` in place of the mails that it missed."""
        require_operator(request)
        query, router = request.query, self._router
        agents = [router.short(name) for name in query.getall("agent", ())]
        acts, conversation = query.getall("act", ()), query.get("conversation")
        if not (recent := query.get("recent", "0")).isdecimal() or len(recent) > 9:
            raise Denied(400, "bad-parameter", "recent must be a number of messages")

        def wanted(mail: Mail) -> bool:
            names = (mail.sender, mail.to)
            return (
                (not acts or mail.act in acts)
                and (conversation is None or conversation == mail.conversation)
                and (not agents or any(fnmatchcase(n, agent) for agent in agents for n in names))
            )

        past = deque(filter(wanted, router.traffic.recent), maxlen=int(recent))
        queue = deque[Mail | int](past)
        news = asyncio.Event()

        def listener(mail: Mail) -> None:
            if not wanted(mail):
                return
            if len(queue) < _BACKLOG:
                queue.append(mail)
                news.set()
            elif isinstance(missed := queue[-1], int):
                queue[-1] = missed + 1
            else:
                queue.append(1)

        with router.traffic.listen(listener):
            return await stream(request, self._lines(queue, news))

    async def _lines(self, queue: deque[Mail | int], news: asyncio.Event) -> AsyncGenerator[Any]:
        while True:
            while queue:
                batch = [queue.popleft() for _ in range(min(len(queue), _BATCH))]
                await flushed(self._platform)
                for item in batch:
                    yield {"gap": item} if isinstance(item, int) else sniffed(self._router, item)
                await asyncio.sleep(0)
            news.clear()
            await news.wait()
