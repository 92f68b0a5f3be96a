"""FIPA agent identifiers."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, NoReturn, Self


class AID(str):
    """An agent's name, such as `bob@shop`, and the ways to reach it.

    FIPA makes the name alone the identity, so an identifier is a `str`: it compares, hashes
    and prints as its name.
    """

    addresses: tuple[str, ...] = ()
    resolvers: tuple[AID, ...] = ()
    user_defined: Mapping[str, str] = MappingProxyType({})

    def __new__(
        cls,
        name: str,
        addresses: Iterable[str] = (),
        resolvers: Iterable[AID] = (),
        user_defined: Mapping[str, str] | None = None,
    ) -> Self:
        if not name:
            raise ValueError("an agent identifier needs a name")
        self = super().__new__(cls, name)
        if addresses or resolvers or user_defined:
            vars(self).update(
                addresses=(addresses,) if isinstance(addresses, str) else tuple(addresses),
                resolvers=tuple(resolvers),
                user_defined=MappingProxyType(dict(user_defined or {})),
            )
        return self

    @property
    def name(self) -> str:
        """The whole name, as plain text."""
        return str(self)

    @property
    def local(self) -> str:
        """The part before the `@`."""
        return self.partition("@")[0]

    @property
    def platform(self) -> str:
        """The part after the `@`; empty for a short name."""
        return self.partition("@")[2]

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("an agent identifier cannot be changed")

    def __reduce__(self) -> tuple[Any, ...]:
        return AID, (self.name, self.addresses, self.resolvers, dict(self.user_defined))

    def to_data(self) -> str | dict[str, Any]:
        """The JSON form: the name alone, or an object if there is more to tell."""
        if not vars(self):
            return self.name
        more = {
            "addresses": list(self.addresses),
            "resolvers": [resolver.to_data() for resolver in self.resolvers],
            "user-defined": dict(self.user_defined),
        }
        given = {slot: value for slot, value in more.items() if value}
        return {"name": self.name, **given} if given else self.name

    @classmethod
    def of(cls, value: object) -> AID:
        """Read an identifier, a name, or the form that `to_data` writes."""
        if isinstance(value, AID):
            return value
        if isinstance(value, str):
            return cls(value)
        match {"addresses": (), "resolvers": (), "user-defined": {}} | _slots(value):
            case {
                "name": str(name),
                "addresses": [*addresses],
                "resolvers": [*resolvers],
                "user-defined": dict(extra),
            } if all(isinstance(text, str) for text in (*addresses, *extra.values())):
                return cls(name, map(str, addresses), map(cls.of, resolvers), extra)
        raise ValueError("expected an agent's name, or an object with a name and addresses")

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_plain_validator_function(
            cls.of,
            serialization=core_schema.plain_serializer_function_ser_schema(
                cls.to_data, when_used="json"
            ),
        )

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: object, handler: object) -> dict[str, Any]:
        addresses = {"type": "array", "items": {"type": "string"}}
        return {
            "format": "agent-identifier",
            "type": ["string", "object"],
            "properties": {"name": {"type": "string"}, "addresses": addresses},
            "required": ["name"],
        }


def _slots(value: object) -> dict[str, object]:
    return dict(value) if isinstance(value, Mapping) else {}
