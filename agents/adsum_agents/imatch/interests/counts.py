"""What each text says, as counts of word stems and of topics."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array, vstack

from adsum_agents.imatch.interests import words
from adsum_agents.imatch.interests.algebra import Indices
from adsum_agents.imatch.interests.topics import Topics


class Counts(NamedTuple):
    """A row for each text. `covered` is how many of its words name a topic."""

    stems: csr_array
    topics: csr_array
    covered: Indices


class Reader:
    """Counts texts. Those that it was given last time are not read again."""

    def __init__(self, topics: Topics | None = None) -> None:
        self.topics = topics or Topics.bundled()
        self._stems: dict[str, tuple[int, str]] = {}
        self._last: tuple[dict[str, int], Counts] | None = None

    @property
    def spellings(self) -> list[str]:
        """For each stem's column, a word that has it."""
        return [spelling for _, spelling in self._stems.values()]

    def count(self, texts: Sequence[str]) -> Counts:
        """The counts of some different texts."""
        if self._last is None:
            counts = self._read(texts)
        else:
            row, old = self._last
            unread = [text for text in texts if text not in row]
            new = self._read(unread)
            row = row | {text: number for number, text in enumerate(unread, len(row))}
            order = np.array([row[text] for text in texts])
            parts = old.stems.data, old.stems.indices, old.stems.indptr
            widened = csr_array(parts, (len(old.covered), len(self._stems)))
            counts = Counts(
                vstack([widened, new.stems], format="csr")[order],
                vstack([old.topics, new.topics], format="csr")[order],
                np.concatenate([old.covered, new.covered])[order],
            )
        self._last = dict(zip(texts, range(len(texts)), strict=True)), counts
        return counts

    def _read(self, texts: Sequence[str]) -> Counts:
        stream, stems = words.read(texts), self._stems
        columns = [
            stems.setdefault(words.stem(word), (len(stems), spelling))[0]
            for word, spelling in zip(stream.vocabulary, stream.spellings, strict=True)
        ]
        cells = stream.texts, np.array(columns, np.int32)[stream.terms]
        ones = np.ones(len(stream.terms), np.float32)
        by_stem = coo_array((ones, cells), (len(texts), len(stems))).tocsr()
        return Counts(by_stem, *self.topics.count(stream))
