"""The files in a platform's folder by which commands on the same machine find it."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from adsum.storage.folder import write_private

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
