"""A platform's data folder, which one process has at a time."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path


@contextmanager
def locked(folder: Path, holder: str) -> Iterator[None]:
    """Create the folder if need be, and keep other processes out of it.

    The lock is an open SQLite transaction: that works on every system, and ends with the process.
    """
    import sqlite3  # one-shot commands load this module, and lock nothing

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    owner = folder / "owner"
    with closing(sqlite3.connect(folder / "lock", timeout=0, isolation_level=None)) as lock:
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE;")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise OSError(f"{folder} cannot be locked: {error}") from None
            first = owner.read_text() if owner.exists() else "another process"
            raise OSError(f"{folder} is in use by {first}; stop that, or set ADSUM_DATA") from None
        owner.write_text(f"{holder} (process {os.getpid()})")
        yield


def write_private(path: Path, text: str) -> None:
    """Replace a file at one stroke, with one that only its owner can read."""
    draft = path.with_name(f"{path.name}.new")
    draft.unlink(missing_ok=True)
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    sync(path.parent)


def sync(path: Path) -> None:
    """Make a file's contents, or the names in a folder, survive a power cut."""
    if path.is_dir() and os.name == "nt":  # which cannot open a folder
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
