"""Texts and labels from the files that users give."""

import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from adsum_agents.goodnews.labels import parse_label
from adsum_agents.goodnews.markup import prose
from adsum_miners.tables import TableError, load, read_table
from adsum_miners.tables.source import decode

TEXT = ("text", "sentence", "headline", "body", "title")
LABEL = ("label", "sentiment", "polarity")
_PAGES = (".html", ".htm")
TEXT_FILES = (".txt", ".text", ".md", *_PAGES)


class Documents(NamedTuple):
    """`ids` holds each text's `id` cell, or its file's name, or else its number from 1."""

    texts: list[str]
    ids: list[str]


class Labelled(NamedTuple):
    texts: list[str]
    labels: list[str]
    folds: list[str] | None


def text_files(folder: Path) -> list[Path]:
    """The text files in a folder and below it, in order of name."""
    return sorted(p for p in folder.rglob("*") if p.suffix.lower() in TEXT_FILES and p.is_file())


def read_text(path: Path | str) -> str:
    """A text file's contents, or the prose of a web page."""
    text = decode(*load(path))
    return prose(text) if Path(path).suffix.lower() in _PAGES else text


def _composed(texts: list[str]) -> list[str]:
    """With each accent joined to its letter, which some programs save apart."""
    return [unicodedata.normalize("NFC", text) for text in texts]


def _files(paths: Sequence[str]) -> Iterator[str]:
    for path in paths:
        found = list(map(str, text_files(Path(path)))) if Path(path).is_dir() else [path]
        if not found:
            raise ValueError(f"{path} holds no text files ({', '.join(TEXT_FILES)})")
        yield from found


def read_documents(paths: Sequence[str], lines: bool = False) -> Documents:
    """The rows of tables, and text files as one article each or, with `lines`, one a line."""
    texts: list[str] = []
    ids: list[str] = []
    for path in _files(paths):
        names = None
        if lines:
            found = [line for line in map(str.strip, read_text(path).splitlines()) if line]
        elif Path(path).suffix.lower() in TEXT_FILES:
            found, names = [read_text(path).strip()], [path]
        else:
            try:
                table = read_table(path, [TEXT])
            except TableError as error:
                hint = "; `classify --lines` takes one text a line" * (
                    "has no column" in str(error)
                )
                raise TableError(f"{error}{hint}") from None
            found, names = table.text(TEXT), table.text("id") if "id" in table else None
        ids += names or map(str, range(len(texts) + 1, len(texts) + len(found) + 1))
        texts += found
    return Documents(_composed(texts), ids)


def _renaming(meanings: str) -> dict[str, str]:
    pairs = [part.partition("=") for part in meanings.split(",") if part.strip()]
    if not all(equals for _, equals, _ in pairs):
        raise ValueError("write --labels like 0=negative,1=positive,2=neutral")
    return {theirs.strip().lower(): ours for theirs, _, ours in pairs}


def read_labelled(path: str, meanings: str = "") -> Labelled:
    """A table of texts and labels. `meanings` translates other labels: "0=negative,1=positive"."""
    table, renaming = read_table(path, [TEXT, LABEL]), _renaming(meanings)
    texts = table.text(TEXT)
    labels = [renaming.get(label.lower(), label) for label in table.text(LABEL)]
    if not texts:
        raise ValueError(f"{table.name} has no rows")
    if "" in texts:
        raise ValueError(f"{table.where(texts.index(''))}: the text is empty")
    for label in dict.fromkeys(labels):
        try:
            parse_label(label)
        except ValueError as error:
            hint = "say what yours mean with --labels, such as 0=negative,1=positive"
            problem = f"{error}, or {hint}" if label else "the label is empty"
            raise ValueError(f"{table.where(labels.index(label))}: {problem}") from None
    return Labelled(_composed(texts), labels, table.text("fold") if "fold" in table else None)
