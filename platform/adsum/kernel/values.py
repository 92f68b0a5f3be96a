"""How state, stored values and settings become bytes: MessagePack of their plain data."""

from collections.abc import Callable
from typing import Any

from msgspec import msgpack
from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from adsum.kernel.mail import Packed, pack, unpack
from adsum_ontologies import AID, Concept
from adsum_ontologies.concept import per_class

_AID, _CONCEPT = 1, 2


def _extend(value: object) -> object:
    if isinstance(value, AID):
        return msgpack.Ext(_AID, msgpack.encode(value.to_data()))
    if isinstance(value, Concept):
        return msgpack.Ext(_CONCEPT, msgpack.encode(pack(value)))
    if isinstance(value, BaseModel):
        kind = type(value).__name__
        raise TypeError(f'a {kind} is stored in a typed table: self.store.table("name", {kind})')
    return to_jsonable_python(value)


def _revive(code: int, data: memoryview) -> object:
    if code == _AID:
        return AID.of(msgpack.decode(data))
    return unpack(msgpack.decode(data, type=Packed))


encode: Callable[[Any], bytes] = msgpack.Encoder(enc_hook=_extend).encode
decode: Callable[[bytes], Any] = msgpack.Decoder(ext_hook=_revive).decode


def faults(error: ValidationError) -> str:
    """What is wrong, in one line and without the values."""
    return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())


class Codec:
    """Writes and reads the values of one type. What cannot be read back is not written."""

    def __init__(self, kind: Any) -> None:
        self._adapter: TypeAdapter[Any] = TypeAdapter(kind)
        self._adapter.rebuild()
        open_ended = getattr(kind, "model_config", {}).get("extra") == "allow"
        self._extra: Any = None if open_ended else "forbid"

    def dump(self, value: Any) -> bytes:
        plain = self._adapter.serializer.to_python
        return encode(plain(value, by_alias=False, round_trip=True, warnings="error"))

    def check(self, data: bytes) -> None:
        self.load(data)

    def load(self, data: bytes) -> Any:
        return self.validate(decode(data))

    def validate(self, plain: Any) -> Any:
        validate = self._adapter.validator.validate_python
        return validate(plain, strict=False, by_name=True, extra=self._extra)


class _Untyped(Codec):
    def __init__(self) -> None:
        pass

    def dump(self, value: Any) -> bytes:
        return encode(value)

    def check(self, data: bytes) -> None:
        pass

    def validate(self, plain: Any) -> Any:
        return plain


@per_class
def codec_for(kind: Any) -> Codec:
    return _Untyped() if kind is Any else Codec(kind)
