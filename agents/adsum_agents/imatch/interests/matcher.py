"""Scores every person against every item, a block of people at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import hstack

from adsum_agents.imatch.interests import algebra
from adsum_agents.imatch.interests.algebra import Floats, Indices
from adsum_agents.imatch.interests.counts import Reader
from adsum_agents.imatch.interests.embeddings import Embeddings
from adsum_agents.imatch.interests.models import Corpus, Expansion, Weights
from adsum_agents.imatch.interests.reasons import reasons
from adsum_agents.imatch.interests.topics import Topics
from adsum_agents.imatch.methods import DEFAULT_MODEL, Similarity

Texts = Mapping[str, str | Sequence[str]]
"""One text or several for each id."""

WORD_DIVERGENCE_WEIGHT = 0.24
TOPIC_DIVERGENCE_WEIGHT = 0.8
"""For a person all of whose words name topics. Prose, of which few do, gets a share of it."""
BLEND_BESIDE_EMBEDDINGS = 0.6


@dataclass(frozen=True)
class Match:
    """How well an item fits a person, and the interests on which that rests."""

    person: str
    item: str
    score: float
    because: tuple[str, ...]


class Matcher:
    """Scores are 0 where nothing is shared, and compare within one matcher only.

    With no `items`, people are matched with each other, and nobody with themselves. Matchers
    that are given one `Reader` as their `topics` read only the texts that are new to it. Without
    `borrow`, a blend takes no words from similar texts, which is quicker.
    """

    def __init__(
        self,
        people: Texts,
        items: Texts | None = None,
        method: Similarity | str = Similarity.BLEND,
        *,
        topics: Topics | Reader | None = None,
        model: str = DEFAULT_MODEL,
        borrow: bool = True,
    ) -> None:
        self._each_other = items is None
        items = people if items is None else items
        if not people or not items:
            raise ValueError(f"there are no {'items' if people else 'people'} to match")
        self.people, self.items, self.method = list(people), list(items), Similarity(method)
        reader = topics if isinstance(topics, Reader) else Reader(topics)
        self._corpus = corpus = Corpus(_lists(people), _lists(items), reader)
        self._large = len(people) * len(items) > algebra.WORTH_COMPILING
        self._expansion: Expansion | None = None
        self._embeddings = None
        if self.method is Similarity.KEYWORDS:
            parts = [corpus.keywords]
        elif self.method is Similarity.KL:
            parts = [corpus.word_divergence]
        elif self.method is Similarity.TOPICS:
            parts = [corpus.topic_divergence]
        else:
            parts = self._blend(borrow)
        if self.method is Similarity.EMBEDDINGS:
            self._embeddings = Embeddings(corpus, model)
        self._wanted, offered = (hstack(side, format="csr") for side in zip(*parts, strict=True))
        self._offered = offered.T.tocsr()

    def scores(self) -> Floats:
        """A row for each person, with a column for each item."""
        scores = np.empty((len(self.people), len(self.items)), np.float32)

        def fill(block: slice) -> None:
            scores[block] = self._score(block)

        list(algebra.in_blocks(fill, len(self.people)))
        return scores

    def best(self, top: int | None = None) -> tuple[Indices, Floats]:
        """For each person, the numbers of the best items in order, and their scores."""
        if top is not None and top < 1:
            raise ValueError(f"top must be at least 1, not {top}")
        count = min(top or len(self.items), len(self.items) - self._each_other)
        blocks = algebra.in_blocks(
            lambda block: algebra.largest(self._score(block), count), len(self.people)
        )
        items, scores = map(np.concatenate, zip(*blocks, strict=True))
        return items, scores

    def rank(self, top: int | None = None) -> Iterator[Match]:
        """Each person's best items in order, with reasons."""
        items, scores = self.best(top)
        people = np.repeat(np.arange(len(items)), items.shape[1])
        return self.matches(people, items.ravel(), scores.ravel())

    def matches(self, people: Indices, items: Indices, scores: Floats) -> Iterator[Match]:
        """Add names and reasons to scored pairs of numbers."""
        why = reasons(self._corpus, self.method, self._expansion, people, items)
        for person, item, score, because in zip(people, items, scores.tolist(), why, strict=True):
            if score > 0 and not because:
                because = ("similar meaning",)
            yield Match(self.people[person], self.items[item], score, because)

    def explain(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[str, ...]]:
        """The interests that each pair of a person and an item shares."""
        person, item = (
            {name: n for n, name in enumerate(side)} for side in (self.people, self.items)
        )
        people = np.array([person[who] for who, _ in pairs], np.intp)
        items = np.array([item[what] for _, what in pairs], np.intp)
        return list(reasons(self._corpus, self.method, self._expansion, people, items))

    def _blend(self, borrow: bool) -> list[Weights]:
        corpus = self._corpus
        self._expansion = Expansion(corpus, self._large) if borrow else None
        by_word, by_topic = corpus.word_divergence, corpus.topic_divergence
        trust = TOPIC_DIVERGENCE_WEIGHT * corpus.topic_coverage
        return [
            self._expansion.own if self._expansion else corpus.keywords,
            Weights(by_word.people * WORD_DIVERGENCE_WEIGHT, by_word.items),
            Weights(algebra.scaled(by_topic.people, trust), by_topic.items),
        ]

    def _score(self, block: slice) -> Floats:
        """A row for each person of the block, with a column for each item."""
        scores = algebra.product(self._wanted[block], self._offered, self._large)
        if self._expansion:
            self._expansion.add_borrowed(scores, block)
        if self._embeddings:
            scores = self._embeddings.scores(block) + np.float32(BLEND_BESIDE_EMBEDDINGS) * scores
        if self._each_other:
            np.fill_diagonal(scores[:, block], -np.inf)
        return scores


def _lists(texts: Texts) -> list[Sequence[str]]:
    return [[own] if isinstance(own, str) else own or [""] for own in texts.values()]
