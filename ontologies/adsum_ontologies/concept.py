"""The base classes of all content, and the named ontologies that group them."""

import re
import weakref
from annotationlib import Format, get_annotations
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar, cast

from pydantic import BaseModel, ConfigDict, Field
from pydantic.fields import FieldInfo
from pydantic.json_schema import models_json_schema

from adsum_ontologies.annotations import parts
from adsum_ontologies.quick import bookkeeping, install_on_first_use

TYPE_KEY = "@type"
_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_+")
_BY_WIRE_NAME: dict[str, list[weakref.ref[type[Concept]]]] = {}


def per_class[F: Callable[..., Any]](function: F) -> F:
    """`functools.cache` for a function of a class, keeping its signature for type checkers."""
    return cast("F", cache(function))


def kebab(name: str) -> str:
    """The wire form of a Python name: `MineItemsets` and `mine_itemsets` give `mine-itemsets`."""
    return _WORD_BOUNDARY.sub("-", name.strip("_")).lower()


class Private:
    """Hides a field from sniffers, dead letters and logs: `Annotated[str, Private]`."""


_PRIVATE = f"{__name__}.Private"
_PRIVATE_NAMES: set[str] = set()


class Concept(BaseModel):
    """A frozen, validated value that agents can exchange.

    The wire name is the class's name in kebab-case, unless the class gives one:
    `class Isbn(Concept, name="book-number")`. With `positional=True`, SL writes the slots in
    order, without their names.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=kebab,
        validate_by_name=True,
        ser_json_bytes="base64",
        val_json_bytes="base64",
        ser_json_inf_nan="strings",
        defer_build=True,
    )

    __wire_name__: ClassVar[str] = "concept"
    __ontology__: ClassVar[str | None] = None
    __positional__: ClassVar[bool] = False
    __hidden__: ClassVar[frozenset[str]] = frozenset()

    def __init_subclass__(cls, name: str = "", positional: bool = False, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.__wire_name__ = name or kebab(cls.__name__.partition("[")[0])
        cls.__ontology__ = None
        cls.__positional__ = positional
        _accept_type_key(cls)
        loaded = _BY_WIRE_NAME.setdefault(cls.__wire_name__, [])
        loaded.append(weakref.ref(cls, loaded.remove))

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        _note_private_fields(cls)
        install_on_first_use(cls, Concept)

    @classmethod
    def __pydantic_on_complete__(cls) -> None:
        _note_private_fields(cls)  # those whose annotation was defined after the class

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        """Keeps private fields out of log lines and exceptions that quote a concept."""
        for name, value in super().__repr_args__():
            yield name, "[private]" if name in self.__hidden__ else value

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in ("__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__"):
                return bookkeeping(self, name)
            return super().__getattr__(name)


def _note_private_fields(cls: type[Concept]) -> None:
    for name, field in cls.model_fields.items():
        if Private in field.metadata or _PRIVATE in repr([*parts(field.annotation)]):
            _PRIVATE_NAMES.update((kebab(name), cls.__wire_name__))
            cls.__hidden__ |= {name}


def _accept_type_key(cls: type[Concept]) -> None:
    """Give the class a hidden field for `"@type"`, so that JSON picks the member of a union."""
    name: Any = cls.__wire_name__
    declared = get_annotations(cls, format=Format.FORWARDREF)
    cls.__annotations__ = declared | {"wire_tag": Literal[name]}
    cls.wire_tag = Field(name, alias=TYPE_KEY, exclude=True, repr=False)  # type: ignore[attr-defined]


class Predicate(Concept):
    """A statement that is true or false: the content of `inform` and `query-if`."""


class Action[R](Concept):
    """Something that an agent can be asked to do. `R` is the result; `None` means just "done"."""

    if TYPE_CHECKING:

        def _result(self) -> R:
            """Lets a type checker infer `R` from an instance."""


@per_class
def result_type(content: type[Concept]) -> Any:
    """The `R` of an `Action[R]`; `Any` for content that names no result."""
    bound: dict[Any, Any] = {}
    for base in content.__mro__:
        generic = getattr(base, "__pydantic_generic_metadata__", None)
        if generic and generic["origin"]:
            given = [bound.get(a, Any) if isinstance(a, TypeVar) else a for a in generic["args"]]
            if generic["origin"] is Action:
                return given[0] or type(None)
            parameters = generic["origin"].__pydantic_generic_metadata__["parameters"]
            bound = dict(zip(parameters, given, strict=False))
    return Any


@cache
def wire_names(kind: type) -> tuple[str | None, str | None]:
    """The wire name and the ontology of any class. A model's own attributes are slow to read."""
    return (kind.__wire_name__, kind.__ontology__) if issubclass(kind, Concept) else (None, None)


def slots(concept: type[Concept]) -> dict[str, FieldInfo]:
    """The fields that a concept's author declared, by Python name. `alias` is the wire name."""
    concept.model_rebuild()
    return {name: field for name, field in concept.model_fields.items() if name != "wire_tag"}


def family(concept: type[Concept]) -> list[type[Concept]]:
    """A concept class and all its loaded subclasses, in the order of their definition."""
    return [concept, *(member for child in concept.__subclasses__() for member in family(child))]


def find_concept(name: str, ontology: str | None, near: type | None = None) -> type[Concept] | None:
    """The loaded class for content whose reader names none, such as an offer in a contract net.

    Of several, it is the one defined closest to the class `near`, and then the latest.
    """

    def closeness(kind: type) -> tuple[bool, bool]:
        return (
            near is not None and kind.__module__ == near.__module__,
            near is not None and _home(kind) == _home(near),
        )

    fitting = (kind for kind in namesakes(name) if kind.__ontology__ == ontology)
    return max(fitting, key=closeness, default=None)


def namesakes(name: str) -> list[type[Concept]]:
    """The loaded classes with this wire name, the latest first."""
    return [kind for ref in reversed(_BY_WIRE_NAME.get(name, ())) if (kind := ref())]


def has_private(text: str) -> bool:
    """Whether encoded content may hold a private field: it has the name of one in it."""
    lowered = text.lower().replace("_", "-")
    return any(name in lowered for name in _PRIVATE_NAMES)


def _home(kind: type) -> str:
    return kind.__qualname__.rpartition(".")[0]


class Ontology:
    """A named vocabulary. Messages that carry one of its members name it as their `:ontology`."""

    def __init__(self, name: str, *members: type[Concept]) -> None:
        self.name = name
        by_name: dict[str, type[Concept]] = {}
        for member in members:
            if by_name.setdefault(member.__wire_name__, member) is not member:
                raise ValueError(f"ontology {name!r} has two members named {member.__wire_name__}")
            if member.__ontology__ not in (None, name):
                raise ValueError(f"{member.__name__} already belongs to {member.__ontology__!r}")
        for member in members:
            member.__ontology__ = name
        wire_names.cache_clear()
        self.members: Mapping[str, type[Concept]] = by_name

    def json_schema(self) -> dict[str, Any]:
        """One JSON Schema that accepts any member."""
        members = self.members.values()
        refs, schema = models_json_schema([(m, "validation") for m in members], title=self.name)
        return {**schema, "anyOf": list(refs.values())}

    def __repr__(self) -> str:
        return f"Ontology({self.name!r})"
