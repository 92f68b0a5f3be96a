"""The baseline: multinomial naive Bayes over word stems, with EM for unlabelled text."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from adsum_agents.goodnews.experts import softmax
from adsum_agents.goodnews.keys import Floats, Indexes, KeyIndex, mix
from adsum_agents.goodnews.tokens import tokenize

_MOST_STEPS = 30


class NaiveBayes:
    """Fits on construction. `classes` numbers the class of each text from 0."""

    def __init__(
        self, texts: Sequence[str], classes: Indexes, unlabelled: Sequence[str] = ()
    ) -> None:
        everything = [*texts, *unlabelled]
        stems = np.setdiff1d(tokenize(everything).stem, tokenize([""]).stem)
        self._stems, self._size = KeyIndex(mix(stems, 0)), len(stems)
        counts = self._counts(everything)
        shares = np.zeros((len(everything), classes.max() + 1))
        shares[np.arange(len(texts)), classes] = 1
        for _ in range(_MOST_STEPS):
            totals = counts.T @ shares + 1
            self._word_logs = np.log(totals / totals.sum(axis=0))
            self._class_logs = np.log(shares.sum(axis=0) + 1)
            expected = softmax(counts[len(texts) :] @ self._word_logs + self._class_logs)
            if np.allclose(expected, shares[len(texts) :], atol=1e-3):
                break
            shares[len(texts) :] = expected

    def _counts(self, texts: Sequence[str]) -> sparse.csr_array:
        tokens = tokenize(texts)
        column = self._stems.find(mix(tokens.stem, 0))
        seen = column >= 0
        cells = tokens.row[seen], column[seen]
        return sparse.csr_array((np.ones(seen.sum()), cells), (len(texts), self._size))

    def chances(self, texts: Sequence[str]) -> Floats:
        """The probability of each class for each text."""
        return softmax(self._counts(texts) @ self._word_logs + self._class_logs)
