"""Texts a second: the shipped model beside scikit-learn's word-pair pipeline."""

from collections.abc import Callable
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from adsum_agents import goodnews
from benchmarks.common import best, data, header, row
from benchmarks.goodnews import corpora

ROUNDS = 5


def word_pair_svm() -> Any:
    return make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LinearSVC())


def rate(classify: Callable[[list[str]], object], calls: list[list[str]]) -> float:
    return sum(map(len, calls)) / best(lambda: list(map(classify, calls)), 1)


def main() -> None:
    news = data("news")
    bank = corpora.phrasebank(news)
    sentences = [example.text for example in bank]
    rivals = (
        goodnews.load().classify,
        word_pair_svm().fit(sentences, [e.label for e in bank]).predict,
    )
    articles = list(corpora.reuters(news).values())
    header("Texts a second", "In one call", "GoodNews", "scikit-learn", "Ratio", "Goal")
    for name, calls in (
        ("PhraseBank sentences", [[sentence] for sentence in sentences[::10]]),
        ("PhraseBank sentences", [sentences]),
        ("Tweets", [[example.text for example in corpora.twitter(news, "train")]]),
        ("NumClaim sentences", [[example.text for example in corpora.numclaim(news, "train")]]),
        ("Reuters articles", [articles[:1000]]),
        ("Reuters articles", [articles[-5000:]]),
    ):
        rounds = [[rate(rival, calls) for rival in rivals] for _ in range(ROUNDS)]
        ours, theirs = map(max, zip(*rounds, strict=True))
        row(name, f"{len(calls[0]):,}", f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.1f}", 2)


if __name__ == "__main__":
    main()
