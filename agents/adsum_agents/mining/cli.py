"""`adsum mine`: the miners, without a running platform.

A subcommand's parameters are named as the options of its task, which gets them through `locals()`.
"""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from adsum_miners.tables import Format, TableError, write_table

from . import flags
from .terminal import note, show, showing_progress

app = Typer(help="Find patterns in a file.", no_args_is_help=True, add_completion=False)

_PRESENTATION = ("file", "format", "output", "plot")
_LIMITS = "Constraints"
_VARIANTS = "Other kinds of itemset"


def _run(task: str, arguments: dict[str, Any]) -> tuple[Any, Format]:
    """A task's result and the format to write it in."""
    from . import tasks

    file, output = arguments["file"], arguments["output"]
    format = Format.choose(arguments["format"], output)
    _check_destination(output, arguments)
    options = {name: value for name, value in arguments.items() if name not in _PRESENTATION}
    try:
        with showing_progress() as progress:
            return getattr(tasks, task)(file, progress=progress, **tasks.given(options)), format
    except TableError:
        raise
    except ValueError as error:
        keywords = "|".join(rf"{name}=?" if "_" in name else f"{name}=" for name in options)
        raise ValueError(re.sub(rf"(?<![\w'])({keywords})(?!\w)", _as_flag, str(error))) from None


def _as_flag(keyword: re.Match[str]) -> str:
    return "--" + keyword[0].rstrip("=").replace("_", "-")


def _check_destination(path: Path | None, arguments: dict[str, Any]) -> None:
    if path is None:
        return
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
    for name in ("file", "prices", "profits", "taxonomy", "test", "predict", "model"):
        if (read := arguments.get(name)) and read.resolve() == path.resolve():
            raise ValueError(f"writing {path} would overwrite the input")


@app.command()
def itemsets(
    file: flags.File,
    min_support: flags.MinSupport = None,
    min_count: flags.MinCount = None,
    top: flags.Top = None,
    kind: Annotated[str | None, Option(help="all, closed or maximal.")] = None,
    closed: Annotated[bool, Option("--closed", help="Short for --kind closed.")] = False,
    maximal: Annotated[bool, Option("--maximal", help="Short for --kind maximal.")] = False,
    algorithm: flags.Algorithm = None,
    explain: Annotated[
        bool, Option("--explain", help="Show each pass of a classic algorithm; Apriori by default.")
    ] = False,
    buckets: Annotated[int | None, Option(help="The size of DHP's hash table.")] = None,
    block: Annotated[int | None, Option(help="The baskets in each of DIC's blocks.")] = None,
    min_length: flags.MinLength = None,
    max_length: flags.MaxLength = None,
    required: Annotated[
        list[str] | None,
        Option("--require", help="An item that each must hold.", rich_help_panel=_LIMITS),
    ] = None,
    excluded: Annotated[
        list[str] | None,
        Option("--exclude", help="An item that none may hold.", rich_help_panel=_LIMITS),
    ] = None,
    prices: flags.Prices = None,
    price_column: flags.PriceColumn = None,
    min_price: Annotated[
        float | None, Option(help="Of each item.", rich_help_panel=_LIMITS)
    ] = None,
    max_price: Annotated[
        float | None, Option(help="Of each item.", rich_help_panel=_LIMITS)
    ] = None,
    min_total_price: Annotated[
        float | None, Option(help="Of the itemset.", rich_help_panel=_LIMITS)
    ] = None,
    max_total_price: Annotated[
        float | None, Option(help="Of the itemset.", rich_help_panel=_LIMITS)
    ] = None,
    faults: Annotated[
        int | None,
        Option(help="Count baskets that lack up to this many items.", rich_help_panel=_VARIANTS),
    ] = None,
    item_support: Annotated[
        float | None,
        Option(help="With --faults, the least share for each item.", rich_help_panel=_VARIANTS),
    ] = None,
    item_count: Annotated[
        int | None,
        Option(help="With --faults, the least count for each item.", rich_help_panel=_VARIANTS),
    ] = None,
    taxonomy: Annotated[
        Path | None,
        Option(help="Mine each level of a table of items and groups.", rich_help_panel=_VARIANTS),
    ] = None,
    level_support: Annotated[
        list[float] | None,
        Option(help="Once for each level, the most general first.", rich_help_panel=_VARIANTS),
    ] = None,
    basket: flags.Basket = None,
    item: flags.Item = None,
    layout: flags.Layout = None,
    separator: flags.Separator = None,
    skip_incomplete: flags.SkipIncomplete = False,
    format: flags.OutputFormat = None,
    output: flags.Output = None,
) -> None:
    """Items that often occur together."""
    arguments = dict(locals())
    kinds = {kind, *(name for name in ("closed", "maximal") if arguments.pop(name))} - {None}
    if len(kinds) > 1:
        raise ValueError("choose one of all, closed and maximal")
    arguments["kind"] = next(iter(kinds), None)
    result, format = _run("itemsets", arguments)
    if explain:
        print(result.explain(), end="\n\n", file=sys.stdout if format == "table" else sys.stderr)
    show(result, "itemsets", format, output)


