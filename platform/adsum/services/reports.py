"""Describes agents and mail for the people who watch a platform."""

import inspect
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

from pydantic import PydanticUserError, TypeAdapter

from adsum.acl.content import ContentError, peek_name, read_content, redact
from adsum.kernel.blueprint import Handler, blueprint_of
from adsum.kernel.cell import Cell
from adsum.kernel.dead_letters import DeadLetter
from adsum.kernel.mail import Mail, Packed, Raw, unpack
from adsum.kernel.node import Node
from adsum.kernel.router import Router
from adsum.services.adverts import service_descriptions
from adsum_ontologies import Concept
from adsum_ontologies.concept import has_private, namesakes, result_type
from adsum_ontologies.control import AgentInfo, HandlerInfo, Letter, MailInfo, Manual

_READABLE = 100_000
_LETTERS = WeakKeyDictionary[DeadLetter, Letter]()


def agent_info(cell: Cell) -> AgentInfo:
    keeper = cell.keeper
    return AgentInfo(
        name=cell.name,
        kind=cell.kind,
        node=cell.node.name,
        state=cell.failed or cell.life.value,
        durable=cell.durable,
        mailbox=len(cell.box),
        turns=cell.turns,
        errors=cell.errors,
        step=(keeper and keeper.saved_place[0]) or None,
        last_error=cell.error,
    )


def manual(cell: Cell) -> Manual:
    kind = cell.blueprint.kind
    services = service_descriptions(getattr(cell.agent, "services", ()))
    return Manual(
        name=cell.name,
        kind=cell.kind,
        doc=_doc(kind),
        services=tuple(service.type or "" for service in services),
        handlers=_handlers(kind),
    )


@cache
def _handlers(kind: type) -> tuple[HandlerInfo, ...]:
    return tuple(map(_handler_info, blueprint_of(kind).handlers))


def _handler_info(handler: Handler) -> HandlerInfo:
    accepts = handler.accepts
    if accepts is None or not issubclass(accepts, Concept):
        content = "any" if accepts is None else "text" if accepts is str else "bytes"
        return HandlerInfo(act=handler.act, content=content, doc=_doc(handler.method))
    result = bool if handler.act == "query-if" else result_type(accepts)
    return HandlerInfo(
        act=handler.act,
        content=accepts.__wire_name__,
        ontology=accepts.__ontology__,
        doc=_doc(handler.method) or _doc(accepts),
        content_schema=_schema(accepts),
        result_schema=None if result is Any else _schema(result),
    )


def _doc(thing: Any) -> str:
    return inspect.cleandoc(thing.__doc__ or "")


def _schema(kind: Any) -> dict[str, Any] | None:
    try:
        return TypeAdapter(kind).json_schema()
    except PydanticUserError:
        return None


def mail_info(router: Router, mail: Mail) -> MailInfo:
    return MailInfo(
        act=mail.act,
        sender=str(mail.sender),
        receiver=str(mail.to),
        content=shown(router, mail),
        conversation=mail.conversation,
    )


def letter_info(node: Node, letter: DeadLetter) -> Letter:
    """Worked out once, since it means reading the content, and the dashboard keeps asking."""
    if letter not in _LETTERS:
        _LETTERS[letter] = Letter(
            number=letter.number,
            node=node.name,
            at=letter.at,
            mail=mail_info(node.router, letter.mail),
            reason=letter.reason,
        )
    return _LETTERS[letter]


def shown(router: Router, mail: Mail) -> Any:
    """A mail's content as JSON data, without private fields or bulk.

    Encoded content is read in order to find its private fields. If that fails, and it may have
    some, it is not shown.
    """
    content = mail.content
    if type(content) is not Packed and type(content) is not Raw:
        return redact(content)
    data = content.json if isinstance(content, Packed) else content.data
    hidden = f"[{mail.content_name or 'content'}: {len(data):,} bytes]"
    if len(data) > _READABLE or (isinstance(content, Raw) and isinstance(data, bytes)):
        return hidden
    if mail.content_name and not namesakes(mail.content_name):
        return hidden  # only a node that has its class knows which fields are private
    receiver = router.routes.get(mail.to)
    accepted = receiver.blueprint.accepted(mail.act) if isinstance(receiver, Cell) else {}
    kind = accepted.get(mail.content_name or "", Any)
    text = data.decode() if isinstance(data, bytes) else data
    try:
        value = unpack(content, kind) if isinstance(content, Packed) else _read(mail, text)
    except ContentError:
        value = text
    if isinstance(value, Concept):
        return redact(value)
    return hidden if has_private(text) else redact(value)


def _read(mail: Mail, text: str) -> Any:
    """Raw content as a concept if it is one that has private fields; otherwise as it is."""
    language = mail.header.language if mail.header else None
    name = peek_name(text, language) if has_private(text) else None
    kinds = namesakes(name) if name else []
    return read_content(text, language, {name or "": kinds[0]}) if len(kinds) == 1 else text
