"""People as resources: groups of the like-minded, and the experts on a topic."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np

from adsum_agents.imatch.interests.algebra import Floats, inverse
from adsum_agents.imatch.interests.matcher import Match, Matcher, Texts
from adsum_agents.imatch.interests.reasons import RELATED
from adsum_agents.imatch.methods import Similarity

MOST_PEOPLE = 10_000


@dataclass(frozen=True)
class Group:
    """People who are alike, and the interests that they share most."""

    members: tuple[str, ...]
    because: tuple[str, ...]


def experts(
    people: Texts,
    topic: str,
    top: int = 10,
    method: Similarity | str = Similarity.BLEND,
    **options: Any,
) -> list[Match]:
    """The people whose texts fit a topic best. `options` are those of `Matcher`."""
    matcher = Matcher(people, {topic: topic}, method, **options)
    scores = matcher.scores()[:, 0]
    best = np.argsort(-scores, kind="stable")[:top]
    best = best[scores[best] > 0]
    return list(matcher.matches(best, np.zeros_like(best), scores[best]))


def groups(
    people: Texts,
    count: int | None = None,
    size: int | None = None,
    method: Similarity | str = Similarity.BLEND,
    **options: Any,
) -> list[Group]:
    """Split people into `count` natural groups, or into even groups of at most `size`."""
    if count and size:
        raise ValueError("give the number of groups or their size, not both")
    if len(people) > MOST_PEOPLE:
        raise ValueError(
            f"{len(people)} people are more than the {MOST_PEOPLE} that can be grouped"
        )
    matcher = Matcher(people, None, method, **options)
    likeness = matcher.scores()
    np.fill_diagonal(likeness, 0)
    likeness += likeness.T
    natural = count or round((len(people) / 2) ** 0.5)
    parts = _even(likeness, size) if size else _natural(likeness, natural)
    circles = [tuple(matcher.people[n] for n in part) for part in sorted(map(sorted, parts))]
    chains = [list(pairwise(members[:200])) for members in circles]
    links = iter(matcher.explain(list(chain(*chains))))
    return [
        Group(members, _common(islice(links, len(pairs))))
        for members, pairs in zip(circles, chains, strict=True)
    ]


def _natural(likeness: Floats, count: int) -> list[list[int]]:
    """Average linkage, after scaling down the people who are like everybody."""
    from scipy.cluster.hierarchy import DisjointSet, linkage
    from scipy.spatial.distance import squareform

    parts = DisjointSet(range(len(likeness)))
    if len(likeness) > count:
        scale = inverse(np.sqrt(likeness.sum(axis=1)))
        likeness *= scale
        likeness *= scale[:, None]
        merges = linkage(1 - squareform(likeness, checks=False), "average")
        member = list(parts)
        for one, other, *_ in merges[: len(likeness) - count].astype(int):
            parts.merge(member[one], member[other])
            member.append(member[one])
    return list(map(list, parts.subsets()))


def _even(likeness: Floats, size: int) -> list[list[int]]:
    """Whoever has the strongest tie founds a group, which adds those most like its members."""
    free = np.ones(len(likeness), bool)
    founders = iter(np.argsort(-likeness.max(axis=1), kind="stable").tolist())
    parts = []
    for seats in np.array_split(np.arange(len(free)), -(-len(free) // size)):
        part = [next(founder for founder in founders if free[founder])]
        pull = np.zeros(len(free))
        while len(part) < len(seats):
            free[part[-1]] = False
            pull += likeness[part[-1]]
            part.append(int(np.where(free, pull, -1).argmax()))
        free[part] = False
        parts.append(part)
    return parts


def _common(links: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    """The reasons given most often for the links along a chain of the members."""
    tally = Counter(reason.removeprefix(RELATED) for reason in chain(*links))
    return tuple(reason for reason, _ in tally.most_common(4))
