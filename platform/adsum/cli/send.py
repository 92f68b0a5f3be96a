"""`adsum send`: one raw ACL message."""

import sys
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from adsum.cli.display import safe
from adsum.cli.options import Speaker, Timeout
from adsum.cli.remote import Event, Remote
from adsum.web.questions import SAYS_NO


def send(
    acl: Annotated[str, typer.Argument(help="The message; @FILE, or - for standard input.")],
    timeout: Timeout = 30,
    name: Speaker = None,
) -> None:
    """Send a raw ACL message, and print the replies as ACL."""
    if acl == "-":
        body = sys.stdin.buffer.read()
    elif acl.startswith("@"):
        body = Path(acl[1:]).expanduser().read_bytes()
    else:
        body = acl.encode(errors="surrogateescape")
    faults = []
    for line in Remote().lines("POST", "send", body=body, query={"timeout": timeout, "name": name}):
        event = msgspec.json.decode(line, type=Event)
        if event.acl:
            print(safe(event.acl), flush=True)
        if event.code or event.act in SAYS_NO:
            faults.append(event.fault or f"the answer was {event.act}")
    if faults:
        raise ValueError("; ".join(dict.fromkeys(faults)))
