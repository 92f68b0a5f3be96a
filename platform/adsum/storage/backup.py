"""Copies a platform's stored agents, while it runs, and puts such a copy back."""

import sqlite3
from contextlib import closing
from pathlib import Path

from adsum.storage.folder import locked
from adsum.storage.sqlite import FILE, check_format


def backup(data: Path, file: Path) -> None:
    """Write everything that is committed in the folder `data` to a new `file`."""
    if not (data / FILE).is_file():
        raise FileNotFoundError(f"{data} holds no platform's data")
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
        if current.exists():
            kept = f"before-restore-{len(list(data.glob('before-restore-*.db'))) + 1}.db"
            for part in data.glob(f"{FILE}*"):
                part.rename(data / part.name.replace(FILE, kept))
        incoming.rename(current)


def _copy(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as database:
        if not check_format(database, source):
            raise ValueError(f"{source} is empty")
        target.touch(mode=0o600, exist_ok=False)
        try:
            database.execute("VACUUM INTO ?", (str(target),))
        except sqlite3.Error as error:
            target.unlink()
            raise OSError(f"{source} could not be copied to {target}: {error}") from None
