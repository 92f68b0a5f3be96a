"""Which message answers which, for agents that do not follow FIPA's rules on that.

SPADE's `make_reply` copies all of a message's metadata, and most agents then change only the body.
"""

from collections import OrderedDict
from typing import NamedTuple

from adsum.acl import Message
from adsum.kernel.mail import PROTOCOLS, Mail, asked_id
from adsum.kernel.router import NOTICES
from adsum.transport.xmpp.addresses import bare
from adsum.transport.xmpp.stanzas import THREAD, Fields, thread_field

_SENT_AS = "sent-as"
_NOT_COPIED = ("Adsum-Stamp", "last", "reason", "reply-to", "reply-by", "transfer-encoding")
_REMEMBERED = 50_000
_LONGEST = 256


class Asked(NamedTuple):
    act: str
    sender: str
    to: str


def _keep[K, V](recent: OrderedDict[K, V], key: K, value: V) -> None:
    recent[key] = value
    recent.move_to_end(key)
    if len(recent) > _REMEMBERED:
        recent.popitem(last=False)


class Conversations:
    def __init__(self, own: str) -> None:
        self._own = own
        self._asked = OrderedDict[str, Asked]()
        """Our asks, by `reply-with`."""
        self._callers = OrderedDict[tuple[str, str], tuple[str, str]]()
        """By account and conversation: the client that wrote, and where it put the conversation."""

    def sending(self, mail: Mail, message: Message, to: str) -> tuple[str, str]:
        """The address for a message, and the field for its conversation."""
        if mail.wants and message.reply_with:
            _keep(self._asked, message.reply_with, Asked(mail.act, mail.sender, mail.to))
        key = to, (message.conversation_id or "")[:_LONGEST]
        client, thread = self._callers.get(key, (to, THREAD))
        answers = mail.header is not None and not mail.header.receiver
        return client if answers else to, thread

    def mark(self, message: Message) -> Fields:
        """What tells a copy of this message's metadata. An ask's `reply-with` is enough."""
        if message.reply_with in self._asked:
            return {}
        return {_SENT_AS: f"{self._own} {message.performative}"}

    def heard(self, source: str, fields: Fields) -> None:
        thread = thread_field(fields)
        _keep(self._callers, (bare(source), fields.get(thread, "")[:_LONGEST]), (source, thread))

    def untangle(self, body: str, fields: Fields) -> bool:
        """Make copied metadata an answer's. False for a mere answer to one of our notices."""
        origin, _, act = fields.pop(_SENT_AS, "").partition(" ")
        if asked := self._asked.get(fields.get("reply-with", "")):
            act = asked.act
        elif origin != self._own:
            return True
        elif act in NOTICES and fields.get("performative") not in PROTOCOLS:
            return False
        if fields.get("performative") == act and (asked or act in PROTOCOLS):
            fields["performative"] = "propose" if act == "cfp" else "inform"
        if "reply-with" in fields:
            fields["in-reply-to"] = fields.pop("reply-with")
        elif asked_id(fields.get("in-reply-to")) is not None:
            del fields["in-reply-to"]
        for name in _NOT_COPIED:
            fields.pop(name, None)
        if fields.get("language") == "json" and not body.lstrip().startswith(("{", "[", '"')):
            del fields["language"]
        return True

    def answered(self, fields: Fields, sender: str) -> Asked | None:
        """The ask, made of `sender`, that a message answers or has the thread of."""
        asked = self._asked.get(fields.get("in-reply-to") or fields.get(thread_field(fields), ""))
        return asked if asked and bare(asked.to).lower() == sender else None
