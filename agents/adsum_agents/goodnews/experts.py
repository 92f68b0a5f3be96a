"""Domain Experts: phrases that vote with learned weights."""

import zipfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from adsum_agents.goodnews.classifier import Classifier
from adsum_agents.goodnews.features import Kind, ballot
from adsum_agents.goodnews.findings import PHRASES, Findings
from adsum_agents.goodnews.keys import Floats, Indexes, KeyIndex, Keys, Mask, firsts, where
from adsum_agents.goodnews.lexicon import Role, among
from adsum_agents.goodnews.reading import Reading

FORMAT = 1
SHIPPED = Path(__file__).with_name("model") / "experts.npz"
POLARITY, FORECAST = slice(0, 3), slice(3, 4)
_LEAST_SHARE = 0.35
"""A phrase is quoted if it has this share of the strongest phrase's vote."""
_MUTE = (
    *(Role.NEGATION, Role.BUT, Role.BECAUSE, Role.STOP, Role.FROM, Role.TO, Role.LINK),
    *(Role.THIS_COMPANY, Role.OTHER_COMPANY, Role.WAS, Role.GLUE),
)
"""Words that vote, but say so little that they are quoted only as a last resort."""
_QUOTABLE = np.array([0.01 if role in _MUTE else 1 for role in Role])

# Once glibc has freed a block this large, it keeps each batch's memory for the next batch.
# Otherwise a quarter of the time goes into page faults.
np.empty(30 << 20, np.uint8)


def softmax(scores: Floats) -> Floats:
    """Probabilities from each row of scores."""
    odds: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


class DomainExperts(Classifier):
    """Each expert is a key with four weights: for the three polarities, and for a forecast."""

    def __init__(self, keys: Keys, weights: Floats, bias: Floats) -> None:
        if keys.dtype != np.uint64 or weights.shape != (len(keys), 4) or bias.shape != (4,):
            raise ValueError("the model's keys and weights do not match")
        self.keys, self.weights, self.bias = keys, weights.astype(np.float64), bias
        self._index = KeyIndex(keys)
        self._columns = np.vstack((self.weights, np.zeros(4))).T.astype(np.float32, order="C")
        polar = self._columns[POLARITY].T
        self._margins = (polar - polar.mean(axis=1, keepdims=True)).ravel()

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """Read a model file, which holds arrays of numbers and nothing that runs."""
        try:
            with open(path, "rb") as file, np.lib.npyio.NpzFile(file) as stored:
                version = int(stored["format"])
                if version == FORMAT:
                    return cls(stored["keys"], stored["weights"], stored["bias"])
        except zipfile.BadZipFile, KeyError, ValueError, TypeError, EOFError:
            raise ValueError(f"{path} is not a model that `adsum news train` wrote") from None
        raise ValueError(f"{path} has model format {version}, not {FORMAT}: train it again")

    def save(self, path: str | Path) -> None:
        draft = Path(f"{path}.part")
        with draft.open("wb") as file:
            weights = self.weights.astype(np.float32)
            np.savez_compressed(
                file, format=FORMAT, keys=self.keys, weights=weights, bias=self.bias
            )
        draft.replace(path)

    def weights_of(self, keys: Keys) -> Floats:
        """The weights of each expert; zero for one that the model lacks."""
        return self._columns[:, self._index.find(keys)].T.astype(np.float64)

    def judge(self, sentences: Sequence[str]) -> Findings:
        reading, votes = ballot(sentences)
        kinds, keys, *columns = zip(*votes, strict=True)
        expert = self._index.find(np.concatenate(keys))
        known = where(expert >= 0)
        expert = expert[known]
        voice, at, partner = [np.concatenate(column)[known] for column in columns]
        in_pairs = np.array([kind is Kind.PAIR for kind in kinds]).repeat([*map(len, keys)])[known]
        row, count = reading.tokens.row[at], len(sentences)
        cast = self._columns.take(expert, axis=1) * voice
        scores = np.array([np.bincount(row, column, count) for column in cast]) + self.bias[:, None]
        polarity = scores[POLARITY].argmax(axis=0)
        polarity[np.bincount(reading.tokens.row, minlength=count) < 2] = 1
        odds = np.exp(scores[POLARITY] - scores[polarity, np.arange(count)])
        support = voice * self._margins[expert * 3 + polarity[row]]
        phrases = _quote(reading, *_phrases(reading, support, at, partner, in_pairs))
        return Findings(polarity, 1 / (odds[0] + odds[1] + odds[2]), scores[3] > 0, *phrases)


@cache
def shipped() -> DomainExperts:
    """The model that comes with the package."""
    return DomainExperts.read(SHIPPED)


def _phrases(
    reading: Reading, support: Floats, at: Indexes, partner: Indexes, in_pairs: Mask
) -> tuple[Indexes, Indexes, Floats]:
    """The tokens that back the verdict most, each stretched to its best partner and negation."""
    row = reading.tokens.row
    quotable = _QUOTABLE[reading.role]
    strength: Floats = quotable * np.bincount(at, support, len(row))
    strongest = np.zeros(len(reading.tokens.offsets))
    np.maximum.at(strongest, row, strength)
    quoted = strength > _LEAST_SHARE * strongest[row]
    links = where(quoted[at] & (partner != at) & (support > 0))
    links = links[(quotable[partner[links]] == 1) | ~in_pairs[links]]
    links = links[(support[links] - 100 * in_pairs[links]).argsort()]
    other = np.arange(len(row))
    other[at[links]] = partner[links]
    anchor = where(quoted)
    denier = reading.denier[anchor]
    denier = np.where(denier >= 0, denier, anchor)
    last = np.maximum(anchor, other[anchor])
    last += reading.starts_term[last]
    following = reading.role[last + 1]
    last += reading.tokens.is_number[last] & among(following, Role.PERCENT, Role.SCALE)
    return np.minimum(denier, other[anchor]), last, strength[anchor]


def _quote(
    reading: Reading, first: Indexes, last: Indexes, strength: Floats
) -> tuple[Indexes, Indexes, Indexes]:
    """The strongest phrases of each text that do not overlap, by text, start and end."""
    tokens = reading.tokens
    row = tokens.row[first]
    left = np.lexsort((-strength, row))
    rounds = []
    for _ in range(PHRASES):
        leads = firsts(row[left])
        rounds.append(left[leads])
        if len(rounds[-1]) == len(left):
            break
        best = rounds[-1][leads.cumsum() - 1]
        left = left[(first[left] > last[best]) | (last[left] < first[best])]
    chosen = np.concatenate(rounds)
    chosen = chosen[row[chosen].argsort(kind="stable")]
    offset = tokens.offsets[row[chosen]]
    return row[chosen], tokens.start[first[chosen]] - offset, tokens.end[last[chosen]] - offset
