"""Scores iMatch on public data: python -m benchmarks.imatch.quality gold [METHOD …] | reputation"""

import csv
import json
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from adsum_agents.imatch.interests import Matcher
from adsum_agents.imatch.reputation import Rating, Reputation
from benchmarks import common

Scores = Mapping[str, Mapping[str, float]]
Floats = NDArray[np.float64]

BASELINES = {"tpms": "TPMS, as published", "specter_mfr": "SPECTER+MFR, as published"}


class Gold:
    """The reviewer gold standard of Stelmakh, Wieting, Neubig and Shah."""

    def __init__(self, data: Path) -> None:
        self.folder = folder = data / "imatch/reviewer_gold"
        papers = list(map(json.loads, (folder / "papers.jsonl").read_bytes().splitlines()))
        self.text = {p["id"]: f"{p['title']}. {p['abstract'] or ''}" for p in papers}
        self.draws = json.loads((folder / "profiles.json").read_bytes())
        rows = csv.DictReader((folder / "evaluations.tsv").read_text().splitlines(), delimiter="\t")
        self.expertise = {
            row["ParticipantID"]: {
                row[f"Paper{n}"]: float(row[f"Expertise{n}"])
                for n in range(1, 11)
                if row[f"Paper{n}"]
            }
            for row in rows
        }

    def predict(self, draw: str, method: str) -> Scores:
        """Our scores for one draw of the researchers' papers."""
        people = {who: [self.text[p] for p in own] for who, own in self.draws[draw].items()}
        items = {paper: self.text[paper] for rated in self.expertise.values() for paper in rated}
        rows = Matcher(people, items, method).scores().tolist()
        return {
            who: dict(zip(items, row, strict=True)) for who, row in zip(people, rows, strict=True)
        }

    def losses(self, scores: Scores) -> Floats:
        """For each researcher, the gaps in expertise that were ordered wrongly, and all gaps."""
        totals = []
        for who, rated in self.expertise.items():
            truth, guess = np.array([(level, scores[who][p]) for p, level in rated.items()]).T
            gaps = np.maximum(truth[:, None] - truth, 0)
            wrong = (1 - np.sign(guess[:, None] - guess)) / 2
            totals.append(((gaps * wrong).sum(), gaps.sum()))
        return np.array(totals)


def summary(losses: Floats) -> str:
    """The loss, with a 95% bootstrap interval over researchers."""
    picks = np.random.default_rng(0).integers(len(losses), size=(10_000, len(losses)))
    wrong, total = losses[picks].sum(axis=1).T
    low, high = np.percentile(wrong / total, [2.5, 97.5])
    return f"{losses[:, 0].sum() / losses[:, 1].sum():.3f} [{low:.3f}, {high:.3f}]"


def auc(positive: NDArray[np.bool], scores: Floats) -> float:
    """The chance that a positive case outscores a negative one."""
    count = positive.sum()
    return float((rankdata(scores)[positive].mean() - (count + 1) / 2) / (len(scores) - count))


def reputation_aucs(data: Path) -> dict[str, float]:
    """Predicts each of the last 20% of Bitcoin OTC's ratings from those strictly before it."""
    table = np.loadtxt(data / "imatch/bitcoin_otc/soc-sign-bitcoinotc.csv", delimiter=",")
    ratings = [Rating(f"{a:.0f}", f"{b:.0f}", value > 0, at) for a, b, value, at in table.tolist()]
    ratings.sort(key=lambda rating: rating.at)
    known = int(len(ratings) * 0.8)
    community, tested, scores = Reputation(ratings[:known]), ratings[known:], []
    for rater, rated, _, at in tested:
        while ratings[known].at < at:
            community.add(ratings[known])
            known += 1
        scores.append([community.score(rated, at), community.score(rated, at, viewer=rater)])
    good = np.array([rating.good for rating in tested])
    public, personal = (auc(good, column) for column in np.array(scores).T)
    return {"public": public, "personal": personal}


def gold(*methods: str) -> None:
    """The loss of the published systems and of each method."""
    standard = Gold(common.data("imatch").parent)
    published = json.loads((standard.folder / "published_predictions.json").read_bytes())
    common.header("Method", "Loss", "Goal")
    for method in methods or [*BASELINES, "topics", "keywords", "kl", "blend"]:
        draws = published.get(method) or {d: standard.predict(d, method) for d in standard.draws}
        losses = np.mean([standard.losses(scores) for scores in draws.values()], axis=0)
        goal = {"blend": 0.24, "embeddings": 0.21}.get(method, "")
        common.row(BASELINES.get(method, f"`{method}`"), summary(losses), goal)


def reputation() -> None:
    """The AUC of the two scores."""
    aucs = reputation_aucs(common.data("imatch").parent)
    common.header("Reputation", "AUC", "Goal")
    common.row("Public, as in `reputation-of` and `locate`", f"{aucs['public']:.3f}", 0.85)
    common.row("Personal, as in a shortlist", f"{aucs['personal']:.3f}", 0.85)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
