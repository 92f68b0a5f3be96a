"""The files in a platform's folder by which commands on the same machine find it."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

if sys.platform != "win32":
    import fcntl

_ADDRESS = "address"
TOKEN = "token"
CERTIFICATE = "certificate.pem"


def data_folder(leaf: str | None = None) -> Path:
    """`ADSUM_DATA`, or the folder in it that a leaf has to itself."""
    folder = Path(os.environ.get("ADSUM_DATA") or ".adsum").expanduser()
    if leaf is None:
        return folder
    if not re.fullmatch(r"\w[\w.-]*", leaf):
        raise ValueError(f"{leaf!r} cannot name a node: use letters, digits and _ . -")
    return folder / "nodes" / leaf


def write_private(path: Path, text: str) -> None:
    """Replace a file at one stroke, with one that only its owner can read."""
    draft = path.with_name(f"{path.name}.new")
    draft.unlink(missing_ok=True)
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


@contextmanager
def announced(folder: Path, url: str) -> Iterator[None]:
    """Keep a platform's address in its folder, under a lock that ends with the process."""
    path = folder / _ADDRESS
    write_private(path, f"{url}\n")
    with path.open() as file:
        if sys.platform != "win32":
            fcntl.flock(file, fcntl.LOCK_EX)
        yield
    path.unlink(missing_ok=True)


def address_in(folder: Path) -> str | None:
    """Not the address of a platform that was killed: whoever has its port would get the token."""
    try:
        with (folder / _ADDRESS).open() as file:
            url = file.read().strip()
            if sys.platform == "win32":
                return url
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return url
    except FileNotFoundError:
        pass
    return None
