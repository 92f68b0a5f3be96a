"""Sentences a second: the shipped model beside scikit-learn's word-pair pipeline.

python -m benchmarks.goodnews.speed DATA/news
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from adsum_agents import goodnews
from benchmarks.goodnews import corpora

REPEATS = 5


def word_pair_svm() -> Any:
    return make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LinearSVC())


def rates(texts: list[str], *rivals: Callable[[list[str]], object]) -> list[float]:
    """By processor time, the best of several runs, taken in turn to meet the same load."""
    best = [0.0] * len(rivals)
    for _ in range(REPEATS):
        for place, classify in enumerate(rivals):
            started = time.process_time()
            classify(texts)
            best[place] = max(best[place], len(texts) / (time.process_time() - started))
    return best


def main(news: Path) -> None:
    bank = corpora.phrasebank(news)
    sentences = [row.text for row in bank]
    peer = word_pair_svm()
    peer.fit(sentences, [row.label for row in bank])
    articles = list(corpora.reuters(news).values())[:1000]
    print("| Texts a second | GoodNews | scikit-learn | Ratio |\n|---|--:|--:|--:|")
    for name, texts in (
        ("PhraseBank", sentences),
        ("PhraseBank", sentences[:1000]),
        ("PhraseBank", sentences[:1]),
        ("Twitter", [row.text for row in corpora.twitter(news, "train")]),
        ("NumClaim", [row.text for row in corpora.numclaim(news, "train")]),
        ("Reuters articles", articles),
    ):
        ours, theirs = rates(texts, goodnews.load().classify, peer.predict)
        print(f"| {name} ({len(texts):,}) | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.1f} |")
    (rate,) = rates(articles, goodnews.load().by_companies)
    print(f"| Reuters articles by company ({len(articles):,}) | {rate:,.0f} | | |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
