"""What every gateway needs: mail as ACL text and back, and the rules for foreign senders."""

import hashlib
import re
from typing import Any

from adsum.acl import AID, Message, sl
from adsum.acl.content import (
    ContentError,
    language_of,
    read_reply,
    to_json,
    to_term,
    write_content,
    write_reply,
)
from adsum.kernel.endpoint import Endpoint
from adsum.kernel.errors import ERRORS
from adsum.kernel.mail import Mail, Packed, Raw, asked_id, pack
from adsum.kernel.router import AMS, Router
from adsum.services.df import DF
from adsum.transport.subscribers import Subscribers
from adsum.transport.waiting import Done, Queue
from adsum_ontologies import Action, Concept
from adsum_ontologies.common import Reason
from adsum_ontologies.concept import TYPE_KEY, find_concept
from adsum_ontologies.management import MANAGEMENT

SL = "fipa-sl"

_CANCELLING = "cancel-"
_STAMP = "Adsum-Stamp"
_STAMP_VALUE = re.compile(r"s([0-9a-f]{1,16})-([0-9]{1,18})")
_REMEMBERED = 10_000
_WITHOUT_AGREE = ("fipa-contract-net", "fipa-iterated-contract-net", "fipa-propose")
_ANSWERS = ("agree", "inform", "propose", *ERRORS)


class Impostor(ValueError):
    """A message from outside whose sender is not another platform's agent."""


