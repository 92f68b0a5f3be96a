"""A picture of association rules."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from adsum_miners.results import Result

MOST_POINTS = 20_000
NAMED_RULES = 15


def blank_figure(path: Path) -> Figure:
    """A figure that can be saved under this name. Ask before mining, to fail early."""
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise ValueError('--plot needs the plot extra: pip install ".[plot]"') from None
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(f"--plot writes .png, .svg or .pdf, not {path.name!r}")
    return Figure(figsize=(13, 5.5), layout="constrained")


def draw_rules(rules: Result[Any], figure: Figure, path: Path) -> None:
    """The rules by support, confidence and lift, and beside them the first few by name."""
    cloud, bars = figure.subplots(1, 2, width_ratios=(3, 2))
    drawn = rules[:MOST_POINTS]
    points = cloud.scatter(
        drawn.column("support"), drawn.column("confidence"), c=drawn.column("lift"), s=16, alpha=0.8
    )
    count = f"{len(drawn):,} of {len(rules):,}" if len(drawn) < len(rules) else f"{len(rules):,}"
    cloud.set(xlabel="support", ylabel="confidence", title=f"{count} rules")
    figure.colorbar(points, label="lift")
    first = list(rules[:NAMED_RULES])
    lifts = [rule.lift for rule in first]
    bars.barh(range(len(first)), lifts, color=[points.cmap(points.norm(lift)) for lift in lifts])
    names = [f"{_side(rule.antecedent)} ⇒ {_side(rule.consequent)}" for rule in first]
    bars.set_yticks(range(len(first)), names, fontsize=8, parse_math=False)
    bars.invert_yaxis()
    bars.set(xlabel="lift", title=f"The first {len(first)}")
    figure.savefig(path, dpi=120)


def _side(items: tuple[Any, ...]) -> str:
    text = ", ".join(map(str, items))
    return text if len(text) <= 45 else f"{text[:44]}…"
