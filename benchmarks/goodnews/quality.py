"""The quality of the Domain Experts: `targets`, or the matrix of the `five-classes`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from adsum_agents import goodnews
from adsum_agents.goodnews import Verdict
from adsum_agents.goodnews.bayes import NaiveBayes
from adsum_agents.goodnews.classifier import Classifier
from adsum_agents.goodnews.corrections import Corrected
from adsum_agents.goodnews.evaluation import cross_validate
from adsum_agents.goodnews.experts import shipped
from adsum_agents.goodnews.labels import LABEL_OF, LABELS, POLARITIES, Correction, parse_label
from adsum_agents.goodnews.learning import fit_experts, sentence_pool, targets
from adsum_agents.goodnews.scoring import TENSES, score, scores
from benchmarks.common import data, header, row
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


def report(name: str, rows: list[Example], verdicts: Sequence[Verdict], goal: str = "") -> None:
    labels = [example.label for example in rows]
    found = scores(labels, verdicts)["polarity"]
    error = f"calibration error {calibration_error(labels, verdicts):.3f}"
    row(name, error, f"{found.accuracy:.3f}", f"{found.macro_f1:.3f}", goal)


def test(name: str, model: Classifier, rows: list[Example], goal: str = "") -> None:
    report(name, rows, model.classify(example.text for example in rows), goal)


def by_company(name: str, stories: list[Story]) -> None:
    """Each company's own verdict, beside giving every company the verdict on the whole text."""
    model, truth, own, whole = shipped(), [], [], []
    for story, overall in zip(stories, model.classify(s.text for s in stories), strict=True):
        found = model.by_company(story.text, [company for company in story.labels if company])
        for company, label in story.labels.items():
            truth.append(label)
            own.append(found[company].polarity if company in found else "neutral")
            whole.append(overall.polarity)
    ours, plain = (score(truth, guesses, POLARITIES) for guesses in (own, whole))
    beside = f"the whole text's verdict {plain.accuracy:.3f}"
    row(
        f"Shipped, {len(truth):,} companies in {name}",
        beside,
        f"{ours.accuracy:.3f}",
        f"{ours.macro_f1:.3f}",
        "",
    )


def few_labels(rows: list[Example], other_text: list[str]) -> None:
    """Several draws of 500 labels for each fold; the other training rows lose their labels."""
    texts, folds = (
        np.array([example.text for example in rows], object),
        np.array([r.fold for r in rows]),
    )
    polarity, forecast = targets(texts.tolist(), [example.label for example in rows])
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
    bayes, with_em, alone, *sampled = np.array(runs).T
    beside = f"naive Bayes {bayes.mean():.3f}, with EM {with_em.mean():.3f}"
    row(f"{FEW_LABELS} PhraseBank labels", beside, f"{alone.mean():.3f}", "", "")
    for name, goal, means in zip(
        ("its other sentences", "Reuters"), ("0.73", ""), sampled, strict=True
    ):
        beside = f"better in {(means > alone).sum()} runs, worse in {(means < alone).sum()}"
        row(f"The same, and {name} unlabelled", beside, f"{means.mean():.3f}", "", goal)


def corrections(name: str, rows: list[Example]) -> None:
    """Correct the shipped model's mistakes on a third of the rows, and test on the rest."""
    taught, unseen = rows[::3], rows[1::3] + rows[2::3]
    mistakes = [
        Correction(
            example.text, "", LABEL_OF[parse_label(example.label).polarity][verdict.forecast]
        )
        for example, verdict in zip(taught, shipped().classify(r.text for r in taught), strict=True)
        if verdict.polarity != example.label
    ]
    texts, labels = [example.text for example in unseen], [example.label for example in unseen]
    before, after = (
        scores(labels, Corrected(shipped(), given).classify(texts))["polarity"]
        for given in ([], mistakes)
    )
    name = f"Shipped, {name}, after {len(mistakes)} corrections"
    row(
        name,
        f"before them {before.accuracy:.3f}",
        f"{after.accuracy:.3f}",
        f"{after.macro_f1:.3f}",
        "",
    )


def forecasts(news: Path) -> None:
    """NumClaim by its own split and in five folds, beside a word-pair SVM."""
    known, unseen = corpora.numclaim(news, "train"), corpora.numclaim(news, "test")
    for name, rows in (("test split", unseen), ("all", known + unseen)):
        found = scores([e.label for e in rows], shipped().classify(e.text for e in rows))[
            "forecast"
        ]
        row(f"Forecasts, shipped, NumClaim {name}", "", "", f"{found.macro_f1:.3f}", "0.87")
    texts, labels = np.array([example[:2] for example in known + unseen], object).T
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
        row(
            f"Forecasts, trained, NumClaim {name}",
            f"SVM {their_f1:.3f}",
            "",
            f"{ours_f1:.3f}",
            "0.92",
        )


def start_table() -> None:
    header("Model and test", "Beside it", "Accuracy", "Macro-F1", "Goal", text=2)


def five_classes(news: Path) -> None:
    rows = corpora.five_classes(news)
    verdicts = shipped().classify(example.text for example in rows)
    found = scores([example.label for example in rows], verdicts)["five classes"]
    header("Label \\ verdict", *LABELS)
    for label, counts in zip(LABELS, found.confusion, strict=True):
        row(label, *counts)
    print(f"\nAccuracy is {found.accuracy:.3f} and macro-F1 {found.macro_f1:.3f}.")


def every_target(news: Path) -> None:
    bank = corpora.phrasebank(news)
    texts, labels = [example.text for example in bank], [example.label for example in bank]
    first = [place for place, example in enumerate(bank) if example.fold == 1]
    start_table()
    test("Shipped, PhraseBank", shipped(), bank, "0.75")
    test("Shipped, its fold 1", shipped(), [bank[place] for place in first], "0.75")
    test("Shipped, Twitter's validation split", shipped(), corpora.twitter(news, "valid"))
    verdicts = cross_validate(texts, labels, shipped(), [str(example.fold) for example in bank])
    report("Trained, PhraseBank", bank, verdicts, "0.81")
    report("Trained, its fold 1", [bank[p] for p in first], [verdicts[p] for p in first], "0.81")
    few_labels(bank, sentence_pool(list(corpora.reuters(news).values())[:500]))
    forecasts(news)
    headlines = [story for story in corpora.sentfin(news) if story.held_out]
    by_company("SEntFiN", headlines)
    by_company("mixed SEntFiN", [s for s in headlines if len(set(s.labels.values())) > 1])
    by_company("FinEntity", [story for story in corpora.finentity(news) if story.held_out])
    corrections("PhraseBank", bank)
    corrections("Twitter", corpora.twitter(news, "valid"))


if __name__ == "__main__":
    {"targets": every_target, "five-classes": five_classes}[sys.argv[1]](data("news"))
