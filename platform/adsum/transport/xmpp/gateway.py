"""The gateway: XMPP's messages as mail, and mail as XMPP's messages."""

import asyncio
import contextlib
import logging
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache, partial
from pathlib import Path
from typing import Self
from xml.etree.ElementTree import Element

import msgspec

from adsum.acl import AID, Message
from adsum.kernel.mail import Mail, Raw
from adsum.kernel.router import AMS, NOTICES
from adsum.runtime import Platform
from adsum.services.df import DF
from adsum.transport.foreign import Border, Impostor
from adsum.transport.listening import is_loopback
from adsum.transport.xmpp import stanzas
from adsum.transport.xmpp.addresses import Addresses, bare, checked, domain_of
from adsum.transport.xmpp.connection import Connection, Login
from adsum.transport.xmpp.conversations import Conversations
from adsum.transport.xmpp.outbox import Outbox
from adsum.transport.xmpp.presence import AccountPresence, ComponentPresence
from adsum.transport.xmpp.stanzas import AGENT, MAX_STANZA, Fields
from adsum_ontologies.common import Reason

log = logging.getLogger("adsum")

_STANZA_ID = re.compile(r"(.+) ([0-9a-f]{1,16}) ([^ @]+)")
"""A mail's act, id and sender."""
_DOMAINS = 10_000
_BACKLOG = 64 << 20
_OVERHEAD = 1000
_DRAIN = 2.0
_RETRY = (0.1, 5.0)


@lru_cache(maxsize=64)
def _in_json(act: str) -> Message:
    return Message(act, language="json")


