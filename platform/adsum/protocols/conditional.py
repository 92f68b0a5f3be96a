"""fipa-request-when, and its repeating form: an action that waits for a condition."""

from collections.abc import AsyncIterator
from typing import Any

from adsum.acl import Message, sl
from adsum.acl.content import ContentError, read_content, to_term
from adsum.acl.errors import ParseError
from adsum.kernel.agent import BaseAgent
from adsum.kernel.asking import TIMEOUT
from adsum.kernel.errors import AskError, Fail, Misunderstand
from adsum.kernel.exchange import Exchange
from adsum.kernel.mail import Mail, Raw
from adsum.kernel.marks import on
from adsum.kernel.scope import SCOPE
from adsum.kernel.speaker import Speaker, To
from adsum.protocols.subscribe import Subscription
from adsum_ontologies import Action, Concept
from adsum_ontologies.concept import result_type

Condition = Concept | str
"""A predicate, or a formula in SL."""


class RequestingWhen(Speaker):
    def _conditional(self, act: str, to: To, action: Action[Any], when: Condition) -> Message:
        router = self._port.router
        name = router.short(to)
        condition = sl.expressions(when)[0] if isinstance(when, str) else to_term(when)
        return Message(
            act,
            receiver=name,
            content=sl.write([("action", to_term(router.aid(name)), to_term(action)), condition]),
            language="fipa-sl",
            ontology=action.__ontology__,
            protocol=f"fipa-{act}",
        )

    async def request_when[R](
        self, to: To, action: Action[R], condition: Condition, *, timeout: float = TIMEOUT
    ) -> R:
        """Have an action done once a condition holds. At the timeout, the request is cancelled."""
        message = self._conditional("request-when", to, action, condition)
        with await Speaker.converse(self, message, timeout=timeout) as exchange:
            exchange.on = None
            answer = await exchange.outcome()
        result: R = answer.value(result_type(type(action)))
        return result

    def request_whenever[R](
        self, to: To, action: Action[R], condition: Condition, *, timeout: float = TIMEOUT
    ) -> Subscription[R]:
        """Have an action done each time that a condition becomes true, and get its results."""
        message = self._conditional("request-whenever", to, action, condition)
        return Subscription(self, message, result_type(type(action)), timeout)


class Conditional[S = Any](BaseAgent[S]):
    """Answers `request-when` and `request-whenever` with the agent's own handlers.

    After each turn, the condition is put to `@on.query_if`. When it becomes true, the action is
    put to `@on.request`. Both come under the asker's name and with the asker's rights.
    """

    @on.request_when
    @on.request_whenever
    async def _when(self, message: Message) -> AsyncIterator[None]:
        cell, scope = self._port, SCOPE.get()
        asked = scope.mail
        assert asked is not None
        action, condition = self._parts(message)
        held = False
        while True:
            turn = cell.when(self._did_something)
            before, held = held, await self._holds(asked, condition)
            if held and not before:
                cell.router.post(self._as_asker(asked, "request", action, asked.id))
                if asked.act == "request-when":
                    scope.answered = asked
                    return
            await turn
        yield  # as a generator, this waits beside the turns and starts again after a restart

    def _parts(self, message: Message) -> tuple[str, str]:
        try:
            action, condition = (sl.write([part]) for part in sl.expressions(message.content))
            read_content(action, "fipa-sl", self._port.blueprint.accepted("request"))
        except (ContentError, ParseError) as error:
            raise Misunderstand(str(getattr(error, "reason", error))) from None
        except TypeError, ValueError:
            raise Misunderstand("the content must be an action and a condition, in SL") from None
        return action, condition

    def _did_something(self) -> bool:
        cell = self._port
        if cell.mail is not None:
            return cell.mail.act != "query-if"
        return not getattr(cell.holder, "streams", False)

    def _as_asker(self, asked: Mail, act: str, content: str, mail_id: int) -> Mail:
        mail = self._port.router.new_mail(act, asked.sender, asked.to, Raw(content))
        mail.id, mail.cause, mail.guest = mail_id, asked.id, asked.guest
        mail.wants, mail.header = (
            asked.wants,
            asked.header and asked.header.replace(performative=act),
        )
        return mail

    async def _holds(self, asked: Mail, condition: str) -> bool:
        cell = self._port
        query = self._as_asker(asked, "query-if", condition, cell.router.next_id())
        query.wants, query.header = True, Message("query-if", language="fipa-sl")
        with Exchange(cell, query, float("inf"), bool) as exchange:
            cell.router.post(query)
            try:
                answer = await exchange.outcome()
                return bool(answer.value(bool))
            except AskError as error:
                raise Fail(f"the condition cannot be checked: {error.reason}") from None
