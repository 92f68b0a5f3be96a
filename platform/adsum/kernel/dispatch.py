"""From a mail to the handler that takes it, and from the handler's outcome to the answer."""

import logging
from functools import cache
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from adsum.acl import Message
from adsum.acl.content import ContentError, from_json, peek_name, read_content, read_reply
from adsum.kernel.asking import error_in
from adsum.kernel.blueprint import ANSWERS, Blueprint, Handler
from adsum.kernel.errors import ERRORS, AskError, Decline, Fail, Misunderstand, Refuse
from adsum.kernel.mail import Mail, Packed, Raw, pack, unpack
from adsum.kernel.router import NOTICES
from adsum.kernel.scope import Scope
from adsum_ontologies import Concept
from adsum_ontologies.common import Reason

if TYPE_CHECKING:
    from adsum.kernel.cell import Cell

log = logging.getLogger("adsum")

_OPEN_PROPOSALS = 10_000

Call = tuple[Handler, Any, Any]
"""A handler, its content, and for a proposal the other of job and offer."""


def resolve(cell: Cell, mail: Mail) -> Call | None:
    """The call that handles a mail. `None` if it needs none; `Decline` if it can have none."""
    blueprint, act = cell.blueprint, mail.act
    if act.endswith("-proposal") and (proposal := _open_proposal(cell, mail)):
        for content, other in (proposal, proposal[::-1]):
            if handler := blueprint.handler_for(act, type(content)):
                return handler, content, other
        if act == "reject-proposal" and None not in blueprint.by_class.get(act, ()):
            return None
    elif act == "accept-proposal" and "cfp" in blueprint.by_class:
        raise Fail(f"{cell.name} has no open proposal in this conversation", code="no-proposal")
    try:
        return (*_match(blueprint, mail), None)
    except ContentError as error:
        reason = error.reason
    if act in ERRORS:
        _unheard(cell, mail)
    elif act != "agree":
        decline = Refuse if reason.code in cell.agent._refusals else Misunderstand
        raise decline(reason.text, code=reason.code, args=reason.args)
    return None


def plain_call(blueprint: Blueprint, act: str, packed: Packed) -> tuple[Handler | None, Any]:
    """The short way for mail from another node. With no handler, `resolve` has to decide."""
    if handler := blueprint.plain_by_name.get((act, packed.name)):
        try:
            return handler, from_json(packed.json, handler.accepts)
        except ContentError:
            pass
    return None, packed


def _unheard(cell: Cell, mail: Mail) -> None:
    """Someone said no to an agent that has no handler for it. Answering could go on for ever."""
    try:
        said: object = error_in(mail, mail.sender)
    except AskError as unreadable:
        said = unreadable
    log.warning("%s has no handler for this %s from %s", cell.name, mail.act, said)
    if not cell.router.dead_letters.has(mail.cause):
        cell.router.discard(mail, _unsupported(cell.blueprint, mail).reason)


def _match(blueprint: Blueprint, mail: Mail) -> tuple[Handler, Any]:
    table = blueprint.by_class.get(mail.act)
    if not table:
        raise _unsupported(blueprint, mail)
    content, header = mail.content, mail.header
    if header is None and (handler := table.get(type(content))):
        return handler, content
    name = content.name if type(content) is Packed else mail.content_name
    if type(content) is Raw:
        content = content.data
        if isinstance(content, str):
            language = header.language if header else None
            if mail.act in ERRORS and Reason in table:
                return table[Reason], read_reply(mail.act, content, language, Reason)
            accepted = blueprint.accepted(mail.act)
            if str in table or None in table:
                name = _peek(content, language)
                if name not in blueprint.accepted(mail.act, name):
                    return table.get(str) or table[None], content
            if accepted:
                _check_ontology(blueprint, header)
                name = name or _peek(content, language)
                content = read_content(content, language, blueprint.accepted(mail.act, name))
    elif name is not None:
        kind = blueprint.accepted(mail.act, name).get(name)
        if kind is not None:
            if header is not None:
                _check_ontology(blueprint, header)
            if type(content) is Packed:
                content = from_json(content.json, kind)
            elif not isinstance(content, kind):
                content = from_json(pack(content).json, kind)  # type: ignore[union-attr]
    elif type(content) is Packed and str in table:
        content = unpack(content)
    kind = type(content)
    handler = table.get(kind) or blueprint.handler_for(mail.act, kind) or table.get(None)
    if handler is None:
        raise _unsupported(blueprint, mail)
    return handler, content


def _peek(text: str, language: str | None) -> str | None:
    try:
        return peek_name(text, language)
    except ContentError:
        return None


