"""Measures every quality figure of the Domain Experts.

python -m benchmarks.goodnews.quality DATA/news
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from adsum_agents import goodnews
from adsum_agents.goodnews import Verdict
from adsum_agents.goodnews.bayes import NaiveBayes
from adsum_agents.goodnews.classifier import Classifier
from adsum_agents.goodnews.corrections import Corrected
from adsum_agents.goodnews.evaluation import TENSES, cross_validate, score, scores
from adsum_agents.goodnews.experts import shipped
from adsum_agents.goodnews.labels import LABEL_OF, POLARITIES, Correction, parse_label
from adsum_agents.goodnews.learning import cue_model, fit_experts, sentence_pool, targets
from benchmarks.goodnews import corpora
from benchmarks.goodnews.corpora import Example, Story
from benchmarks.goodnews.speed import word_pair_svm

FEW_LABELS = 500
DRAWS = 5


def calibration_error(labels: Sequence[str], verdicts: Sequence[Verdict]) -> float:
    """The mean gap between confidence and accuracy, over ten bins of confidence."""
    confidence = np.array([verdict.confidence for verdict in verdicts])
    right = np.array([v.polarity == label for v, label in zip(verdicts, labels, strict=True)])
    gaps = np.bincount((confidence * 9.999).astype(int), confidence - right)
    return float(np.abs(gaps).sum() / len(labels))


def report(name: str, rows: list[Example], verdicts: Sequence[Verdict]) -> None:
    labels = [row.label for row in rows]
    for question, found in scores(labels, verdicts).items():
        line = f"{name}, {question}: accuracy {found.accuracy:.3f}, macro-F1 {found.macro_f1:.3f}"
        if set(labels) <= set(POLARITIES):
            line += f", calibration error {calibration_error(labels, verdicts):.3f}"
        print(line, found.confusion if question == "five classes" else "")


def test(name: str, model: Classifier, rows: list[Example]) -> None:
    report(name, rows, model.classify(row.text for row in rows))


def by_company(name: str, stories: list[Story]) -> None:
    """Each company's own verdict, beside giving every company the verdict on the whole text."""
    model, truth, own, whole = shipped(), [], [], []
    for story, overall in zip(stories, model.classify(s.text for s in stories), strict=True):
        found = model.by_company(story.text, [company for company in story.labels if company])
        for company, label in story.labels.items():
            truth.append(label)
            own.append(found[company].polarity if company in found else "neutral")
            whole.append(overall.polarity)
    accuracies = [score(truth, guesses, POLARITIES).accuracy for guesses in (own, whole)]
    print(f"{name}: {len(truth)} companies, own {accuracies[0]:.3f}, whole {accuracies[1]:.3f}")


def few_labels(rows: list[Example], other_text: list[str]) -> None:
    """Several draws of 500 labels for each fold; the other training rows lose their labels."""
    texts, folds = np.array([row.text for row in rows], object), np.array([r.fold for r in rows])
    polarity, forecast = targets(texts.tolist(), [row.label for row in rows])
    runs = []
    for fold in np.unique(folds):
        held = folds == fold
        for draw in range(100, 100 + DRAWS):
            order = np.random.default_rng(draw).permutation(np.flatnonzero(~held))
            known, rest = order[:FEW_LABELS], texts[order[FEW_LABELS:]].tolist()
            lesson, asked = (texts[known].tolist(), polarity[known]), texts[held].tolist()
            pools: list[list[str]] = [[], rest, other_text]
            found = [NaiveBayes(*lesson, pool).chances(asked).argmax(1) for pool in pools[:2]]
            for pool in pools:
                model = fit_experts(
                    *lesson, forecast[known], shipped(), unlabelled=pool, calibrate=False
                )
                found.append([POLARITIES.index(v.polarity) for v in model.classify(asked)])
            runs.append((np.array(found) == polarity[held]).mean(axis=1))
    names = ("naive Bayes", "with EM", "experts", "with the rest", "with Reuters")
    for name, column in zip(names, np.array(runs).T, strict=True):
        gain = column - np.array(runs)[:, 2]
        wins = f"beats experts alone in {(gain > 0).sum()}, loses in {(gain < 0).sum()}"
        print(f"{FEW_LABELS} labels, {name}: {column.mean():.4f} ({wins} of {len(runs)})")


def corrections(name: str, rows: list[Example]) -> None:
    """Correct the shipped model's mistakes on a third of the rows, and test on the rest."""
    taught, unseen = rows[::3], rows[1::3] + rows[2::3]
    mistakes = [
        Correction(row.text, "", LABEL_OF[parse_label(row.label).polarity][verdict.forecast])
        for row, verdict in zip(taught, shipped().classify(r.text for r in taught), strict=True)
        if verdict.polarity != row.label
    ]
    for given in ([], mistakes):
        verdicts = Corrected(shipped(), given).classify([row.text for row in unseen])
        report(f"{len(given)} corrections, {name}", unseen, verdicts)


def forecasts(news: Path) -> None:
    """NumClaim by its own split and in five folds, beside a word-pair SVM."""
    known, unseen = corpora.numclaim(news, "train"), corpora.numclaim(news, "test")
    test("shipped, NumClaim test split", shipped(), unseen)
    test("shipped, all NumClaim", shipped(), known + unseen)
    texts, labels = np.array([row[:2] for row in known + unseen], object).T
    place = np.arange(len(texts))
    fifth = np.random.default_rng(0).permutation(place) % 5
    for name, tests in (
        ("test split", [place >= len(known)]),
        ("five folds", [fifth == fold for fold in range(5)]),
    ):
        truth, ours, theirs = [], [], []
        for held in tests:
            lesson = texts[~held].tolist(), labels[~held].tolist()
            truth += labels[held].tolist()
            ours += [TENSES[v.forecast] for v in goodnews.train(*lesson).classify(texts[held])]
            theirs += word_pair_svm().fit(*lesson).predict(texts[held]).tolist()
        ours_f1, their_f1 = (score(truth, found, TENSES).macro_f1 for found in (ours, theirs))
        print(f"trained, NumClaim {name}: macro-F1 {ours_f1:.3f}, SVM {their_f1:.3f}")


def main(news: Path) -> None:
    bank = corpora.phrasebank(news)
    texts, labels = [row.text for row in bank], [row.label for row in bank]
    test("shipped, PhraseBank", shipped(), bank)
    test("shipped, PhraseBank fold 1", shipped(), [row for row in bank if row.fold == 1])
    test("shipped, Twitter", shipped(), corpora.twitter(news, "valid"))
    test("shipped, Reuters", shipped(), corpora.five_classes(news))
    for name, stories in (
        ("SEntFiN", corpora.sentfin(news)),
        ("FinEntity", corpora.finentity(news)),
    ):
        unseen = [story for story in stories if story.held_out]
        by_company(name, unseen)
        by_company(f"{name}, mixed", [s for s in unseen if len(set(s.labels.values())) > 1])
    for name, start in (("trained", shipped()), ("from scratch", cue_model())):
        verdicts = cross_validate(texts, labels, start, [str(row.fold) for row in bank])
        report(f"{name}, PhraseBank", bank, verdicts)
        first = [place for place, row in enumerate(bank) if row.fold == 1]
        report(f"{name}, fold 1", [bank[p] for p in first], [verdicts[p] for p in first])
    forecasts(news)
    corrections("PhraseBank", bank)
    corrections("Twitter", corpora.twitter(news, "valid"))
    few_labels(bank, sentence_pool(list(corpora.reuters(news).values())[:500]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
