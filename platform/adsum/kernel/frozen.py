"""Read-only copies of state, for code that runs outside the agent's turn."""

from typing import Any, NoReturn

from pydantic import BaseModel

from adsum.kernel.errors import ReadOnlyError
from adsum.kernel.isolation import immutable
from adsum_ontologies.concept import per_class

_MUTATORS: dict[type, str] = {
    list: "append clear extend insert pop remove reverse sort __iadd__ __imul__",
    dict: "clear pop popitem setdefault update __ior__",
    set: "add clear discard pop remove update difference_update intersection_update"
    " symmetric_difference_update __iand__ __ior__ __isub__ __ixor__",
}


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
    if kind is dict:
        return _read_only(dict)({key: freeze(item) for key, item in value.items()})
    if kind in (list, set):
        return _read_only(kind)(map(freeze, value))
    return tuple(map(freeze, value)) if kind is tuple else value
