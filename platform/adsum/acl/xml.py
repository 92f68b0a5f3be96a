"""The XML form of a message (SC00071), `fipa.acl.rep.xml.std`."""

from collections.abc import Iterable
from typing import Any

from adsum.acl import markup
from adsum.acl.errors import check_size
from adsum.acl.markup import Element, attribute, leaf
from adsum.acl.message import Message
from adsum.acl.parameters import TEXT_PARAMETERS, restore_content, text_content
from adsum.acl.times import read_utc, write_utc
from adsum_ontologies import AID

REPRESENTATION = "fipa.acl.rep.xml.std"


def decode(data: str | bytes) -> Message:
    """Read one message. Raises `ParseError`."""
    check_size(data)
    root = markup.parse(data, "fipa-message")
    if not root.attributes.get("act"):
        raise root.error('needs an act, such as act="inform"')
    given: dict[str, Any] = {"conversation_id": root.attributes.get("conversation-id")}
    for child in root.children:
        if child.tag == "content":
            given["content"] = _inline(child).exact_text()
        elif child.tag in TEXT_PARAMETERS:
            given[TEXT_PARAMETERS[child.tag]] = _inline(child).text()
        elif child.tag == "sender":
            given["sender"] = markup.read_aid(child)
        elif child.tag in ("receiver", "reply-to"):
            given.setdefault(child.tag.replace("-", "_"), []).extend(markup.read_aids(child))
        elif child.tag == "reply-by":
            time = _inline(child).value("time")
            try:
                given["reply_by"] = read_utc(time)
            except ValueError as error:
                raise child.error(f"is wrong: {error}") from None
        else:
            markup.read_extension(child, given.setdefault("user_defined", {}))
    restore_content(given)
    return Message(root.attributes["act"], **given)


def _inline(element: Element) -> Element:
    if "href" in element.attributes:
        raise element.error("points elsewhere with href, which is never followed")
    return element


def encode(message: Message) -> str:
    """Write a message as an indented document. Its content must be text, bytes or `None`."""
    content, extra = text_content(message, markup.UNWRITABLE)
    lines: list[str] = []
    for tag, aids in (
        ("sender", [message.sender] if message.sender else ()),
        ("receiver", message.receiver),
        ("reply-to", message.reply_to),
    ):
        for aid in aids:
            lines += _around(tag, _aid(aid))
    if content is not None:
        lines.append(f"<content>{markup.escape(content)}</content>")
    for name, field in TEXT_PARAMETERS.items():
        if (value := getattr(message, field)) is not None:
            lines.append(leaf(name, value))
    if message.reply_by:
        lines.append(f'<reply-by time="{write_utc(message.reply_by)}"/>')
    lines += map(markup.extension, extra, extra.values(), strict=True)
    return "\n".join(_around("fipa-message", lines, f" act={attribute(message.performative)}"))


def _aid(aid: AID) -> list[str]:
    lines = [f"<name id={attribute(aid)}/>"]
    if aid.addresses:
        lines += _around("addresses", (f"<url href={attribute(url)}/>" for url in aid.addresses))
    if aid.resolvers:
        lines += _around("resolvers", (line for each in aid.resolvers for line in _aid(each)))
    lines += map(markup.extension, aid.user_defined, aid.user_defined.values(), strict=True)
    return _around("agent-identifier", lines)


def _around(tag: str, lines: Iterable[str], attributes: str = "") -> list[str]:
    return [f"<{tag}{attributes}>", *("  " + line for line in lines), f"</{tag}>"]
