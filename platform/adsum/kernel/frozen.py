"""Read-only copies of state, for code that runs outside the agent's turn."""

from collections import deque
from typing import Any, NoReturn

from pydantic import BaseModel

from adsum.kernel.errors import ReadOnlyError
from adsum.kernel.isolation import copied, immutable
from adsum_ontologies.concept import per_class

_MUTATORS: dict[type, str] = {
    list: "append clear extend insert pop remove reverse sort __iadd__ __imul__",
    dict: "clear pop popitem setdefault update __ior__",
    set: "add clear discard pop remove update difference_update intersection_update"
    " symmetric_difference_update __iand__ __ior__ __isub__ __ixor__",
}


def _thawed(value: Any) -> Any:
    kind = value.__read_only__
    if not isinstance(value, BaseModel):
        return kind(value)
    clone = kind.__copy__(value)
    object.__setattr__(clone, "__class__", kind)
    return clone


def _deeply_thawed(value: Any, memo: object = None) -> Any:
    return copied(value)


def _refuse(*_: object, **__: object) -> NoReturn:
    raise ReadOnlyError


@per_class
def _read_only(kind: type) -> type:
    if issubclass(kind, BaseModel):

        def equal(self: BaseModel, other: object) -> bool:
            return isinstance(other, kind) and vars(self) == vars(other)

        members: dict[str, Any] = {"__setattr__": _refuse, "__delattr__": _refuse, "__eq__": equal}
    else:
        members = dict.fromkeys([*_MUTATORS[kind].split(), "__setitem__", "__delitem__"], _refuse)
    members |= {"__module__": kind.__module__, "__read_only__": kind}
    members |= {"__copy__": _thawed, "__deepcopy__": _deeply_thawed}
    return type(kind)(kind.__name__, (kind,), members)


def freeze(value: Any) -> Any:
    """Make a value that nobody else holds raise `ReadOnlyError` on any change, at any depth."""
    kind = type(value)
    if immutable(kind):
        return value
    if isinstance(value, BaseModel):
        vars(value).update({name: freeze(field) for name, field in vars(value).items()})
        if not value.model_config.get("frozen"):
            object.__setattr__(value, "__class__", _read_only(kind))
        return value
    if isinstance(value, dict):
        return _read_only(dict)({key: freeze(item) for key, item in value.items()})
    if isinstance(value, list | deque | set):
        return _read_only(set if isinstance(value, set) else list)(map(freeze, value))
    return tuple(map(freeze, value)) if kind is tuple else value