class Border:
    """Where a gateway's messages become mail, and mail becomes messages."""

    def __init__(self, router: Router) -> None:
        self.router = router
        self._agreed: dict[int, None] = {}
        self._subscribers = Subscribers(router)
        self._queues: dict[Endpoint, Queue] = {}
        router.randomise_ids()  # they name conversations, which no two platforms may share

    # Outwards

    def outgoing(self, mail: Mail) -> Message | None:
        """A mail as a message whose content is text, bytes or `None`, and whose names are full.

        `None` if FIPA has no place for it. Raises `ValueError` if it cannot be written.
        """
        router, header = self.router, mail.header
        message = router.message_of(mail)
        changes: dict[str, Any] = {}
        if type(mail.content) is not Raw and message.content is not None:
            changes = _written(message, mail)
        if header is not None:
            for slot, names in (("receiver", header.receiver), ("reply_to", header.reply_to)):
                for name in names:
                    if "@" not in name:
                        changes[slot] = tuple(map(self._full, names))
                        break
        if mail.stamp is not None:
            stamp = "s{:x}-{}".format(*mail.stamp)
            changes["user_defined"] = {**message.user_defined, _STAMP: stamp}
        if mail.act == "cancel" and mail.re is not None:
            changes |= self._cancel(mail.to, mail.re)
        if changes:
            message = message.replace(**changes)
        return self._answer(mail, message) if mail.act in _ANSWERS else message

    def _full(self, name: AID) -> AID:
        return name if "@" in name else self.router.aid(name.name)

    def _cancel(self, to: str, asked: int) -> dict[str, Any]:
        """FIPA cancels by conversation, and JADE also wants the question's ontology."""
        changes = {"in_reply_to": None, "reply_with": f"{_CANCELLING}{asked:x}"}
        if pending := self.router.pending.get(asked):
            question = self.router.message_of(pending.mail)
            changes |= {"ontology": question.ontology, "protocol": question.protocol}
        elif _is_df(to):  # the asker is on another node
            changes["ontology"] = MANAGEMENT.name
        return changes

    def _answer(self, mail: Mail, message: Message) -> Message | None:
        """Only another Adsum knows repeated `agree`s, and an `inform` that ends a stream."""
        last = "last" in message.user_defined
        if mail.act == "inform" and not last:
            return message
        ended = self._subscribers.forget(mail.cause) if last or mail.act in ERRORS else None
        if asked_id(message.in_reply_to) is not None:
            return message
        if mail.act == "agree":
            if mail.cause in self._agreed or mail.sender in (AMS, DF):
                return None
            if mail.cause:
                self._agreed[mail.cause] = None
                if len(self._agreed) > _REMEMBERED:
                    del self._agreed[next(iter(self._agreed))]
            return None if message.protocol in _WITHOUT_AGREE else message
        if ended is not None and last:
            over = Reason(code="subscription-ended", text="there will be no more updates")
            return self.outgoing(self.router.answer(ended, "failure", over, mail.sender))
        if mail.act == "failure" and mail.sender == AMS and self.router.dead_letters:
            letter = self.router.dead_letters[-1]
            if letter.mail.id == mail.cause and letter.mail.to != AMS:
                return message.replace(
                    content=self._mts_error(letter.mail, letter.reason), language=SL
                )
        return message

    def _mts_error(self, lost: Mail, reason: Reason) -> str:
        """FIPA's `internal-error`, in the frame that JADE's agents know, naming the receiver."""
        sender, receiver = (to_term(self.router.aid(name)) for name in (lost.sender, lost.to))
        cause = ("internal-error", sl.Quoted(str(reason)))
        return sl.write([("action", sender, ("ACLMessage",)), ("MTS-error", receiver, cause)])

    def unwritable(self, mail: Mail, text: str) -> None:
        """Give up on a mail that cannot be encoded. If it is an answer, the asker is told too."""
        self.undeliverable(mail, text)
        header = mail.header
        if header is not None and header.in_reply_to and mail.act in ("inform", "propose"):
            reason = Reason(code="internal-error", text=f"the answer cannot be sent: {text}")
            notice = self.router.new_mail("failure", mail.sender, mail.to, reason)
            notice.header = header.replace(performative="failure", user_defined={})
            self.router.post(notice)

    def undeliverable(self, mail: Mail, text: str) -> None:
        """Have the AMS tell the sender. A subscriber that cannot be reached is dropped."""
        self._subscribers.drop(mail.cause)
        self.router.bounce(mail, Reason(code="internal-error", text=text))

    def assume_agreed(self, mail: Mail) -> None:
        """Call when JADE has taken a mail. Its DF says nothing to a subscription with no match."""
        if mail.act == "subscribe" and mail.wants and _is_df(mail.to):
            agree = self.router.new_mail("agree", mail.to, mail.sender, None)
            agree.re = mail.id
            self.router.post(agree)

    # Inwards

    def incoming(self, message: Message, sender: AID, receiver: AID, done: Done) -> None:
        """Deliver one receiver's copy, with a participant's rights. Raises `Impostor`.

        `done` is called once the receiver has it safe, or it has been given up. That waits for
        room in the mailbox, and the gateway should hold its peer back meanwhile.
        """
        router = self.router
        mail = router.mail_of(message, sender, self._local(receiver))
        mail.guest = True
        if sender.platform.strip().lower() in ("", router.platform.lower()):
            text = (
                f"{sender} is not the name of another platform's agent: this platform is"
                f" {router.platform!r}, and the two need different names"
            )
            router.discard(mail, Reason(code="unauthorised", text=text))
            raise Impostor(text)
        if "@" in mail.to:
            text = f"this platform is {router.platform!r}, and does not relay to {mail.to}"
            router.bounce(mail, Reason(code="unknown-agent", text=text))
        elif self._admissible(mail, message):
            self._deliver(mail, done)
            return
        done()

    def unreadable(self, sender: str, receiver: str, payload: bytes, text: str) -> None:
        """Keep in the dead letters what came in an envelope and is no message."""
        mail = self.router.new_mail("unreadable", sender, self.router.short(receiver), Raw(payload))
        self.router.discard(mail, Reason(code="unrecognised-value", text=text))

    def _local(self, receiver: AID) -> str:
        """JADE ignores case in names."""
        router = self.router
        name = router.short(receiver)
        if "@" in name or router.find(name) is not None:
            return name
        folded = name.casefold()
        if folded in router.routes:
            return folded
        return next((known for known in router.routes if known.casefold() == folded), name)

    def _admissible(self, mail: Mail, message: Message) -> bool:
        """Tie a mail to its conversation. False if nothing is left to deliver."""
        act = mail.act
        if act == "cancel":
            mail.re = None
            for question in self._subscribers.in_conversation(mail):
                if question.sender == mail.sender:
                    self._subscribers.forget(question.id)
        elif act == "subscribe":
            return self._subscribers.add(mail)
        elif act in _ANSWERS:
            if message.in_reply_to is not None and message.in_reply_to.startswith(_CANCELLING):
                return False  # nobody waits for this
            if _is_undelivered(mail):
                for question in self._subscribers.in_conversation(mail):
                    self._subscribers.drop(question.id)
            self._match(mail, message)
        if message.user_defined and mail.re is None and act != "cancel":
            mail.stamp = _stamp(mail.sender, message.user_defined.get(_STAMP, ""))
        return True

    def _match(self, mail: Mail, message: Message) -> None:
        asked = mail.re if message.in_reply_to else asked_id(message.conversation_id)
        pending = None if asked is None else self.router.pending.get(asked)
        if pending is None or pending.mail.sender != mail.to:
            return
        question = pending.mail
        if question.to.lower() == mail.sender.lower():
            mail.re = asked
            if question.to != mail.sender:
                mail.sender = AID(question.to, AID.of(mail.sender).addresses)
        elif "@" in question.to and _is_undelivered(mail):  # its address led to another platform
            mail.sender = f"{AMS}@{AID(question.to).platform}"
        if _names_no_type(question) and mail.act in ("inform", "propose"):
            mail.content = _by_its_name(message, type(question.content)) or mail.content

    def _deliver(self, mail: Mail, done: Done) -> None:
        router = self.router
        target = router.find(mail.to) if mail.re is None and mail.act != "cancel" else None
        if target is not None and len(target.box) >= target.capacity:
            if target not in self._queues:
                self._queues[target] = Queue(router, target, self._queues.pop)
            self._queues[target].add(mail, done)
        else:
            router.post(mail)
            router.when_taken(mail.to, done)

    def close(self) -> None:
        """Return the mail that is still waiting for room."""
        for queue in list(self._queues.values()):
            queue.give_up(Reason(code="shutdown", text="the platform is stopping"))


