"""A table in JetStream, of which each node keeps a copy."""

import asyncio
from collections.abc import Callable
from urllib.parse import unquote

from msgspec import msgpack
from nats.js.api import RawStreamMsg

from adsum.storage.jet import Stream, token


class Registry[R]:
    """Every write is a compare-and-set against the version in this copy."""

    def __init__(self, stream: Stream, record: type[R]) -> None:
        self.records: dict[str, R] = {}
        self.on_change: Callable[[str, R | None], None] = lambda name, old: None
        self._stream = stream
        self._decode = msgpack.Decoder(record).decode
        self._versions: dict[str, int] = {}
        self._cursor = 0
        self._reading = asyncio.Lock()

    async def refresh(self) -> None:
        """Bring the copy up to date."""
        async with self._reading:
            while message := await self._stream.next(self._cursor + 1):
                self._cursor = self._read(message)

    async def put(self, name: str, record: R | None) -> bool:
        """False if another node got there first. The copy then has what that node wrote."""
        data = b"" if record is None else msgpack.encode(record)
        version = await self._stream.append(token(name), data, self._versions.get(name, 0))
        if version is None:
            await self.reread(name)
            return False
        self._apply(name, record, version)
        return True

    async def reread(self, name: str) -> None:
        if message := await self._stream.last(token(name)):
            self._read(message)
        else:
            self._apply(name, None, self._versions.get(name, 0) + 1)
            del self._versions[name]

    async def sweep(self, name: str) -> None:
        """Remove the mark that a deleted record has left, once every node has seen it."""
        if name not in self.records and (version := self._versions.pop(name, 0)):
            await self._stream.delete([version])

    def _read(self, message: RawStreamMsg) -> int:
        name = unquote((message.subject or "").rpartition(".")[2])
        self._apply(name, self._decode(message.data) if message.data else None, message.seq or 0)
        return message.seq or 0

    def _apply(self, name: str, record: R | None, version: int) -> None:
        if version > self._versions.get(name, 0):
            self._versions[name] = version
            old = self.records.pop(name, None)
            if record is not None:
                self.records[name] = record
            self.on_change(name, old)
