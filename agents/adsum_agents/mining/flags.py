"""The arguments and options that the subcommands of `adsum mine` share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from adsum_miners.tables import Format


def reading(help: str, *names: str, metavar: str | None = "COLUMN") -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="Reading the file")


def writing(help: str, *names: str) -> Any:
    return Option(*names, help=help, rich_help_panel="Output")


File = Annotated[Path, Argument(help="The data, or - for standard input.", show_default=False)]

MinSupport = Annotated[float | None, Option(help="The least share of the data, such as 0.01.")]
MinCount = Annotated[int | None, Option(help="The least count, instead of a share.")]
MinLength = Annotated[int | None, Option(help="The fewest items in a pattern.")]
MaxLength = Annotated[int | None, Option(help="The most items in a pattern.")]
Top = Annotated[int | None, Option(help="Only the N best.", metavar="N", min=1)]
Algorithm = Annotated[
    str | None, Option(help="auto, apriori, apriori-tid, apriori-hybrid, dhp or dic.")
]
Prices = Annotated[Path | None, Option(help="A table of items and their prices.")]
PriceColumn = Annotated[str | None, Option(help="Which column of that table.", metavar="COLUMN")]

Basket = Annotated[
    list[str] | None, reading("In a long table, what tells baskets apart. May be repeated.")
]
Item = Annotated[str | None, reading("The items' column, by name or by number.")]
Layout = Annotated[
    str | None, reading("baskets, long, one-hot or attributes, if unclear.", metavar="LAYOUT")
]
Separator = Annotated[str | None, reading("Such as ; or tab or space, if unclear.", metavar="MARK")]
SkipIncomplete = Annotated[
    bool, reading("Leave out rows that name no basket.", "--skip-incomplete", metavar=None)
]

OutputFormat = Annotated[Format | None, writing("By default a table, or as --output's name says.")]
Output = Annotated[Path | None, writing("Write to this file.", "--output", "-o")]
