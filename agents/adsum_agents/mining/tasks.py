"""From a task's options to its result: the one route that the command and the agent share.

Each task takes its data (a path, a file's bytes, or lists) and options named as the command's
flags. It uses those that concern files, and hands the rest to the miner of the same name.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, NamedTuple

import adsum_miners as miners
from adsum_miners import files
from adsum_miners.files.options import Options
from adsum_miners.files.spelling import matched
from adsum_miners.jit import sparingly
from adsum_miners.results import Result
from adsum_miners.tables import load

_SAVED_TREE = re.compile(rb'\s*\{\s*"format":\s*"adsum-tree"')
_THRESHOLDS = ("min_support", "min_count", "max_length")
_PRICE_LIMITS: dict[str, tuple[Literal["sum", "min", "max"], str]] = {
    "min_total_price": ("sum", "at_least"),
    "max_total_price": ("sum", "at_most"),
    "min_price": ("min", "at_least"),
    "max_price": ("max", "at_most"),
}


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were set, so that the miners' own defaults apply to the rest."""
    chosen = {name: value for name, value in options.items() if value is not None}
    if "price_column" in chosen and not chosen.keys() & {"prices", "profits"}:
        raise ValueError("price-column needs a table of prices")
    return chosen


def is_file(data: object) -> bool:
    return isinstance(data, Path | bytes)


def _take(options: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: options.pop(name) for name in names if name in options}


def _read(reader: Callable[..., Any], data: Any, options: dict[str, Any], **extra: Any) -> Any:
    reading = _take(options, Options.__annotations__)
    return reader(data, **reading, **extra) if is_file(data) else data


@sparingly()
def baskets_of(data: Any, options: dict[str, Any]) -> miners.Baskets:
    return miners.Baskets.of(_read(files.read_baskets, data, options))


def _labels_of(names: Iterable[Hashable], labels: Iterable[Hashable]) -> dict[Hashable, Hashable]:
    """Items as the data has them, in whose spelling they may differ: "7" is 7, "Tea" is "tea"."""
    by_text = {str(label): label for label in labels}
    return {name: by_text[text] for name, text in matched(names, by_text).items()}


def _known(names: Sequence[Hashable], labels: Sequence[Hashable]) -> list[Hashable]:
    found = _labels_of(names, labels)
    for name in names:
        if name not in found:
            close = get_close_matches(str(name), list(map(str, labels[:20_000])), 1)
            hint = f"; did you mean {close[0]!r}?" if close else ""
            raise ValueError(f"no basket holds {name!r}{hint}")
    return [found[name] for name in names]


def _looked_up[T](table: Mapping[str, T], labels: Iterable[Hashable]) -> dict[Any, T]:
    return {label: table[text] for label, text in matched(labels, table).items()}


def _prices(prices: Any, labels: Iterable[Hashable], options: dict[str, Any]) -> dict[Any, float]:
    column = options.pop("price_column", None)
    return _looked_up(files.read_prices(prices, column) if is_file(prices) else prices, labels)


def _only_with(options: dict[str, Any], feature: str, allowed: Iterable[str]) -> None:
    if options.get("algorithm") == "auto":
        del options["algorithm"]
    if extra := options.keys() - {"progress", *allowed}:
        raise ValueError(f"{min(extra).replace('_', '-')} cannot be combined with {feature}")


@sparingly()
def itemsets(data: Any, **options: Any) -> Result[Any]:
    """Frequent itemsets; fault-tolerant ones with `faults`, or at each level of a `taxonomy`."""
    baskets = baskets_of(data, options)
    if not options.get("explain"):
        options.pop("explain", None)
    if "taxonomy" in options or "faults" in options:
        top = options.pop("top", None)
        found = (_multilevel if "taxonomy" in options else _fault_tolerant)(baskets, options)
        return found[:top]
    if options.pop("explain", False) and options.get("algorithm", "auto") == "auto":
        options["algorithm"] = "apriori"
    if stray := _take(options, ("level_support", "item_support", "item_count")):
        raise ValueError(f"{min(stray).replace('_', '-')} needs a taxonomy, or faults")
    for name in ("required", "excluded"):
        if name in options:
            options[name] = _known(options[name], baskets.labels)
    bounds = _take(options, _PRICE_LIMITS)
    if bool(bounds) != ("prices" in options):
        raise ValueError("prices and a limit on them, such as max-total-price, go together")
    if bounds:
        prices = _prices(options.pop("prices"), baskets.labels, options)
        options["limits"] = [
            miners.Limit(prices, of=_PRICE_LIMITS[name][0], **{_PRICE_LIMITS[name][1]: bound})
            for name, bound in bounds.items()
        ]
    return miners.itemsets(baskets, **options)


