"""Which acts ask for an answer, and which answers are still due. Both ends of a link use this."""

import itertools
import re
import secrets
from collections.abc import Iterator

from adsum.acl import Message

ASKING = ("request", "query-ref", "query-if", "subscribe")
"""The acts of an ask. Where an agent takes one content in several, the first is used."""

SAYS_NO = ("refuse", "failure", "not-understood")

_STREAMING = ("subscribe", "request-whenever")
_ANSWERED = (*ASKING, *_STREAMING, "request-when", "cfp", "propose", "accept-proposal")
_REMEMBERED = 20_000
_QUOTED = re.compile(r"'([^'\s]+)'")

_Key = tuple[str, str, str | None]


def with_identifiers(message: Message) -> Message:
    """Give a conversation to a message that opens one, and a `reply-with` to a question."""
    fresh = secrets.token_hex(4)
    if not (message.conversation_id or message.in_reply_to or message.performative == "cancel"):
        message = message.replace(conversation_id=f"c-{fresh}")
    if not message.reply_with and message.performative in _ANSWERED:
        message = message.replace(reply_with=f"r-{fresh}")
    return message


def cancellation(question: Message) -> Message:
    return Message(
        "cancel",
        receiver=question.receiver,
        protocol=question.protocol,
        conversation_id=question.conversation_id,
        in_reply_to=question.reply_with,
    )


def streams(question: Message) -> bool:
    return question.performative in _STREAMING


class Questions:
    """The raw messages that still await their last answer: one copy for each receiver."""

    def __init__(self) -> None:
        self._open: dict[int, Message] = {}
        self._index: dict[_Key, dict[int, Message]] = {}
        self._numbers = itertools.count()

    def __len__(self) -> int:
        return len(self._open)

    def __iter__(self) -> Iterator[Message]:
        """The oldest first."""
        return iter(self._open.values())

    def clear(self) -> None:
        self._open.clear()
        self._index.clear()

    def sent(self, message: Message) -> None:
        if message.performative == "cancel":
            for number in list(self._answered_by(message, None)):
                self._close(number)
        elif message.performative in _ANSWERED and not message.reply_to:
            for receiver in dict.fromkeys(message.receiver):
                number = next(self._numbers)
                question = self._open[number] = message.replace(receiver=receiver, content=None)
                for key in _keys(question):
                    self._index.setdefault(key, {})[number] = question
            for number in list(itertools.islice(self._open, max(0, len(self) - _REMEMBERED))):
                self._close(number)

    def heard(self, reply: Message) -> Message | None:
        """The question that a message answers, if it is open."""
        sender = reply.sender.local if reply.sender else ""
        asked = self._answered_by(reply, sender)
        if not asked and (sender, reply.performative) == ("ams", "failure"):
            named = (self._answered_by(reply, name) for name in _QUOTED.findall(str(reply.content)))
            asked = next(filter(None, named), {}) or self._answered_by(reply, None)
        if not asked:
            return None
        number, question = next(iter(asked.items()))
        last = "last" in reply.user_defined or reply.performative in SAYS_NO
        if reply.performative != "agree" and (last or not streams(question)):
            self._close(number)
        return question

    def _answered_by(self, reply: Message, receiver: str | None) -> dict[int, Message]:
        if reply.in_reply_to:
            return self._index.get(("reply", reply.in_reply_to, receiver), {})
        return self._index.get(("conversation", reply.conversation_id or "", receiver), {})

    def _close(self, number: int) -> None:
        for key in _keys(self._open.pop(number)):
            del self._index[key][number]
            if not self._index[key]:
                del self._index[key]


def _keys(question: Message) -> Iterator[_Key]:
    """Each identifier by which a reply finds a question: with its receiver, and with `None`."""
    for kind, value in (("reply", question.reply_with), ("conversation", question.conversation_id)):
        if value:
            yield from ((kind, value, question.receiver[0].local), (kind, value, None))
