"""The commands that look around a running platform."""

import json
import sys
import textwrap
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any

import typer

from adsum.acl.errors import excerpt
from adsum.cli.display import cell, one_line, render, safe_json
from adsum.cli.fields import Fields
from adsum.cli.options import AsJson
from adsum.cli.remote import Remote

_SHOWN = 200


def _show(data: Any, as_json: bool, rows: Any, empty: str = "") -> None:
    if as_json:
        print(safe_json(json.dumps(data, ensure_ascii=False)))
    else:
        print(render(rows) if rows else empty)


def _clock(at: str) -> str:
    return datetime.fromisoformat(at).astimezone().time().isoformat("milliseconds")


def _content(content: Any) -> str:
    name = content.get("@type") if isinstance(content, dict) else None
    return excerpt(f"{cell(name)} {cell(content)}".strip(), _SHOWN)


def ps(as_json: AsJson = False) -> None:
    """List the agents."""
    agents = Remote().ask("ams", "list-agents")["agents"]
    _show(agents, as_json, agents)


def nodes(as_json: AsJson = False) -> None:
    """List the nodes, and the classes that each can run."""
    found = Remote().ask("ams", "list-nodes")["nodes"]
    _show(found, as_json, found)


def df(
    service: Annotated[str | None, typer.Argument(help="Only this type of service.")] = None,
    depth: Annotated[int, typer.Option(min=0, help="Search federated DFs this many deep.")] = 0,
    as_json: AsJson = False,
) -> None:
    """List the services that agents offer."""
    services = [] if service is None else [{"type": service}]
    template = {"@type": "df-agent-description", "services": services}
    constraints = {"max-depth": depth, "max-results": -1}
    entries = Remote().ask("df", "search", template=template, constraints=constraints)
    rows = [
        {
            "agent": entry["name"]["name"] if isinstance(entry["name"], dict) else entry["name"],
            "service": offer.get("type"),
            "name": offer.get("name") if offer.get("name") != offer.get("type") else None,
            "ontologies": offer.get("ontologies") or entry["ontologies"],
            "properties": {one["name"]: one["value"] for one in offer.get("properties", ())},
            "until": entry["lease-time"],
        }
        for entry in entries
        for offer in entry["services"] or [{}]
        if service is None or (offer.get("type") or "").lower() == service.lower()
    ]
    _show(entries, as_json, rows, f"No agent offers {one_line(service or 'a service')}.")


def describe(
    agent: str,
    action: Annotated[str | None, typer.Argument(help="Only this one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what an agent understands: its actions and their fields."""
    manual = Remote().ask("ams", "describe", agent=agent)
    if action is not None:
        names = dict.fromkeys(handler["content"] for handler in manual["handlers"])
        if action not in names:
            raise ValueError(f"{agent} has no {action}; it has {', '.join(names) or 'nothing'}")
        manual["handlers"] = [one for one in manual["handlers"] if one["content"] == action]
    _show(manual, as_json, "\n".join(_manual(manual)))


def _manual(manual: dict[str, Any]) -> Iterator[str]:
    yield f"{manual['name']} ({manual['kind']})"
    if manual["doc"]:
        yield textwrap.indent(manual["doc"], "  ")
    if manual["services"]:
        yield f"  Services: {', '.join(manual['services'])}"
    for handler in manual["handlers"]:
        result = handler["result-schema"]
        gives = f" -> {Fields(result).label(result)}" if result else ""
        yield f"\n{handler['act']} {handler['content']}{gives.replace('-> null', '-> done')}"
        if handler["doc"]:
            yield textwrap.indent(handler["doc"], "  ")
        fields = Fields(handler["content-schema"])
        width = max(map(len, fields.slots()), default=0)
        for name, slot in fields.slots().items():
            notes = ["required"] if name in fields.root.get("required", ()) else []
            if slot.get("default") not in (None, [], {}, ""):
                notes.append(f"default {cell(slot['default'])}")
            notes += [slot["description"]] if "description" in slot else []
            yield f"    {name:{width}}  {'; '.join((fields.label(slot), *notes))}"


def inspect(agent: str, as_json: AsJson = False) -> None:
    """Show an agent's state and its waiting mail."""
    inspection = Remote().ask("ams", "inspect", agent=agent)
    _show(inspection, as_json, inspection)


def dead_letters(
    resend: Annotated[int | None, typer.Option(metavar="NUMBER", help="Send one again.")] = None,
    node: Annotated[str | None, typer.Option(help="The node that has that one.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the messages that were not handled, and why."""
    if resend is not None:
        Remote().ask("ams", "resend", number=resend, node=node)
        return _show(None, as_json, f"Sent {resend} again.")
    found = Remote().ask("ams", "list-dead-letters")
    letters = found["letters"]
    rows = [
        {
            "number": letter["number"],
            "node": letter["node"],
            "at": _clock(letter["at"]),
            **{key: letter["mail"][key] for key in ("act", "sender", "receiver")},
            "reason": letter["reason"]["text"] or letter["reason"]["code"],
            "content": _content(letter["mail"]["content"]),
        }
        for letter in letters
    ]
    _show(letters, as_json, rows, "No dead letters.")
    if found["total"] > len(letters):
        print(f"There have been {found['total']:,} in all.", file=sys.stderr)
    return None


def sniff(
    agents: Annotated[
        list[str] | None,
        typer.Argument(metavar="AGENT", help="Only mail from or to these; * is a wildcard."),
    ] = None,
    act: Annotated[list[str] | None, typer.Option(help="Only this act.")] = None,
    conversation: Annotated[str | None, typer.Option(help="Only this conversation.")] = None,
    protocol: Annotated[str | None, typer.Option(help="Only this protocol.")] = None,
    recent: Annotated[int, typer.Option(min=0, help="Begin this many messages back.")] = 10,
    count: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show each message as it is sent, until Ctrl+C."""
    query = {
        "agent": agents,
        "act": act,
        "conversation": conversation,
        "protocol": protocol,
        "recent": recent,
    }
    for number, line in enumerate(Remote().lines("GET", "sniff", query=query), 1):
        if "code" in (mail := json.loads(line)):
            raise OSError(mail["text"])
        print(safe_json(line.decode()) if as_json else _sniffed(mail), flush=True)
        if number == count:
            return


def _sniffed(mail: dict[str, Any]) -> str:
    if "gap" in mail:
        return f"… {mail['gap']:,} messages came too fast to be shown"
    route = f"{mail['sender']} -> {mail['receiver']}"
    return one_line(f"{_clock(mail['at'])}  {route}  {mail['act']}  {_content(mail['content'])}")
