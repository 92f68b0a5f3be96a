"""`adsum ask`: one question to one agent."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Annotated, Any

import msgspec
import typer

from adsum.cli.display import one_line, render, safe_json
from adsum.cli.fields import Fields, encode
from adsum.cli.options import AsJson, Timeout
from adsum.cli.remote import Declined, Event, Remote
from adsum.web.questions import ASKING

_NEXT_PAGE = "next-page"


def handler_for(manual: dict[str, Any], action: str, acts: tuple[str, ...]) -> dict[str, Any]:
    """The handler that takes a content in the first of `acts`, or a guess if there is none."""
    name = action.replace("_", "-").lower()
    for act in acts:
        for handler in manual["handlers"]:
            if handler["act"] == act and handler["content"] in (action, name):
                return dict(handler)
    return {"act": acts[0], "content": action, "content-schema": None}


def ask(
    agent: str,
    action: str,
    fields: Annotated[
        list[str] | None,
        typer.Argument(metavar="KEY=VALUE", help="KEY=@FILE sends a file's contents."),
    ] = None,
    as_json: AsJson = False,
    timeout: Timeout = 30,
    act: Annotated[
        str | None, typer.Option(help=f"One of {', '.join(ASKING)}, if the agent takes several.")
    ] = None,
) -> None:
    """Ask an agent to do something, and print the result."""
    remote = Remote()
    manual = remote.manual(agent)
    handler = handler_for(manual, action, (act,) if act else ASKING)
    concept = Fields(handler["content-schema"])
    if advice := concept.root.get("x-local-only"):  # a concept that must not leave its machine
        raise ValueError(f"{action} is not sent over the network: {advice}")
    given = concept.read(fields or ())
    asking = partial(remote.answers, agent, timeout=timeout)
    answers = asking(handler["content"], encode(given), act=handler["act"])
    paged = handler_for(manual, _NEXT_PAGE, ("request",))["content-schema"] is not None
    if paged and handler["content"] != _NEXT_PAGE and "page-size" not in given:
        answers = (_all_pages(answer, asking) for answer in answers)
    with _progress(agent) as report:
        for answer in answers:
            if answer.act == "agree":
                report(None if handler["act"] == "subscribe" else answer.value or {})
                continue
            report(None)
            text = safe_json(bytes(answer.content).decode()) if as_json else render(answer.value)
            print(text, flush=True)
            if answer.act != "inform":
                raise Declined(answer.act, f"{agent} answered with {answer.act}, not inform")


def _all_pages(answer: Event, asking: Callable[..., Iterator[Event]]) -> Event:
    """A result whose `next` is a cursor, with the rows of the later pages added to its own."""
    whole = answer.value if answer.act == "inform" else None
    if not isinstance(whole, dict) or not isinstance(whole.get("next"), str):
        return answer
    while cursor := whole["next"]:
        *_, last = asking(_NEXT_PAGE, encode({"cursor": cursor}), act="request")
        page = last.value
        whole["next"] = page.get("next")
        for key, rows in page.items():
            if isinstance(rows, list):
                whole[key] += rows
    return Event(answer.act, msgspec.Raw(msgspec.json.encode(whole)))


@contextmanager
def _progress(label: str) -> Iterator[Callable[[Any], None]]:
    """A function that shows progress on a terminal, and takes it away when given `None`."""
    with ExitStack() as stack:
        bar = None

        def report(progress: Any) -> None:
            nonlocal bar
            if not isinstance(progress, dict) or not sys.stderr.isatty():
                stack.close()
                return
            if bar is None:
                from rich.console import Console
                from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

                text = TextColumn("{task.description}", markup=False)
                columns = (text, BarColumn(), TaskProgressColumn())
                console = Console(stderr=True)
                bar = stack.enter_context(Progress(*columns, console=console, transient=True))
                bar.add_task(one_line(label), total=None)
            bar.update(
                bar.task_ids[0],
                description=one_line(progress.get("note") or label),
                completed=progress.get("done"),
                total=progress.get("total"),
                refresh=False,
            )

        yield report
