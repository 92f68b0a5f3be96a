"""Each way to compare texts, as weights whose dot product is the score of a person and an item."""

import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from adsum_agents.imatch.interests import algebra
from adsum_agents.imatch.interests.algebra import Floats, unit_length, unit_sum, with_data
from adsum_agents.imatch.interests.counts import Reader

OWN_SHARE = 0.5
"""A person's own share of their smoothed language model; the rest is the background."""
NEIGHBOURS = 30
NEIGHBOUR_WEIGHT = 1.5
FEW_TEXTS = 100
"""Among this many texts, neighbours are so unreliable that they get half their weight."""
LANDMARK_PAIRS = 10_000_000
"""Neighbours are sought among as many texts as keeps the comparisons under this number."""


class Weights(NamedTuple):
    """A row for each person and for each item, over the same features."""

    people: csr_array
    items: csr_array


class Corpus:
    """The texts of people and of items. A text that occurs twice counts once in the background."""

    def __init__(
        self, people: Sequence[Sequence[str]], items: Sequence[Sequence[str]], reader: Reader
    ) -> None:
        distinct = {text for texts in (*people, *items) for text in texts}
        # An order that looks random, yet does not depend on the order of the rows.
        self.texts = sorted(distinct, key=lambda t: (zlib.crc32(t.encode(errors="replace")), t))
        number = {text: index for index, text in enumerate(self.texts)}
        self.owners = Weights(_membership(people, number), _membership(items, number))
        self.counts, self._mentions, self._covered = reader.count(self.texts)
        self.topics, self.spellings = reader.topics, reader.spellings

    @cached_property
    def tf_idf(self) -> csr_array:
        """Each text as a unit vector in which rare words weigh most."""
        counts = self.counts
        holders = np.bincount(counts.indices, minlength=counts.shape[1])
        rarity = np.log((len(self.texts) + 1) / (holders + 0.5)).astype(np.float32)
        return unit_length(with_data(counts, np.log1p(counts.data) * rarity[counts.indices]))

    @cached_property
    def keywords(self) -> Weights:
        """The cosine of TF-IDF vectors."""
        return Weights(*(unit_length(owners @ self.tf_idf) for owners in self.owners))

    @cached_property
    def word_divergence(self) -> Weights:
        """KL divergence over words."""
        return self._divergence(self.counts)

    @cached_property
    def topic_divergence(self) -> Weights:
        """KL divergence over topics."""
        return self._divergence(self._mentions)

    @property
    def topic_coverage(self) -> Floats:
        """The share of each person's words that name a topic."""
        people = self.owners.people
        covered = people @ self._covered * algebra.inverse(people @ self.counts.sum(axis=1))
        return np.asarray(covered, np.float32)

    def _divergence(self, counts: csr_array) -> Weights:
        """KL(item ‖ background) − KL(item ‖ person), shifted so that no overlap scores 0."""
        background = counts.sum(axis=0) / max(counts.sum(), 1)
        person, item = (unit_sum(owners @ unit_sum(counts)) for owners in self.owners)
        odds = OWN_SHARE / (1 - OWN_SHARE) * person.data / background[person.indices]
        return Weights(with_data(person, np.log1p(odds)), item)


class Expansion:
    """TF-IDF vectors that borrow words from the most similar texts, the `landmarks`.

    An expanded vector is `own + borrowed @ landmarks`. It is kept in those two parts, each far
    smaller than their sum.
    """

    def __init__(self, corpus: Corpus, large: bool) -> None:
        texts = corpus.tf_idf
        self.landmarks: csr_array = texts[: max(256, LANDMARK_PAIRS // texts.shape[0])]
        self._large, self._count = large, self.landmarks.shape[0]
        self._by_word = self.landmarks.T.tocsr()
        self._gram = self._likeness(self.landmarks)
        borrowed, lengths = self._borrow(texts)
        own, lent = [], []
        for owners in corpus.owners:
            shares = with_data(owners, algebra.inverse(lengths)[owners.indices])
            parts = shares @ texts, shares @ borrowed
            scale = algebra.inverse(self._lengths(*parts, np.diff(owners.indptr) > 1))
            own.append(algebra.scaled(parts[0], scale))
            lent.append(algebra.scaled(parts[1], scale))
        self.own, self.borrowed = Weights(*own), Weights(*lent)
        self._items_likeness = algebra.product(self.landmarks, self.own.items.T.tocsr(), large)

    def add_borrowed(self, scores: Floats, block: slice) -> None:
        """Add what borrowing does to the dot products of some people's and all items' `own`."""
        borrowed = self.borrowed.people[block]
        likeness = self._likeness(self.own.people[block])
        algebra.add_product(likeness, borrowed, self._gram, self._large)
        algebra.add_product(scores, borrowed, self._items_likeness, self._large)
        algebra.add_dots(scores, likeness, self.borrowed.items, self._large)

    def _likeness(self, vectors: csr_array) -> Floats:
        return algebra.product(vectors, self._by_word, self._large)

    def _borrow(self, texts: csr_array) -> tuple[csr_array, Floats]:
        """What each text borrows from each landmark, and its length with that."""
        weight = NEIGHBOUR_WEIGHT * self._count / (self._count + FEW_TEXTS)
        count = min(NEIGHBOURS, self._count)

        def work(block: slice) -> tuple[algebra.Indices, Floats, Floats]:
            likeness = self._likeness(texts[block])
            itself = np.arange(block.start, min(block.stop, self._count))
            likeness[itself - block.start, itself] = 0
            nearest = np.argpartition(-likeness, count - 1)[:, :count]
            cosines = np.take_along_axis(likeness, nearest, axis=1)
            shares = weight * cosines / np.maximum(cosines.sum(axis=1, keepdims=True), 1)
            among = self._gram.ravel().take(nearest[:, :, None] * self._count + nearest[:, None, :])
            added = (shares * (2 * cosines + (among @ shares[:, :, None])[:, :, 0])).sum(axis=1)
            return nearest, shares, np.sqrt(1 + added)

        nearest, shares, lengths = map(
            np.concatenate, zip(*algebra.in_blocks(work, texts.shape[0]), strict=True)
        )
        starts = np.arange(0, nearest.size + 1, nearest.shape[1], dtype=np.int32)
        cells = shares.ravel(), nearest.ravel().astype(np.int32), starts
        borrowed = csr_array(cells, (texts.shape[0], self._count))
        borrowed.eliminate_zeros()
        return borrowed, lengths

    def _lengths(self, own: csr_array, borrowed: csr_array, several: NDArray[np.bool]) -> Floats:
        """The length of each sum of unit vectors, which is 1 unless there are several."""
        lengths = np.ones(own.shape[0], np.float32)
        rows = np.flatnonzero(several)
        for start in range(0, len(rows), 1000):
            some = rows[start : start + 1000]
            lengths[some] = np.sqrt(algebra.squares(own[some] + borrowed[some] @ self.landmarks))
        return lengths


def _membership(owners: Sequence[Sequence[str]], number: dict[str, int]) -> csr_array:
    rows = np.arange(len(owners), dtype=np.int32).repeat(list(map(len, owners)))
    cells = np.array([number[text] for texts in owners for text in texts], np.int32)
    owned = csr_array((np.ones(len(cells)), (rows, cells)), (len(owners), len(number)))
    return with_data(owned, np.ones(owned.nnz))
