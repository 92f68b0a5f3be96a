"""Completes agents, acts, actions, fields and values from the live platform."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from adsum.acl import ACTS
from adsum.acl.parameters import TEXT_PARAMETERS
from adsum.cli.ask import handler_for
from adsum.cli.console.dialogue import COMMANDS, WORDS
from adsum.cli.display import one_line
from adsum.cli.fields import Fields
from adsum.cli.remote import Remote
from adsum.web.questions import ASKING

_PARAMETERS = ("receiver", "content", "sender", "reply-to", "reply-by", *TEXT_PARAMETERS)
_RECEIVER = re.compile(r":receiver\s+(?:\(set\s+)?(?:\(agent-identifier\s+:name\s+)?([^\s()]+)")
_BEFORE_NAME = re.compile(r"(:receiver|:reply-to|\(set|agent-identifier\s+:name)\s+$")

Choices = Iterable[tuple[str, str]]
"""Each word with a note on it."""


def _plain(words: Iterable[str], note: str = "") -> Choices:
    return [(word, note) for word in words]


class Completions(Completer):
    def __init__(self, remote: Callable[[], Remote]) -> None:
        self._remote = remote

    def get_completions(
        self, document: Document, complete_event: CompleteEvent
    ) -> Iterator[Completion]:
        text = document.text_before_cursor.lstrip()
        raw = text.startswith("(")
        word = re.split(r'[\s("]' if raw else r"\s", text)[-1]
        before = text[: len(text) - len(word)]
        try:
            choices = self._in_acl(before) if raw else self._in_short_form(before.split(), word)
        except ValueError, OSError:
            return
        for choice, note in dict(choices).items():
            if choice.startswith(word) and choice.isprintable():
                yield Completion(choice, -len(word), display_meta=one_line(note))

    def _agents(self) -> Choices:
        return [(one["name"], one["kind"]) for one in self._list("agents")]

    def _list(self, what: str) -> Any:
        return self._remote().ask("ams", f"list-{what}")[what]

    def _actions(self, manual: dict[str, Any], act: str | None) -> Choices:
        return [
            (handler["content"], handler["doc"].partition("\n")[0])
            for handler in manual["handlers"]
            if handler["content-schema"] and act in (None, handler["act"])
        ]

    def _in_short_form(self, words: list[str], word: str) -> Choices:
        if not words:
            return [*self._agents(), *_plain((*WORDS, *COMMANDS)), *_plain(ACTS, "act")]
        first = words[0]
        if first == "reply":
            return _plain(ACTS, "act") if len(words) < 3 else ()
        if first == "spawn" or (first == "move" and len(words) == 2):
            nodes = self._list("nodes")
            kinds = (kind for node in nodes for kind in node["classes"])
            return _plain(kinds if first == "spawn" else (node["name"] for node in nodes))
        act = first if first in ACTS else None
        if act or first in (*COMMANDS, "ask"):
            words = words[1:]
        if not words:
            return self._agents()
        manual = self._remote().manual(words[0])
        if len(words) == 1:
            return self._actions(manual, act)
        fields = _fields(manual, words[1], act)
        key, equals, _ = word.partition("=")
        if equals:
            return _plain(f"{key}={one}" for one in fields.choices(fields.slots().get(key, {})))
        given = {pair.partition("=")[0] for pair in words[2:]}
        slots = fields.slots().items()
        return [(f"{name}=", fields.label(slot)) for name, slot in slots if name not in given]

    def _in_acl(self, before: str) -> Choices:
        if before.strip() == "(":
            return _plain(ACTS)
        if _BEFORE_NAME.search(before):
            return self._agents()
        _, has_content, content = before.partition(":content")
        receiver = _RECEIVER.search(before)
        if not (has_content and receiver and content.count("(") > content.count(")")):
            return _plain(f":{name}" for name in _PARAMETERS)
        manual = self._remote().manual(receiver[1])
        if content.endswith("("):
            return self._actions(manual, None)
        frames = re.findall(r"\(([\w-]+)", content)
        fields = _fields(manual, frames[-1] if frames else "", None)
        return [(f":{name}", fields.label(slot)) for name, slot in fields.slots().items()]


def _fields(manual: dict[str, Any], action: str, act: str | None) -> Fields:
    return Fields(
        handler_for(manual, action, (act,) if act else (*ASKING, *ACTS))["content-schema"]
    )
