"""`adsum match`: iMatch for a coordinator with spreadsheets."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from adsum_agents.imatch.methods import DEFAULT_MODEL, Goal, Similarity
from adsum_miners.tables import Format, write_table

if TYPE_CHECKING:
    from adsum_agents.imatch.interests import Matcher

app = typer.Typer(help="Match people by their interests, and assign them.", no_args_is_help=True)

MOST_ROWS = 50_000_000
MANY_ROWS = 50_000

People = Annotated[Path, Option(help="A table with `id` and `text`; an id may have several rows.")]
Method = Annotated[Similarity, Option(help="How texts are compared.")]
Outline = Annotated[Path | None, Option(help="An outline of topics, in place of the bundled one.")]
Model = Annotated[str, Option(help="The hub name or folder of the model for embeddings.")]
Cased = Annotated[bool, Option("--case-sensitive", help="Ids such as aB and Ab are two.")]
As = Annotated[Format | None, Option("--format", help="By default, what --output implies.")]
Output = Annotated[Path | None, Option("--output", "-o", help="The file to write.")]


@app.command()
def rank(
    people: People,
    items: Annotated[
        Path | None, Option(help="A table with `id` and `text`; by default, the other people.")
    ] = None,
    top: Annotated[int | None, Option(min=1, help="Only each person's best N items.")] = None,
    explain: Annotated[
        bool, Option("--explain", help="Add `because`, which the terminal's table always has.")
    ] = False,
    method: Method = Similarity.BLEND,
    topics: Outline = None,
    model: Model = DEFAULT_MODEL,
    case_sensitive: Cased = False,
    format: As = None,
    output: Output = None,
) -> None:
    """Score items for each person, the best first."""
    from adsum_agents.imatch.interests import Matcher
    from adsum_agents.imatch.sheets import read_texts

    format = _checked(format, output, people, items, topics)
    who = read_texts(people, "person", case_sensitive)
    what = read_texts(items, "item", case_sensitive) if items else None
    rows = len(who) * min(top or sys.maxsize, len(what or who))
    if rows > MOST_ROWS:
        raise ValueError(f"{rows:,} pairs are more than the {MOST_ROWS:,} allowed; use --top")
    matcher = Matcher(who, what, method, **_options(topics, model))
    columns = ["person", "item", "score"]
    if explain or format is Format.TABLE:
        matches = (vars(match) | {"score": round(match.score, 7)} for match in matcher.rank(top))
        write_table(matches, format, output, columns=[*columns, "because"])
    else:
        write_table(_scored(matcher, top), format, output, columns=columns)


@app.command()
def assign(
    people: Annotated[
        Path, Option(help="A table with `id`, `text` or `choices`, and perhaps `priority`.")
    ],
    items: Annotated[
        Path, Option(help="A table with `id`, and perhaps `text`, `capacity` and `choices`.")
    ],
    goal: Annotated[Goal, Option(help="No pair would rather swap, or the highest total.")] = (
        Goal.STABLE
    ),
    capacity: Annotated[int, Option(min=0, help="For items that state none.")] = 1,
    per_person: Annotated[int, Option(min=1, help="How many items each person gets.")] = 1,
    conflicts: Annotated[
        Path | None, Option(help="A table of `person` and `item` pairs never to make.")
    ] = None,
    scores: Annotated[
        Path | None, Option(help="A table of `person`, `item` and `score` to use instead.")
    ] = None,
    place_most: Annotated[
        bool, Option("--place-most", help="With --goal total, first leave out the fewest.")
    ] = False,
    seed: Annotated[int, Option(help="Of the lottery that breaks ties.")] = 0,
    method: Method = Similarity.BLEND,
    topics: Outline = None,
    model: Model = DEFAULT_MODEL,
    case_sensitive: Cased = False,
    format: As = None,
    output: Output = None,
) -> None:
    """Place people within capacities, with a reason for each decision."""
    from adsum_agents.imatch.coordinator import place

    format = _checked(format, output, people, items, conflicts, scores, topics)
    rows = place(
        people,
        items,
        goal,
        capacity=capacity,
        per_person=per_person,
        conflicts=conflicts,
        scores=scores,
        seed=seed,
        place_most=place_most,
        case_sensitive=case_sensitive,
        method=method,
        **_options(topics, model),
    )
    write_table(map(vars, rows), format, output)
    placed, everyone = {row.person for row in rows if row.item}, {row.person for row in rows}
    total = sum(row.score or 0 for row in rows)
    print(f"Placed {len(placed)} of {len(everyone)}; total score {total:.6g}", file=sys.stderr)


@app.command()
def experts(
    topic: Annotated[str, Argument(help="A few words, or a whole abstract.")],
    people: People,
    top: Annotated[int, Option(min=1, help="How many people to list.")] = 10,
    method: Method = Similarity.BLEND,
    topics: Outline = None,
    model: Model = DEFAULT_MODEL,
    case_sensitive: Cased = False,
    format: As = None,
    output: Output = None,
) -> None:
    """Find the people who know a topic best."""
    from adsum_agents.imatch import interests, sheets

    format = _checked(format, output, people, topics)
    found = interests.experts(
        sheets.read_texts(people, "person", case_sensitive),
        topic,
        top,
        method,
        **_options(topics, model),
    )
    write_table(map(vars, found), format, output, columns=["person", "score", "because"])


@app.command()
def groups(
    people: People,
    count: Annotated[int | None, Option(min=1, help="This many groups, of any size.")] = None,
    size: Annotated[int | None, Option(min=1, help="Even groups of at most this size.")] = None,
    method: Method = Similarity.BLEND,
    topics: Outline = None,
    model: Model = DEFAULT_MODEL,
    case_sensitive: Cased = False,
    format: As = None,
    output: Output = None,
) -> None:
    """Group people who are alike."""
    from adsum_agents.imatch import interests, sheets

    format = _checked(format, output, people, topics)
    found = interests.groups(
        sheets.read_texts(people, "person", case_sensitive),
        count,
        size,
        method,
        **_options(topics, model),
    )
    rows = (
        {"group": number, "person": person, "because": group.because}
        for number, group in enumerate(found, 1)
        for person in group.members
    )
    write_table(rows, format, output)


def _checked(format: Format | None, output: Path | None, *inputs: Path | None) -> Format:
    """The format to write in, once it is clear that writing destroys no input."""
    if output and any(path and path.resolve() == output.resolve() for path in inputs):
        raise ValueError(f"writing {output} would overwrite the input")
    return Format.choose(format, output)


def _options(topics: Path | None, model: str) -> dict[str, Any]:
    if topics is None:
        return {"model": model}
    from adsum_agents.imatch.interests import Topics

    return {"model": model, "topics": Topics.load(topics)}


def _scored(matcher: Matcher, top: int | None) -> Any:
    """Rows for the table writer: records, or a frame where those would be slow."""
    import numpy as np

    items, scores = matcher.best(top)
    people = np.arange(len(items)).repeat(items.shape[1])
    rounded = scores.ravel().astype(float).round(7)
    if len(people) < MANY_ROWS:
        return (
            {"person": matcher.people[person], "item": matcher.items[item], "score": score}
            for person, item, score in zip(people, items.flat, rounded.tolist(), strict=True)
        )
    import polars as pl

    names = pl.Series(matcher.people).gather(people), pl.Series(matcher.items).gather(items.ravel())
    return pl.DataFrame({"person": names[0], "item": names[1], "score": rounded})
