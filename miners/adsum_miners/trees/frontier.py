"""The nodes that are still growing, and what either layout of their records can do."""

from typing import NamedTuple, Protocol

from adsum_miners.jit import Array, lean_kernel


class Tests(NamedTuple):
    """The test at each of some nodes. Its `arity` children are numbered from `first`.

    A leaf has attribute -1. A numeric test sends values above its `cut` to the second child. A
    categorical one has no cut: category `c` goes to branch `routes[route_start + c]`, which is -1
    if no training record at the node had that category.
    """

    attribute: Array
    cut: Array
    route_start: Array
    routes: Array
    first: Array
    arity: Array


@lean_kernel
def branch_of(tests: Tests, node: int, value: float) -> int:
    """The branch that a value takes, or -1 if the test cannot tell."""
    if value != value:
        return -1
    if tests.cut[node] == tests.cut[node]:
        return int(value > tests.cut[node])
    return int(tests.routes[tests.route_start[node] + int(value)])


def groups_of(tests: Tests, node: int, categories: int) -> list[list[int]]:
    """The categories that lead to each branch of a categorical test."""
    groups: list[list[int]] = [[] for _ in range(tests.arity[node])]
    for category, branch in enumerate(
        tests.routes[tests.route_start[node] :][:categories].tolist()
    ):
        if branch >= 0:
            groups[branch].append(category)
    return groups


class Lists(Protocol):
    """Presorted attribute lists for the nodes of a frontier.

    `part` of `parts` names one worker's share of the records, a run of each sorted list.
    """

    def tally(self, part: int, parts: int, counts: Array, highest: Array) -> None:
        """Count classes by node, for each numeric attribute and then for each category.

        `highest` gets the highest rank by node and numeric attribute. A lone worker is given
        each node's counts for the numeric attributes, and only takes off the missing values.
        """

    def scan(self, part: int, parts: int, state: Scan, best: Array) -> None:
        """Try every cut of every numeric attribute."""

    def count(self, tests: Tests, counts: Array, sizes: Array, strays: Array) -> None:
        """Count each child's records, by class and in all.

        `strays` gets the classes, and in its last column the number, of each node's records that
        have no value for its test.
        """

    def divide(self, tests: Tests, shares: Array, slots: Array, sizes: Array) -> Lists:
        """The lists of the next level, in which child `c` is node `slots[c]`, unless that is -1.

        A record without a value goes to each child with that child's share of its weight.
        """

    def cut_up(self, edges: list[int]) -> list[Lists]:
        """Separate lists for the nodes between each two edges."""


class Scan(NamedTuple):
    """What a scan needs, by node and numeric attribute. It may update `below` and `previous`."""

    below: Array  # class counts of the records that come before this worker's share
    previous: Array  # the highest rank among those, or -1
    known: Array  # class counts of all records with a value
    whole: Array  # their impurity
    least: Array  # the least weight on each side of a cut
    gini: bool
