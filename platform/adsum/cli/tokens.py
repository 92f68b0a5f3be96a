"""`adsum token`: issue, list and revoke."""

import json
from typing import Annotated, Any

import typer

from adsum.cli.display import one_line, render
from adsum.cli.options import AsJson
from adsum.cli.remote import Remote

app = typer.Typer(help="Issue, list and revoke tokens.", no_args_is_help=True)


def _call(method: str, *path: str, **fields: Any) -> Any:
    body = json.dumps(fields).encode() if fields else None
    with Remote().open(method, "tokens", *path, body=body) as response:
        return json.load(response)


@app.command()
def issue(
    name: str,
    operator: Annotated[bool, typer.Option("--operator", help="Give full rights.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print a new token for a participant, who can speak only as NAME. It is shown once."""
    issued = _call("POST", name=name, operator=operator)
    print(json.dumps(issued) if as_json else one_line(issued["token"]))


@app.command("list")
def listing(as_json: AsJson = False) -> None:
    """List who has a token."""
    holders = _call("GET")
    print(json.dumps(holders) if as_json else render(holders))


@app.command()
def revoke(name: str) -> None:
    """End a token and its connections. For `operator`, the token file gets a new one."""
    _call("DELETE", name)
    print(one_line(f"the token of {name} is revoked"))
