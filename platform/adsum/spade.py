"""Typed `ask` and DF calls for a SPADE agent: `class Buyer(AdsumMixin, spade.agent.Agent)`."""

import asyncio
import secrets
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, cast

from adsum.acl import AID, Message
from adsum.acl.content import ContentError, read_reply, write_content
from adsum.kernel.asking import TIMEOUT
from adsum.kernel.errors import ERRORS, Failed, NoReply
from adsum.kernel.router import AMS
from adsum.services.adverts import Offered, service_descriptions
from adsum.services.df import DF
from adsum.services.handles import Wanted, template_of
from adsum.transport.xmpp import stanzas
from adsum.transport.xmpp.addresses import Addresses, bare, checked
from adsum_ontologies import Action
from adsum_ontologies import management as m
from adsum_ontologies.common import Reason
from adsum_ontologies.concept import result_type

_Answer = tuple[str, str, str | None]
"""An act, its content and its language."""


class AdsumMixin:
    """Put it before `spade.agent.Agent`. The answers to its asks reach no behaviour."""

    adsum = "agents.localhost"
    """The gateway's address, as given to `adsum up --xmpp`."""
    adsum_max_size = stanzas.MAX_STANZA
    """The bytes that the server allows a stanza."""

    client: Any
    jid: Any
    _heard: Any = None

    @cached_property
    def df(self) -> RemoteDF:
        """The platform's yellow pages."""
        return RemoteDF(self)

    @cached_property
    def _asks(self) -> dict[str, tuple[set[str], asyncio.Queue[_Answer]]]:
        """By `reply-with`: who may answer, and what they have said."""
        return {}

    async def ask[R](self, to: str, action: Action[R], *, timeout: float = TIMEOUT) -> R:
        """Request of an agent of the platform or an XMPP address, and return the result.

        Raises an `adsum.AskError`. Each `agree` renews the deadline.
        """
        addresses, to = Addresses(self.adsum), str(to)
        address = checked(to if "@" in to else addresses.of(to))
        token, answers = f"ask-{secrets.token_hex(8)}", asyncio.Queue[_Answer]()
        question = Message(
            "request",
            content=write_content(action, "json", act="request", actor=to),
            language="json",
            ontology=action.__ontology__,
            protocol="fipa-request",
            conversation_id=token,
            reply_with=token,
        )
        try:
            self._send(question, address)
        except (ConnectionError, ValueError) as error:
            raise Failed(to, Reason(code="internal-error", text=str(error))) from None
        self._asks[token] = {bare(address), bare(addresses.of(AMS))}, answers
        try:
            act = "agree"
            while act == "agree":
                async with asyncio.timeout(timeout):
                    act, text, language = await answers.get()
        except (TimeoutError, asyncio.CancelledError) as error:
            if self.client.transport is not None:
                self._send(Message("cancel", conversation_id=token), address)
            if isinstance(error, asyncio.CancelledError):
                raise
            text = f"no reply within {timeout:g} s; the outcome is unknown"
            raise NoReply(to, Reason(code="timeout", text=text)) from None
        finally:
            del self._asks[token]
        try:
            value = read_reply(act, text, language, result_type(type(action)))
        except ContentError as error:
            text = f"its answer could not be read: {error.reason}"
            raise Failed(to, Reason(code="unreadable-reply", text=text)) from None
        if act in ERRORS:
            raise ERRORS[act](to, value)
        return cast("R", value)

    def _send(self, message: Message, address: str) -> None:
        client, addresses, more = self.client, Addresses(self.adsum), {}
        if client is None or client.transport is None:
            raise ConnectionError(f"{self.jid} is not connected")
        if self._heard is not client:
            self._heard = client
            client.add_event_handler("message_error", self._bounced)
        if addresses.shared and (agent := addresses.agent_at(address)):
            address, more = addresses.own, {stanzas.AGENT: agent}
        stanza_id = message.reply_with or message.performative
        limit = self.adsum_max_size
        client.send(stanzas.write(message, stanza_id, None, address, more=more, limit=limit))

    def _bounced(self, stanza: Any) -> None:
        text = f"cannot deliver to {stanza['from']}: {stanzas.fault_in(stanza.xml)}"
        reason = Reason(code="internal-error", text=text).model_dump_json()
        self._answered(stanza["id"], stanza["from"], ("failure", reason, "json"))

    def _answered(self, token: str, sender: Any, answer: _Answer) -> bool:
        allowed, answers = self._asks.get(token, ((), None))
        if answers is None or sender.bare not in allowed:
            return False
        answers.put_nowait(answer)
        return True

    def dispatch(self, msg: Any) -> Any:
        answer = msg.get_metadata("performative"), msg.body, msg.get_metadata("language")
        if self._answered(msg.thread, msg.sender, answer):
            return []
        return super().dispatch(msg)  # type: ignore[misc]


class RemoteDF:
    """The calls of an Adsum agent's `df`. Names are addresses, for `ask` or for a `Message`."""

    def __init__(self, agent: AdsumMixin) -> None:
        self._agent = agent

    async def search(
        self, wanted: Wanted = None, *, limit: int = -1
    ) -> tuple[m.DFAgentDescription, ...]:
        """The entries that match a service's type or a template."""
        constraints = m.SearchConstraints(max_results=limit)
        search = m.Search(template=template_of(wanted), constraints=constraints)
        return cast("tuple[m.DFAgentDescription, ...]", await self._agent.ask(DF, search))

    async def find(self, wanted: Wanted = None, *, limit: int = -1) -> list[AID]:
        """Just the addresses."""
        return [entry.name for entry in await self.search(wanted, limit=limit) if entry.name]

    def _entry(self, services: tuple[Offered, ...], lease: float | None) -> m.DFAgentDescription:
        return m.DFAgentDescription(
            name=AID(self._agent.jid.bare),
            services=service_descriptions(services),
            lease_time=None if lease is None else datetime.now(UTC) + timedelta(seconds=lease),
        )

    async def register(self, *services: Offered, lease: float | None = None) -> None:
        """List this agent, for `lease` seconds or until it goes offline."""
        agent = self._agent
        await agent.ask(DF, m.Register(description=self._entry(services, lease)))
        # A server tells whoever had a directed presence when its sender leaves.
        agent.client.send_presence(pto=bare(Addresses(agent.adsum).of(DF)))

    async def modify(self, *services: Offered, lease: float | None = None) -> None:
        """Replace this agent's entry, which is also how a lease is renewed."""
        await self._agent.ask(DF, m.Modify(description=self._entry(services, lease)))

    async def deregister(self) -> None:
        await self._agent.ask(DF, m.Deregister(description=self._entry((), None)))