class Xmpp:
    """An XMPP gateway: `await platform.use(Xmpp(platform, "agents.localhost", secret))`.

    An `address` such as `adsum@localhost` is an ordinary account that all agents share; any other
    is a component. `server` is `HOST:PORT`. Mail goes to the server's own domain, to `domains`,
    and to those that have written first. `ca` is a file of certificates to trust, and `max_size`
    the bytes that the server allows a stanza. With `hidden`, an account is offline to others,
    so that the server keeps its mail, until `appear()`.
    """

    def __init__(
        self,
        platform: Platform,
        address: str,
        secret: str,
        *,
        server: str | None = None,
        domains: Iterable[str] = (),
        ca: str | Path | None = None,
        max_size: int = MAX_STANZA,
        behind_proxy: bool = False,
        hidden: bool = False,
    ) -> None:
        self._platform = platform
        router = self._router = platform.node.router
        self.addresses = Addresses(address)
        own, shared = self.addresses.own, self.addresses.shared
        self._login = Login.of(own, secret, server, None if ca is None else str(ca))
        home = domain_of(own) if shared else own.partition(".")[2]
        listed = (domains,) if isinstance(domains, str) else domains
        self._domains = {home, *(domain_of(checked(domain)) for domain in listed)}
        if not secret:
            raise ValueError(f"{own} needs its secret: use --xmpp-secret-file or ADSUM_XMPP_SECRET")
        if router.platform.lower() in self._domains:
            raise ValueError(f"{router.platform!r} is an XMPP domain; use another --name")
        if not shared and (ca is not None or not (behind_proxy or is_loopback(self._login.host))):
            raise ValueError(
                "a component's connection has no TLS: keep its server on loopback, use"
                " --behind-proxy on a private network, or use an ordinary account"
            )
        self._max_size, self._hidden = max_size, hidden
        self._talk = Conversations(own)
        self._backlog = Counter[str]()

    async def __aenter__(self) -> Self:
        platform = self._platform
        self.border = Border(self._router)
        outbox = self._outbox = Outbox(self.border, self.addresses.own, self._prepare)
        self._presence = (
            AccountPresence(platform, outbox.write, shown=not self._hidden)
            if self.addresses.shared
            else ComponentPresence(platform, outbox.write, self.addresses)
        )
        self._router.finders.append(self._find)
        try:
            await self._connect()
        except BaseException:
            self._router.finders.remove(self._find)
            raise
        platform.node.observers.append(self._presence)
        self._tasks = [
            platform.node.start_task(self._stay_connected(), "xmpp"),
            platform.node.start_task(self._presence.run(), "xmpp presence"),
        ]
        await outbox.drain()
        return self

    def appear(self) -> None:
        """End `hidden`."""
        if isinstance(self._presence, AccountPresence):
            self._presence.shown = True
            self._presence.announce()

    async def __aexit__(self, *exception: object) -> None:
        self.border.close()
        self._platform.node.observers.remove(self._presence)
        self._presence.close()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN):
                await self._outbox.drain()
        for task in self._tasks:
            task.cancel()
        self._router.finders.remove(self._find)
        self._connection.abort("the platform stopped")
        self._outbox.disconnected("the platform stopped", stopping=True)
        await asyncio.wait(self._tasks)

    async def _connect(self) -> None:
        connection = self._connection = Connection(self._login, self._receive)
        try:
            await connection.open()
        except asyncio.CancelledError:
            connection.abort("the platform stopped")
            raise
        self._outbox.connected(connection)
        self._presence.announce()

    async def _stay_connected(self) -> None:
        while True:
            await self._connection.ended()
            cause, delay = self._connection.cause, _RETRY[0]
            log.warning("lost the XMPP server (%s), and will keep trying", cause)
            self._outbox.disconnected(cause)
            while self._connection.cause:
                await asyncio.sleep(delay)
                delay = min(2 * delay, _RETRY[1])
                try:
                    await self._connect()
                except OSError as error:
                    if cause != (cause := self._connection.cause):
                        log.warning("%s", error)
            log.info("the XMPP server is back")

    # Outwards

    def _find(self, name: str) -> Outbox | None:
        return self._outbox if "@" in name and domain_of(name) in self._domains else None

    def _prepare(self, mail: Mail) -> bytes | None:
        """A mail as a stanza. If it cannot be one, its sender is told."""
        try:
            to = checked(mail.to)
            if bare(to) == self.addresses.own:
                raise ValueError("that is this platform's own account")
            message = self._outgoing(mail)
            if message is None:
                return None
            to, thread = self._talk.sending(mail, message, to)
            stanza_id = f"{mail.act} {mail.id:x} {mail.sender}"
            return self._write(message, stanza_id, mail.sender, to, thread)
        except (TypeError, ValueError) as error:
            self.border.unwritable(mail, f"cannot send this to {mail.to}: {error}")
            return None

    def _outgoing(self, mail: Mail) -> Message | None:
        """As the border has it, but in JSON unless asked otherwise, and with XMPP's names."""
        header, raw = mail.header, type(mail.content) is Raw
        if not raw and mail.content is not None and not (header and header.language):
            header = header.replace(language="json") if header else _in_json(mail.act)
            mail = msgspec.structs.replace(mail, header=header)
        message = self.border.outgoing(mail)
        if message is None or not raw or header is None or header.receiver:
            return message
        text = mail.content.data  # the platform wrote this answer, in the question's language
        if mail.sender == AMS and mail.act == "failure":
            return message.replace(content=text, language=header.language)
        if isinstance(text, str) and message.performative == "inform":
            if mail.sender in (AMS, DF):
                text = self.addresses.in_answer(text, header.language, self._router.platform)
                return message.replace(content=text)
            if header.language is None and text.startswith('"'):  # text answers text
                return message.replace(content=msgspec.json.decode(text))
        return message

    def _write(self, message: Message, stanza_id: str, agent: str, to: str, thread: str) -> bytes:
        addresses, router = self.addresses, self._router
        if "@" in agent:
            raise ValueError("this platform does not relay for others")
        more = self._talk.mark(message)
        if message.reply_to:
            names = map(router.short, message.reply_to)
            more["reply-to"] = " ".join(n if "@" in n else addresses.of(n) for n in names)
        sender = None if addresses.shared else checked(addresses.of(agent))
        if sender is None:
            more[AGENT] = agent
        return stanzas.write(
            message, stanza_id, sender, to, more=more, thread=thread, limit=self._max_size
        )

    # Inwards

    def _receive(self, stanza: Element) -> bool:
        name, kind = stanzas.name_of(stanza), stanza.get("type")
        source = stanza.get("from") or self.addresses.own
        agent = self.addresses.agent_at(stanza.get("to", ""))
        if name == "message" and kind == "error":
            self._bounced(stanza, source)
        elif name == "message":
            self._message(stanza, source, agent)
        elif name == "presence" and kind in ("subscribe", "probe", "unsubscribe"):
            self._presence.asked(kind, bare(source), agent)
        elif name == "presence":
            if kind == "unavailable" and "@" in self._router.short(bare(source)):
                self._platform.directory.put(bare(source).casefold(), None)
        elif name == "iq" and stanza.get("id") == self._outbox.ping_id:
            self._outbox.ping_answered()
        else:
            return False
        return True

    def _bounced(self, stanza: Element, source: str) -> None:
        """An error stanza has the id of what it refuses, and comes from its receiver's side."""
        found = _STANZA_ID.fullmatch(stanza.get("id", ""))
        if found is None:
            return
        mail = self._outbox.sent(int(found[2], 16))
        if mail is None:  # a client or another server took its time
            mail = self._router.new_mail(found[1], found[3], bare(source), None)
        elif "@" not in mail.to or bare(source) not in (bare(checked(mail.to)), domain_of(mail.to)):
            return
        self._outbox.refused(mail, f"cannot deliver to {mail.to}: {stanzas.fault_in(stanza)}")

    def _message(self, stanza: Element, source: str, agent: str | None) -> None:
        body, fields = stanzas.parts_of(stanza)
        if not body and not fields.keys() - {stanzas.XMPP_THREAD}:
            return  # a typing notice, or a receipt
        if not self._talk.untangle(body, fields):
            text = "it answers a notice, and to answer it could go on for ever"
            self.border.unreadable(bare(source), agent or AMS, body.encode(), text)
            return
        sender = AID(bare(source))
        if self.addresses.shared:
            agent = fields.pop(AGENT, None if agent == self._connection.resource else agent)
        asked = self._talk.answered(fields, sender)
        if asked and (agent is None or agent.lower() == asked.sender.lower()):
            agent, sender = asked.sender, AID.of(asked.to)
        self._talk.heard(source, fields)
        if len(self._domains) < _DOMAINS:
            self._domains.add(domain_of(source))
        if agent in (AMS, DF) and body.lstrip().startswith("{"):
            body = self.addresses.in_question(body, sender)
        try:
            self._admit(stanzas.read(body, fields), sender, agent)
        except ValueError as error:
            self._turn_away(error, fields, source, agent)

    def _admit(self, message: Message, sender: AID, agent: str | None) -> None:
        """One stream has every agent's mail and answers, so a full mailbox cannot pause it."""
        if agent is None:
            how = f"the metadata {AGENT!r}" if self.addresses.shared else self.addresses.of("NAME")
            raise ValueError(f"name the receiver with {how}, such as df")
        weight = len(message.content or "") + _OVERHEAD
        if self._backlog[agent] + weight > _BACKLOG:
            raise ValueError(
                f"the mailbox of {agent} is full, and {_BACKLOG >> 20} MiB wait for it"
            )
        self._backlog[agent] += weight
        try:
            self.border.incoming(message, sender, AID(agent), partial(self._taken, agent, weight))
        except ValueError:
            self._taken(agent, weight)
            raise

    def _taken(self, agent: str, weight: int) -> None:
        self._backlog[agent] -= weight
        if not self._backlog[agent]:
            del self._backlog[agent]

    def _turn_away(self, error: ValueError, fields: Fields, source: str, agent: str | None) -> None:
        """Answer outside the router, to which an impostor's name would mean one of our own."""
        if not isinstance(error, Impostor):
            self.border.unreadable(bare(source), agent or AMS, b"", str(error))
        if fields.get("performative") in NOTICES or "@" not in source:
            return
        thread = stanzas.thread_field(fields)
        code = "unauthorised" if isinstance(error, Impostor) else "unrecognised-value"
        notice = Message(
            "failure",
            content=Reason(code=code, text=str(error)).model_dump_json(),
            language="json",
            conversation_id=fields.get(thread),
            in_reply_to=fields.get("reply-with"),
        )
        with contextlib.suppress(ValueError):  # its conversation's name alone is too long
            self._outbox.write(self._write(notice, "failure", AMS, source, thread))
