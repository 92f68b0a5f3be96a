"""The content of answers. In JSON it is the value; in SL it also repeats the question."""

from typing import Any

from adsum.acl import sl
from adsum.acl.content.errors import ContentError
from adsum.acl.content.json import from_json, to_json
from adsum.acl.content.questions import (
    ASKS_FOR_A_VALUE,
    Language,
    language_of,
    read_expressions,
    unwrap,
)
from adsum.acl.content.sl_reader import from_term
from adsum.acl.content.sl_writer import NULL, to_term
from adsum.acl.errors import excerpt
from adsum.acl.sl import Quoted, Term
from adsum_ontologies.common import Progress, Reason
from adsum_ontologies.management import APDescription

_CARRY_A_REASON = ("refuse", "failure", "not-understood", "reject-proposal")
_BARE_REASONS = (
    "unauthorised",
    "unexpected-argument-count",
    "already-registered",
    "not-registered",
)
_REASONS_WITH_NAMES = (
    "unsupported-act",
    "unexpected-act",
    "unsupported-value",
    "unrecognised-value",
    "unsupported-function",
    "missing-argument",
    "unexpected-argument",
    "missing-parameter",
    "unexpected-parameter",
    "unrecognised-parameter-value",
)
_UNSPECIFIED = "unspecified"
_UNKNOWN_ACTION: Term = ("action", ("agent-identifier", sl.Slot("name"), "unknown"), ("unknown",))
_LONGEST_ECHO = 1 << 16


def write_reply(
    act: str, value: object, language: str | None, *, question: str | None, question_act: str
) -> str | None:
    """The content of an `act` that answers, with `value`, the content `question`."""
    fallback: Language = "sl" if isinstance(value, Reason) and act != "inform" else "json"
    if (_language(question, language) or fallback) == "json":
        return None if value is None else to_json(value).decode()
    asked = _subject(question)
    if act == "inform":
        return sl.write([_statement(value, asked or _UNKNOWN_ACTION, question_act)])
    if isinstance(value, Reason):
        return sl.write([asked, _reason_term(value)] if asked else [_reason_term(value)])
    return sl.write([asked or _UNKNOWN_ACTION, sl.TRUE if value is None else to_term(value)])


def read_reply(
    act: str, text: str | None, language: str | None, expected: Any, *, question: str | None = None
) -> Any:
    """The value in an answer: the inverse of `write_reply`.

    Only a result or a proposal can raise `ContentError`. `question` is needed only to read the
    answer to a query-if that is itself a `(not …)`.
    """
    syntax = _language(text, language) if text else None
    if act in _CARRY_A_REASON:
        return _read_reason(text or "", syntax or _language(text, None))
    if act == "agree":
        return _read_progress(text or "", syntax)
    if expected is None or expected is type(None):
        return None
    if not text:
        return from_json(to_json(text), expected)
    if syntax == "json":
        return from_json(text, expected)
    if syntax is None:  # Plain text from a foreign agent, such as a price.
        return text if expected in (Any, str) else from_term(text, expected)
    terms = read_expressions(text)
    if act != "inform":
        has_terms = len(terms) > 1 and terms[-1] != sl.TRUE
        return from_term(terms[-1] if has_terms else unwrap(terms[0]), expected)
    return from_term(_stated_value(terms[0], expected, _subject(question)), expected)


def _language(text: str | None, language: str | None) -> Language | None:
    try:
        return language_of(text, language)
    except ContentError:
        return None


def _subject(question: str | None) -> Term | None:
    """What a question is about. A long action loses its arguments, to leave room for the answer."""
    if not question:
        return None
    try:
        subject = read_expressions(question)[0]
    except ContentError:
        return None
    if len(question) > _LONGEST_ECHO and (action := sl.operands(subject, "action")):
        return ("action", action[0], (sl.operator(action[1]) or "unknown",))
    return subject


def _statement(value: object, asked: Term, question_act: str) -> Term:
    if question_act in ("query-if", "inform-if") and isinstance(value, bool):
        return asked if value else ("not", asked)
    if question_act in ASKS_FOR_A_VALUE:
        return ("=", asked, to_term(value))
    if value is None:
        return ("done", asked)
    return ("result", asked, to_term((value,) if isinstance(value, APDescription) else value))


def _stated_value(statement: Term, expected: Any, asked: Term | None) -> Term:
    if expected is bool and statement == asked:
        return sl.TRUE
    if stated := sl.operands(statement, "result", "="):
        return stated[1]
    if sl.operands(statement, "done", count=1):
        return NULL
    if expected is bool and not isinstance(statement, sl.Constant):
        return sl.FALSE if sl.operands(statement, "not", count=1) else sl.TRUE
    return statement


def _reason_term(reason: Reason) -> Term:
    if reason.args:
        return (reason.code, *reason.args)
    if reason.text and reason.code not in _BARE_REASONS:
        return (reason.code, Quoted(reason.text))
    return reason.code


def _read_reason(text: str, syntax: Language | None) -> Reason:
    try:
        if syntax == "json":
            reason: Reason = from_json(text, Reason)
            return reason
        if syntax == "sl":
            return _reason(read_expressions(text)[-1])
    except ContentError, UnicodeError:
        pass
    return Reason(code=_UNSPECIFIED, text=excerpt(text, 4096).encode(errors="replace").decode())


def _reason(term: Term) -> Reason:
    if isinstance(term, Quoted):
        return Reason(code=_UNSPECIFIED, text=str(term))
    if isinstance(term, str):
        return Reason(code=term)
    name = sl.operator(term)
    if not isinstance(term, tuple) or name in (None, "action"):
        return Reason(code=_UNSPECIFIED, text=sl.as_text(term))
    if undelivered := sl.operands(term, "mts-error"):
        return _reason(undelivered[1])
    if name in _REASONS_WITH_NAMES and name:
        if len(term) == 2 and isinstance(term[1], Quoted) and " " in term[1]:
            return Reason(code=name, text=str(term[1]))
        return Reason(code=name, args=tuple(map(sl.as_text, term[1:])))
    code = sl.as_text(term[0])
    if len(term) == 2 and (isinstance(term[1], Quoted) or name == "internal-error"):
        return Reason(code=code, text=sl.as_text(term[1]))
    return Reason(code=code, args=tuple(map(sl.as_text, term[1:])))


def _read_progress(text: str, syntax: Language | None) -> Progress | None:
    progress: Progress | None = None
    try:
        if syntax == "json":
            progress = from_json(text, Progress)
        elif syntax == "sl":
            progress = from_term(read_expressions(text)[-1], Progress)
    except ContentError:
        return None
    return progress
