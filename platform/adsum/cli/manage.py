"""The life-cycle commands."""

from typing import Annotated, Any

import msgspec
import typer

from adsum.cli.display import one_line
from adsum.cli.fields import Fields, encode
from adsum.cli.remote import Remote

Node = Annotated[str | None, typer.Option(help="The node to start it on.")]
Name = Annotated[str | None, typer.Option("--name", help="The new agent's name.")]


def _started(spawned: dict[str, Any]) -> None:
    name = spawned["name"]
    print(one_line(name["name"] if isinstance(name, dict) else name))


def spawn(
    kind: Annotated[str, typer.Argument(help="A class that `adsum nodes` lists.")],
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME] KEY=VALUE", help="Its name, and arguments for __init__."),
    ] = None,
    name: Name = None,
    node: Node = None,
    state: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="A field of its first state.")
    ] = None,
) -> None:
    """Start an agent, and print its name."""
    words = words or []
    if words and "=" not in words[0] and name is None:
        name, *words = words
    settings, first = (
        msgspec.Raw(b"".join(encode(Fields(None).read(given)))) if given else None
        for given in (words, state)
    )
    _started(
        Remote().ask(
            "ams", "spawn", kind=kind, name=name, node=node, settings=settings, state=first
        )
    )


def clone(
    agent: str,
    copy: Annotated[str | None, typer.Argument(metavar="NAME")] = None,
    name: Name = None,
    node: Node = None,
) -> None:
    """Start a copy of an agent, and print its name."""
    _started(Remote().ask("ams", "clone", agent=agent, name=copy or name, node=node))


def move(agent: str, node: str) -> None:
    """Move an agent, with its state and its mail, to another node."""
    Remote().ask("ams", "move", agent=agent, node=node)
    print(one_line(f"{agent} is on {node}"))


def suspend(agent: str) -> None:
    """Hold an agent's mail from the end of its present turn."""
    Remote().ask("ams", "suspend", agent=agent)
    print(one_line(f"{agent} is suspended"))


def resume(agent: str) -> None:
    """Let a suspended agent go on, or start a failed one afresh."""
    Remote().ask("ams", "resume", agent=agent)
    print(one_line(f"{agent} is resumed"))


def kill(agent: str) -> None:
    """End an agent now, and delete what it has stored."""
    Remote().ask("ams", "kill", agent=agent)
    print(one_line(f"{agent} is gone"))
