"""A message as JSON: its parameters under their Python names, with unset ones left out."""

import json
from datetime import UTC
from typing import Any

from adsum.acl.errors import MAX_DEPTH, TOO_DEEP, ParseError, check_size, excerpt, suggestion
from adsum.acl.message import Message
from adsum.acl.parameters import TEXT_PARAMETERS, plain_content
from adsum.acl.times import read_utc
from adsum_ontologies import AID

_MESSAGE_KEYS: dict[str, Any] = {
    "performative": str,
    "sender": (str, dict),
    "receiver": (str, dict, list),
    "reply_to": (str, dict, list),
    "content": str,
    "content_hex": str,
    **dict.fromkeys(TEXT_PARAMETERS.values(), str),
    "reply_by": str,
    "user_defined": dict,
}
_AID_KEYS = {"name": str, "addresses": list, "resolvers": list, "user_defined": dict}


def encode(message: Message) -> str:
    """Write a message as indented JSON. Bytes go under `content_hex`."""
    return json.dumps(to_data(message), indent=2, ensure_ascii=False)


def decode(data: str | bytes) -> Message:
    """Read one message. Raises `ParseError`."""
    check_size(data)
    try:
        return from_data(json.loads(data))
    except json.JSONDecodeError as error:
        raise ParseError(f"not JSON: {error.msg}", error.lineno, error.colno) from None
    except RecursionError:
        raise ParseError(TOO_DEEP) from None
    except ValueError as error:
        raise ParseError(str(error)) from None


def to_data(message: Message) -> dict[str, Any]:
    """The JSON data for a message."""
    content, time = plain_content(message), message.reply_by
    data = {
        "performative": message.performative,
        "sender": _aid_data(message.sender) if message.sender else None,
        "receiver": list(map(_aid_data, message.receiver)) or None,
        "reply_to": list(map(_aid_data, message.reply_to)) or None,
        **({"content_hex": content.hex()} if isinstance(content, bytes) else {"content": content}),
        **{name: getattr(message, name) for name in TEXT_PARAMETERS.values()},
        "reply_by": time and time.astimezone(UTC).isoformat(timespec="microseconds"),
        "user_defined": dict(message.user_defined) or None,
    }
    if time:
        exact = data["reply_by"].removesuffix("+00:00")
        data["reply_by"] = exact.removesuffix(".000000" if not time.microsecond else "000") + "Z"
    return {key: value for key, value in data.items() if value is not None}


def from_data(data: object) -> Message:
    """The message that some JSON data describes. Raises `ValueError`."""
    given = _checked(data, _MESSAGE_KEYS, "a message")
    if "sender" in given:
        given["sender"] = _aid(given["sender"])
    for key in given.keys() & {"receiver", "reply_to"}:
        given[key] = list(map(_aid, given[key] if isinstance(given[key], list) else [given[key]]))
    if "content_hex" in given:
        if "content" in given:
            raise ValueError("a message has content or content_hex, not both")
        try:
            given["content"] = bytes.fromhex(given.pop("content_hex"))
        except ValueError:
            raise ValueError("content_hex must be pairs of hexadecimal digits") from None
    if "reply_by" in given:
        given["reply_by"] = read_utc(given["reply_by"])
    return Message(given.pop("performative", ""), **given)


def _aid_data(aid: AID) -> dict[str, Any]:
    data = {
        "name": aid.name,
        "addresses": list(aid.addresses),
        "resolvers": list(map(_aid_data, aid.resolvers)),
        "user_defined": dict(aid.user_defined),
    }
    return {key: value for key, value in data.items() if value}


def _aid(data: object, depth: int = 3) -> AID:
    if depth > MAX_DEPTH:
        raise ValueError(TOO_DEEP)
    given = _checked({"name": data} if isinstance(data, str) else data, _AID_KEYS, "an identifier")
    resolvers = [_aid(resolver, depth + 2) for resolver in given.pop("resolvers", ())]
    return AID(given.pop("name", ""), resolvers=resolvers, **given)


def _checked(data: object, keys: dict[str, Any], what: str) -> dict[str, Any]:
    """An object's members, less the nulls, once their names and types are known to be right."""
    if not isinstance(data, dict):
        raise ValueError(f"{what} must be a JSON object")
    given = {key.replace("-", "_"): value for key, value in data.items() if value is not None}
    for key, value in given.items():
        if key not in keys:
            raise ValueError(f"{what} has no {excerpt(key)!r}{suggestion(key, keys)}")
        if not isinstance(value, keys[key]):
            raise ValueError(f"{key} cannot be {excerpt(json.dumps(value))}")
        texts = [value] if isinstance(value, str) else value if key == "addresses" else []
        for text in (*value, *value.values()) if key == "user_defined" else texts:
            if not isinstance(text, str):
                raise ValueError(f"the values in {key} must be strings")
            text.encode()  # Refuses half of a surrogate pair, which no encoding can carry.
    return given
