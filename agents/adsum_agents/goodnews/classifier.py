"""What every back end offers: verdicts on sentences, on articles and on each company in them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import islice
from operator import itemgetter
from pathlib import Path

from adsum_agents.goodnews.companies import Passage, passages, sentences
from adsum_agents.goodnews.labels import LABEL_OF, POLARITIES, Verdict

MAX_CHARACTERS = 1_000_000
PHRASES = 3
_LONGEST_SENTENCE = 320
_BATCH = 4096
_ARTICLE_PHRASES = 6
_LEAST_POLAR_SHARE = 0.15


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
        long = [
            row for row, text in enumerate(texts) if len(text) > _LONGEST_SENTENCE or "\n\n" in text
        ]
        articles = {row: sentences(_checked(texts[row])) for row in long}
        for row in articles:
            texts[row] = ""
        verdicts = self._judge_all(texts)
        for row, verdict in zip(articles, self._weigh(list(articles.values())), strict=True):
            verdicts[row] = verdict
        return verdicts

    def by_company(self, text: str, companies: Sequence[str] = ()) -> dict[str, Verdict]:
        """A verdict for each of the companies that the text names, or for each name found in it.

        Write other names of a company after bars: "Alphabet|Google|GOOGL".
        """
        return self.by_companies([text], companies)[0]

    def by_companies(
        self, texts: Iterable[str], companies: Sequence[str] = ()
    ) -> list[dict[str, Verdict]]:
        """`by_company` for many texts at once."""
        found = [passages(_checked(text), companies) for text in texts]
        verdicts = iter(self._weigh([parts for about in found for parts in about.values()]))
        return [{company: next(verdicts) for company in about} for about in found]

    def _judge_all(self, texts: Sequence[str]) -> list[Verdict]:
        verdicts: list[Verdict] = []
        for start in range(0, len(texts), _BATCH):
            verdicts += self.judge(texts[start : start + _BATCH])
        return verdicts

    def _weigh(self, articles: list[list[Passage]]) -> list[Verdict]:
        verdicts = iter(self._judge_all([part.masked for parts in articles for part in parts]))
        return [_combine(parts, list(islice(verdicts, len(parts)))) for parts in articles]


def _checked(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"a text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
    return text


def _combine(parts: list[Passage], verdicts: list[Verdict]) -> Verdict:
    """Passages vote by confidence, and early ones count more, since news puts its point first."""
    camps: dict[str, list[tuple[float, int]]] = {polarity: [] for polarity in POLARITIES}
    for row, verdict in enumerate(verdicts):
        camps[verdict.polarity].append((verdict.confidence / (1 + row / 2), row))
    bad, neutral, good = totals = [sum(map(itemgetter(0), camp)) for camp in camps.values()]
    is_polar = max(good, bad) > _LEAST_POLAR_SHARE * (good + neutral + bad)
    winner = (2 if good > bad else 0) if is_polar else 1
    foreseen = surest = 0.0
    phrases: list[str] = []
    starts: list[int] = []
    for weight, row in sorted(camps[POLARITIES[winner]], reverse=True):
        part, verdict = parts[row], verdicts[row]
        foreseen += weight * verdict.forecast
        surest = max(surest, verdict.confidence)
        if len(phrases) < _ARTICLE_PHRASES:
            for phrase, start in zip(verdict.phrases, verdict.starts, strict=True):
                phrases.append(part.text[start : start + len(phrase)])
                starts.append(part.start + start)
    forecast = foreseen > totals[winner] / 2
    agreement = totals[winner] / (good + bad if is_polar else sum(totals) or 1)
    return Verdict(
        LABEL_OF[winner][forecast],
        POLARITIES[winner],
        round(agreement * surest, 4),
        forecast,
        tuple(phrases[:_ARTICLE_PHRASES]),
        tuple(starts[:_ARTICLE_PHRASES]),
    )
