"""Cross-validates the methods, and draws how they learn."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from adsum_agents.goodnews.bayes import NaiveBayes
from adsum_agents.goodnews.experts import DomainExperts
from adsum_agents.goodnews.keys import Indexes
from adsum_agents.goodnews.labels import POLARITIES, Verdict
from adsum_agents.goodnews.learning import fit_experts, targets

METHODS = (
    "naive Bayes",
    "naive Bayes with EM",
    "Domain Experts",
    "Domain Experts with self-confident sampling",
)
_FOLDS = 4
_SIZES = (25, 50, 100, 250, 500, 1000, 2000, 5000, 10000, 20000)


def splits(texts: Sequence[str], folds: Sequence[str] | None) -> Iterator[tuple[Indexes, Indexes]]:
    """Shuffled training rows and test rows. Without given folds, equal texts share a fold."""
    chance = np.random.default_rng(0)
    names, fold = np.unique(texts if folds is None else folds, return_inverse=True)
    if len(names) < (_FOLDS if folds is None else 2):
        raise ValueError("cross-validation needs at least four different texts, or two folds")
    if folds is None:
        fold = chance.permutation(len(names))[fold] % _FOLDS
    for held in np.unique(fold):
        yield chance.permutation(np.flatnonzero(fold != held)), np.flatnonzero(fold == held)


def _pick(texts: Sequence[str], rows: Indexes) -> list[str]:
    return [texts[row] for row in rows]


def cross_validate(
    texts: Sequence[str],
    labels: Sequence[str],
    start: DomainExperts,
    folds: Sequence[str] | None = None,
    unlabelled: Sequence[str] = (),
) -> list[Verdict]:
    """Each text's verdict from experts that were trained on the other folds."""
    polarity, forecast = targets(texts, labels)
    verdicts: dict[int, Verdict] = {}
    for rows, held in splits(texts, folds):
        model = fit_experts(
            _pick(texts, rows), polarity[rows], forecast[rows], start, unlabelled=unlabelled
        )
        verdicts.update(zip(held.tolist(), model.classify(_pick(texts, held)), strict=True))
    return [verdicts[row] for row in range(len(texts))]


def learning_curves(
    texts: Sequence[str],
    labels: Sequence[str],
    start: DomainExperts,
    folds: Sequence[str] | None = None,
    unlabelled: Sequence[str] = (),
) -> dict[int, list[float]]:
    """The accuracy on polarity of each of `METHODS`, by the number of labels, over all folds.

    Training rows whose labels are withheld join the unlabelled text.
    """
    polarity, _ = targets(texts, labels)
    if polarity.min() < 0:
        raise ValueError("learning curves need a polarity for every text")
    parts = list(splits(texts, folds))
    most = min(len(rows) for rows, _ in parts)
    curves = {}
    for size in [*(size for size in _SIZES if size < most), most]:
        right = np.zeros(len(METHODS))
        for rows, held in parts:
            known, wanted = _pick(texts, rows[:size]), polarity[rows[:size]]
            pools, test = ((), [*_pick(texts, rows[size:]), *unlabelled]), _pick(texts, held)
            found = [NaiveBayes(known, wanted, pool).chances(test).argmax(1) for pool in pools]
            for pool in pools:
                model = fit_experts(
                    known, wanted, np.full(size, -1), start, unlabelled=pool, calibrate=False
                )
                found.append(np.array([POLARITIES.index(v.polarity) for v in model.classify(test)]))
            right += (np.array(found) == polarity[held]).sum(axis=1)
        curves[size] = (right / len(texts)).tolist()
    return curves


def plot(curves: dict[int, list[float]], path: Path) -> None:
    """Draw the curves in the format that the file's name implies. Needs the `plot` extra."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    styles = ("C1o--", "C1o-", "C0s--", "C0s-")
    for method, style, line in zip(
        METHODS, styles, zip(*curves.values(), strict=True), strict=True
    ):
        axes.plot(list(curves), line, style, label=method)
    axes.set(xscale="log", xlabel="Labelled texts", ylabel="Accuracy on polarity")
    axes.set_xticks(list(curves), list(map(str, curves)))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path)
