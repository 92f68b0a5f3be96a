"""ACL messages as SPADE's stanzas: the content in the body, and the rest in a data form."""

import base64
import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element

from adsum.acl import Message
from adsum.acl.times import read_utc, write_utc

MAX_STANZA = 250_000
"""Bytes. By default Prosody disconnects a client that sends more than 256 KiB at once."""

THREAD = "_thread_node"
"""The field in which SPADE keeps a message's `thread`."""
XMPP_THREAD = "<thread>"
"""Stands among the fields for the element of that name."""
AGENT = "agent"
"""The field that names an agent behind a shared account."""

Fields = dict[str, str]

_TITLE = "spade:x:metadata"
_FORM, _FIELD, _VALUE, _FORM_TITLE = (
    f"{{jabber:x:data}}{name}" for name in ("x", "field", "value", "title")
)
_TRANSFER = "transfer-encoding"
_PARAMETERS = {
    name.replace("_", "-"): name
    for name in ("language", "encoding", "ontology", "protocol", "reply_with", "in_reply_to")
}
_CONVERSATION = (THREAD, "conversation-id", XMPP_THREAD)
_KNOWN = {*_PARAMETERS, "performative", "conversation-id", "reply-to", "reply-by", _TRANSFER}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def quote(text: str) -> str:
    """Text as the value of an attribute."""
    return "'" + escape(text).replace("'", "&apos;") + "'"


def name_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def write(
    message: Message,
    stanza_id: str,
    sender: str | None,
    to: str,
    *,
    more: Mapping[str, str],
    thread: str = THREAD,
    limit: int = MAX_STANZA,
) -> bytes:
    """A message whose content is text or bytes. `thread` is the field for its conversation.

    Raises `ValueError` for one that would make a server close the connection.
    """
    fields = {**message.user_defined, "performative": message.performative, **more}
    for field, parameter in _PARAMETERS.items():
        if value := getattr(message, parameter):
            fields[field] = value
    if message.reply_by is not None:
        fields["reply-by"] = write_utc(message.reply_by)
    if message.conversation_id:
        fields[THREAD] = fields[thread] = message.conversation_id
    body = message.content or ""
    if isinstance(body, bytes):
        body, fields[_TRANSFER] = base64.b64encode(body).decode(), "base64"
    threaded = fields.pop(XMPP_THREAD, None)
    form = "".join(
        [f"<field var={quote(k)}><value>{escape(v)}</value></field>" for k, v in fields.items()]
    )
    text = (
        f"<message type='chat' id={quote(stanza_id)}{f' from={quote(sender)}' if sender else ''}"
        f" to={quote(to)}><body>{escape(body)}</body>"
        f"{f'<thread>{escape(threaded)}</thread>' if threaded else ''}"
        f"<x xmlns='jabber:x:data' type='form'><title>{_TITLE}</title>{form}</x></message>"
    )
    if found := _NOT_XML.search(text):
        raise ValueError(f"XML has no character U+{ord(found[0]):04X}; send the text as bytes")
    data = text.encode()
    if len(data) > limit:
        raise ValueError(f"its stanza has {len(data):,} bytes, and the limit is {limit:,}")
    return data


def parts_of(stanza: Element) -> tuple[str, Fields]:
    """A message's body and metadata. FIPA's parameters come in one spelling: `reply-with`."""
    body, fields = "", {}
    for child in stanza:
        if child.tag == _FORM and child.findtext(_FORM_TITLE) == _TITLE:
            for field in child.findall(_FIELD):
                name, value = field.get("var"), field.findtext(_VALUE)
                if name and value:
                    plain = name.lower().replace("_", "-")
                    fields[plain if plain in _KNOWN else name] = value
        elif child.text and name_of(child) == "body":
            body = body or child.text
        elif child.text and name_of(child) == "thread":
            fields[XMPP_THREAD] = child.text
    return body, fields


def thread_field(fields: Fields) -> str:
    """The field in which a sender has put its conversation."""
    return next((name for name in _CONVERSATION if name in fields), THREAD)


def read(body: str, fields: Fields) -> Message:
    """The message, with no sender or receiver. Raises `ValueError` if a field is malformed."""
    content: str | bytes | None = body or None
    if fields.get(_TRANSFER) == "base64":
        content = base64.b64decode(body, validate=True)
    due = fields.get("reply-by")
    return Message(
        fields.get("performative", "inform").replace("_", "-"),
        content=content,
        reply_to=fields.get("reply-to", "").split(),
        language=fields.get("language") or ("json" if body.startswith('{"') else None),
        encoding=fields.get("encoding"),
        ontology=fields.get("ontology"),
        protocol=fields.get("protocol"),
        conversation_id=fields.get(thread_field(fields)),
        reply_with=fields.get("reply-with"),
        in_reply_to=fields.get("in-reply-to"),
        reply_by=read_utc(due) if due else None,
        user_defined={
            k: v for k, v in fields.items() if k not in _KNOWN and k not in _CONVERSATION
        },
    )


def fault_in(stanza: Element) -> str:
    """What an error stanza says."""
    said = [part for child in stanza if name_of(child) == "error" for part in child]
    return ": ".join(filter(None, ((p.text or name_of(p))[:200] for p in said[:2]))) or "an error"
