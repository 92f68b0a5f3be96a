"""Listens to a node's mail, for a reader on this node or on another."""

import asyncio
import fnmatch
import json
import re
from collections import OrderedDict, deque
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import msgspec
from pydantic import NonNegativeInt, PositiveInt

from adsum.acl import string
from adsum.kernel.errors import Refuse
from adsum.kernel.mail import PROTOCOLS, Mail, Packed, Raw
from adsum.kernel.marks import on
from adsum.kernel.node import Node
from adsum.services.management import Service
from adsum.services.recent import Summary, is_observers, lightened
from adsum.services.reports import shown
from adsum_ontologies import Action, Ontology
from adsum_ontologies.concept import namesakes

Line = dict[str, Any]

_BACKLOG = 10_000
_BATCH = 100
_BURST = 1000
_WINDOW = 0.25


class Sniff(Action[str], name="node-sniff"):
    """Follow a node's mail. Each update is a JSON array of messages and gaps.

    `agents` are names with wildcards. With `rate`, only so many messages a second are shown
    once the first thousand are used up.
    """

    agents: tuple[str, ...] = ()
    acts: tuple[str, ...] = ()
    conversation: str | None = None
    protocol: str | None = None
    id: str | None = None
    recent: NonNegativeInt = 0
    rate: PositiveInt | None = None


SNIFFER = Ontology("adsum-sniffer", Sniff)


def sniffed(node: Node, mail: Mail, protocol: str | None) -> Line:
    """One mail as JSON data, with private fields hidden."""
    router = node.router
    content = mail.content.data if type(mail.content) is Summary else shown(router, mail)
    try:
        msgspec.json.encode(content)
    except ValueError:  # such as half of a surrogate pair
        content = "[content that has no JSON form]"
    return {
        "at": datetime.fromtimestamp(mail.at, UTC).isoformat(timespec="microseconds"),
        "act": mail.act,
        "sender": str(mail.sender),
        "receiver": str(mail.to),
        "conversation": mail.conversation,
        "content": content,
        "protocol": protocol,
        "id": f"{mail.id:x}",
        "cause": f"{mail.cause:x}" if mail.cause else None,
        "node": node.name,
        "acl": _acl(node, mail, content, protocol),
    }


def _acl(node: Node, mail: Mail, content: Any, protocol: str | None) -> str:
    message = node.router.message_of(msgspec.structs.replace(mail, content=None))
    if type(mail.content) is Raw and isinstance(content, str):
        message = message.replace(content=content)
    elif content is not None:
        ontology = getattr(mail.content, "__ontology__", getattr(mail.content, "ontology", None))
        message = message.replace(
            content=json.dumps(content, ensure_ascii=False),
            language="json",
            ontology=message.ontology or (ontology if mail.content_name else None),
        )
    try:
        return string.pretty(message.replace(protocol=protocol))
    except ValueError as error:
        return f"[it has no string form: {error}]"


class Tap:
    """The mail that one reader wants. What it has no room for is counted, as `{"gap": N}`."""

    def __init__(self, node: Node, query: Sniff) -> None:
        self.partners: list[str] = []
        """The other nodes whose lines are added to this tap."""
        self._node, self._query = node, query
        patterns = (fnmatch.translate(node.router.short(name)) for name in query.agents)
        self._names = re.compile("|".join(patterns)) if query.agents else None
        self._queue = deque[Mail | Line | int]()
        self._news = asyncio.Event()
        self._opened = OrderedDict[int, str | None]()
        self._allowance = float(_BURST if query.rate else "inf")

    @contextmanager
    def listening(self) -> Iterator[None]:
        traffic = self._node.router.traffic
        wanted = (mail for mail in traffic.recent if self._wanted(mail))
        self._queue.extend(deque(wanted, maxlen=self._query.recent))
        with traffic.listen(self._heard):
            yield

    def _protocol(self, mail: Mail) -> str | None:
        """A bare answer names none, so it has that of its question."""
        if mail.header is not None and mail.header.protocol:
            return mail.header.protocol
        if mail.wants or mail.re is None:
            return PROTOCOLS.get(mail.act) if mail.wants else None
        return self._opened.get(mail.re, PROTOCOLS["request"])

    def _wanted(self, mail: Mail) -> bool:
        if mail.wants and mail.act != "request":
            self._opened[mail.id] = self._protocol(mail)
            if len(self._opened) > _BACKLOG:
                self._opened.popitem(last=False)
        query, names = self._query, self._names
        return (
            (names is None or bool(names.match(mail.sender) or names.match(mail.to)))
            and (not query.acts or mail.act in query.acts)
            and (query.conversation is None or query.conversation == mail.conversation)
            and (query.protocol is None or query.protocol == self._protocol(mail))
            and (query.id is None or query.id == f"{mail.id:x}")
            and not is_observers(mail)
            and not (self.partners and self._left_to_partner(mail))
        )

    def _left_to_partner(self, mail: Mail) -> bool:
        """Only a node that has a content's class can tell which of its fields are private."""
        content, home_of = mail.content, self._node.network.home_of
        if type(content) is not Packed or content.name is None or namesakes(content.name):
            return False
        return home_of(mail.sender) in self.partners or home_of(mail.to) in self.partners

    def _heard(self, mail: Mail) -> None:
        if not self._wanted(mail):
            return
        if self._allowance >= 1 and len(self._queue) < _BACKLOG:
            self._allowance -= 1
            self._queue.append(lightened(self._node.router, mail)[0])
            self._news.set()
        else:
            self._miss(1)

    def _miss(self, count: int) -> None:
        if self._queue and type(missed := self._queue[-1]) is int:
            self._queue[-1] = missed + count
        else:
            self._queue.append(count)
            self._news.set()

    def add(self, line: Line) -> None:
        """Take in what another node has seen."""
        if "gap" in line or len(self._queue) >= _BACKLOG:
            self._miss(line.get("gap", 1))
        else:
            self._queue.append(line)
            self._news.set()

    async def batches(self) -> AsyncGenerator[list[Line]]:
        queue, clock = self._queue, self._node.router.time
        refilled = clock()
        while True:
            for left in range(len(queue), 0, -_BATCH):
                yield [self._line(queue.popleft()) for _ in range(min(left, _BATCH))]
                await asyncio.sleep(0)
            if not queue:
                self._news.clear()
                await self._news.wait()
            if rate := self._query.rate:
                await asyncio.sleep(_WINDOW)
                self._allowance = min(_BURST, self._allowance + rate * (clock() - refilled))
                refilled = clock()

    def _line(self, item: Mail | Line | int) -> Line:
        if isinstance(item, Mail):
            return sniffed(self._node, item, self._protocol(item))
        return {"gap": item} if isinstance(item, int) else item


class Sniffable(Service):
    """Lets the operator follow this steward's node from another node."""

    def belongs_to_operator(self) -> bool:
        """A participant's leaf says no, and keeps its mail to itself."""
        return True

    @on.subscribe
    async def sniff(self, query: Sniff) -> AsyncIterator[str]:
        if not (self.sender_is_operator and self.belongs_to_operator()):
            raise Refuse("only an operator can sniff, and only its own nodes", code="unauthorised")
        tap = Tap(self._port.node, query)
        with tap.listening():
            async for batch in tap.batches():
                yield msgspec.json.encode(batch).decode()