def _is_df(name: str) -> bool:
    return name.lower().startswith(f"{DF}@")


def _is_undelivered(mail: Mail) -> bool:
    return mail.act == "failure" and mail.sender.lower().startswith(f"{AMS}@")


def _is_known(language: str) -> bool:
    try:
        return bool(language_of(None, language))
    except ContentError:
        return False


def _written(message: Message, mail: Mail) -> dict[str, Any]:
    """Typed content as text: in SL, unless the message names JSON."""
    value, act = message.content, mail.act
    if isinstance(value, str | bytes):  # also JSON whose class is not loaded here
        return {}
    language = message.language if message.language and _is_known(message.language) else None
    if isinstance(value, Reason) and act in ERRORS:
        language = language or SL
        text = write_reply(act, value, language, question=None, question_act="request")
    elif isinstance(value, Concept):
        managing = act == "request" and value.__ontology__ == MANAGEMENT.name
        language = language or ("fipa-sl0" if managing else SL)
        text = write_content(value, language, act=act, actor=mail.to)
    elif language and act in _ANSWERS:
        text = write_reply(act, value, language, question=None, question_act="request")
    else:
        language, text = "json", to_json(value).decode()
    return {"content": text, "language": language}


def _names_no_type(question: Mail) -> bool:
    if question.content_name is None or question.act == "query-if":
        return False
    return question.act == "cfp" or not isinstance(question.content, Action)


def _by_its_name(message: Message, near: type) -> Packed | Raw | None:
    """An answer as the loaded class that has its wire name, as it would be from a local agent."""
    act, text, language = message.performative, message.content, message.language
    if not isinstance(text, str):
        return None
    try:
        plain = read_reply(act, text, language, Any)
        name = plain.get(TYPE_KEY) if isinstance(plain, dict) else None
        if not isinstance(name, str):
            return None
        kind = find_concept(name, message.ontology, near) or find_concept(name, None, near)
        return pack(read_reply(act, text, language, kind)) if kind else None
    except ContentError:
        return None


def _stamp(sender: str, written: str) -> tuple[int, int] | None:
    """A durable sender's place in its stream. No other sender can lay claim to that stream."""
    found = _STAMP_VALUE.fullmatch(written)
    if found is None:
        return None
    digest = hashlib.blake2b(f"{found[1]} {sender}".encode(errors="replace"), digest_size=7)
    return int.from_bytes(digest.digest()), int(found[2])
