"""A short cut past pydantic's validator for values that it would leave exactly as they are.

Building a small concept otherwise costs as much as delivering it. The short cut takes only a
class with no validators, constraints or settings of its own, and only arguments whose type is
exactly the field's. Everything else goes to pydantic, and so do all errors.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from pydantic import BaseModel

Init = Callable[..., None]

_EXACT = (str, int, float, bool, bytes)
_UNSET = object()

_TEMPLATE = """
def __init__(_self, /, *, {parameters}, **_rest):
    if {checks} and not _rest and _type(_self) is _model:
        _values = _self.__dict__
        {stores}
    else:
        _given = {{_name: _value for _name, _value in ({pairs},) if _value is not _unset}}
        _validate(_self, **_given, **_rest)
"""


def bookkeeping(instance: BaseModel, name: str) -> Any:
    """Fill in one of pydantic's own slots, which the short cut leaves until they are read."""
    given = name == "__pydantic_fields_set__"
    value = vars(instance).keys() - {"wire_tag"} if given else None
    object.__setattr__(instance, name, value)
    return value


def install_on_first_use(model: type[BaseModel], base: type[BaseModel]) -> None:
    """Give a class the short cut when it is first called, unless it has its own `__init__`."""

    @wraps(BaseModel.__init__)
    def first(self: BaseModel, /, **given: Any) -> None:
        BaseModel.__init__(self, **given)
        model.__init__ = _quick_init(model, base) or BaseModel.__init__  # type: ignore[method-assign]

    if getattr(model.__init__, "__pydantic_base_init__", False):
        model.__init__ = first  # type: ignore[method-assign]


def _quick_init(model: type[BaseModel], base: type[BaseModel]) -> Init | None:
    fields = {name: field for name, field in model.model_fields.items() if name != "wire_tag"}
    hooks = model.__pydantic_decorators__
    if (
        not fields
        or model.model_config != base.model_config
        or model.__pydantic_post_init__
        or any((hooks.validators, hooks.root_validators))
        or any((hooks.field_validators, hooks.model_validators))
        or sum("__get_pydantic_core_schema__" in vars(owner) for owner in model.__mro__) > 1
        or any(
            field.annotation not in _EXACT
            or field.metadata
            or field.alias_priority != 1
            or not field.is_required()
            for field in fields.values()
        )
    ):
        return None
    source = _TEMPLATE.format(
        parameters=", ".join(f"{name}=_unset" for name in fields),
        checks=" and ".join(f"_type({name}) is _is_{name}" for name in fields),
        stores="; ".join(
            f"_values[{name!r}] = {name if name in fields else '_tag'}"
            for name in model.model_fields
        ),
        pairs=", ".join(f"({name!r}, {name})" for name in fields),
    )
    scope: dict[str, Any] = {f"_is_{name}": field.annotation for name, field in fields.items()}
    scope |= {"_type": type, "_model": model, "_unset": _UNSET, "_validate": BaseModel.__init__}
    scope["_tag"] = model.model_fields["wire_tag"].default
    exec(source, scope)
    init: Init = wraps(BaseModel.__init__)(scope["__init__"])
    return init
