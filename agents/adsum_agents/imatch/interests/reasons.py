"""Says which interests a match rests on."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from adsum_agents.imatch.interests.algebra import Indices
from adsum_agents.imatch.interests.models import Corpus, Expansion, Weights
from adsum_agents.imatch.interests.words import phrase, stem
from adsum_agents.imatch.methods import Similarity

RELATED = "related to "
MOST_TOPICS = 2
MOST_REASONS = 4
PAIRS_AT_ONCE = 2000


def reasons(
    corpus: Corpus, method: Similarity, expansion: Expansion | None, people: Indices, items: Indices
) -> Iterator[tuple[str, ...]]:
    """For each pair, the topics and words that add most to its score."""
    spellings = corpus.spellings
    stems = cache(lambda text: set(map(stem, phrase(text))))
    stems_in = cache(lambda *texts: set().union(*map(stems, texts)))
    for start in range(0, len(people), PAIRS_AT_ONCE):
        pairs = people[start : start + PAIRS_AT_ONCE], items[start : start + PAIRS_AT_ONCE]
        topics: list[list[str]] = [[] for _ in pairs[0]]
        words = topics
        if method not in (Similarity.KEYWORDS, Similarity.KL):
            shared = _shared(corpus.topic_divergence, *pairs)
            topics = strongest(shared, corpus.topics.names, MOST_TOPICS)
        if method is not Similarity.TOPICS:
            weights = corpus.word_divergence if method is Similarity.KL else corpus.keywords
            words = strongest(_shared(weights, *pairs), spellings, 2 * MOST_REASONS)
        found = []
        for named, common in zip(topics, words, strict=True):
            said = stems_in(*named)
            found.append([*named, *(word for word in common if said.isdisjoint(stems(word)))])
        bare = [index for index, because in enumerate(found) if not because]
        if expansion and bare:
            borrowed = _shared_through(expansion, pairs[0][bare], pairs[1][bare])
            for index, related in zip(bare, strongest(borrowed, spellings, 2), strict=True):
                found[index] = [RELATED + word for word in related]
        yield from (tuple(because[:MOST_REASONS]) for because in found)


def strongest(weights: csr_array, labels: Sequence[str], count: int) -> list[list[str]]:
    """The labels of each row's largest cells."""
    sizes = np.diff(weights.indptr)
    order = np.lexsort((weights.indices, -weights.data, np.repeat(np.arange(len(sizes)), sizes)))
    named = [labels[cell] for cell in weights.indices[order].tolist()]
    starts = weights.indptr[:-1]
    ends = starts + np.minimum(sizes, count)
    return [named[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def _shared(weights: Weights, people: Indices, items: Indices) -> csr_array:
    return weights.people[people].multiply(weights.items[items])


def _shared_through(expansion: Expansion, people: Indices, items: Indices) -> csr_array:
    person, item = (
        own[rows] + borrowed[rows] @ expansion.landmarks
        for own, borrowed, rows in zip(
            expansion.own, expansion.borrowed, (people, items), strict=True
        )
    )
    return person.multiply(item)
