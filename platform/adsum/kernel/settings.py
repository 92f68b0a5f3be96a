"""The keyword arguments of an agent's `__init__`, as data that can be saved and sent."""

import typing
from typing import Any

from pydantic import ValidationError

from adsum.kernel.errors import SpawnError
from adsum.kernel.values import Codec, codec_for, decode, faults
from adsum_ontologies.annotations import signature


def _codecs(kind: type, names: typing.Iterable[str]) -> dict[str, Codec]:
    hints = typing.get_type_hints(kind.__init__)  # type: ignore[misc]
    return {name: codec_for(hints.get(name, Any)) for name in names}


def _validated(name: str, codec: Codec, value: Any) -> Any:
    try:
        return codec.validate(value)
    except ValidationError as error:
        raise ValueError(f"{name} {faults(error)}") from None


def settings_from(kind: type, plain: dict[str, Any]) -> dict[str, Any]:
    """Arguments for `kind`, validated from plain data whose keys may be in kebab-case."""
    plain = {name.replace("-", "_"): value for name, value in plain.items()}
    try:
        if kind.__init__ is object.__init__ and plain:  # type: ignore[misc]
            raise TypeError("it takes none")
        signature(kind.__init__).bind(None, **plain)  # type: ignore[misc]
        codecs = _codecs(kind, plain) if plain else {}
        return {name: _validated(name, codec, plain[name]) for name, codec in codecs.items()}
    except (TypeError, ValueError) as error:
        raise SpawnError(f"wrong settings for {kind.__name__}: {error}") from None


def settings_as_data(kind: type, settings: dict[str, Any]) -> dict[str, bytes]:
    try:
        codecs = _codecs(kind, settings) if settings else {}
        return {name: codec.dump(settings[name]) for name, codec in codecs.items()}
    except (TypeError, ValueError, NameError) as error:
        raise SpawnError(
            f"the settings of {kind.__name__} must be data, so that it can be restarted or"
            f" moved: {str(error).splitlines()[0]}"
        ) from None


def settings_of(kind: type, saved: dict[str, bytes]) -> dict[str, Any]:
    return settings_from(kind, {name: decode(data) for name, data in saved.items()})
