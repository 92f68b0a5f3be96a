"""`POST /api/agents/AGENT/ACTION`: an ask over HTTP."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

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
from adsum.web.bodies import LINES, Lines, checked_object, read_body, seconds
from adsum.web.guard import Denied, holder_of
from adsum.web.limits import MAX_BODY
from adsum.web.questions import ASKING
from adsum.web.seats import Seats

_STATUS = {
    "unknown-agent": 404,
    "unsupported-function": 404,
    "unauthorised": 403,
    "mailbox-full": 503,
}

Event = tuple[str, bytes]
"""An answer's act, and its content as JSON."""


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
        content = Packed(checked_object(await read_body(request, MAX_BODY)), action)
        holder = holder_of(request)
        async with self._seats.take(holder, self._seats.name_for(holder)) as client:
            act = act or await self._act_for(client, agent, action)
            question = Message(act, receiver=agent, content=content)
            async with aclosing(self._answers(client, question, timeout)) as answers:
                if act == "subscribe" or LINES in request.headers.get("Accept", ""):
                    return await _stream(request, answers)
                try:
                    while (answer := await anext(answers))[0] == "agree":
                        pass
                except AskError as error:
                    status, fault = _fault(error)
                    return web.json_response(fault, status=status)
                return web.Response(body=answer[1], content_type="application/json")

    async def _act_for(self, client: Client, agent: str, action: str) -> str:
        """The act with which an agent takes this content."""
        node = self._platform.node
        name = node.router.short(agent)
        acts: list[str] = []
        if cell := node.cells.get(name):
            acts = [act for act in ASKING if action in cell.blueprint.accepted(act, action)]
        elif node.network.home_of(name):
            try:
                handlers = (await client.ams.describe(name)).handlers
            except AskError:  # its node is away, and a request can wait for it
                handlers = ()
            acts = [handler.act for handler in handlers if handler.content == action]
        return next((act for act in ASKING if act in acts), "request")

    async def _answers(
        self, client: Client, question: Message, timeout: float
    ) -> AsyncGenerator[Event]:
        """Ends after the last answer or with an `AskError`. Closing it early sends `cancel`."""
        subscribing = question.performative == "subscribe"
        with await client.converse(question, timeout=timeout) as exchange:
            while True:
                answer = await exchange.next()
                content = _json(answer)
                ended = subscribing and answer.act == "inform" and answer.empty
                if ended or (answer.act != "agree" and not subscribing):
                    exchange.finish()
                elif subscribing:
                    exchange.keep_open()
                else:
                    exchange.renew()
                if ended:
                    return
                yield answer.act, content
                if answer.act != "agree" and not subscribing:
                    return


def _json(answer: Answer) -> bytes:
    """An answer's content. What came as JSON is not decoded on the way."""
    content = answer._mail.content
    if answer.act == "inform" and type(content) is Packed:
        return content.json
    return to_json(answer.value())


async def _stream(request: web.Request, answers: AsyncGenerator[Event]) -> web.StreamResponse:
    lines = Lines()
    await lines.prepare(request)
    try:
        async for act, content in answers:
            await lines.send({"act": act, "content": msgspec.Raw(content.replace(b"\n", b" "))})
    except AskError as error:
        await lines.send(_fault(error)[1])
    return lines


def _fault(error: AskError) -> tuple[int, dict[str, Any]]:
    kinds = {Refused: (409, "refuse"), NotUnderstood: (400, "not-understood")}
    status, act = (kinds | {NoReply: (504, "no-reply")}).get(type(error), (502, "failure"))
    reason = error.reason
    fault = {"act": act, "agent": str(error.agent), "code": reason.code, "text": str(reason)}
    return _STATUS.get(reason.code, status), fault
