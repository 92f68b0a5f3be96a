"""The ontologies that this node has loaded."""

import inspect
from typing import Any, TypeGuard, get_args

from pydantic import PydanticUserError

from adsum.acl.content.shapes import members
from adsum.kernel.blueprint import blueprint_of
from adsum.kernel.node import Node
from adsum_ontologies import Action, Concept, Predicate
from adsum_ontologies.concept import family, result_type

Members = dict[str, type[Concept]]

_WORDS = {
    type(None): "nothing",
    Any: "anything",
    str: "text",
    int: "integer",
    float: "number",
    bool: "true or false",
}


def ontologies(node: Node) -> dict[str, Members]:
    """Members by wire name. Under `-` is what agents take or give outside any."""
    found: dict[str, Members] = {}
    for concept in family(Concept):
        if concept.__ontology__:
            found.setdefault(concept.__ontology__, {})[concept.__wire_name__] = concept
    taken = [one.accepts for kind in node.classes.values() for one in blueprint_of(kind).handlers]
    actions = [kind for kind in taken if _is_concept(kind)]
    for concept in (*actions, *filter(_is_concept, map(result_type, actions))):
        if not concept.__ontology__:
            found.setdefault("-", {})[concept.__wire_name__] = concept
    return found


def _is_concept(kind: Any) -> TypeGuard[type[Concept]]:
    return isinstance(kind, type) and issubclass(kind, Concept)


def described(concept: type[Concept]) -> dict[str, Any]:
    try:
        schema = concept.model_json_schema()
    except PydanticUserError:
        schema = {}
    action = issubclass(concept, Action)
    return {
        "name": concept.__wire_name__,
        "role": "action"
        if action
        else "predicate"
        if issubclass(concept, Predicate)
        else "concept",
        "doc": inspect.cleandoc(concept.__doc__ or ""),
        "schema": schema,
        "private": [member.wire_name for member in members(concept) if member.private],
        "result": _named(result_type(concept)) if action else None,
    }


def _named(kind: Any) -> str:
    if _is_concept(kind):
        return str(kind.__wire_name__)
    if parts := get_args(kind):
        names = " or ".join(_named(part) for part in parts if part is not ...)
        return f"list of {names}" if ... in parts else names
    return _WORDS.get(kind) or getattr(kind, "__name__", str(kind))
