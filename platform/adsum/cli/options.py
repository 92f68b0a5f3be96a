"""Parameters that several commands share."""

from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Timeout = Annotated[
    float,
    typer.Option(metavar="SECONDS", help="How long to wait. Each report of progress renews it."),
]
Speaker = Annotated[
    str | None, typer.Option("--name", metavar="NAME", help="The name to speak under.")
]
