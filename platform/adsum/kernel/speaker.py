"""Sending and asking, the same for an agent and for a client."""

import asyncio
from collections.abc import Coroutine
from datetime import datetime
from typing import Any

from adsum.acl import AID, Message
from adsum.kernel.asking import TIMEOUT, Ask, OnProgress, Pending, error_in, read
from adsum.kernel.endpoint import Port
from adsum.kernel.errors import ERRORS, AskError
from adsum.kernel.exchange import Exchange
from adsum.kernel.mail import Mail, Packed, Raw
from adsum.kernel.scope import SCOPE
from adsum_ontologies.concept import Action, result_type


class Speaker:
    _port: Port

    @property
    def name(self) -> str:
        """The name within this platform."""
        return self._port.name

    @property
    def aid(self) -> AID:
        """The full identifier, `name@platform`."""
        return self._port.router.aid(self._port.name)

    def now(self) -> datetime:
        """The time in UTC, by the virtual clock if there is one."""
        return self._port.router.clock.now()

    async def inform(self, to: To, content: Any, timeout: float = TIMEOUT) -> None:
        """Tell something, and wait only for room in the receiver's mailbox."""
        port = self._port
        router = port.router
        if type(content) not in router.shared:
            content = router.isolate(content)
        target = router.routes.get(to)  # type: ignore[arg-type]
        name = router.short(to) if target is None else target.name
        cause = SCOPE.get().cause
        mail = Mail(
            router.next_id(), "inform", port.name, name, content, router.now(), cause, port.guest
        )
        if (
            target is not None
            and port.keeper is None
            and (waiting := len(target.box)) < target.capacity
        ):
            router.traffic.record(mail)
            if waiting and target.keeper is None:
                target.box.append(mail)  # it has been roused already, and stores nothing
            else:
                target.push(mail)
            if waiting & _BURST == _BURST:
                await router.scheduler.give_way()
        else:
            await self._send(mail, timeout)

    async def send(self, message: Message, *, timeout: float = TIMEOUT) -> None:
        """Send raw ACL to each of its receivers. The platform fills in the sender.

        If some cannot be reached, the others still get it, and the first error is raised.
        """
        if not message.receiver:
            raise ValueError("the message has no receiver")
        port, scope = self._port, SCOPE.get()
        errors = []
        receivers = dict.fromkeys(message.receiver)
        for receiver in receivers:
            copy = message if len(receivers) <= _NAMED else message.replace(receiver=receiver)
            mail = port.router.mail_of(copy, port.name, receiver)
            mail.cause, mail.guest = scope.cause, port.guest
            if port.deferred and mail.re is not None and mail.act != "agree":
                port.deferred.pop(mail.re, None)
            if scope.mail is not None and _answers(message, mail, scope.mail):
                scope.answered = scope.mail
            try:
                await self._send(mail, timeout)
            except AskError as error:
                errors.append(error)
        if errors:
            raise errors[0]

    async def _send(self, mail: Mail, timeout: float) -> None:
        port = self._port
        router = port.router
        target = router.locate(mail)
        post = router.post if port.keeper is None else _nothing
        overtakes = mail.re is not None or mail.act == "cancel"
        if len(target.box) >= target.capacity and not overtakes:
            waiting = Pending(router, mail, timeout, SCOPE.get())
            try:
                waiting.wait_on(target)
                waiting.park(target, post)
                await waiting
            finally:
                waiting.close()
        else:
            post(mail)
        if port.keeper is not None:
            if mail.act == "agree" and mail.re is not None:
                router.post(mail)
            else:
                port.keeper.send(mail)

    def ask[R](
        self,
        to: To,
        action: Action[R],
        *,
        timeout: float = TIMEOUT,
        on_progress: OnProgress | None = None,
    ) -> Coroutine[Any, Any, R]:
        """Request an action and return its result, or raise an `AskError`.

        Each `agree` and each report of progress renews the timeout. Cancelling the call
        cancels the request.
        """
        return self._ask("request", to, action, None, timeout, on_progress)

    async def _ask(
        self,
        act: str,
        to: To,
        content: Any,
        expected: Any,
        timeout: float,
        on_progress: OnProgress | None = None,
        header: Message | None = None,
    ) -> Any:
        port, scope, kind = self._port, SCOPE.get(), type(content)
        router = port.router
        if kind not in router.shared:
            content = router.isolate(content)
        target = router.routes.get(to)  # type: ignore[arg-type]
        name = router.short(to) if target is None else target.name
        mail = Mail(
            router.next_id(),
            act,
            port.name,
            name,
            content,
            router.now(),
            scope.cause,
            port.guest,
            True,
            None,
            header,
        )
        if port.keeper is not None:
            await port.keeper.before_ask(mail, scope)
            target = None
        if target is None:
            target = router.locate(mail)
        ask = Ask(router, mail, timeout, scope)
        ask.on_progress = on_progress
        try:
            ask.wait_on(target)
            if len(target.box) < target.capacity:
                router.traffic.record(mail)
                target.push(mail)
            else:
                ask.park(target, router.post)
            await ask
        except asyncio.CancelledError:
            if port.replays_after_stop():
                ask.close()
            else:
                ask.abandon()
            raise
        except BaseException:
            ask.close()
            raise
        ask.close()
        reply = ask.reply
        if reply.act in ERRORS:
            raise error_in(reply, name)
        if type(reply.content) not in _ENCODED:
            return reply.content
        return read(reply, expected or result_type(kind), kind, content)

    async def converse(self, message: Message, *, timeout: float = TIMEOUT) -> Exchange:
        """Send a message to its one receiver, and return the exchange that collects the answers.

        This is how a protocol is written. The deadline runs from now until it is renewed.
        """
        port, scope = self._port, SCOPE.get()
        router = port.router
        (receiver,) = message.receiver
        mail = router.mail_of(message, port.name, receiver)
        mail.cause, mail.guest, mail.wants, mail.re = scope.cause, port.guest, True, None
        if port.keeper is not None:
            await port.keeper.before_ask(mail, None)
        target = router.locate(mail)
        exchange = Exchange(port, mail, timeout, type(message.content))
        try:
            exchange.wait_on(target)
        except AskError:
            exchange.finish()
            raise
        exchange.park(target, router.post)
        return exchange


To = str | Speaker
"""A receiver: a name, an `AID` or an agent."""

_BURST = 127
"""A sender gives way after this many. Longer bursts outlive the youngest garbage collection."""

_NAMED = 100
"""With more receivers, each copy names only its own: all names in all copies would be too many."""

_ENCODED = (Packed, Raw)


def _nothing(mail: Mail) -> None:
    """An agent with state waits for room at once, but its mail leaves when the turn commits."""


def _answers(message: Message, mail: Mail, question: Mail) -> bool:
    """Whether a handler's own message is its answer to the question that it is handling."""
    return (
        mail.act != "agree"
        and (mail.to == question.sender or bool(question.header and question.header.reply_to))
        and message.in_reply_to == question.reply_with
        and message.conversation_id == question.conversation
    )
