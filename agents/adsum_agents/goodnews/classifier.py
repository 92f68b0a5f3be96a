"""What every back end offers: verdicts on sentences, on articles and on each company in them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from adsum_agents.goodnews.companies import passages
from adsum_agents.goodnews.findings import Findings
from adsum_agents.goodnews.labels import Verdict
from adsum_agents.goodnews.sentences import Passage, sentences

MAX_CHARACTERS = 1_000_000
_LONGEST_SENTENCE = 320
_BATCH = 500_000
"""About so many characters are judged at a time."""
_EMPTY_LINE = re.compile(r"\n[ \t\r]*+\n")


class Classifier(ABC):
    """Classifies financial news. Get one from `load` or `train`."""

    @abstractmethod
    def judge(self, sentences: Sequence[str]) -> Findings:
        """What each of a batch of sentences says."""

    @abstractmethod
    def save(self, path: str | Path) -> None:
        """Write the model so that `load` reads it."""

    def classify(self, texts: Iterable[str]) -> list[Verdict]:
        """One verdict for each text, in order. An article is read sentence by sentence."""
        if isinstance(texts, str):
            raise TypeError("classify takes a list of texts, not one string")
        return [verdict for batch in _batches(texts) for verdict in self._classify(batch)]

    def by_company(self, text: str, companies: Sequence[str] = ()) -> dict[str, Verdict]:
        """A verdict for each of the companies that the text names, or for each name found in it.

        Write other names of a company after bars: "Alphabet|Google|GOOGL".
        """
        return self.by_companies([text], companies)[0]

    def by_companies(
        self, texts: Iterable[str], companies: Sequence[str] = ()
    ) -> list[dict[str, Verdict]]:
        """`by_company` for many texts at once."""
        if isinstance(companies, str):
            raise TypeError("companies is a list of names, not one string")
        companies = tuple(companies)
        answers = []
        for batch in _batches(texts):
            found = [passages(text, companies) for text in batch]
            told = [text for text, about in zip(batch, found, strict=True) for _ in about]
            verdicts = iter(
                self._weigh(told, [parts for about in found for parts in about.values()])
            )
            answers += [{company: next(verdicts) for company in about} for about in found]
        return answers

    def _classify(self, texts: list[str]) -> list[Verdict]:
        if not any(map(_is_article, texts)):
            return self.judge(texts).verdicts(texts)
        return self._weigh(
            texts, [sentences(text) if _is_article(text) else [Passage(0, text)] for text in texts]
        )

    def _weigh(self, texts: list[str], groups: list[list[Passage]]) -> list[Verdict]:
        """One verdict on each text, from its group of passages."""
        if not texts:
            return []
        parts = [part for group in groups for part in group]
        found = self.judge([part.text for part in parts])
        owner = np.arange(len(texts)).repeat([*map(len, groups)])
        return found.weighed(owner, np.array([part.start for part in parts])).verdicts(texts)


def _is_article(text: str) -> bool:
    """Whether a text is long, or may have paragraphs or markup."""
    return (
        len(text) > _LONGEST_SENTENCE
        or "<" in text
        or (";" in text and "&" in text)
        or ("\n" in text and bool(_EMPTY_LINE.search(text)))
    )


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for text in texts:
        if len(text) > MAX_CHARACTERS:
            raise ValueError(
                f"a text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}"
            )
        batch.append(text)
        size += len(text) + 10
        if size > _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