def _check_ontology(blueprint: Blueprint, header: Message | None) -> None:
    if header is None or not header.ontology or header.in_reply_to:
        return
    known = blueprint.ontologies
    if header.ontology.lower() not in map(str.lower, known):
        text = f"unknown ontology {header.ontology!r}; known: {', '.join(known) or 'none'}"
        raise ContentError(Reason(code="unsupported-value", args=("ontology",), text=text))


def _unsupported(blueprint: Blueprint, mail: Mail) -> ContentError:
    offered = "; ".join(
        f"{act} {', '.join(_name(kind) for kind in table)}"
        for act, table in blueprint.by_class.items()
    )
    got = mail.content_name or ("this content" if mail.content is not None else "no content")
    text = f"no handler for {mail.act} with {got}; accepted: {offered or 'nothing'}"
    if mail.act not in blueprint.by_class:
        return ContentError(Reason(code="unsupported-act", args=(mail.act,), text=text))
    return ContentError(Reason(code="unrecognised-value", args=("content",), text=text))


def _name(kind: type | None) -> str:
    return "anything" if kind is None else getattr(kind, "__wire_name__", kind.__name__)


def arguments(cell: Cell, mail: Mail, call: Call) -> list[Any]:
    handler, content, other = call
    values = {"content": content, "offer": other}
    if "message" in handler.parameters:
        known = content if other is None and isinstance(content, Concept) else None
        values["message"] = cell.router.message_of(mail, known)
    return [values[role] for role in handler.parameters]


def conclude(
    cell: Cell, scope: Scope, mail: Mail, handler: Handler, content: Any, result: Any
) -> None:
    """Send what a handler returned."""
    if scope.answered is mail or mail.act in NOTICES:
        return
    router = cell.router
    if type(result) is Message:
        reply = router.mail_of(result, cell.name, next(iter(result.receiver), mail.sender))
        reply.cause = mail.id
    else:
        if type(result) is not handler.result and handler.result is not Any:
            result = _as_declared(handler, result)
        if mail.act == "cfp":
            _keep_proposal(cell, mail, content, result)
        reply = router.answer(mail, ANSWERS.get(mail.act, "inform"), result, cell.name)
    if cell.keeper is None:
        router.post(reply)
    else:
        cell.keeper.send(reply)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _as_declared(handler: Handler, result: Any) -> Any:
    try:
        return _adapter(handler.result).validate_python(result)
    except ValueError:
        wanted = getattr(handler.result, "__name__", handler.result)
        raise TypeError(
            f"{handler.label} returned {type(result).__name__}, but the result must be {wanted}"
        ) from None


def decline(cell: Cell, scope: Scope, mail: Mail, error: BaseException) -> None:
    """Tell the sender that its mail was not handled."""
    router = cell.router
    if isinstance(error, Decline):
        act, reason = error.act, error.reason
        if act == "refuse" and mail.act == "propose":
            act = "reject-proposal"
        elif act == "not-understood":
            router.discard(mail, reason)
    else:
        cell.report(scope, error)
        act, reason = "failure", Reason(code="internal-error", text=cell.error or "")
        router.discard(mail, reason)
        if mail.guest:  # an exception's text can hold what only the operator may see
            reason = Reason(code="internal-error", text=f"{scope.label} failed")
    told = mail.act not in NOTICES
    answers = [router.answer(mail, act, reason, cell.name)] if told else []
    if cell.keeper is not None:
        cell.keeper.save(mail, answers)
    elif told:
        router.post(answers[0])


def _proposal_key(mail: Mail) -> str:
    return f"proposal {mail.sender} {mail.conversation}"


def _keep_proposal(cell: Cell, cfp: Mail, job: Any, offer: Any) -> None:
    """Remember what was offered, so that an acceptance cannot change it."""
    if offer is None:
        raise Refuse(f"{cell.name} makes no proposal")
    packed = [pack(part) for part in (job, offer)]
    parts = [(p.json, p.name, p.ontology) if type(p) is Packed else (b"null",) for p in packed]
    cell.note(_proposal_key(cfp), parts)
    if cell.notes and len(cell.notes) > _OPEN_PROPOSALS:
        cell.note(next(key for key in cell.notes if key.startswith("proposal ")), None)


def _open_proposal(cell: Cell, mail: Mail) -> tuple[Any, Any] | None:
    parts = cell.notes.get(_proposal_key(mail)) if cell.notes else None
    if parts is None:
        return None
    job, offer = (Packed(*part) for part in parts)
    known = cell.blueprint.accepted(mail.act) | cell.blueprint.accepted("cfp")
    task = unpack(job, known.get(job.name or "", Any))
    return task, unpack(offer, known.get(offer.name or "", Any), type(task))


def close_proposal(cell: Cell, mail: Mail) -> None:
    """Forget a proposal once the verdict on it has been dealt with."""
    if cell.notes and _proposal_key(mail) in cell.notes:
        cell.note(_proposal_key(mail), None)
