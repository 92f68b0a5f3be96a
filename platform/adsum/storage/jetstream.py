"""Logs in a JetStream stream that all the nodes of a cluster share."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from urllib.parse import unquote

from msgspec import msgpack

from adsum.kernel.journal import FORMAT, Change, Tables, fold
from adsum.storage.jet import HEADERS, Stream, token

_SLACK = 256 << 10
_MESSAGE = 1024
"""What a message is taken to cost besides its bytes, so that many small ones are folded too."""


@dataclass
class _Log:
    last: int
    tables: Tables = field(default_factory=dict)
    stored: list[int] = field(default_factory=list)
    """The sequences of its messages."""
    folded: int = 0
    since: int = 0


class JetStreamStorage:
    """A commit is one append to each log's subject, expecting the sequence that this node wrote.

    A node takes a log over by appending to it. The earlier owner's next append then fails, so
    it can commit nothing more. An entry that is too large for a message is sent in parts, and
    counts only once its last part is there.
    """

    def __init__(self, stream: Stream, node: str) -> None:
        self.may_begin: Callable[[str], Awaitable[bool]] | None = None
        """Asked before an agent's log is begun."""
        self._stream = stream
        self._own = f"node.{token(node)}."
        self._logs: dict[str, _Log] = {}

    def _key(self, name: str) -> str:
        return (self._own if name.startswith("!") else "agent.") + token(name)

    async def load(self) -> dict[str, Tables]:
        """The node's own logs. Agents are taken one by one."""
        keys = await self._stream.keys(f"{self._own}*")
        names = [unquote(key.removeprefix(self._own)) for key in keys]
        return {name: await self.take(name) for name in names}

    async def take(self, name: str) -> Tables:
        """Fence whoever had a log, and return what it holds."""
        key, mark = self._key(name), None
        while mark is None:
            mark = await self._append(key, b"\x80", await self._stream.last_sequence(key))
        log, parts = _Log(mark), list[bytes]()
        for message in await self._stream.read(key, mark):
            headers, data = message.headers or {}, message.data
            log.stored.append(message.metadata.sequence.stream)
            if int(headers["Adsum-Format"]) > FORMAT:
                raise ValueError(f"{name} is stored in a later format than {FORMAT}")
            index, count = map(int, headers["Adsum-Part"].split("/"))
            parts[index:] = [data]
            if len(parts) == count == index + 1:
                entry = b"".join(parts)
                if "Adsum-Snapshot" in headers:
                    log.tables, log.folded, log.since = {}, len(entry), 0
                else:
                    log.since += len(entry) + _MESSAGE
                log.tables = fold([msgpack.decode(entry)], log.tables)
        self._logs[name] = log
        return {table: dict(rows) for table, rows in log.tables.items()}

    def let_go(self, name: str) -> None:
        self._logs.pop(name, None)

    async def commit(self, batch: dict[str, Change], *, sync: bool) -> Collection[str]:
        if len(batch) == 1:
            ((name, change),) = batch.items()
            return () if await self._commit(name, change) else (name,)
        outcomes = await asyncio.gather(
            *(self._commit(name, change) for name, change in batch.items()), return_exceptions=True
        )
        for outcome in outcomes:
            if isinstance(outcome, BaseException):
                raise outcome
        return [name for name, ours in zip(batch, outcomes, strict=True) if not ours]

    async def _commit(self, name: str, change: Change) -> bool:
        key, log = self._key(name), self._logs.get(name)
        if log is None:
            if not name.startswith("!"):
                if change.reset and not change.tables:
                    return True
                if not (change.reset and self.may_begin and await self.may_begin(name)):
                    return False
            log = self._logs[name] = _Log(await self._stream.last_sequence(key))
        log.tables = fold([change.tables], {} if change.reset else log.tables)
        data, before = msgpack.encode(change.tables), log.last
        log.since += len(data) + _MESSAGE
        snapshot = change.reset or change.scrub or log.since > max(log.folded, _SLACK)
        if snapshot:
            data = msgpack.encode(log.tables)
        last = await self._append(key, data, before, log, snapshot=snapshot)
        if last is None:
            self.let_go(name)
            return False
        if snapshot:
            log.folded, log.since = len(data), 0
            old = [sequence for sequence in log.stored if sequence <= before or not log.tables]
            await self._stream.delete(old)
            del log.stored[: len(old)]
            if not log.tables:
                self.let_go(name)
        return True

    async def _append(
        self, key: str, data: bytes, after: int, log: _Log | None = None, *, snapshot: bool = False
    ) -> int | None:
        size = self._stream.client.max_payload - HEADERS
        count = -(-len(data) // size)
        headers = {"Adsum-Format": str(FORMAT)} | ({"Adsum-Snapshot": "1"} if snapshot else {})
        if rolls_up := snapshot and count == 1:  # the server then drops what came before
            headers["Nats-Rollup"] = "sub"
        for index in range(count):
            part, headers["Adsum-Part"] = (
                data[index * size : (index + 1) * size],
                f"{index}/{count}",
            )
            last = await self._stream.append(key, part, after, **headers)
            if last is None:
                return None
            after = last
            if log is not None:
                log.last = last
                if rolls_up:
                    log.stored.clear()
                log.stored.append(last)
        return after
