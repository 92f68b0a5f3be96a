"""What the encodings of a message agree on: the names of parameters, and bytes as Base64."""

from collections.abc import Mapping
from typing import Any

from adsum.acl.errors import ParseError
from adsum.acl.message import Message
from adsum.acl.tokens import from_base64, to_base64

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


def plain_content(message: Message) -> str | bytes | None:
    """A message's content, which must not be a concept any more."""
    content = message.content
    if content is None or isinstance(content, (str, bytes)):
        return content
    raise TypeError(
        f"the content must be text or bytes, not {type(content).__name__}: "
        "write it with adsum.acl.content.write_content first"
    )


def text_content(message: Message) -> tuple[str | None, Mapping[str, str]]:
    """The content and user-defined parameters, with bytes turned into marked Base64."""
    content = plain_content(message)
    if isinstance(content, bytes):
        return to_base64(content), {**message.user_defined, _BYTES_MARK: "Base64"}
    return content, message.user_defined


def restore_bytes(parameters: dict[str, Any]) -> None:
    """Undo `text_content` in the keyword arguments of a `Message`."""
    extra, content = parameters.get("user_defined"), parameters.get("content")
    if extra and isinstance(content, str) and extra.get(_BYTES_MARK, "").lower() == "base64":
        parameters["content"] = from_base64("".join(content.split()))
        if parameters["content"] is None:
            raise ParseError("the content is marked as Base64, but is not")
        del extra[_BYTES_MARK]


def without_prefix(name: str) -> str:
    """A user-defined parameter's name, less the `X-` that it has on the wire."""
    return name[2:] if name[:2] in ("X-", "x-") else name
