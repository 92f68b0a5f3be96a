"""GoodNews through each interface: `calls` on texts, or `jobs` for the rest."""

import asyncio
import csv
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from random import Random

from adsum_agents import goodnews
from adsum_agents.goodnews.agent import GoodNews
from adsum_ontologies.goodnews import (
    AddSource,
    Classify,
    ClassifyCompanies,
    ClassifyMany,
    Correct,
    SetWatchlist,
    Timelines,
)
from benchmarks.common import best, data, duration, header, row
from benchmarks.goodnews import corpora
from benchmarks.interfaces import Call, Running, running, time_calls

WATCHLIST = ("Texaco", "IBM|International Business Machines", "Chrysler", "Norvane")
"""The last is in no story, so that a timeline has to search them all."""
SIZES = (20, 500, 5000)


def write(path: Path, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([columns, *rows])
    return path


def calls(articles: list[str], scratch: Path) -> Iterator[Call]:
    model = goodnews.load()

    def command(texts: Sequence[str], *flags: str) -> tuple[object, ...]:
        table = write(scratch / "texts.csv", ["text"], [[text] for text in texts])
        return "news", "classify", table, "--format", "jsonl", *flags

    one = "Texaco said that its first-quarter loss narrowed to 3.2 million from 5.1 million"
    work = partial(model.classify, [one])
    first = Classify(text=one)
    yield Call("Classify", "1 sentence", "goodnews", first, work, command([one]), before=[first])
    for size in SIZES[1:]:
        texts = tuple(articles[:size])
        action, work = ClassifyMany(texts=texts), partial(model.classify, texts)
        yield Call("Classify", f"{size:,} articles", "goodnews", action, work, command(texts))
    for size in (1, 100):
        text = "\n\n".join(articles[:size])
        about, each = ClassifyCompanies(text=text), partial(model.by_company, text)
        words = command([text], "--by-company")
        yield Call("By company", f"{len(text):,} characters", "goodnews", about, each, words)


def jobs(up: Running, articles: list[str], labelled: Path) -> Iterator[tuple[str, float]]:
    """The seconds that each job takes, on an empty platform."""
    once = partial(best, rounds=1)
    out = labelled.with_suffix(".npz")
    yield "`news train`, labels", once(partial(up.run, "news", "train", labelled, "--out", out))
    yield "`news evaluate`, labels", once(partial(up.run, "news", "evaluate", labelled))
    folder = Path(tempfile.mkdtemp(dir=labelled.parent))
    for number, text in enumerate(articles):
        (folder / f"{number}.txt").write_text(text, encoding="utf-8")
    yield "File a folder of articles", once(up.asking("news-feed", AddSource(address=str(folder))))
    up.asking("goodnews", SetWatchlist(companies=WATCHLIST))()
    yield "Their timelines, at first", once(up.asking("goodnews", Timelines()))
    yield "Their timelines, again", best(up.asking("goodnews", Timelines()))
    with up.page() as page:

        def show() -> None:
            page.goto(f"{up.url}/#/page/goodnews")
            page.get_by_role("region", name="Norvane").wait_for()

        yield "Open their page", once(show)
    correct = up.asking("goodnews", Correct(story=1, label="bad"))
    classify = up.asking("goodnews", Classify(text="Sales rose"))
    yield "Correct one and relearn, at first", once(lambda: (correct(), classify()))
    yield "The same, again", once(lambda: (correct(), classify()))


def main(part: str) -> None:
    news = data("news")
    articles = list(corpora.reuters(news).values())[-SIZES[-1] :]
    with tempfile.TemporaryDirectory() as scratch:
        if part == "calls":
            asyncio.run(time_calls({"goodnews": GoodNews}, calls(articles, Path(scratch))))
            return
        tweets, columns = corpora.twitter(news, "train"), []
        for size in SIZES:
            labelled = write(
                Path(scratch, "t.csv"), ["text", "label", "-"], Random(0).sample(tweets, size)
            )
            with running() as up:
                columns.append(dict(jobs(up, articles[:size], labelled)))
    header("Job", *(f"{size:,}" for size in SIZES))
    for job in columns[0]:
        row(job, *(duration(column[job]) for column in columns))


if __name__ == "__main__":
    main(sys.argv[1])
