"""The `proxy` and `propagate` acts, and fipa-brokering and fipa-recruiting on top of `proxy`."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from adsum.acl import AID, Message, string
from adsum.acl.content import read_reply, to_json
from adsum.acl.errors import ParseError
from adsum.kernel.agent import BaseAgent
from adsum.kernel.asking import TIMEOUT
from adsum.kernel.errors import ERRORS, AskError, Fail, Misunderstand
from adsum.kernel.marks import on
from adsum.kernel.speaker import Speaker, To
from adsum.protocols.request import Replies
from adsum.protocols.subscribe import Subscribing, Subscription
from adsum.services.handles import DFHandle, Wanted, template_of
from adsum_ontologies import Action, Concept
from adsum_ontologies.concept import result_type
from adsum_ontologies.interaction import Forward, Proxied, Relayed

_SEEN = 10_000
_SLACK = 5.0


def _forward(wanted: Wanted, act: str, content: Concept, **options: Any) -> Forward:
    text, ontology = to_json(content).decode(), content.__ontology__
    embedded = Message(act, content=text, language="json", ontology=ontology)
    return Forward(wanted=template_of(wanted), message=string.encode(embedded), **options)


def _embedded(forward: Forward) -> Message:
    try:
        return string.decode(forward.message).replace(reply_to=(), in_reply_to=None)
    except ParseError as error:
        raise Misunderstand(f"the embedded message is not ACL: {error}") from None


class Delegating(Subscribing):
    def _proxy(self, to: To, protocol: str, forward: Forward) -> Subscription[Proxied | Relayed]:
        receiver = self._port.router.short(to)
        message = Message("proxy", receiver=receiver, content=forward, protocol=protocol)
        return Subscription(self, message, Proxied | Relayed, TIMEOUT)

    async def ask_through[R](
        self,
        broker: To,
        wanted: Wanted,
        action: Action[R],
        *,
        limit: int = 100,
        within: float = TIMEOUT,
    ) -> Replies[R]:
        """Have a broker request an action of the agents that match, and relay their answers."""
        forward = _forward(wanted, "request", action, limit=limit, within=within)
        replies, expected = Replies[R](), result_type(type(action))
        async with self._proxy(broker, "fipa-brokering", forward) as updates:
            updates.expire_in(within + _SLACK)
            async for update in updates:
                if isinstance(update, Relayed):
                    name = self._port.router.short(update.agent)
                    value = read_reply(update.act, update.content, update.language, expected)
                    if update.act in ERRORS:
                        replies.errors[name] = ERRORS[update.act](name, value)
                    else:
                        replies.results[name] = value
        return replies

    async def recruit(
        self, broker: To, wanted: Wanted, action: Action[Any], *, limit: int = 100
    ) -> tuple[AID, ...]:
        """Have a broker pass a request on, and say to whom. Their answers come here as mail."""
        forward = _forward(wanted, "request", action, limit=limit)
        async with self._proxy(broker, "fipa-recruiting", forward) as updates:
            updates.expire_in(TIMEOUT)
            told = [update async for update in updates if isinstance(update, Proxied)]
        return told[0].agents

    async def propagate(self, to: To, wanted: Wanted, news: Concept, *, hops: int = 1) -> None:
        """Tell an agent something that it passes on to the agents that match, `hops` deep."""
        router = self._port.router
        message = Message(
            "propagate",
            receiver=router.short(to),
            content=_forward(wanted, "inform", news, hops=hops),
            conversation_id=f"propagate-{router.next_id():x}",
        )
        await Speaker.send(self, message)


async def _matching(agent: Any, forward: Forward, but: str | None) -> list[AID]:
    found = await DFHandle(agent, "df").find(forward.wanted, limit=forward.limit + 2)
    return [name for name in found if name not in (agent.aid, but)][: forward.limit]


class Broker[S = Any](BaseAgent[S], Subscribing):
    """Passes a message on to the agents that match, with only a participant's rights."""

    @on.start
    def _humble(self) -> None:
        self._port.guest = True

    @on.proxy
    async def _pass_on(
        self, forward: Forward, message: Message
    ) -> AsyncIterator[Proxied | Relayed]:
        embedded = _embedded(forward)
        agents = await _matching(self, forward, message.sender)
        if not agents:
            raise Fail("no agent matches", code="no-match")
        if message.protocol != "fipa-brokering":
            recruits = message.protocol == "fipa-recruiting"
            reply_to = (message.reply_to or message.sender or ()) if recruits else ()
            conversation = embedded.conversation_id or message.conversation_id
            await self.send(
                embedded.replace(receiver=agents, reply_to=reply_to, conversation_id=conversation)
            )
            yield Proxied(agents=tuple(agents))
            return
        asks = [asyncio.ensure_future(self._relay(a, embedded, forward.within)) for a in agents]
        try:
            yield Proxied(agents=tuple(agents))
            for answer in asyncio.as_completed(asks):
                yield await answer
        finally:
            for ask in asks:
                ask.cancel()

    async def _relay(self, agent: AID, embedded: Message, within: float) -> Relayed:
        try:
            with await self.converse(embedded.replace(receiver=agent), timeout=within) as exchange:
                answer = await exchange.outcome()
            act, content, language = answer.act, answer.message.content, answer.message.language
        except AskError as error:
            act, content, language = "failure", error.reason, None
        if not isinstance(content, str | None):
            content, language = to_json(content).decode(), "json"
        return Relayed(agent=agent, act=act, content=content, language=language)


class Propagating[S = Any](BaseAgent[S], Subscribing):
    """Takes the message in a `propagate` once, and passes the `propagate` on."""

    _propagated: dict[str | None, None] | None = None

    @on.propagate(concurrent=16)
    async def _propagate(self, forward: Forward, message: Message) -> None:
        seen = self._propagated = self._propagated or {}
        if message.conversation_id in seen:
            return
        if message.conversation_id is not None:
            seen[message.conversation_id] = None
        if len(seen) > _SEEN:
            del seen[next(iter(seen))]
        cell, guest = self._port, not self.sender_is_operator
        router, sender = cell.router, cell.router.short(message.sender)
        mails = [router.mail_of(_embedded(forward), sender, cell.name)]
        if forward.hops:
            further = forward.model_copy(update={"hops": forward.hops - 1})
            onward = Message("propagate", content=further, conversation_id=message.conversation_id)
            names = await _matching(self, forward, message.sender)
            mails += [router.mail_of(onward, cell.name, name) for name in names]
        for mail in mails:
            mail.guest = guest
            router.post(mail)
