"""Which acts ask for an answer, and which answers are still due. Both ends of a link use this."""

import secrets

from adsum.acl import Message

ASKING = ("request", "query-ref", "query-if", "subscribe")
"""The acts of an ask. Where an agent takes one content in several, the first is used."""

SAYS_NO = ("refuse", "failure", "not-understood")

_STREAMING = ("subscribe", "request-whenever")
_ANSWERED = (*ASKING, *_STREAMING, "request-when", "cfp", "propose", "accept-proposal")
_REMEMBERED = 10_000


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


def answers(reply: Message, question: Message) -> bool:
    if reply.in_reply_to:
        return reply.in_reply_to == question.reply_with
    return reply.conversation_id is not None and reply.conversation_id == question.conversation_id


def streams(question: Message) -> bool:
    return question.performative in _STREAMING


class Questions:
    """The raw messages that still await their last answer: one copy for each receiver."""

    def __init__(self) -> None:
        self.open: list[Message] = []

    def sent(self, message: Message) -> None:
        if message.performative == "cancel":
            self.open = [one for one in self.open if not answers(message, one)]
        elif message.performative in _ANSWERED and not message.reply_to:
            for receiver in dict.fromkeys(message.receiver):
                self.open.append(message.replace(receiver=receiver, content=None))
            del self.open[:-_REMEMBERED]

    def heard(self, reply: Message) -> Message | None:
        """The question that a message answers, if it is open."""
        sender = reply.sender.local if reply.sender else ""
        asked = [one for one in self.open if answers(reply, one)]
        question = next((one for one in asked if one.receiver[0].local == sender), None)
        if question is None and asked and (sender, reply.performative) == ("ams", "failure"):
            named = (one for one in asked if repr(one.receiver[0].local) in str(reply.content))
            question = next(named, asked[0])
        if question is not None and reply.performative != "agree":
            last = "last" in reply.user_defined or reply.performative in SAYS_NO
            if last or not streams(question):
                self.open.remove(question)
        return question
