"""The `adsum` command. It imports only the subcommand that is run."""

import io
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

import typer

from adsum.cli.display import one_line

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

_COMMANDS = {
    "up": "up:up",
    "console": "console.command:console",
    "ask": "ask:ask",
    "send": "send:send",
    "ps": "look:ps",
    "df": "look:df",
    "describe": "look:describe",
    "inspect": "look:inspect",
    "sniff": "look:sniff",
    "dead-letters": "look:dead_letters",
    "nodes": "look:nodes",
    "spawn": "manage:spawn",
    "suspend": "manage:suspend",
    "resume": "manage:resume",
    "kill": "manage:kill",
    "move": "manage:move",
    "clone": "manage:clone",
    "token": "tokens:app",
    "backup": "backups:backup",
    "restore": "backups:restore",
    "acl": "acl:convert",
    "new": "new:new",
    "demo": "up:demo",
}
_SETTINGS: dict[str, Any] = {
    "add_completion": False,
    "pretty_exceptions_enable": False,
    "rich_markup_mode": None,
    "no_args_is_help": True,
    "context_settings": {"help_option_names": ["-h", "--help"], "max_content_width": 100},
}


def main() -> None:
    """Run a subcommand. A `ValueError` or an `OSError` is printed as one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # no result is lost to a narrow locale
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    try:
        application(sys.argv[1] if sys.argv[1:] else "")(prog_name="adsum")
    except (ValueError, OSError) as error:
        if isinstance(error, OSError) and error.filename and error.strerror:
            sys.exit(f"adsum: {one_line(f'{error.filename}: {error.strerror}')}")
        sys.exit(f"adsum: {one_line(str(error) or type(error).__name__)}")
    except KeyboardInterrupt:
        sys.exit(130)


def application(wanted: str) -> typer.Typer:
    """The command with just the subcommand `wanted`; if there is none such, with all."""
    app = typer.Typer(**_SETTINGS)
    if {"-h", "--help"} & set(sys.argv) and wanted not in _COMMANDS:
        app.rich_markup_mode = "markdown"  # for panels of options; an error stays plain text
    app.callback()(_root)
    if wanted in _COMMANDS:
        _mount(app, wanted, _built_in(wanted))
    elif wanted in (added := _added()).names:
        _mount(app, wanted, added[wanted].load())
    else:
        for name in _COMMANDS:
            _mount(app, name, _built_in(name))
        for point in added:
            try:
                _mount(app, point.name, point.load())
            except ImportError as error:
                print(f"adsum: `{point.name}` cannot be loaded: {error}", file=sys.stderr)
    return app


def _built_in(name: str) -> Any:
    module, _, attribute = _COMMANDS[name].partition(":")
    return getattr(import_module(f"adsum.cli.{module}"), attribute)


def _added() -> EntryPoints:
    from importlib.metadata import entry_points

    return entry_points(group="adsum.commands")


def _mount(app: typer.Typer, name: str, command: Any) -> None:
    """An application with one command and no callback is that command, as it is on its own."""
    if not isinstance(command, typer.Typer):
        app.command(name)(command)
    elif len(command.registered_commands) == 1 and not (
        command.registered_callback or command.registered_groups
    ):
        command.registered_commands[0].name = name
        app.registered_commands.append(command.registered_commands[0])
    else:
        app.add_typer(command, name=name)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"adsum {version('adsum')}")
        raise typer.Exit


def _root(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """A FIPA multi-agent platform. Start one with `adsum up`."""
