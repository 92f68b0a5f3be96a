"""The kernel's own form of a message: one receiver, short names, and no encoding."""

import re
from typing import Any

from msgspec import Struct

from adsum.acl import Message
from adsum.acl.content import from_json, to_json
from adsum_ontologies import Concept
from adsum_ontologies.concept import find_concept, wire_names

MAX_ATTACHMENT = 1 << 30
"""Bytes of typed content, which links send in chunks when it does not fit one frame."""

PROTOCOLS = {
    "request": "fipa-request",
    "request-when": "fipa-request-when",
    "request-whenever": "fipa-request-whenever",
    "query-if": "fipa-query",
    "query-ref": "fipa-query",
    "subscribe": "fipa-subscribe",
    "cfp": "fipa-contract-net",
    "propose": "fipa-propose",
}
"""The protocol that each act opens, unless the sender names another."""

PROBE = "still-open"
"""Asks another node whether the stream with this `re` is still being served."""

_TOKEN = re.compile(r"ask-([0-9a-f]{1,16})")


class Raw(Struct, frozen=True, gc=False):
    """Content that its sender wrote as text or bytes."""

    data: str | bytes


class Packed(Struct, frozen=True, gc=False):
    """Typed content as JSON, on its way to the agent that knows which class to read it as."""

    json: bytes
    name: str | None = None
    ontology: str | None = None


class Mail(Struct, gc=False, eq=False):
    id: int
    act: str
    sender: str
    to: str
    content: Any
    """A live value, `Packed` or `Raw`."""
    at: float
    cause: int = 0
    """The mail that was being handled when this one was sent."""
    guest: bool = False
    """The sender is a participant, without the operator's rights."""
    wants: bool = False
    """The sender is waiting for answers with this mail's id as their `re`."""
    re: int | None = None
    header: Message | None = None
    """The other ACL parameters, where the sender set any."""
    stamp: tuple[int, int] | None = None
    """A stream and a position in it, by which a mail that is sent again is recognised."""
    replays: tuple[int, ...] | None = None
    """On an ask that a crash could repeat: the causes that its sender has not yet committed."""
    serial: int = 0
    """Its place in a durable mailbox."""

    @property
    def reply_with(self) -> str | None:
        if self.wants:
            return f"ask-{self.id:x}"
        return self.header.reply_with if self.header else None

    @property
    def conversation(self) -> str | None:
        if self.header and self.header.conversation_id:
            return self.header.conversation_id
        opener = self.id if self.wants else self.re
        return None if opener is None else f"ask-{opener:x}"

    @property
    def content_name(self) -> str | None:
        """The wire name of typed content."""
        if type(self.content) is Packed:
            return self.content.name
        return self.content.__wire_name__ if isinstance(self.content, Concept) else None


def asked_id(in_reply_to: str | None) -> int | None:
    """The id of the ask that a raw message answers, if it answers one."""
    found = _TOKEN.fullmatch(in_reply_to) if in_reply_to else None
    return int(found[1], 16) if found else None


def pack(content: Any) -> Packed | Raw | None:
    """Content in a form that can be stored or sent."""
    kind: type = type(content)
    if content is None or kind is Packed or kind is Raw:
        return content  # type: ignore[no-any-return]
    name, ontology = wire_names(kind)
    return Packed(to_json(content), name, ontology)


def unpack(packed: Packed, expected: Any = Any, near: type | None = None) -> Any:
    """Read packed content as `expected` or else, where that names no class, by its wire name."""
    if packed.name and getattr(expected, "__wire_name__", packed.name) != packed.name:
        expected = Any
    if expected is Any and packed.name:
        expected = find_concept(packed.name, packed.ontology, near) or Any
    return from_json(packed.json, expected)
