"""Counts the platform's agents, at most once a second however many people watch."""

import asyncio
import time
from collections import Counter

from msgspec import Struct

from adsum.kernel.client import Inbox
from adsum.kernel.network import steward_of
from adsum.runtime import Platform
from adsum.web.observer import observing
from adsum.web.seats import Seats
from adsum_ontologies.control import AgentInfo, Agents, ListAgents

_FRESH = 0.8
_SHARE = 0.05
"""Of the time, the most that is spent on counting."""
_STALE = 10.0
_NODE_TIMEOUT = 2.0


class Row(Struct, gc=False):
    """The figures of an `AgentInfo`, at a tenth of its cost. `rate` is in turns a second."""

    name: str
    kind: str
    node: str
    state: str
    mailbox: int
    turns: int
    errors: int
    rate: float | None = None


class Census:
    """`turns` and `errors` are totals by node and kind, which do not fall when an agent ends."""

    def __init__(self, platform: Platform, seats: Seats) -> None:
        self.turns = Counter[tuple[str, str]]()
        self.errors = Counter[tuple[str, str]]()
        self._platform, self._seats = platform, seats
        self._rows: list[Row] = []
        self._known: dict[str, Row] = {}
        self._at = -float("inf")
        self._fresh = _FRESH
        self._counting = asyncio.Lock()

    async def rows(self) -> list[Row]:
        async with self._counting:
            if time.monotonic() - self._at > self._fresh:
                elsewhere = await self._elsewhere()
                start = time.thread_time()
                self._compare([*self._here(), *elsewhere])
                self._fresh = max(_FRESH, (time.thread_time() - start) / _SHARE)
        return self._rows

    def _here(self) -> list[Row]:
        node = self._platform.node
        here, steward = node.name, steward_of(node.name)
        rows = [
            Row(name, c.kind, here, c.failed or c.life, len(c.box), c.turns, c.errors)
            for name, c in node.cells.items()
            if name != steward
        ]
        return rows + [
            Row(name, "client", here, "active", len(inbox.box), 0, 0)
            for name, inbox in node.router.routes.items()
            if type(inbox) is Inbox and inbox.listed
        ]

    async def _elsewhere(self) -> list[Row]:
        """The agents of other nodes. A node that does not answer keeps its last figures."""
        network = self._platform.node.network
        online = [node.name for node in network.others() if node.online]
        async with observing(self._platform, self._seats) as client:
            asks = (client.ask(steward_of(n), ListAgents(), timeout=_NODE_TIMEOUT) for n in online)
            answers = await asyncio.gather(*asks, return_exceptions=True)
        rows = [_row(info, info.node) for info in network.absent()]
        for node, answer in zip(online, answers, strict=True):
            if isinstance(answer, Agents):
                rows += (_row(info, node) for info in answer.agents)
            else:
                rows += (row for row in self._rows if row.node == node)
        return rows

    def _compare(self, rows: list[Row]) -> None:
        now, known = time.monotonic(), self._known
        elapsed, self._known = now - self._at, {}
        for row in rows:
            old = known.get(row.name)
            if row.state == "away":  # it reports no figures, but will come back with them
                self._known[row.name] = old or row
                continue
            self._known[row.name] = row
            turns, errors = row.turns, row.errors
            if old and old.node == row.node and old.turns <= turns and old.errors <= errors:
                turns, errors = turns - old.turns, errors - old.errors
            if turns:
                self.turns[row.node, row.kind] += turns
            if errors:
                self.errors[row.node, row.kind] += errors
            row.rate = turns / elapsed if elapsed < _STALE else None
        self._rows, self._at = rows, now


def _row(info: AgentInfo, node: str) -> Row:
    return Row(info.name, info.kind, node, info.state, info.mailbox, info.turns, info.errors)
