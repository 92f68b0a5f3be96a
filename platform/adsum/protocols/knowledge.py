"""Answers SL queries from facts that an agent declares."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from adsum.acl import Message, logic, sl
from adsum.acl.content import ContentError, from_term, language_of, to_term
from adsum.acl.errors import ParseError
from adsum.kernel.agent import BaseAgent
from adsum.kernel.errors import Fail, Misunderstand
from adsum.kernel.mail import Raw
from adsum.kernel.marks import on
from adsum.kernel.scope import SCOPE
from adsum_ontologies import Concept


def _terms(statement: Concept | str) -> tuple[sl.Term, ...]:
    return sl.expressions(statement) if isinstance(statement, str) else (to_term(statement),)


@contextmanager
def _query_in(message: Message) -> Iterator[sl.Term]:
    try:
        if not isinstance(message.content, Concept | str):
            raise Misunderstand("a query needs content")
        if isinstance(message.content, str) and language_of("(", message.language) != "sl":
            raise Misunderstand("facts are queried in SL", code="unsupported-value")
        query = _terms(message.content)[0]
    except (ContentError, ParseError) as error:
        raise Misunderstand(str(getattr(error, "reason", error))) from None
    try:
        yield query
    except logic.QueryError as error:
        decline = Misunderstand if error.code == "malformed" else Fail
        raise decline(error.text, code=error.code) from None


class Knowledgeable[S = Any](BaseAgent[S]):
    """Answers any `query-if` or `query-ref` that it has no handler for, from its `facts`."""

    def facts(self) -> Iterable[Concept | str]:
        """Predicates, or ground formulas in SL. Whatever they do not say is false."""
        return ()

    def _known(self) -> list[sl.Term]:
        return [term for fact in self.facts() for term in _terms(fact)]

    @on.query_if
    async def _is_it_so(self, message: Message) -> bool:
        with _query_in(message) as formula:
            return logic.holds(formula, self._known())

    @on.query_ref
    async def _which(self, message: Message) -> Any:
        with _query_in(message) as reference:
            value = logic.answer(reference, self._known())
        question = SCOPE.get().mail
        if question is not None and type(question.content) is Raw:
            return message.reply("inform", sl.write([("=", reference, value)]))
        return from_term(value, Any)
