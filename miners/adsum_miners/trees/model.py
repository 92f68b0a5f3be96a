"""A trained tree: it predicts, prints as rules, and saves as JSON."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from adsum_miners.jit import Array, compiled, lean_kernel
from adsum_miners.running import SMALL
from adsum_miners.trees import storage
from adsum_miners.trees.examples import (
    Label,
    Name,
    Schema,
    indices_in,
    named_columns,
    require,
    values_of,
)
from adsum_miners.trees.frontier import Tests, branch_of, groups_of

# What a path has established about an attribute: bounds of a number, or its possible categories.
_Known = dict[int, tuple[float, float] | list[int]]


class TreeRule(NamedTuple):
    """A leaf: the training records that reach it, and the share of those that it gets right."""

    conditions: tuple[str, ...]
    prediction: Label
    records: float
    confidence: float


@lean_kernel
def _descend(
    tests: Tests, counts: Array, values: Array, fractions: bool, stack: Array, chances: Array
) -> None:
    """Add up the class shares of the leaves that each record reaches.

    The last column of `counts` is each node's total; `stack` holds pairs of a node and a weight.
    """
    for record in range(len(chances)):
        stack[0, 0], stack[0, 1], height = 0, 1.0, 1
        while height:
            height -= 1
            node, weight = int(stack[height, 0]), stack[height, 1]
            while tests.arity[node] > 0:
                branch = branch_of(tests, node, values[tests.attribute[node], record])
                first = tests.first[node]
                if branch < 0:
                    branch = 0
                    for child in range(first + 1, first + tests.arity[node]):
                        if fractions:
                            stack[height, 0] = child
                            stack[height, 1] = weight * counts[child, -1] / counts[node, -1]
                            height += 1
                        elif counts[child, -1] > counts[first + branch, -1]:
                            branch = child - first
                    if fractions:
                        weight *= counts[first, -1] / counts[node, -1]
                node = first + branch
            for label in range(chances.shape[1]):
                chances[record, label] += weight * counts[node, label] / counts[node, -1]


class Tree:
    """A decision tree. `len` is its number of nodes, and `str` gives its rules, one a line."""

    def __init__(self, algorithm: str, schema: Schema, tests: Tests, counts: Array) -> None:
        self.algorithm = algorithm
        self.target = schema.target
        self.classes = schema.classes
        self.schema, self._tests, self._counts = schema, tests, counts

    def __len__(self) -> int:
        return len(self._counts)

    @property
    def leaves(self) -> int:
        """The number of leaves, and so of rules."""
        return int(np.count_nonzero(self._tests.arity == 0))

    @property
    def ignored(self) -> tuple[Name, ...]:
        """The text columns that were left out because most of their values are different."""
        used = {self.target, *(attribute.name for attribute in self.schema.attributes)}
        return tuple(name for name in self.schema.columns if name not in used)

    def probabilities(self, data: Any) -> Array:
        """For each record, the probability of each of `classes`."""
        return self._probabilities(self._table(data))

    def predict(self, data: Any) -> list[Label]:
        """The likeliest class of each record. Only the columns that the tree tests are needed."""
        return [self.classes[label] for label in self.probabilities(data).argmax(axis=1).tolist()]

    def accuracy(self, data: Any) -> float:
        """The share of the records with a value in the target column that are predicted right."""
        table = self._table(data)
        require(table, [self.target])
        truth = indices_in(self.classes, table[self.target], unknown=-1)
        if not (truth >= 0).any():
            classes = ", ".join(map(repr, self.classes[:5]))
            raise ValueError(f"column {self.target!r} holds none of the classes, such as {classes}")
        right = self._probabilities(table).argmax(axis=1) == truth
        return float(right[~np.isnan(truth)].mean())

    def rules(self) -> list[TreeRule]:
        """A rule for each leaf, with at most one condition on each attribute."""
        rules = []
        for leaf, known in self._paths():
            counts = self._counts[leaf]
            conditions = tuple(self._condition(*pair) for pair in known.items())
            total, best = float(counts.sum()), counts.argmax()
            rules.append(
                TreeRule(conditions, self.classes[best], total, float(counts[best] / total))
            )
        return rules

    def to_json(self) -> str:
        """The tree as JSON, which `from_json` reads."""
        return storage.encode(self.algorithm, self.schema, self._tests, self._counts)

    @classmethod
    def from_json(cls, text: str | bytes) -> Tree:
        """The tree that `to_json` wrote."""
        return cls(*storage.decode(text))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `to_json` to a file."""
        Path(path).write_text(self.to_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Tree:
        """Read a file that `save` wrote."""
        return cls.from_json(Path(path).read_text(encoding="utf-8-sig"))

    def __str__(self) -> str:
        return "\n".join(
            f"IF {' AND '.join(rule.conditions) or 'true'} THEN {self.target} = {rule.prediction}"
            f"  ({round(rule.records, 1):.12g} records, {rule.confidence:.0%} right)"
            for rule in self.rules()
        )

    def __repr__(self) -> str:
        return f"<Tree for {self.target!r} by {self.algorithm}: {self.leaves:,} rules>"

    def _table(self, data: Any) -> dict[Name, Any]:
        columns = self.schema.columns
        return named_columns(data, columns, [name for name in columns if name != self.target])

    def _probabilities(self, table: dict[Name, Any]) -> Array:
        attributes, tests = self.schema.attributes, self._tests
        tested = sorted(set(tests.attribute[tests.arity > 0].tolist()))
        require(table, [attributes[index].name for index in tested])
        total = len(next(iter(table.values()), ()))
        values = np.empty((len(attributes), total))
        for index in tested:
            values[index] = values_of(attributes[index], table[attributes[index].name])
        counts = np.column_stack([self._counts, self._counts.sum(axis=1)])
        chances, stack = np.zeros((total, len(self.classes))), np.empty((len(self), 2))
        descend = compiled(_descend) if total > SMALL else _descend
        descend(tests, counts, values, self.algorithm == "c4.5", stack, chances)
        return chances

    def _paths(self) -> Iterator[tuple[int, _Known]]:
        tests = self._tests
        stack: list[tuple[int, _Known]] = [(0, {})]
        while stack:
            node, known = stack.pop()
            if not tests.arity[node]:
                yield node, known
                continue
            index = int(tests.attribute[node])
            outcomes: list[tuple[float, float]] | list[list[int]]
            if (categories := self.schema.attributes[index].categories) is None:
                low, high = known.get(index, (-np.inf, np.inf))
                outcomes = [(low, tests.cut[node]), (tests.cut[node], high)]
            else:
                outcomes = groups_of(tests, node, len(categories))
            for branch in reversed(range(len(outcomes))):
                stack.append((tests.first[node] + branch, {**known, index: outcomes[branch]}))

    def _condition(self, index: int, outcome: tuple[float, float] | list[int]) -> str:
        attribute = self.schema.attributes[index]
        name = attribute.name if isinstance(attribute.name, str) else f"column {attribute.name}"
        if isinstance(outcome, list):
            texts = [(attribute.categories or ())[code] for code in outcome]
            return (
                f"{name} = {texts[0]}" if len(texts) == 1 else f"{name} in {{{', '.join(texts)}}}"
            )
        low, high = outcome
        if high == np.inf:
            return f"{name} > {low:.15g}"
        return f"{name} <= {high:.15g}" if low == -np.inf else f"{low:.15g} < {name} <= {high:.15g}"
