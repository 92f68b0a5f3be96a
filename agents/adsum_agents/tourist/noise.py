"""The geometric mechanism, and how a policy's ε is divided."""

from dataclasses import dataclass
from math import exp
from random import Random

from adsum_ontologies.tourist import Policy

TOWN_SHARE = 0.05
OTHER_VISITS_PER_DAY = 3


@dataclass(frozen=True)
class Noise:
    """Discrete Laplace noise, which hides a change of 1 in a count at a cost of `epsilon`."""

    epsilon: float

    @property
    def variance(self) -> float:
        ratio = exp(-self.epsilon)
        return 2 * ratio / (1 - ratio) ** 2

    def draw(self, rng: Random) -> int:
        """The difference of two runs of coin tosses, so that no float is rounded into it."""
        ratio, noise = exp(-self.epsilon), 0
        for sign in (1, -1):
            while rng.random() < ratio:
                noise += sign
        return noise


def guest_noise(policy: Policy) -> Noise:
    """For counts of happy and unhappy guests. Each verdict that counts adds 1 to one of them."""
    return Noise(policy.epsilon * (1 - policy.move_share - TOWN_SHARE) / policy.reports_per_day)


def town_noise(policy: Policy) -> Noise:
    """For the whole town's count of the visits that gave no such verdict."""
    return Noise(policy.epsilon * TOWN_SHARE / OTHER_VISITS_PER_DAY)


def moves_per_day(policy: Policy) -> int:
    return max(1, policy.reports_per_day - 1)


def move_noise(policy: Policy) -> Noise:
    """For counts of moves between two venues."""
    return Noise(policy.epsilon * policy.move_share / moves_per_day(policy))
