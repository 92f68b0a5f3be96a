"""Readers for the public data sets, shared by the training script and the benchmarks."""

import ast
import csv
import gzip
import json
import re
import zlib
from pathlib import Path
from typing import NamedTuple

_TWITTER_LABELS = ("negative", "positive", "neutral")


class Example(NamedTuple):
    text: str
    label: str
    fold: int = 0


class Story(NamedTuple):
    """A text with a label for each company in it."""

    text: str
    labels: dict[str, str]
    held_out: bool


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


def fingerprint(text: str) -> str:
    """What is left of a text without links, letter case and punctuation."""
    return re.sub(r"https?://\S+|\W", "", text.lower())


def _one_in_five(text: str) -> bool:
    return zlib.crc32(fingerprint(text).encode()) % 5 == 0


def phrasebank(news: Path) -> list[Example]:
    rows = _rows(news / "phrasebank/train.tsv")
    return [Example(row["text"], row["label"], int(row["fold"])) for row in rows]


def numclaim(news: Path, split: str) -> list[Example]:
    rows = _rows(news / "numclaim/analyst_reports.tsv")
    names = ("fact", "forecast")
    return [Example(row["text"], names[int(row["label"])]) for row in rows if row["split"] == split]


def twitter(news: Path, split: str) -> list[Example]:
    """Split `train` comes without the texts that are also in `valid`."""
    rows = _rows(news / f"twitter/sent_{split}.csv")
    banned = {fingerprint(e.text) for e in twitter(news, "valid")} if split == "train" else set()
    kept = [row for row in rows if fingerprint(row["text"]) not in banned]
    return [Example(row["text"], _TWITTER_LABELS[int(row["label"])]) for row in kept]


def sentfin(news: Path) -> list[Story]:
    """Held out are the test split and, of the headlines that no split has, one in five."""
    splits = {
        fingerprint(r["text"]): r["split"] for r in _rows(news / "sentfin/split_headlines.tsv")
    }
    stories = []
    for row in _rows(news / "sentfin/SEntFiN.csv"):
        try:
            labels = ast.literal_eval(row["Decisions"])
        except SyntaxError:  # a few names hold an apostrophe that is not escaped
            continue
        split = splits.get(fingerprint(row["Title"]))
        held_out = split == "test" if split else _one_in_five(row["Title"])
        stories.append(Story(row["Title"], labels, held_out))
    return stories


def finentity(news: Path) -> list[Story]:
    records = json.loads((news / "finentity/FinEntity.json").read_text(encoding="utf-8"))
    return [
        Story(
            record["content"],
            {mark["value"].strip(): mark["label"].lower() for mark in record["annotations"]},
            _one_in_five(record["content"]),
        )
        for record in records
    ]


def reuters(news: Path) -> dict[int, str]:
    """The body of each article, by its number."""
    with gzip.open(news / "reuters21578/articles.jsonl.gz", "rt", encoding="utf-8") as file:
        return {article["id"]: article["body"] for article in map(json.loads, file)}


def five_classes(news: Path) -> list[Example]:
    """300 sentences of Reuters earnings stories, model-labelled."""
    bodies = reuters(news)
    return [
        Example(bodies[int(row["article"])][int(row["start"]) : int(row["end"])], row["label"])
        for row in _rows(Path(__file__).with_name("five_class_labels.tsv"))
    ]
