"""The content that starts an exchange: one concept, wrapped as its act requires."""

import re
from collections.abc import Mapping
from typing import Literal, cast

import pydantic_core

from adsum.acl import sl
from adsum.acl.content.errors import ContentError, problem, unreadable
from adsum.acl.content.json import from_json, to_json
from adsum.acl.content.sl_reader import from_term
from adsum.acl.content.sl_writer import aid_term, to_term
from adsum.acl.errors import ParseError, excerpt, suggestion
from adsum.acl.sl import Term, Variable
from adsum_ontologies import AID
from adsum_ontologies.concept import TYPE_KEY, Action, Concept

Language = Literal["json", "sl"]

ASKS_FOR_A_VALUE = ("query-ref", "subscribe", "inform-ref")

_LANGUAGES: dict[str, Language] = {
    "json": "json",
    "application/json": "json",
    **{f"{prefix}sl{profile}": "sl" for prefix in ("", "fipa-") for profile in ("", 0, 1, 2)},
}
_OPENERS: dict[str, Language] = {"{": "json", "[": "json", "(": "sl"}
_LEADING_TYPE = re.compile(r'\s*\{\s*"@type"\s*:\s*"([^"\\]*)"')
_TAKES_A_CONDITION = (
    "accept-proposal",
    "agree",
    "cfp",
    "propose",
    "reject-proposal",
    "request-when",
    "request-whenever",
)


def language_of(text: str | None, language: str | None) -> Language:
    """Which of the two languages a content is in. If none is named, its first character tells."""
    if language:
        if known := _LANGUAGES.get(language) or _LANGUAGES.get(language.lower()):
            return known
        raise problem(
            "unsupported-value",
            "language",
            text=f"the language {excerpt(language)!r} is not supported; use json or fipa-sl",
        )
    if guess := _OPENERS.get((text or "").lstrip()[:1]):
        return guess
    raise unreadable(
        'the content is neither JSON, as {"@type": "name", …}, nor SL, as ((name :slot value …))'
    )


def read_content(text: str, language: str | None, accepted: Mapping[str, type[Concept]]) -> Concept:
    """Read the concept in a content. `accepted` has the possible classes, by wire name."""
    if language_of(text, language) == "json":
        name = _json_name(text)
        return cast(Concept, from_json(text, accepted.get(name) or _look_up([name], accepted)[1]))
    frames = [unwrap(term) for term in read_expressions(text)]
    index, kind = _look_up(list(map(_frame_name, frames)), accepted)
    return cast(Concept, from_term(frames[index], kind))


def peek_name(text: str, language: str | None) -> str | None:
    """The wire name of the concept in a content, if one can be found."""
    if not language and text.lstrip()[:1] not in _OPENERS:
        return None
    try:
        if language_of(text, language) == "json":
            return _json_name(text)
        return _frame_name(unwrap(read_expressions(text)[0])).lower() or None
    except ContentError:
        return None


def write_content(content: Concept, language: str | None, *, act: str, actor: str) -> str:
    """Write a concept as the content of an `act`. `actor` is who would perform an action."""
    if language_of("{", language) == "json":
        return to_json(content).decode()
    term = to_term(content)
    is_action = isinstance(content, Action)
    if is_action or act == "request" or act in ASKS_FOR_A_VALUE:
        term = ("action", aid_term(AID.of(actor)), term)
    if act in ASKS_FOR_A_VALUE:
        term = ("iota", Variable("x"), ("result", term, Variable("x")))
    return sl.write((term, sl.TRUE) if is_action and act in _TAKES_A_CONDITION else (term,))


def read_expressions(text: str) -> tuple[Term, ...]:
    """The expressions of an SL content. Raises `ContentError`."""
    try:
        return sl.expressions(text)
    except ParseError as error:
        raise unreadable(f"the content is not valid SL: {error}") from None


def unwrap(term: Term) -> Term:
    """The frame inside `(action actor frame)` or `(iota ?x (result (action actor frame) ?x))`."""
    if (reference := sl.operands(term, *sl.REFERENCES)) and isinstance(reference[0], Variable):
        term = reference[1]
        if (result := sl.operands(term, "result")) and result[1] == reference[0]:
            term = result[0]
    action = sl.operands(term, "action")
    term = action[1] if action else term
    return (term,) if isinstance(term, str) else term


def _frame_name(frame: Term) -> str:
    return sl.as_text(frame[0]) if isinstance(frame, tuple) and sl.operator(frame) else ""


def _json_name(text: str) -> str:
    if leading := _LEADING_TYPE.match(text):
        return leading[1]
    try:
        data = pydantic_core.from_json(text.encode())
    except ValueError as error:
        raise unreadable(f"the content is not valid JSON: {error}") from None
    name = data.get(TYPE_KEY) if isinstance(data, dict) else None
    if not isinstance(name, str):
        raise unreadable('JSON content must be an object that names its "@type"')
    return name


def _look_up(names: list[str], accepted: Mapping[str, type[Concept]]) -> tuple[int, type[Concept]]:
    """The first of these names that is accepted, in any letter case: its index and its class."""
    if names[0] in accepted:
        return 0, accepted[names[0]]
    folded = {name.lower(): kind for name, kind in accepted.items()}
    for index, name in enumerate(names):
        if kind := folded.get(name.lower()):
            return index, kind
    if not names[0]:
        raise unreadable("the content names no action or concept")
    name = excerpt(names[0], 80)
    raise problem(
        "unsupported-function",
        name,
        text=f"{name} is not accepted here{suggestion(name, accepted)}; "
        f"accepted: {', '.join(sorted(accepted)) or 'nothing'}",
    )
