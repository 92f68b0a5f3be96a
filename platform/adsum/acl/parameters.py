"""What the encodings of a message agree on: the names of parameters, and bytes as Base64."""

import re
from base64 import b64decode
from collections.abc import Mapping
from typing import Any

from adsum.acl.errors import ParseError
from adsum.acl.message import Message
from adsum.acl.tokens import to_base64

TEXT_PARAMETERS = {
    "language": "language",
    "encoding": "encoding",
    "ontology": "ontology",
    "protocol": "protocol",
    "conversation-id": "conversation_id",
    "reply-with": "reply_with",
    "in-reply-to": "in_reply_to",
}
"""The parameters that hold plain text: FIPA's name, then the attribute of `Message`."""

_BYTES_MARK = "JADE-Encoding"
_TEXT_MARK = "Adsum-Encoding"


def plain_content(message: Message) -> str | bytes | None:
    """A message's content, which must not be a concept any more."""
    content = message.content
    if content is None or isinstance(content, (str, bytes)):
        return content
    raise TypeError(
        f"the content must be text or bytes, not {type(content).__name__}: "
        "write it with adsum.acl.content.write_content first"
    )


def text_content(
    message: Message, unwritable: re.Pattern[str] | None = None
) -> tuple[str | None, Mapping[str, str]]:
    """The content and user-defined parameters, for an encoding that carries only text.

    Bytes become Base64, marked by a parameter. So does text with an `unwritable` character.
    """
    content = plain_content(message)
    if isinstance(content, bytes):
        return to_base64(content), {**message.user_defined, _BYTES_MARK: "Base64"}
    if content and unwritable and unwritable.search(content):
        return to_base64(content.encode()), {**message.user_defined, _TEXT_MARK: "Base64"}
    return content, message.user_defined


def restore_content(parameters: dict[str, Any]) -> None:
    """Undo `text_content` in the keyword arguments of a `Message`."""
    extra = parameters.get("user_defined")
    if not extra:
        return
    for mark in (_BYTES_MARK, _TEXT_MARK):
        content = parameters.get("content")
        if isinstance(content, str) and extra.get(mark, "").lower() == "base64":
            del extra[mark]
            try:
                data = b64decode("".join(content.split()), validate=True)
                parameters["content"] = data if mark == _BYTES_MARK else data.decode()
            except ValueError:
                raise ParseError("the content is marked as Base64, but is not") from None


def without_prefix(name: str) -> str:
    """A user-defined parameter's name, less the `X-` that it has on the wire."""
    return name[2:] if name[:2] in ("X-", "x-") else name