@app.command()
def rules(
    file: flags.File,
    min_support: flags.MinSupport = None,
    min_count: flags.MinCount = None,
    min_confidence: Annotated[float | None, Option(help="By default 0.5.")] = None,
    min_lift: Annotated[float | None, Option(help="Above 1, the sides attract each other.")] = None,
    top: flags.Top = None,
    by: Annotated[
        str | None, Option(help="Rank by confidence, lift, leverage, conviction or support.")
    ] = None,
    max_length: flags.MaxLength = None,
    max_consequent: Annotated[int | None, Option(help="The most items on the right.")] = None,
    algorithm: flags.Algorithm = None,
    holding: Annotated[
        list[str] | None,
        Option("--recommend", help="Suggest items for a basket with this one. May be repeated."),
    ] = None,
    basket: flags.Basket = None,
    item: flags.Item = None,
    layout: flags.Layout = None,
    separator: flags.Separator = None,
    skip_incomplete: flags.SkipIncomplete = False,
    plot: Annotated[Path | None, flags.writing("Draw the rules as .png, .svg or .pdf.")] = None,
    format: flags.OutputFormat = None,
    output: flags.Output = None,
) -> None:
    """Association rules, or what they recommend for a basket."""
    arguments = dict(locals())
    if holding:
        if plot:
            raise ValueError("--plot draws rules, so it cannot be combined with --recommend")
        suggestions, format = _run("recommendations", arguments)
        write_table(suggestions, format, output, columns=("item", "score", "because"))
        return
    from .plot import blank_figure, draw_rules

    _check_destination(plot, arguments)
    figure = blank_figure(plot) if plot else None
    result, format = _run("rules", arguments)
    if plot and figure:
        draw_rules(result, figure, plot)
    show(result, "rules", format, output)


@app.command()
def sequences(
    file: flags.File,
    min_support: flags.MinSupport = None,
    min_count: flags.MinCount = None,
    top: flags.Top = None,
    maximal: Annotated[bool, Option("--maximal", help="Only those that no other holds.")] = False,
    min_length: flags.MinLength = None,
    max_length: flags.MaxLength = None,
    algorithm: Annotated[
        str | None, Option(help="auto, prefixspan, apriori-all or apriori-some.")
    ] = None,
    basket: Annotated[
        list[str] | None,
        flags.reading("In a long table, what tells sequences apart.", "--sequence", "--basket"),
    ] = None,
    time: Annotated[str | None, flags.reading("Rows of equal time are one event.")] = None,
    item: flags.Item = None,
    layout: flags.Layout = None,
    separator: flags.Separator = None,
    skip_incomplete: flags.SkipIncomplete = False,
    format: flags.OutputFormat = None,
    output: flags.Output = None,
) -> None:
    """Events that often follow each other, with gaps allowed."""
    result, format = _run("sequences", dict(locals()))
    show(result, "sequences", format, output)


