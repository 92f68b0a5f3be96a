"""The ACL message."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from types import MappingProxyType
from typing import Any

from adsum_ontologies import AID

ACTS = (
    "accept-proposal",
    "agree",
    "cancel",
    "cfp",
    "confirm",
    "disconfirm",
    "failure",
    "inform",
    "inform-if",
    "inform-ref",
    "not-understood",
    "propagate",
    "propose",
    "proxy",
    "query-if",
    "query-ref",
    "refuse",
    "reject-proposal",
    "request",
    "request-when",
    "request-whenever",
    "subscribe",
)
"""FIPA's 22 communicative acts, in the order of their bit-efficient codes."""

_NONE: Mapping[str, str] = MappingProxyType({})


def _identifiers(names: str | Iterable[str]) -> tuple[AID, ...]:
    if type(names) is AID:
        return (names,)
    if type(names) is tuple and len(names) == 1 and type(names[0]) is AID:
        return (names[0],)
    return (AID.of(names),) if isinstance(names, str) else tuple(map(AID.of, names))


@dataclass(frozen=True, init=False, repr=False)
class Message:
    """An immutable FIPA-ACL message.

    `performative` is one of `ACTS` or an act of your own. `content` is text, bytes or a
    `Concept`. `user_defined` holds the `X-` parameters, without that prefix.
    """

    performative: str
    sender: AID | Any
    """`None` only in a message that has yet to be sent, so that handlers need not check."""
    receiver: tuple[AID, ...]
    content: Any
    reply_to: tuple[AID, ...]
    language: str | None
    encoding: str | None
    ontology: str | None
    protocol: str | None
    conversation_id: str | None
    reply_with: str | None
    in_reply_to: str | None
    reply_by: datetime | None
    user_defined: Mapping[str, str]

    def __init__(
        self,
        performative: str,
        *,
        sender: str | None = None,
        receiver: str | Iterable[str] = (),
        content: Any = None,
        reply_to: str | Iterable[str] = (),
        language: str | None = None,
        encoding: str | None = None,
        ontology: str | None = None,
        protocol: str | None = None,
        conversation_id: str | None = None,
        reply_with: str | None = None,
        in_reply_to: str | None = None,
        reply_by: datetime | None = None,
        user_defined: Mapping[str, str] = _NONE,
    ) -> None:
        if not performative:
            raise ValueError("a message needs a performative, such as 'inform'")
        values = {
            "performative": performative.lower(),
            "sender": sender if sender is None or type(sender) is AID else AID.of(sender),
            "receiver": _identifiers(receiver),
            "content": content,
            "reply_to": _identifiers(reply_to) if reply_to else (),
            "language": language,
            "encoding": encoding,
            "ontology": ontology,
            "protocol": protocol,
            "conversation_id": conversation_id,
            "reply_with": reply_with,
            "in_reply_to": in_reply_to,
            "reply_by": reply_by,
            "user_defined": MappingProxyType(dict(user_defined)) if user_defined else _NONE,
        }
        object.__setattr__(self, "__dict__", values)

    def replace(self, **changes: Any) -> Message:
        """A copy with some parameters changed."""
        values = self.__dict__ | changes
        if not _CHEAP_TO_REPLACE.issuperset(changes):
            return Message(**values)
        if (sender := changes.get("sender")) is not None and type(sender) is not AID:
            values["sender"] = AID.of(sender)
        if "receiver" in changes:
            values["receiver"] = _identifiers(changes["receiver"])
        copy = object.__new__(Message)
        object.__setattr__(copy, "__dict__", values)
        return copy

    def reply(self, performative: str, content: Any = None, **parameters: Any) -> Message:
        """An answer to this message, in its conversation, language and ontology."""
        inherited: dict[str, Any] = {
            "receiver": self.reply_to or self.sender or (),
            "language": self.language,
            "ontology": self.ontology,
            "protocol": self.protocol,
            "conversation_id": self.conversation_id,
            "in_reply_to": self.reply_with,
        }
        return Message(performative, content=content, **inherited | parameters)

    def __repr__(self) -> str:
        given = (
            f"{name}={value!r}"
            for name, value in vars(self).items()
            if name != "performative" and (value or (name == "content" and value is not None))
        )
        return f"Message({', '.join((repr(self.performative), *given))})"


_CHEAP_TO_REPLACE = frozenset(Message.__annotations__) - {
    "performative",
    "reply_to",
    "user_defined",
}
