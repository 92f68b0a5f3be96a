"""Finds the receiver of each mail, and tells the sender when there is none."""

import itertools
import logging
import secrets
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from adsum.acl import AID, Message
from adsum.acl.content import ContentError, write_reply
from adsum.acl.errors import MAX_SIZE
from adsum.kernel.asking import Deadlines
from adsum.kernel.clock import Clock
from adsum.kernel.dead_letters import DeadLetter, DeadLetters
from adsum.kernel.endpoint import Endpoint, Stream, stream_of
from adsum.kernel.errors import Failed
from adsum.kernel.hints import Hints
from adsum.kernel.isolation import Isolation
from adsum.kernel.mail import PROBE, PROTOCOLS, Mail, Packed, Raw, asked_id, pack, unpack
from adsum.kernel.scheduler import Scheduler
from adsum.kernel.scope import BLOCKING
from adsum.kernel.traffic import Traffic
from adsum_ontologies import Concept
from adsum_ontologies.common import Reason

log = logging.getLogger("adsum")

AMS = "ams"
NOTICES = ("failure", "not-understood")
"""The acts that are never answered automatically."""

_STREAMING = ("fipa-subscribe", "fipa-request-whenever", "fipa-brokering")
_ABOUT_A_QUESTION = ("cancel", PROBE)
_SLICE = 0.002
_STREAMS = 10_000

Finder = Callable[[str], Endpoint | None]