@app.command()
def uncertain(
    file: flags.File,
    min_support: flags.MinSupport = None,
    min_count: Annotated[float | None, Option(help="The least count, instead of a share.")] = None,
    min_probability: Annotated[
        float | None,
        Option("--min-probability", "--tau", help="The least probability of being frequent."),
    ] = None,
    top: Annotated[int | None, Option(help="The N likeliest to be frequent.", min=1)] = None,
    items: Annotated[
        list[str] | None,
        Option("--distribution", help="Show the support distribution of these items together."),
    ] = None,
    min_length: flags.MinLength = None,
    max_length: flags.MaxLength = None,
    basket: flags.Basket = None,
    item: flags.Item = None,
    probability: Annotated[str | None, flags.reading("The probabilities' column.")] = None,
    layout: flags.Layout = None,
    separator: flags.Separator = None,
    skip_incomplete: flags.SkipIncomplete = False,
    format: flags.OutputFormat = None,
    output: flags.Output = None,
) -> None:
    """Itemsets where each item has a probability; by expected support unless told otherwise."""
    result, format = _run("distribution" if items else "uncertain", dict(locals()))
    if items:
        write_table(result, format, output)
    else:
        show(result, "itemsets", format, output)


@app.command()
def utility(
    file: flags.File,
    min_utility: Annotated[float | None, Option(help="The least utility.")] = None,
    top: flags.Top = None,
    measure: Annotated[
        str | None, Option(help="profit (quantity × profit), revenue (price × support) or support.")
    ] = None,
    per_length: Annotated[bool, Option("--per-length", help="The best of each length.")] = False,
    prices: flags.Prices = None,
    profits: Annotated[Path | None, Option(help="A table of items and their unit profits.")] = None,
    price_column: flags.PriceColumn = None,
    min_support: flags.MinSupport = None,
    min_count: flags.MinCount = None,
    min_length: flags.MinLength = None,
    max_length: flags.MaxLength = None,
    basket: flags.Basket = None,
    item: flags.Item = None,
    quantity: Annotated[str | None, flags.reading("The quantities' column.")] = None,
    profit: Annotated[str | None, flags.reading("The column of the profit on each unit.")] = None,
    layout: flags.Layout = None,
    separator: flags.Separator = None,
    skip_incomplete: flags.SkipIncomplete = False,
    format: flags.OutputFormat = None,
    output: flags.Output = None,
) -> None:
    """The itemsets that earn the most."""
    result, format = _run("utility", dict(locals()))
    show(result, "itemsets", format, output)


@app.command()
def tree(
    file: flags.File,
    target: Annotated[
        str | None, Option(help="The column to predict; by default the last.")
    ] = None,
    algorithm: Annotated[str | None, Option(help="c4.5, id3, sliq or sprint.")] = None,
    prune: Annotated[bool | None, Option(help="By default all but ID3 prune.")] = None,
    max_depth: Annotated[int | None, Option(help="The most tests on a path.")] = None,
    min_leaf: Annotated[int | None, Option(help="The fewest records in a branch.")] = None,
    categorical: Annotated[
        list[str] | None, Option(help="A column whose numbers are only codes.")
    ] = None,
    parallel: Annotated[str | None, Option(help="synchronous or partitioned.")] = None,
    test: Annotated[Path | None, Option(help="Report the accuracy on these records.")] = None,
    predict: Annotated[
        Path | None, Option(help="Write the class of each of these records, not the rules.")
    ] = None,
    header: Annotated[
        bool | None, flags.reading("Whether the first row names the columns.", metavar=None)
    ] = None,
    separator: flags.Separator = None,
    save: Annotated[Path | None, flags.writing("Save the tree as JSON, for use as FILE.")] = None,
    top: Annotated[int | None, flags.writing("Only the N rules with the most records.")] = None,
    format: flags.OutputFormat = None,
    output: flags.Output = None,
) -> None:
    """Learn a decision tree from a table, or use a saved one."""
    arguments = dict(locals())
    _check_destination(arguments.pop("save"), arguments)
    grown, format = _run("tree", arguments)
    if save:
        grown.tree.save(save)
    if grown.tree.ignored:
        note(f"Left out, as names or free text: {', '.join(map(str, grown.tree.ignored))}")
    if predict:
        write_table([{"prediction": label} for label in grown.predictions], format, output)
    elif format is Format.TABLE:
        rows = [rule | {"conditions": " AND ".join(rule["conditions"])} for rule in grown.rules]
        write_table(
            rows, format, output, columns=("prediction", "records", "confidence", "conditions")
        )
    else:
        write_table(grown.rules, format, output)
    if test:
        summary = f"Test accuracy: {grown.accuracy:.2%}"
        print(summary, file=sys.stdout if format is Format.TABLE or output else sys.stderr)
