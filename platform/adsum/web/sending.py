"""`POST /api/send`: one raw ACL message, and the replies to it."""

import asyncio
import secrets
from collections.abc import AsyncGenerator
from datetime import UTC, datetime

from aiohttp import web

from adsum.acl import Message, string
from adsum.acl.errors import MAX_SIZE
from adsum.kernel.asking import TIMEOUT
from adsum.runtime import Platform
from adsum.web.bodies import flushed, read_body, seconds, stream
from adsum.web.desk import Desk
from adsum.web.guard import Denied, holder_of
from adsum.web.questions import streams
from adsum.web.seats import Seats

_QUIET = 0.25
"""How long to listen after a message that needs no answer."""


class Sending:
    def __init__(self, platform: Platform, seats: Seats) -> None:
        self._platform = platform
        self._seats = seats

    async def post(self, request: web.Request) -> web.StreamResponse:
        """Answers with `{"act": …, "acl": …}` for each reply, and `no-reply` for the silent."""
        timeout = seconds(request, "timeout", TIMEOUT)
        try:
            message = string.decode(await read_body(request, MAX_SIZE))
        except ValueError as error:
            raise Denied(400, "bad-message", str(error)) from None
        if not message.receiver:
            raise Denied(400, "bad-message", "the message has no :receiver")
        if message.reply_by is not None:
            left = (message.reply_by - datetime.now(UTC)).total_seconds()
            timeout = max(min(timeout, left), _QUIET)
        holder = holder_of(request)
        # A new name each time, so that no late reply reaches the next sender.
        fresh = f"sender-{secrets.token_hex(3)}:{self._platform.node.name}"
        name = self._seats.name_for(holder, request.query.get("name"), fresh)
        async with self._seats.take(holder, name, reading=True) as client:
            desk = Desk(self._platform, client)
            try:
                return await stream(request, self._replies(desk, desk.completed(message), timeout))
            finally:
                await desk.withdraw()

    async def _replies(
        self, desk: Desk, message: Message, timeout: float
    ) -> AsyncGenerator[dict[str, str]]:
        await desk.send(message)
        asking, loop = bool(desk.questions), asyncio.get_running_loop()
        deadline: float | None = loop.time() + timeout
        while desk.questions or not asking:
            try:
                async with asyncio.timeout_at(deadline if asking else loop.time() + _QUIET):
                    received = await desk.receive()
            except TimeoutError:
                if deadline and loop.time() < deadline and self._in_hand(desk, message):
                    continue
                break
            if received is None:
                break
            _, reply = received
            await flushed(self._platform)
            yield {"act": reply.performative, "acl": string.pretty(reply)}
            if reply.performative == "agree" or streams(message):
                deadline = None if streams(message) else loop.time() + timeout
        await flushed(self._platform)
        for question in desk.questions:
            text = f"no reply within {timeout:.3g} s; the outcome is unknown"
            silent = str(question.receiver[0])
            yield {"act": "no-reply", "agent": silent, "code": "timeout", "text": text}

    def _in_hand(self, desk: Desk, message: Message) -> bool:
        """Whether a receiver on this node is active and has yet to deal with the message."""
        node = self._platform.node
        cells = (node.cells.get(node.router.short(to)) for to in message.receiver)
        waiting = (mail for cell in cells if cell and cell.running for mail in cell.open_mail())
        return any(mail.sender == desk.client.name for mail in waiting)
