"""Sentences a second: the shipped model beside scikit-learn's word-pair pipeline.

python -m benchmarks.goodnews.speed DATA/news
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from adsum_agents import goodnews
from benchmarks.goodnews import corpora

REPEATS = 5


def rates(texts: list[str], *rivals: Callable[[list[str]], object]) -> list[float]:
    """The best of several runs, taken in turn so that both meet the same load."""
    best = [0.0] * len(rivals)
    for _ in range(REPEATS):
        for place, classify in enumerate(rivals):
            started = time.perf_counter()
            classify(texts)
            best[place] = max(best[place], len(texts) / (time.perf_counter() - started))
    return best


def main(news: Path) -> None:
    bank = corpora.phrasebank(news)
    sentences = [row.text for row in bank]
    peer = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LinearSVC())
    peer.fit(sentences, [row.label for row in bank])
    articles = list(corpora.reuters(news).values())[:1000]
    for name, texts in (
        ("PhraseBank", sentences),
        ("PhraseBank, 1,000", sentences[:1000]),
        ("PhraseBank, one", sentences[:1]),
        ("Twitter", [row.text for row in corpora.twitter(news, "train")]),
        ("NumClaim", [row.text for row in corpora.numclaim(news, "train")]),
        ("Reuters articles", articles),
    ):
        ours, theirs = rates(texts, goodnews.load().classify, peer.predict)
        print(f"{name}: {ours:,.0f} against {theirs:,.0f} a second, {ours / theirs:.1f} times")
    (rate,) = rates(articles, goodnews.load().by_companies)
    print(f"Reuters articles by company: {rate:,.0f} a second")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
