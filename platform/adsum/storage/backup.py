"""Copies a platform's stored agents, while it runs, and puts such a copy back."""

import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from adsum.storage.folder import locked, sync
from adsum.storage.sqlite import FILE, check_format


def backup(data: Path, file: Path) -> None:
    """Write everything that is committed in the folder `data` to a new `file`."""
    if not (data / FILE).is_file():
        raise FileNotFoundError(f"{data} holds no platform's data")
    if not file.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {file.parent}")
    if file.exists():
        raise FileExistsError(f"{file} exists; a backup overwrites nothing")
    _copy(data / FILE, file)


def restore(file: Path, data: Path) -> None:
    """Make a backup the contents of the folder `data`, whose platform must be stopped.

    What the folder held is kept in it, as `before-restore-N.db`.
    """
    if not file.is_file():
        raise FileNotFoundError(f"there is no file {file}")
    with locked(data, "a restore"):
        current, incoming = data / FILE, data / "incoming.db"
        incoming.unlink(missing_ok=True)
        _copy(file, incoming)
        names = (f"before-restore-{n}.db" for n in count(1))
        kept = next(name for name in names if not any(data.glob(f"{name}*")))
        for suffix in ("", "-wal", "-shm"):  # SQLite would replay a stray log onto the backup
            if (part := data / f"{FILE}{suffix}").exists():
                part.rename(data / f"{kept}{suffix}")
        incoming.rename(current)
        sync(data)


def _copy(source: Path, target: Path) -> None:
    """The target appears whole and synced, or not at all. VACUUM INTO promises neither."""
    try:
        with closing(sqlite3.connect(source)) as database:
            if not check_format(database, source):
                raise ValueError(f"{source} is empty")
            with TemporaryDirectory(dir=target.parent, prefix=".incomplete-") as folder:
                (draft := Path(folder, FILE).absolute()).touch(mode=0o600)
                database.execute("VACUUM INTO ?", (str(draft),))
                sync(draft)
                draft.rename(target)
    except sqlite3.Error as error:
        raise OSError(f"{source} could not be copied to {target}: {error}") from None
    sync(target.parent)
