"""What every back end offers: verdicts on sentences, on articles and on each company in them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from adsum_agents.goodnews.companies import passages
from adsum_agents.goodnews.keys import Indexes, where
from adsum_agents.goodnews.labels import LABEL_OF, POLARITIES, Verdict
from adsum_agents.goodnews.markup import blanked
from adsum_agents.goodnews.sentences import cuts

MAX_CHARACTERS = 1_000_000
PHRASES = 3
_LONGEST_SENTENCE = 320
_BATCH = 1024
_ARTICLE_PHRASES = 6
_LEAST_POLAR_SHARE = 0.15
_EMPTY_LINE = re.compile(r"\n[ \t\r]*+\n")
_NUMBER_OF = {polarity: number for number, polarity in enumerate(POLARITIES)}


class Classifier(ABC):
    """Classifies financial news. Get one from `load` or `train`."""

    @abstractmethod
    def judge(self, sentences: Sequence[str]) -> list[Verdict]:
        """One verdict for each of a batch of sentences."""

    @abstractmethod
    def save(self, path: str | Path) -> None:
        """Write the model so that `load` reads it."""

    def classify(self, texts: Iterable[str]) -> list[Verdict]:
        """One verdict for each text, in order. An article is read sentence by sentence."""
        if isinstance(texts, str):
            raise TypeError("classify takes a list of texts, not one string")
        texts = list(texts)
        plain = [blanked(_checked(text)) for text in texts]
        articles = [
            row
            for row, text in enumerate(plain)
            if len(text) > _LONGEST_SENTENCE
            or text is not texts[row]
            or ("\n" in text and _EMPTY_LINE.search(text))
        ]
        if not articles:
            return self._judge_all(texts)
        parts, starts, sizes = [], [], []
        for row in articles:
            text, ends = plain[row], cuts(plain[row])
            parts += [text[start:end] for start, end in pairwise(ends)]
            starts += ends[:-1]
            sizes.append(len(ends) - 1)
        weighed = self._weigh([texts[row] for row in articles], parts, starts, sizes)
        by_row = dict(zip(articles, weighed, strict=True))
        short = iter(self._judge_all([text for row, text in enumerate(texts) if row not in by_row]))
        return [by_row.get(row) or next(short) for row in range(len(texts))]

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
        found = [(text, passages(_checked(text), companies)) for text in texts]
        groups = [group for _, about in found for group in about.values()]
        verdicts = iter(
            self._weigh(
                [text for text, about in found for _ in about],
                [part.text for group in groups for part in group],
                [part.start for group in groups for part in group],
                [len(group) for group in groups],
            )
        )
        return [{company: next(verdicts) for company in about} for _, about in found]

    def _judge_all(self, texts: Sequence[str]) -> list[Verdict]:
        verdicts: list[Verdict] = []
        for start in range(0, len(texts), _BATCH):
            verdicts += self.judge(texts[start : start + _BATCH])
        return verdicts

    def _weigh(
        self, texts: list[str], parts: list[str], starts: list[int], sizes: list[int]
    ) -> list[Verdict]:
        """One verdict for each text, from so many of the parts, which start there in it."""
        verdicts = self._judge_all(parts)
        owner = np.arange(len(texts)).repeat(sizes)
        spoken = where(np.array([not part.isspace() for part in parts], bool))
        fields, voters = _vote(
            [verdicts[row] for row in spoken.tolist()], owner[spoken], len(texts)
        )
        voters = spoken[voters]
        bounds = pairwise(owner[voters].searchsorted(np.arange(len(texts) + 1)).tolist())
        rows, weighed = voters.tolist(), []
        for text, (polarity, confidence, forecast), (first, last) in zip(
            texts, fields, bounds, strict=True
        ):
            phrases, places = [], []
            for row in rows[first:last]:
                for phrase, start in zip(verdicts[row].phrases, verdicts[row].starts, strict=True):
                    places.append(place := starts[row] + start)
                    phrases.append(text[place : place + len(phrase)])
                if len(places) >= _ARTICLE_PHRASES:
                    break
            reasons = tuple(phrases[:_ARTICLE_PHRASES]), tuple(places[:_ARTICLE_PHRASES])
            label = LABEL_OF[polarity][forecast]
            weighed.append(Verdict(label, POLARITIES[polarity], confidence, forecast, *reasons))
        return weighed


def _checked(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"a text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
    return text


def _vote(
    verdicts: list[Verdict], owner: Indexes, count: int
) -> tuple[Iterable[tuple[int, float, bool]], Indexes]:
    """Passages vote by confidence, and early ones count more, since news puts its point first.

    Gives each text's polarity, confidence and forecast, and the winning passages, heaviest first.
    """
    polarity = np.array([_NUMBER_OF[verdict.polarity] for verdict in verdicts], np.intp)
    confidence = np.array([verdict.confidence for verdict in verdicts])
    foreseen = np.array([verdict.forecast for verdict in verdicts], bool)
    weight = confidence / (1 + (np.arange(len(owner)) - owner.searchsorted(owner)) / 2)
    bad, neutral, good = np.bincount(owner * 3 + polarity, weight, count * 3).reshape(-1, 3).T
    is_polar = np.maximum(good, bad) > _LEAST_POLAR_SHARE * (good + neutral + bad)
    winner = np.where(is_polar, 2 * (good > bad), 1)
    voters = where(polarity == winner[owner])
    won = np.choose(winner, (bad, neutral, good))
    forecast = np.bincount(owner[voters], (weight * foreseen)[voters], count) > won / 2
    surest = np.zeros(count)
    np.maximum.at(surest, owner[voters], confidence[voters])
    sure = surest * won / np.maximum(good + bad + neutral * ~is_polar, 1e-9)
    fields = zip(winner.tolist(), sure.round(4).tolist(), forecast.tolist(), strict=True)
    return fields, voters[np.lexsort((-weight[voters], owner[voters]))]
