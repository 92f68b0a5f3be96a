"""A hierarchy of topics, which lets texts that share no word meet in a common subject."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

from adsum_agents.imatch.interests.words import Stream, phrase

PARENT_SHARE = 0.5
"""What a mention of a topic counts for its parent."""


class Topics:
    """Topics read from an outline: one on each line, indented under its parent.

    Other names follow a colon, as in `neural networks: neural nets, ANN`. A topic may stand under
    several parents. Lines that start with `#` are comments.
    """

    def __init__(self, outline: str) -> None:
        self.names: list[str] = []
        self._numbers: dict[str, int] = {}
        self._phrases: dict[tuple[str, ...], int] = {}
        self._parents: dict[int, set[int]] = {}
        ancestry: list[tuple[int, int]] = []
        for number, line in enumerate(outline.expandtabs().splitlines(), 1):
            if line.strip() and not line.lstrip().startswith("#"):
                indent = len(line) - len(line.lstrip())
                ancestry = [entry for entry in ancestry if entry[0] < indent]
                topic = self._add(line, number)
                self._parents[topic].update(parent for _, parent in ancestry[-1:])
                ancestry.append((indent, topic))
        if not self.names:
            raise ValueError("the outline has no topics")
        shares, *cells = zip(
            *(
                (PARENT_SHARE**depth, topic, ancestor)
                for topic in self._parents
                for depth, level in enumerate(self._levels(topic))
                for ancestor in level
            ),
            strict=True,
        )
        self._spread = csr_array((shares, cells), dtype=np.float32)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read an outline from a file."""
        return cls(Path(path).read_text(encoding="utf-8-sig"))

    @staticmethod
    @cache
    def bundled() -> Topics:
        """The subjects of a university."""
        return Topics((files(__package__) / "topics.txt").read_text(encoding="utf-8"))

    def count(self, stream: Stream) -> tuple[csr_array, NDArray[np.intp]]:
        """For each text, its mentions of each topic, with a share passed up to the ancestors, and
        how many of its words are part of a mention.
        """
        phrases = {
            tuple(stream.vocabulary[word] for word in words): topic
            for words, topic in self._phrases.items()
            if all(word in stream.vocabulary for word in words)
        }
        opens = np.zeros(len(stream.vocabulary), bool)
        opens[[terms[0] for terms in phrases]] = True
        starts = np.flatnonzero(opens[stream.terms])
        starts = starts[np.argsort(stream.terms[starts], kind="stable")]
        firsts = stream.terms[starts]
        taken = np.zeros(len(stream.terms), bool)
        texts, topics = [np.empty(0, np.int32)], [np.empty(0, int)]
        for terms in sorted(phrases, key=len, reverse=True):
            at = starts[
                slice(*np.searchsorted(firsts, np.array([terms[0], terms[0] + 1], np.int32)))
            ]
            at = at[at + len(terms) <= len(taken)]
            for offset, term in enumerate(terms):
                at = at[(stream.terms[at + offset] == term) & ~taken[at + offset]]
            at = at[stream.texts[at] == stream.texts[at + len(terms) - 1]]
            taken[at[:, None] + np.arange(len(terms))] = True
            texts.append(stream.texts[at])
            topics.append(np.full(len(at), phrases[terms]))
        cells = np.concatenate(texts), np.concatenate(topics)
        shape = stream.text_count, len(self.names)
        mentions = coo_array((np.ones(len(cells[0]), np.float32), cells), shape).tocsr()
        return mentions @ self._spread, np.bincount(stream.texts[taken], minlength=shape[0])

    def _add(self, line: str, number: int) -> int:
        name, _, others = line.strip().removeprefix("- ").partition(":")
        if not phrase(name):
            raise ValueError(f"line {number} of the outline has no topic's name: {line.strip()!r}")
        topic = self._numbers.setdefault(name.casefold(), len(self.names))
        if topic == len(self.names):
            self.names.append(name)
        self._parents.setdefault(topic, set())
        self._phrases[phrase(name)] = topic
        for words in filter(None, map(phrase, others.split(","))):
            self._phrases.setdefault(words, topic)
        return topic

    def _levels(self, topic: int) -> Iterator[set[int]]:
        """The topic, then its parents, then theirs."""
        level, seen = {topic}, {topic}
        while level:
            yield level
            level = {parent for child in level for parent in self._parents[child]} - seen
            seen |= level
