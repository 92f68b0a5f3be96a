"""Reads what a person types: raw ACL, or a short form."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from json import JSONDecoder
from typing import Any

from adsum.acl import ACTS, Message, string
from adsum.cli.ask import handler_for
from adsum.cli.fields import Fields, encode
from adsum.web.questions import ASKING

Manuals = Callable[[str], dict[str, Any]]

_PAIR = re.compile(r"[\w.@-]+=")
_WORD = re.compile(r"""(?:[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*"|'[^']*')++(?!\S)""")
_USUAL_ANSWER = {"cfp": "propose", "propose": "accept-proposal"}


@dataclass(frozen=True)
class Draft:
    """A message to send. Typed content goes beside it, as a wire name and JSON."""

    message: Message
    concept: str | None = None
    json: bytes = b""


def first_word(text: str) -> tuple[str, str]:
    word, *rest = text.split(None, 1) or [""]
    return word, "".join(rest).strip()


def words(text: str) -> Iterator[str]:
    """Split as a shell does, except that a value in JSON needs no quotes."""
    while text := text.lstrip():
        pair = _PAIR.match(text)
        if pair and text.startswith(("[", "{"), pair.end()):
            try:
                end = JSONDecoder().raw_decode(text, pair.end())[1]
            except ValueError, RecursionError:
                raise ValueError(f"{pair[0]} is not followed by valid JSON") from None
            yield text[:end]
        elif word := _WORD.match(text):
            end = word.end()
            yield "".join(shlex.split(word[0]))
        else:
            raise ValueError(f"a quotation mark is not closed: {text}")
        text = text[end:]


def is_complete(text: str) -> bool:
    """Whether Enter should send this, rather than begin another line."""
    found = re.match(r"\s*(?:[\w.:@,#-]+\s+){0,3}(?=\()", text)
    return found is None or string.is_complete(text[found.end() :])


def question(text: str, manual_of: Manuals) -> Draft:
    """`(ACL)`, `[ask] AGENT ACTION KEY=VALUE…`, or `ACT AGENT[,AGENT…] CONTENT`."""
    if text.startswith("("):
        return Draft(string.decode(text))
    word, rest = first_word(text)
    act = word.lower() if word.lower() in ACTS else None
    agents, content = first_word(rest) if act or word == "ask" else (word, rest)
    receivers = [name for name in agents.split(",") if name]
    if not receivers or not (content or act):
        raise ValueError(f"{word!r} needs more, as in `AGENT ACTION KEY=VALUE`; try `help`")
    action, pairs = first_word(content)
    if re.fullmatch(r"[\w-]+", action):
        manual = manual_of(receivers[0])
        handler = handler_for(manual, action, (act,) if act else (*ASKING, *ACTS))
        if not act or handler["content-schema"] or _PAIR.match(pairs):
            json = b"".join(encode(Fields(handler["content-schema"]).read(words(pairs))))
            return Draft(Message(handler["act"], receiver=receivers), handler["content"], json)
    return Draft(Message(act or "request", receiver=receivers, content=_unquoted(content)))


def answer(to: Message, text: str) -> Draft:
    """`[ACT] [CONTENT | KEY=VALUE…]`, in reply to a message."""
    act, content = first_word(text)
    if act.lower() not in ACTS:
        act, content = _USUAL_ANSWER.get(to.performative, "inform"), text
    if _PAIR.match(content):
        content = b"".join(encode(Fields(None).read(words(content)))).decode()
    language = None if to.language == "json" else to.language
    if content.startswith(("{", "[")):
        language = "json"
    return Draft(to.reply(act, _unquoted(content), language=language))


def _unquoted(content: str) -> str | None:
    if len(content) > 1 and content[0] == content[-1] and content[0] in "\"'":
        return " ".join(shlex.split(content))
    return content or None