def _fault_tolerant(baskets: miners.Baskets, options: dict[str, Any]) -> Result[Any]:
    _only_with(
        options, "faults", (*_THRESHOLDS, "faults", "item_support", "item_count", "min_length")
    )
    return miners.fault_tolerant(baskets, **options)


def _multilevel(baskets: miners.Baskets, options: dict[str, Any]) -> Result[Any]:
    taxonomy = options.pop("taxonomy")
    if "level_support" in options:
        if "min_support" in options:
            raise ValueError("give min-support for all levels or level-support for each, not both")
        options["min_support"] = list(options.pop("level_support"))
    _only_with(options, "a taxonomy", _THRESHOLDS)
    taxonomy = files.read_taxonomy(taxonomy) if is_file(taxonomy) else taxonomy
    return miners.multilevel(baskets, _looked_up(taxonomy, baskets.labels), **options)


@sparingly()
def rules(data: Any, **options: Any) -> miners.Rules:
    return miners.rules(baskets_of(data, options), **options)


def recommendations(data: Any, holding: Sequence[str], **options: Any) -> list[dict[str, Any]]:
    """What the rules suggest for a basket that holds these items."""
    baskets, top = baskets_of(data, options), options.pop("top", 5)
    # A product that is new is no reason to refuse, unless the basket holds nothing else.
    held = list(_labels_of(holding, baskets.labels).values()) or _known(holding, baskets.labels)
    return [
        {"item": item, "score": score, "because": list(rule.antecedent)}
        for item, score, rule in rules(baskets, **options).recommend(held, top=top)
    ]


def sequences(data: Any, **options: Any) -> Result[Any]:
    return miners.sequences(_read(files.read_sequences, data, options), **options)


def uncertain(data: Any, **options: Any) -> Result[Any]:
    return miners.uncertain(_read(files.read_uncertain, data, options), **options)


def distribution(data: Any, items: Sequence[Hashable], **options: Any) -> list[dict[str, Any]]:
    """For each count that an itemset may have, the probability of it and of at least it."""
    baskets = miners.WeightedBaskets.of(_read(files.read_uncertain, data, options))
    _only_with(options, "a distribution", ())
    chances = miners.support_distribution(baskets, _known(items, baskets.labels)).probabilities
    tails = chances[::-1].cumsum()[::-1].clip(max=1)
    return [
        {"count": count, "probability": chance, "at_least": tail}
        for count, (chance, tail) in enumerate(zip(chances.tolist(), tails.tolist(), strict=True))
    ]


def utility(data: Any, **options: Any) -> Result[Any]:
    """Revenue is `prices` × support; profit is quantity × `profits`, or the file's own utility."""
    if "prices" in options or options.get("measure") in ("revenue", "support"):
        data = _read(files.read_baskets, data, options)
    else:
        data = _read(files.read_utility, data, options, quantities="profits" in options)
    baskets = miners.WeightedBaskets.of(data)
    for name in options.keys() & {"prices", "profits"}:
        options[name] = _prices(options[name], baskets.labels, options)
    return miners.utility(baskets, **options)


class Grown(NamedTuple):
    """A tree, its rules with the largest first, and what it made of the other records given."""

    tree: miners.Tree
    rules: list[dict[str, Any]]
    accuracy: float | None
    predictions: list[Any]


def tree(data: Any, **options: Any) -> Grown:
    """Learn a tree from records, or load one from its JSON; then `test` it and `predict`."""
    reading = _take(options, ("header", "separator"))
    test, predict, top = (options.pop(name, None) for name in ("test", "predict", "top"))
    data, name = load(data) if is_file(data) else (data, None)
    if isinstance(data, bytes) and _SAVED_TREE.match(data):
        _only_with(options, "a saved tree", ())
        model = miners.Tree.from_json(data)
    else:
        table = files.read_records(data, name=name, **reading)
        target = options["target"] = table.find(options.get("target", table.names[-1]))
        coded = options["categorical"] = list(map(table.find, options.get("categorical", ())))
        model = miners.tree(table.arrays(text=[target, *coded]), **options)
    names = list(map(str, model.schema.columns))
    numeric = {str(each.name) for each in model.schema.attributes if each.categories is None}

    def alike(records: Any) -> Mapping[str, Any]:
        return files.read_records(records, like=names, **reading).arrays(text={*names} - numeric)

    return Grown(
        model,
        [rule._asdict() for rule in sorted(model.rules(), key=lambda rule: -rule.records)[:top]],
        None if test is None else model.accuracy(alike(test)),
        [] if predict is None else model.predict(alike(predict)),
    )
