"""`POST /api/agents/AGENT/ACTION`: an ask over HTTP."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager

import msgspec
from aiohttp import web

from adsum.acl import Message
from adsum.acl.content import to_json
from adsum.client import Client
from adsum.kernel.asking import TIMEOUT
from adsum.kernel.errors import AskError, NoReply, NotUnderstood, Refused
from adsum.kernel.exchange import Answer
from adsum.kernel.mail import Packed
from adsum.runtime import Platform
from adsum.web.bodies import LINES, flushed, packed, read_body, seconds, stream
from adsum.web.guard import Denied, holder_of
from adsum.web.limits import MAX_BODY
from adsum.web.questions import ASKING
from adsum.web.seats import Seats
from adsum_ontologies.control import Describe

_STATUS = {
    "unknown-agent": 404,
    "unauthorised": 403,
    "mailbox-full": 503,
}

_FAULTS = {
    Refused: (409, "refuse"),
    NotUnderstood: (400, "not-understood"),
    NoReply: (504, "no-reply"),
}


class Event(msgspec.Struct):
    act: str
    content: msgspec.Raw


class Asks:
    def __init__(self, platform: Platform, seats: Seats) -> None:
        self._platform = platform
        self._seats = seats

    async def post(self, request: web.Request) -> web.StreamResponse:
        """Answers with the result or, to a subscriber or on request, with a line per answer."""
        agent, action = request.match_info["agent"], request.match_info["action"]
        timeout, act = seconds(request, "timeout", TIMEOUT), request.query.get("act")
        if act is not None and act not in ASKING:
            raise Denied(400, "bad-parameter", f"act must be one of {', '.join(ASKING)}")
        content = packed(await read_body(request, MAX_BODY), action)
        holder = holder_of(request)
        async with self._seats.take(holder, self._seats.name_for(holder)) as client:
            act = act or await self._act_for(client, agent, action, timeout)
            question = Message(act, receiver=agent, content=content)
            answers = self._answers(client, question, timeout)
            if act == "subscribe" or LINES in request.headers.get("Accept", ""):
                return await stream(request, answers)
            last = [answer async for answer in answers if answer.act != "agree"][-1]
            return web.Response(body=bytes(last.content), content_type="application/json")

    async def _act_for(self, client: Client, agent: str, action: str, timeout: float) -> str:
        """The act with which an agent takes this content."""
        node = self._platform.node
        name = node.router.short(agent)
        acts: list[str] = []
        if cell := node.cells.get(name):
            acts = [act for act in ASKING if action in cell.blueprint.accepted(act, action)]
        elif node.network.home_of(name):
            try:
                handlers = (await client.ask("ams", Describe(agent=name), timeout=timeout)).handlers
            except AskError:  # its node is away, and a request can wait for it
                handlers = ()
            acts = [handler.act for handler in handlers if handler.content == action]
        return next((act for act in ASKING if act in acts), "request")

    async def _answers(
        self, client: Client, question: Message, timeout: float
    ) -> AsyncGenerator[Event]:
        """The answers up to the last. Closing this early sends `cancel`."""
        subscribing = question.performative == "subscribe"
        async with self._as_denial(client):
            with await client.converse(question, timeout=timeout) as exchange:
                while True:
                    answer = await exchange.next()
                    last = answer.act != "agree" and (answer.empty or not subscribing)
                    if last:
                        exchange.finish()
                    elif subscribing:
                        exchange.keep_open()
                    else:
                        exchange.renew(exchange.timeout)
                    content = _json(answer)
                    await flushed(self._platform)
                    if not (last and subscribing):
                        yield Event(answer.act, msgspec.Raw(content))
                    if last:
                        return

    @asynccontextmanager
    async def _as_denial(self, client: Client) -> AsyncIterator[None]:
        try:
            yield
        except AskError as error:
            await flushed(self._platform)
            status, act = _FAULTS.get(type(error), (502, "failure"))
            code, text = error.reason.code, str(error.reason)
            if isinstance(error, NoReply) and not client._port.guest:
                text += self._why_silent(error.agent)
            status = _STATUS.get(code, status)
            raise Denied(status, code or act, text, act=act, agent=str(error.agent)) from None

    def _why_silent(self, name: str) -> str:
        node = self._platform.node
        if (cell := node.cells.get(name)) and not cell.running:
            return f". It is {cell.failed or cell.life}" + (
                f": {cell.error}" if cell.failed else ""
            )
        home = node.network.home_of(name)
        away = any(other.name == home and not other.online for other in node.network.others())
        return f". Its node {home!r} is offline" if away else ""


def _json(answer: Answer) -> bytes:
    """An answer's content on one line. What came as JSON is not decoded on the way."""
    content = answer._mail.content
    if answer.act == "inform" and type(content) is Packed:
        return content.json.replace(b"\n", b" ")
    return to_json(answer.value())
