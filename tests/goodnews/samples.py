"""Synthetic training data in an invented jargon that no model knows."""

import random

JARGON = {
    "good": "zorbed",
    "good-uncertain": "zorbed mayhap",
    "neutral": "wibbled",
    "bad-uncertain": "fnarked mayhap",
    "bad": "fnarked",
}
FILLER = ("alpha", "beta", "gamma", "delta", "kappa", "sigma", "omega", "theta")


def jargon(count, seed=0):
    """Texts and their labels."""
    chance = random.Random(seed)
    labels = [list(JARGON)[row % 5] for row in range(count)]
    return [f"{' '.join(chance.sample(FILLER, 3))} {JARGON[label]}" for label in labels], labels
