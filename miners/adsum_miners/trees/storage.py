"""The JSON form of a tree: its columns, and its nodes level by level."""

import json
from typing import Any

import numpy as np

from adsum_miners.columns import offsets_of
from adsum_miners.jit import Array
from adsum_miners.trees.examples import Attribute, Schema
from adsum_miners.trees.frontier import Tests, groups_of

FORMAT, VERSION = "adsum-tree", 1


def encode(algorithm: str, schema: Schema, tests: Tests, counts: Array) -> str:
    """The tree as JSON text."""
    nodes: list[dict[str, Any]] = [{"counts": row} for row in counts.tolist()]
    for number in np.flatnonzero(tests.arity).tolist():
        node, first = nodes[number], int(tests.first[number])
        attribute = schema.attributes[tests.attribute[number]]
        node["attribute"] = attribute.name
        if (categories := attribute.categories) is None:
            node["cut"] = float(tests.cut[number])
        else:
            groups = groups_of(tests, number, len(categories))
            node["groups"] = [[categories[code] for code in group] for group in groups]
        node["children"] = list(range(first, first + tests.arity[number]))
    document = {
        "format": FORMAT,
        "version": VERSION,
        "algorithm": algorithm,
        "target": schema.target,
        "classes": schema.classes,
        "columns": schema.columns,
        "attributes": [{"name": a.name, "categories": a.categories} for a in schema.attributes],
        "nodes": nodes,
    }
    return json.dumps(document, ensure_ascii=False)


def decode(text: str | bytes) -> tuple[str, Schema, Tests, Array]:
    """The parts of a tree, checked so that no index in them can lead outside their arrays."""
    try:
        document = json.loads(text)
        if document["format"] != FORMAT:
            raise ValueError(f"its format is {document['format']!r}")
        if document["version"] != VERSION:
            raise ValueError(f"it has version {document['version']!r}, and {VERSION} can be read")
        attributes = tuple(
            Attribute(a["name"], None if a["categories"] is None else tuple(a["categories"]))
            for a in document["attributes"]
        )
        classes = tuple(document["classes"])
        schema = Schema(tuple(document["columns"]), attributes, document["target"], classes)
        counts = np.array([node["counts"] for node in document["nodes"]], np.float64)
        if counts.shape[1:] != (len(classes),) or not (counts.sum(axis=1) > 0).all():
            raise ValueError("each node needs a count for each class")
        return document["algorithm"], schema, _tests(document["nodes"], attributes), counts
    except (KeyError, TypeError, ValueError) as error:
        reason = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise ValueError(f"not a saved tree: {reason}") from None


def _tests(nodes: list[dict[str, Any]], attributes: tuple[Attribute, ...]) -> Tests:
    arity = np.array([len(node.get("children", ())) for node in nodes], np.int64)
    first = offsets_of(arity)[:-1] + 1
    if arity.sum() != len(nodes) - 1:
        raise ValueError("its nodes do not form a tree")
    tested, cut = np.full(len(nodes), -1), np.full(len(nodes), np.nan)
    route_start, routes = np.zeros(len(nodes), np.int64), list[int]()
    index = {attribute.name: position for position, attribute in enumerate(attributes)}
    for number in np.flatnonzero(arity).tolist():
        node = nodes[number]
        tested[number] = index[node["attribute"]]
        if (categories := attributes[tested[number]].categories) is None:
            cut[number] = node["cut"]
            branches = 2 if np.isfinite(cut[number]) else 0
        else:
            route = {text: branch for branch, group in enumerate(node["groups"]) for text in group}
            route_start[number], branches = len(routes), len(node["groups"])
            routes += [route.get(text, -1) for text in categories]
        children = range(first[number], first[number] + branches)
        if node["children"] != list(children) or children.start <= number:
            raise ValueError(f"node {number} does not list its children level by level")
    return Tests(tested, cut, route_start, np.array(routes, np.int32), first, arity)
