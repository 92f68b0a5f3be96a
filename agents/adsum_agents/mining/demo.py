"""Three simulated shops that mine their baskets together, without sharing them."""

import random

from adsum import Platform
from adsum_ontologies import mining as m

from .site import MiningSite

SHOPS = ("shop-north", "shop-centre", "shop-south")
_HABITS = (
    (0.35, ("bread", "butter", "jam")),
    (0.3, ("whole milk", "cereal", "bananas")),
    (0.22, ("pasta", "tomatoes", "parmesan")),
    (0.15, ("beer", "crisps")),
    (0.2, ("coffee", "whole milk")),
)
_EXTRAS = ("whole milk", "apples", "eggs", "yogurt", "bread", "tea", "onions", "chocolate")


def simulated_baskets(count: int = 200, seed: int = 7) -> tuple[tuple[str, ...], ...]:
    """Shopping with a few planted habits. The defaults give `examples/groceries-sample.csv`."""
    chance = random.Random(seed)
    baskets = []
    for _ in range(count):
        usual = [
            item
            for share, habit in _HABITS
            if chance.random() < share
            for item in habit
            if chance.random() < 0.8
        ]
        baskets.append(tuple(dict.fromkeys(usual + chance.sample(_EXTRAS, chance.randint(1, 2)))))
    return tuple(baskets)


async def start(platform: Platform) -> str:
    """Open the shops, and have the running `miner` find what sells together in all of them."""
    for seed, shop in enumerate(SHOPS):
        await platform.spawn(MiningSite, shop)
        await platform.ask(
            shop, m.HoldPartition(dataset="shops", baskets=simulated_baskets(80, seed))
        )
    await platform.ask("miner", m.MineDistributed(dataset="shops", min_support=0.1))
    return "Try: adsum ask miner mine-distributed dataset=shops min-support=0.1"
