"""`adsum up`: its options."""

import gc
import inspect
import sys
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

import typer

PORT = 8470

_FOR_A_LEAF = ("files", "name", "node", "join", "port", "bundled", "log_json")
_NEEDS = {
    "join": "node",
    "nats": "node",
    "tls_key": "tls_cert",
    **dict.fromkeys(("fipa_peer", "federate", "fipa_address", "fipa_ca"), "fipa_http"),
    **dict.fromkeys(
        ("xmpp_server", "xmpp_secret_file", "xmpp_domain", "xmpp_ca", "xmpp_max_size"), "xmpp"
    ),
}


def _option(name: str, metavar: str | None, text: str, **more: Any) -> Any:
    """An option that `ADSUM_NAME` in the environment also sets."""
    variable = f"ADSUM_{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", metavar=metavar, help=text, envvar=variable, **more)


@dataclass
class Options:
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="FILE.py",
            envvar="ADSUM_AGENTS",
            help="Files, or folders of them, whose agent classes are run.",
        ),
    ] = None
    name: Annotated[str, _option("name", "PLATFORM", "The platform's name.")] = "adsum"
    node: Annotated[str | None, _option("node", "NAME", "This node's name.")] = None
    join: Annotated[str | None, _option("join", "URL", "Be a leaf of that platform.")] = None
    nats: Annotated[
        str | None, _option("nats", "URL", "Be a node of a cluster; commas between servers.")
    ] = None
    token_file: Annotated[
        Path | None, _option("token-file", "FILE", "An operator's token that nodes share.")
    ] = None
    port: Annotated[int, _option("port", "N", "0 takes a free one.", min=0, max=65535)] = PORT
    host: Annotated[str, _option("host", "ADDRESS", "Where to listen.")] = "127.0.0.1"
    tls_cert: Annotated[Path | None, _option("tls-cert", "PEM", "Serve HTTPS with this.")] = None
    tls_key: Annotated[Path | None, _option("tls-key", "PEM", "The certificate's key.")] = None
    behind_proxy: Annotated[
        bool, _option("behind-proxy", None, "Listen beyond loopback without TLS.")
    ] = False
    allow_host: Annotated[
        list[str] | None, _option("allow-host", "NAME", "A host name that clients use.")
    ] = None
    fipa_http: Annotated[
        int | None,
        _option("fipa-http", "PORT", "Serve FIPA's HTTP transport at /acc.", min=0, max=65535),
    ] = None
    fipa_peer: Annotated[
        list[str] | None,
        _option("fipa-peer", "NAME=URL", "A platform beyond loopback that may be posted to."),
    ] = None
    federate: Annotated[
        list[str] | None,
        _option("federate", "NAME=URL", "A platform whose DF is federated with this one's."),
    ] = None
    fipa_address: Annotated[
        list[str] | None, _option("fipa-address", "URL", "The gateway as other platforms see it.")
    ] = None
    fipa_ca: Annotated[
        Path | None, _option("fipa-ca", "PEM", "Certificates to trust when posting over HTTPS.")
    ] = None
    xmpp: Annotated[
        str | None,
        _option("xmpp", "ADDRESS", "Join XMPP as the component DOMAIN or the account USER@DOMAIN."),
    ] = None
    xmpp_server: Annotated[
        str | None, _option("xmpp-server", "HOST:PORT", "Where the XMPP server listens.")
    ] = None
    xmpp_secret_file: Annotated[
        Path | None,
        _option("xmpp-secret-file", "FILE", "Its secret or password; or set ADSUM_XMPP_SECRET."),
    ] = None
    xmpp_domain: Annotated[
        list[str] | None, _option("xmpp-domain", "DOMAIN", "Another XMPP domain to send mail to.")
    ] = None
    xmpp_ca: Annotated[
        Path | None, _option("xmpp-ca", "PEM", "Certificates to trust for the XMPP server.")
    ] = None
    xmpp_max_size: Annotated[
        int | None,
        _option("xmpp-max-size", "BYTES", "The largest stanza that the server takes.", min=10_000),
    ] = None
    log_json: Annotated[bool, _option("log-json", None, "Log one JSON object a line.")] = False
    bundled: Annotated[
        bool,
        typer.Option(envvar="ADSUM_BUNDLED", help="Run the agents of installed packages."),
    ] = True

    def __post_init__(self) -> None:
        for field in fields(self):
            if getattr(self, field.name) == field.default:
                continue
            flag = f"--{field.name.replace('_', '-')}"
            if self.join and field.name not in _FOR_A_LEAF and flag in sys.argv:
                raise ValueError(f"{flag} does not apply to a leaf, which opens no port")
            if (needed := _NEEDS.get(field.name)) and getattr(self, needed) is None:
                raise ValueError(f"{flag} needs --{needed.replace('_', '-')}")


def _takes_options(command: Any) -> Any:
    """Give a command the fields of `Options` as its parameters."""
    command.__signature__ = inspect.signature(Options)
    command.__annotations__ = Options.__annotations__
    return command


@_takes_options
def up(**options: Any) -> None:
    """Run a platform with the bundled agents and your own, until Ctrl+C."""
    _run(Options(**options), demo=False)


@_takes_options
def demo(**options: Any) -> None:
    """Run a platform with the applications at work on samples, and store nothing."""
    _run(Options(**options), demo=True)


def _run(options: Options, *, demo: bool) -> None:
    gc.disable()  # importing makes much to walk through, and little garbage
    try:
        from adsum.cli.hosting import run

        run(options, demo=demo)
    finally:
        gc.enable()
