"""The store beside SQLite's other users: readers, writers and backups."""

import asyncio
import os
import sqlite3
from contextlib import closing

import pytest

from adsum import Failed, Platform
from adsum.kernel.journal import Change
from adsum.storage.backup import backup, restore
from adsum.storage.sqlite import FILE, SQLiteStorage
from tests.kernel.cast import Add, Counter


def stored(folder):
    """Read by another process, since closing a file drops this one's locks on it."""
    with os.popen(f"cat '{folder}'/{FILE}*") as files:
        return files.buffer.read()


async def test_what_is_erased_during_a_backup_is_overwritten_after_it(tmp_path):
    async with Platform(data=tmp_path) as platform:
        await platform.ask(await platform.spawn(Counter), Add(then="a secret"))
        with closing(sqlite3.connect(tmp_path / FILE, isolation_level=None)) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM entries").fetchall()
            await platform.ams.kill("counter")
            await platform.settle()
            assert b"a secret" in stored(tmp_path)
        while b"a secret" in stored(tmp_path):  # noqa: ASYNC110
            await asyncio.sleep(0.1)


async def test_another_writer_delays_work_and_loses_none(tmp_path):
    async with Platform(data=tmp_path) as platform:
        await platform.ask(await platform.spawn(Counter), Add())
        await platform.settle()
        with closing(sqlite3.connect(tmp_path / FILE, isolation_level=None)) as shell:
            shell.execute("BEGIN IMMEDIATE")
            with pytest.raises(Failed, match="locked"):
                await platform.ask("counter", Add())
        while platform.node.journal.failure:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        assert await platform.ask("counter", Add()) == 2


async def test_a_commit_that_changes_no_row_still_syncs_those_before_it(tmp_path):
    async with SQLiteStorage(tmp_path) as storage:
        nothing = Change(reset=True)
        nothing.scrub = False
        before = (tmp_path / f"{FILE}-wal").stat().st_size
        await storage.commit({"absent": nothing}, sync=True)
        assert (tmp_path / f"{FILE}-wal").stat().st_size > before  # only a write is synced


async def test_a_backup_is_synced_before_it_has_its_name(tmp_path, monkeypatch):
    async with Platform(data=tmp_path / "data") as platform:
        await platform.spawn(Counter)
    file, synced = tmp_path / "backup", []
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append((os.fstat(fd).st_ino, file.exists())))
    backup(tmp_path / "data", file)
    assert synced == [(file.stat().st_ino, False), (tmp_path.stat().st_ino, True)]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["backup", "data"]
    with pytest.raises(OSError, match="no folder"):
        backup(tmp_path / "data", tmp_path / "missing" / "backup")


async def test_a_restore_overwrites_no_earlier_one_and_takes_no_damaged_file(tmp_path):
    data, file = tmp_path / "data", tmp_path / "backup"
    async with Platform(data=data) as platform:
        await platform.ask(await platform.spawn(Counter), Add(then="x" * 100_000))
    backup(data, file)
    (data / "before-restore-2.db").write_text("earlier")
    for _ in range(2):
        restore(file, data)
    assert (data / "before-restore-2.db").read_text() == "earlier"
    file.write_bytes(file.read_bytes()[:50_000])
    with pytest.raises((ValueError, OSError), match="malformed"):
        restore(file, data)
    async with Platform(data=data) as platform:
        assert (await platform.spawn(Counter, "counter")).state.total == 1
