"""`adsum backup` and `adsum restore`."""

from pathlib import Path
from typing import Annotated

import typer

from adsum.cli.remote import Remote
from adsum.storage import backup as storage
from adsum.web.folder import data_folder

Leaf = Annotated[str | None, typer.Option(metavar="NODE", help="The data of this leaf instead.")]


def _in_cluster() -> bool:
    try:
        return any(node["role"] == "cluster" for node in Remote().ask("ams", "list-nodes")["nodes"])
    except OSError, ValueError:  # a stopped platform can be copied too
        return False


def backup(file: Path, leaf: Leaf = None) -> None:
    """Copy the stored agents to a new file. The platform may be running."""
    if leaf is None and _in_cluster():
        raise ValueError("a cluster's agents are in JetStream: use `nats account backup`")
    storage.backup(data_folder(leaf), file)
    print(f"Copied {data_folder(leaf)} to {file}.")


def restore(file: Path, leaf: Leaf = None) -> None:
    """Put a backup in place of the stored agents. The platform must be stopped."""
    storage.restore(file, data_folder(leaf))
    print(f"Restored {data_folder(leaf)} from {file}.")
