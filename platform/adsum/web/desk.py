"""Sends and receives raw ACL for someone outside the platform."""

import asyncio
import contextlib

from adsum.acl import Message
from adsum.acl.content import language_of, peek_name, to_json
from adsum.client import Client
from adsum.kernel.errors import AskError
from adsum.kernel.mail import PROTOCOLS, Mail, Packed
from adsum.kernel.router import AMS
from adsum.kernel.speaker import Speaker
from adsum.runtime import Platform
from adsum.services.df import DF
from adsum.web.limits import MAX_RECEIVERS
from adsum.web.questions import Questions, cancellation, with_identifiers
from adsum_ontologies.common import Reason

_WITHDRAWING = 1.0


class Desk:
    def __init__(self, platform: Platform, client: Client) -> None:
        self.questions = Questions()
        self.client = client
        self._platform = platform
        self._router = platform.node.router

    def completed(self, message: Message) -> Message:
        """A message with the parameters that its writer left out."""
        message, text = with_identifiers(message), message.content
        if not message.protocol and not message.in_reply_to:
            message = message.replace(protocol=PROTOCOLS.get(message.performative))
        if not isinstance(text, str) or not (name := peek_name(text, message.language)):
            return message
        language = message.language or {"json": "json", "sl": "fipa-sl"}[language_of(text, None)]
        ontology = message.ontology or self._ontology(message, name)
        return message.replace(language=language, ontology=ontology)

    def _ontology(self, message: Message, content: str) -> str | None:
        """The one under which its receivers know a content. Every AMS and DF is like ours."""
        found = set()
        for to in message.receiver:
            name = to.local if to.local in (AMS, DF) else self._router.short(to)
            cell = self._platform.node.cells.get(name)
            kind = cell.blueprint.accepted(message.performative).get(content) if cell else None
            found.add(kind.__ontology__ if kind else None)
        return found.pop() if len(found) == 1 else None

    async def send(self, message: Message) -> None:
        """Whatever goes wrong comes back as a `failure` from the AMS. The caller flushes."""
        if len(message.receiver) > MAX_RECEIVERS:
            text = f"a message may have {MAX_RECEIVERS:,} receivers"
            return self.fail(message, Reason(code="bad-message", text=text))
        self.questions.sent(message)
        try:
            await Speaker.send(self.client, message)
        except AskError as error:
            reasons = {error.agent: error.reason}
            for name in map(self._router.short, message.receiver):
                if name not in reasons and self._router.find(name) is None:
                    reasons[name] = self._router.unknown(name, guest=self.client._port.guest)
            for reason in reasons.values():
                self.fail(message, reason)
        except ValueError as error:
            self.fail(message, Reason(code="bad-message", text=str(error)))

    def fail(self, message: Message, reason: Reason) -> None:
        """Answer a message that could not be sent."""
        start = message.content[:1000] if isinstance(message.content, str) else None
        brief = message.replace(receiver=(), reply_to=(), content=start)
        mail = self._router.mail_of(brief, self.client.name, AMS)
        self.client._port.push(self._router.answer(mail, "failure", reason, AMS))

    async def receive(self) -> tuple[Mail, Message] | None:
        """The next mail, and its ACL with typed content as JSON. `None` once the name is gone."""
        mail = await self.client._port.take()
        if mail is None:
            return None
        message = self._router.message_of(mail)
        if type(mail.content) is Packed:
            message = message.replace(content=mail.content.json.decode(), language="json")
        elif not isinstance(message.content, str | bytes | None):
            message = message.replace(content=to_json(message.content).decode(), language="json")
        self.questions.heard(message)
        return mail, message

    async def withdraw(self) -> None:
        """Cancel the open questions, and take the confirmations, lest they be dead letters."""
        inbox, due = self.client._port, 0
        questions, others = list(self.questions), []
        conversations = {question.conversation_id for question in questions}
        self.questions.clear()
        for question in questions:
            with contextlib.suppress(AskError):
                await Speaker.send(self.client, cancellation(question))
                due += 1
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_WITHDRAWING):
                while due and (mail := await inbox.take()):
                    if mail.conversation not in conversations:
                        others.append(mail)
                    elif mail.header and mail.header.in_reply_to is None:
                        due -= 1
        for mail in others:
            self.give_back(mail)

    def give_back(self, mail: Mail) -> None:
        text = f"{self.client.name} left, and may not have read this"
        self._router.bounce(mail, Reason(code="agent-ended", text=text))