class Router:
    """The only code that knows where a name lives.

    `routes` has the names of this platform that this process knows a way to. For any other,
    the `finders` are asked in turn: with a short name for this platform's agents, and with a
    full `AID` for another platform's.
    """

    __slots__ = (
        "_hints",
        "addresses",
        "clock",
        "dead_letters",
        "deadlines",
        "far_names",
        "finders",
        "isolate",
        "next_id",
        "now",
        "pending",
        "platform",
        "routes",
        "scheduler",
        "shared",
        "time",
        "traffic",
    )

    def __init__(self, platform: str, clock: Clock, *, encode: bool = False) -> None:
        self.platform = platform
        self.clock = clock
        self.now = clock.time
        self.scheduler = Scheduler(BLOCKING if clock.virtual else _SLICE)
        self.time = self.scheduler.loop.time
        self.deadlines = Deadlines(self.scheduler.loop)
        self.pending = self.deadlines.pending
        self.routes: dict[str, Endpoint] = {}
        self.finders: list[Finder] = []
        self.far_names: Callable[[], Iterable[str]] = tuple
        self.addresses: tuple[str, ...] = ()
        """Where other platforms can reach this one."""
        self.next_id: Callable[[], int] = itertools.count(1).__next__
        self._hints = Hints(self.time)
        self.traffic = Traffic()
        self.dead_letters = DeadLetters()
        isolation = Isolation()
        self.shared = set[type]() if encode else isolation.shared
        self.isolate: Callable[[Any], Any] = pack if encode else isolation

    # Names

    def aid(self, name: str) -> AID:
        """The full identifier of a name as mail carries it."""
        return AID.of(name) if "@" in name else AID(f"{name}@{self.platform}", self.addresses)

    def short(self, to: Any) -> str:
        """A name as mail carries it: without the platform, if that is this one."""
        name = to if isinstance(to, str) else getattr(getattr(to, "_port", None), "name", None)
        if not isinstance(name, str):
            raise TypeError(f"expected an agent or its name, not {type(to).__name__}")
        local, at, platform = name.partition("@")
        return name if at and platform.lower() != self.platform.lower() else local

    def find(self, name: str) -> Endpoint | None:
        found = self.routes.get(name)
        if found is None:
            found = next(filter(None, (finder(name) for finder in self.finders)), None)
        return found

    def attach(self, endpoint: Endpoint) -> None:
        """Give a name to an endpoint in this process, along with any mail held for that name."""
        held = self.routes.get(endpoint.name)
        self.routes[endpoint.name] = endpoint
        if held is not None and held is not endpoint:
            held.hand_over(endpoint)

    def locate(self, mail: Mail) -> Endpoint:
        """The endpoint for a mail that is being sent, or else an error for its sender."""
        mail.to = self.short(mail.to)
        target = self.find(mail.to)
        if target is None:
            raise self.reject(mail, self.unknown(mail.to, guest=mail.guest))
        return target

    def unknown(self, name: str, *, guest: bool = False) -> Reason:
        """Why a name cannot be reached. A `guest` gets no hint at a name that is not public."""
        text = f"no agent is named {name!r}"
        if "@" in name:
            text = f"there is no way to reach the platform {AID(name).platform!r}"
        else:
            here = (n for n, one in self.routes.items() if (one.public if guest else one.local))
            known = here if guest else itertools.chain(here, self.far_names())
            if close := self._hints.nearest(name, known):
                text += f"; did you mean {close!r}?"
        return Reason(code="unknown-agent", text=text)

    # Delivery

    def randomise_ids(self) -> None:
        """Number mail from a random start, so that no other run or node uses the same ids."""
        if self.next_id() < 1 << 32:
            self.next_id = itertools.count(secrets.randbits(61)).__next__

    def new_mail(self, act: str, sender: str, to: str, content: Any) -> Mail:
        return Mail(self.next_id(), act, sender, to, content, self.now())

    def post(self, mail: Mail) -> None:
        """Deliver now, room or not. Whatever goes wrong is told to the sender by mail."""
        self.traffic.record(mail)
        self.deliver(mail)

    def deliver(self, mail: Mail) -> None:
        if mail.re is not None and mail.act not in _ABOUT_A_QUESTION:
            pending = self.pending.get(mail.re)
            if pending is not None and pending.mail.sender == mail.to:
                if pending.mail.to != mail.sender and not _speaks_for(mail, pending.mail.to):
                    text = "only the agent that was asked can answer"
                    self.bounce(mail, Reason(code="unauthorised", text=text))
                elif mail.stamp is None or not self._repeated(mail):
                    pending.deliver(mail)
                return
        target = self.routes.get(mail.to) or self.find(mail.to)
        if target is None:
            self.bounce(mail, self.unknown(mail.to, guest=mail.guest))
        elif not target.local:
            target.push(mail)
        elif mail.stamp is not None and self._repeated(mail):
            return
        elif mail.act == "cancel":
            if not target.cancel(mail):
                target.push(mail)
        elif mail.re is None:
            target.push(mail)
        elif mail.act == PROBE:
            target.probe(mail)
        else:
            self._late(mail)

    def when_taken(self, name: str, callback: Callable[[], None]) -> None:
        """Call back once the mail posted to a name so far is with its receiver, or given up."""
        target = self.routes.get(name) or self.find(name)
        if target is None:
            callback()
        else:
            target.when_taken(callback)

    def _repeated(self, mail: Mail) -> bool:
        target = self.routes.get(mail.to)
        if target is None or mail.stamp is None:
            return False
        stream, position = mail.stamp
        return not advance(target, stream_of(mail.sender, stream), position)

    def _late(self, reply: Mail) -> None:
        if reply.act == "agree" or reply.replays is not None:
            return  # a replayed ask can be answered twice
        late = Reason(code="late-reply", text=f"{reply.to} is no longer waiting for this answer")
        if reply.act == "propose":
            self.post(self.answer(reply, "reject-proposal", late, reply.to))
        else:
            self.bounce(reply, late)

    def answer(self, question: Mail, act: str, value: Any, sender: str) -> Mail:
        """The mail that answers `question`, in the question's language."""
        if type(value) not in self.shared and type(question.content) is not Raw:
            value = self.isolate(value)
        reply = Mail(self.next_id(), act, sender, question.sender, value, self.now(), question.id)
        if question.wants:
            reply.re = question.id
            if question.replays is not None:
                reply.replays = ()
        header = question.header
        if header is not None:
            if header.reply_to and not question.wants:
                reply.to = self.short(header.reply_to[0])
            reply.header = Message(
                act,
                language=header.language,
                ontology=header.ontology,
                protocol=header.protocol,
                conversation_id=question.conversation,
                in_reply_to=question.reply_with,
            )
            if type(question.content) is Raw:
                reply.content = _in_language(question, act, value, header.language)
                if type(value) is Reason and value.args and value.text:  # SL has room for one
                    reply.header = reply.header.replace(user_defined={"reason": value.text})
        return reply

    def gap(self, probe: Mail, reason: Reason) -> Mail:
        """The failure that ends a stream which nobody serves any more."""
        failure = self.new_mail("failure", AMS, probe.sender, reason)
        failure.re, failure.replays = probe.re, ()
        return failure

    def discard(self, mail: Mail, reason: Reason) -> None:
        """Put a mail in the dead letters."""
        letters = self.dead_letters
        letters.add(DeadLetter(letters.total + 1, self.clock.now(), mail, reason, self.message_of))

    def reject(self, mail: Mail, reason: Reason) -> Failed:
        """Give up on a mail whose sender is still in the call, and can be told by an exception."""
        self.discard(mail, reason)
        return Failed(mail.to, reason)

    def bounce(self, mail: Mail, reason: Reason) -> None:
        """Give up on a mail, and have the AMS tell its sender."""
        if mail.act == PROBE and mail.re is not None:
            self.deliver(self.gap(mail, reason))
            return
        if mail.act in ("cancel", "agree") and mail.re is not None:
            return  # the exchange that it belongs to is over
        if mail.act in NOTICES and self.dead_letters.has(mail.cause):
            return  # it only reports a dead letter
        self.discard(mail, reason)
        if mail.re is not None and mail.header and mail.header.protocol in _STREAMING:
            cancel = self.new_mail("cancel", mail.to, mail.sender, None)
            cancel.re = mail.re
            self.post(cancel)
        elif mail.act not in NOTICES and (mail.wants or self.find(mail.sender)):
            self.post(self.answer(mail, "failure", reason, AMS))

    # Messages

    def mail_of(self, message: Message, sender: str, to: str) -> Mail:
        """One receiver's copy of a message. The sender is `sender`, whatever the message says."""
        content = message.content
        if isinstance(content, str | bytes):
            size = len(content.encode() if isinstance(content, str) else content)
            if size > MAX_SIZE:
                raise ValueError(
                    f"the content has {size:,} bytes and the limit is {MAX_SIZE:,};"
                    " send more than that in a field of a Concept"
                )
            content = Raw(content)
        elif type(content) not in self.shared:
            content = self.isolate(content)
        mail = self.new_mail(message.performative, sender, self.short(to), content)
        mail.header = message.replace(sender=None, content=None)
        if message.performative not in ("accept-proposal", "reject-proposal") or (
            message.protocol == PROTOCOLS["propose"]
        ):
            mail.re = asked_id(message.in_reply_to)
        return mail

    def message_of(self, mail: Mail, content: Any = None) -> Message:
        """A mail as ACL. Packed content that no loaded class can read becomes JSON text."""
        header = mail.header or Message(mail.act)
        language, ontology = header.language, header.ontology
        if type(mail.content) is Raw:
            content = mail.content.data
        elif content is None:
            content = mail.content
        if type(content) is Packed:
            ontology = ontology or content.ontology
            packed = content
            with suppress(ContentError):
                content = unpack(packed)
            if content is packed or (packed.name and not isinstance(content, Concept)):
                content, language = packed.json.decode(), "json"
        if isinstance(content, Concept):
            ontology = ontology or content.__ontology__
        return header.replace(
            sender=self.aid(mail.sender),
            receiver=header.receiver or self.aid(mail.to),
            content=content,
            language=language,
            ontology=ontology,
            protocol=header.protocol or (PROTOCOLS.get(mail.act) if mail.wants else None),
            conversation_id=mail.conversation,
            reply_with=mail.reply_with,
            in_reply_to=header.in_reply_to if mail.re is None else f"ask-{mail.re:x}",
        )


def advance(target: Endpoint, stream: Stream, position: int) -> bool:
    """Note how far a stream has come at `target`. False if it had come this far before."""
    if target.marks is None:
        target.marks = {}
    marks = target.marks
    before = marks.pop(stream, 0)
    marks[stream] = max(before, position)
    if position > before:
        target.save_mark(stream, position)
    if len(marks) > _STREAMS:
        del marks[oldest := next(iter(marks))]
        target.save_mark(oldest, None)
    return position > before


def _speaks_for(reply: Mail, asked: str) -> bool:
    """Whether this is a platform's AMS, reporting that it could not deliver to `asked`."""
    home = asked.partition("@")[2]
    return reply.act == "failure" and reply.sender in (AMS, f"{AMS}@{home}")


def _in_language(question: Mail, act: str, value: Any, language: str | None) -> Raw | None:
    asked = question.content.data if isinstance(question.content.data, str) else None
    try:
        text = write_reply(act, value, language, question=asked, question_act=question.act)
    except ContentError:  # a language of the sender's own: only its own text can answer
        if value is None:
            return None
        return Raw(value if isinstance(value, bytes) else str(value))
    return None if text is None else Raw(text)
