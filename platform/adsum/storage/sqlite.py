"""Logs in one SQLite file, in WAL mode."""

import asyncio
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from time import perf_counter
from typing import Self

import msgspec
from msgspec import msgpack

from adsum.kernel.journal import FORMAT, Change, Tables, fold

FILE = "platform.db"
APPLICATION_ID = 0x41445355  # "ADSU"

_SCHEMA = f"""
CREATE TABLE entries (id INTEGER PRIMARY KEY, log TEXT NOT NULL, more INTEGER NOT NULL, data BLOB);
CREATE INDEX entries_by_log ON entries (log);
CREATE TABLE syncs (count INTEGER NOT NULL);
INSERT INTO syncs VALUES (0);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
"""
_PART = 64 << 20  # SQLite takes no blob of a gigabyte
_SLACK = 256 << 10
_ROW = 256
_INLINE = 8 << 10
_BUSY = 20  # milliseconds; the journal tries again, and the event loop may be waiting
_WIPE_AGAIN = 1.0
_QUICK = 0.0005
"""A disk that syncs within this many seconds is waited for on the event loop."""


@dataclass(slots=True)
class _Size:
    folded: int = 0
    since: int = 0

    def overgrown(self, adding: int) -> bool:
        """Folding only when a log has doubled keeps the cost of each change constant."""
        return self.since + adding > max(self.folded, _SLACK)


@dataclass(slots=True)
class _Entry:
    log: str
    change: Change
    data: bytes
    folds: bool


def check_format(database: sqlite3.Connection, path: Path) -> bool:
    """Whether the file has been set up. Raises `ValueError` for one that cannot be used."""
    try:
        ((ours, version),) = database.execute(
            "SELECT * FROM pragma_application_id, pragma_user_version"
        )
        ((objects,),) = database.execute("SELECT count(*) FROM sqlite_master")
    except sqlite3.DatabaseError as error:
        raise ValueError(f"{path} cannot be read: {error}") from None
    if objects and ours != APPLICATION_ID:
        raise ValueError(f"{path} is not Adsum's data")
    if version > FORMAT:
        raise ValueError(f"{path} is in format {version}; this release reads up to {FORMAT}")
    return bool(objects)


class SQLiteStorage:
    """Each change is a row. A log that has grown is folded into one, in the same transaction."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE
        self._sizes: dict[str, _Size] = {}
        self._thread = ThreadPoolExecutor(1, "adsum-storage")
        self._sync_time = 2 * _QUICK
        self._syncing: bool | None = None
        self._in_thread = False
        self._traces = False
        """Whether the write-ahead log may still hold what was erased."""
        self._wiping: asyncio.TimerHandle | None = None

    async def __aenter__(self) -> Self:
        self._path.touch(mode=0o600)
        database = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
        try:
            ready = check_format(database, self._path)
            database.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON; PRAGMA fullfsync = ON;"
                " PRAGMA journal_size_limit = 67108864;"
                + ("" if ready else f"BEGIN; {_SCHEMA} COMMIT;")
                + f"PRAGMA busy_timeout = {_BUSY};"
            )
        except BaseException as error:
            database.close()
            if isinstance(error, sqlite3.Error):
                raise OSError(f"{self._path} cannot be opened: {error}") from None
            raise
        self._database, self._traces = database, ready  # a killed run may have left some
        self._wipe()
        return self

    async def __aexit__(self, *exception: object) -> None:
        if self._wiping is not None:
            self._wiping.cancel()
        self._thread.shutdown()
        self._database.close()

    async def load(self) -> dict[str, Tables]:
        try:
            return self._read()
        except (sqlite3.Error, msgspec.DecodeError) as error:
            raise OSError(f"{self._path} is damaged ({error}); see `adsum restore`") from None

    def _read(self) -> dict[str, Tables]:
        rows = self._database.execute("SELECT log, more, data FROM entries ORDER BY log, id")
        logs = {}
        for name, parts in groupby(rows, itemgetter(0)):
            entries = list(_joined(parts))
            self._sizes[name] = _Size(len(entries[0]), sum(map(len, entries[1:])))
            logs[name] = fold(map(msgpack.decode, entries))
        return logs

    async def commit(self, batch: dict[str, Change], *, sync: bool) -> Collection[str]:
        entries = []
        for name, change in batch.items():
            data = msgpack.encode(change.tables)
            grown = name in self._sizes and self._sizes[name].overgrown(len(data))
            entries.append(_Entry(name, change, data, change.scrub or (grown and sync)))
        heavy = sum(len(entry.data) + _ROW for entry in entries) > _INLINE
        if heavy or (sync and self._sync_time > _QUICK) or any(entry.folds for entry in entries):
            loop = asyncio.get_running_loop()
            self._in_thread = True
            try:
                await loop.run_in_executor(self._thread, self._write, entries, sync)
            finally:
                self._in_thread = False
            self._wipe_later()
        else:  # quicker done than handed to the thread
            self._write(entries, sync)
        return ()

    def _wipe_later(self) -> None:
        if self._traces and self._wiping is None:
            self._wiping = asyncio.get_running_loop().call_later(_WIPE_AGAIN, self._wipe)

    def _wipe(self) -> None:
        self._wiping = None
        if self._traces and not self._in_thread:
            self._traces = not self._empty_wal()
        self._wipe_later()

    def _empty_wal(self) -> bool:
        """False if a reader, such as a backup, is in the way. SQLite raises nothing for that."""
        with suppress(sqlite3.Error):
            ((busy, _, _),) = self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            return not busy
        return False

    def _write(self, entries: list[_Entry], sync: bool) -> None:
        database = self._database
        try:
            if sync != self._syncing:
                database.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
                self._syncing = sync
            database.execute("BEGIN IMMEDIATE")
            before = database.total_changes
            sizes = {entry.log: self._append(entry) for entry in entries}
            if sync and database.total_changes == before:  # only a write is synced
                database.execute("UPDATE syncs SET count = count + 1")
            start = perf_counter()
            database.execute("COMMIT")
            if sync:
                self._sync_time += (min(perf_counter() - start, 0.01) - self._sync_time) / 16
        except sqlite3.Error as error:
            with suppress(sqlite3.Error):
                database.rollback()
            self._empty_wal()  # may free enough room
            raise OSError(f"{self._path}: {error}") from None
        for name, size in sizes.items():
            if size is None:
                self._sizes.pop(name, None)
            else:
                self._sizes[name] = size
        if any(entry.change.scrub for entry in entries):
            self._traces = not self._empty_wal()

    def _append(self, entry: _Entry) -> _Size | None:
        database, name, data = self._database, entry.log, entry.data
        size = self._sizes.get(name, _Size())
        size = _Size(size.folded, size.since + len(data) + _ROW)
        if entry.folds or entry.change.reset:
            query = "SELECT log, more, data FROM entries WHERE log = ? ORDER BY id"
            earlier = () if entry.change.reset else database.execute(query, (name,))
            tables = fold(map(msgpack.decode, (*_joined(earlier), data)))
            database.execute("DELETE FROM entries WHERE log = ?", (name,))
            if not tables:
                return None
            data = msgpack.encode(tables)
            size = _Size(len(data))
        for start in range(0, len(data), _PART):
            row = (name, start + _PART < len(data), data[start : start + _PART])
            database.execute("INSERT INTO entries (log, more, data) VALUES (?, ?, ?)", row)
        return size


def _joined(rows: Iterable[tuple[str, int, bytes]]) -> Iterator[bytes]:
    parts = []
    for _, more, data in rows:
        parts.append(data)
        if not more:
            yield b"".join(parts)
            parts = []
