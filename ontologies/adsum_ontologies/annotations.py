"""Reading annotations, through `type` aliases and names that are not defined yet."""

import inspect
from annotationlib import Format, call_evaluate_function
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, TypeAliasType, Union, get_args, get_origin


def signature(function: Callable[..., Any]) -> inspect.Signature:
    """A signature, also where an annotation names what only a type checker imports."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def parts(annotation: Any, aliases: tuple[object, ...] = ()) -> Iterator[Any]:
    """An annotation and every annotation inside it, short of the fields of classes."""
    yield annotation
    origin = get_origin(annotation)
    alias = origin or annotation
    if isinstance(alias, TypeAliasType) and alias not in aliases:
        yield from parts(_value_of(alias), (*aliases, alias))
    if origin is not Literal:
        for argument in get_args(annotation)[: 1 if origin is Annotated else None]:
            yield from parts(argument, aliases)


def alternatives(annotation: Any) -> tuple[Any, ...]:
    """The members of a union, or else just the one type, with aliases and `Annotated` undone."""
    if isinstance(annotation, TypeAliasType):
        return alternatives(_value_of(annotation))
    if get_origin(annotation) is Annotated:
        return alternatives(get_args(annotation)[0])
    if get_origin(annotation) is Union:
        return tuple(one for member in get_args(annotation) for one in alternatives(member))
    return (annotation,)


def _value_of(alias: TypeAliasType) -> Any:
    return call_evaluate_function(alias.evaluate_value, Format.FORWARDREF)
