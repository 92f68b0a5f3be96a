"""The two algorithms. Each returns its pairs of a person's number and an item's."""

import heapq
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from adsum_agents.imatch.assignment.market import Floats, Market
from adsum_miners.jit import compiled, lean_kernel

Pairs = list[tuple[int, int]]
Integers = NDArray[np.int64]

WORTH_COMPILING = 10_000
"""The number of pairs from which compiled code repays its loading."""


def deferred_acceptance(market: Market, lots: Sequence[int]) -> Pairs:
    """Gale and Shapley's stable matching, the best for the people. The higher lot wins a tie."""
    room = market.capacities
    bars = np.where(room, -np.inf, np.inf)  # the priority of a full item's weakest holder
    proposals = [market.proposals(person, bars) for person in range(len(lots))]
    holders: list[list[tuple[float, int, int]]] = [[] for _ in room]
    # The order changes nothing but the time: the strong go first, and are seldom displaced.
    order = np.lexsort((np.array(lots), np.array(market.strengths())))
    waiting = order.repeat(min(market.per_person, len(room))).tolist()
    while waiting:
        person = waiting.pop()
        for item, priority in proposals[person]:
            held, claim = holders[item], (priority, lots[person], person)
            if len(held) < room[item]:
                heapq.heappush(held, claim)
            elif held and claim > held[0]:
                waiting.append(heapq.heapreplace(held, claim)[2])
            else:
                continue
            if len(held) == room[item]:
                bars[item] = held[0][0]
            break
    return [(person, item) for item, held in enumerate(holders) for _, _, person in held]


def highest_total(market: Market, lots: Sequence[int], place_most: bool) -> Pairs:
    """A minimum-cost flow by successive shortest paths; with `place_most`, a maximum flow."""
    people, items = market.scores.shape
    turns = np.argsort(lots).repeat(min(market.per_person, items))
    largest = float(np.abs(market.scores).max(where=market.allowed, initial=0)) or 1.0
    # What leaving a person out costs: next to nothing, or more than any reshuffle can gain.
    penalty = largest * (2 * min(people, items) + 2 if place_most else 1e-12)
    costs = np.where(market.allowed, -market.scores, np.inf).astype(market.scores.dtype, order="C")
    firsts = np.cumsum([0, *market.capacities])
    seats = np.full(firsts[-1], -1)
    solve = compiled(_seat_everyone) if len(turns) * items > WORTH_COMPILING else _seat_everyone
    item_of = np.arange(items).repeat(market.capacities)
    scratch = np.zeros((4, items)), np.zeros((3, items), np.int64), np.zeros(items, bool)
    solve(costs, turns, firsts, item_of, seats, np.zeros(len(seats)), penalty, *scratch)
    return list(zip(seats[seats >= 0].tolist(), item_of[seats >= 0].tolist(), strict=True))


@lean_kernel
def _nearest(distance: Floats, full: NDArray[np.bool], least: float) -> tuple[int, float]:
    """The nearest item within `least`, or -1. Of equals, one with room ends the search soonest."""
    nearest = -1
    for item in range(len(distance)):
        if distance[item] <= least and (distance[item] < least or not full[item]):
            nearest, least = item, distance[item]
    return nearest, least


@lean_kernel
def _seat_everyone(
    costs: Floats,
    turns: Integers,
    firsts: Integers,
    item_of: Integers,
    seats: Integers,
    paid: Floats,
    penalty: float,
    reals: Floats,
    integers: Integers,
    full: NDArray[np.bool],
) -> None:
    """Seat each person in turn along the cheapest chain of moves, by Dijkstra over the items.

    Item `i` owns `seats[firsts[i]:firsts[i + 1]]`. A held pair's cost is set to infinity, and kept
    in `paid`. Prices keep every move's cost from being negative. The last three arrays are
    zeroed room to work in, with a column for each item.
    """
    items = costs.shape[1]
    price, distance, open_price, reached = reals[0], reals[1], reals[2], reals[3]
    next_free, settled = integers[0], integers[1]
    mover = integers[2]  # the seat whose holder would move to each item
    for item in range(items):
        next_free[item], full[item] = firsts[item], firsts[item] == firsts[item + 1]
    for person in turns:
        for item in range(items):
            distance[item] = costs[person, item] + price[item]
            open_price[item], mover[item] = price[item], -1
        way_out, leaver, count, end = penalty, -1, 0, -1
        while True:
            nearest, least = _nearest(distance, full, way_out)
            if nearest < 0 or not full[nearest]:
                end = nearest
                break
            settled[count], reached[count] = nearest, least
            count += 1
            distance[nearest] = open_price[nearest] = np.inf
            for seat in range(firsts[nearest], firsts[nearest + 1]):
                base, row = least - paid[seat] - price[nearest], costs[seats[seat]]
                if base + penalty < way_out:
                    way_out, leaver = base + penalty, seat
                for item in range(items):
                    through = base + (row[item] + open_price[item])
                    shorter = through < distance[item]
                    distance[item] = through if shorter else distance[item]
                    mover[item] = seat if shorter else mover[item]
        for n in range(count):
            price[settled[n]] += least - reached[n]
        seat = leaver
        if end >= 0:
            seat = next_free[end]
            next_free[end] += 1
            full[end] = next_free[end] == firsts[end + 1]
        while seat >= 0:
            item = item_of[seat]
            if seats[seat] >= 0:
                costs[seats[seat], item] = paid[seat]
            seats[seat] = person if mover[item] < 0 else seats[mover[item]]
            paid[seat], costs[seats[seat], item] = costs[seats[seat], item], np.inf
            seat = mover[item]
