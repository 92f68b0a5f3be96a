"""What must hold for any bytes given to each parser. `fuzz.py` searches for an exception."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from adsum.acl import bitefficient, content, envelope, json, logic, sl, string, xml
from adsum.acl.codetable import CodeTable
from adsum.acl.errors import ParseError
from adsum_ontologies import AID, Concept
from adsum_ontologies.management import MANAGEMENT, DFAgentDescription
from tests.acl.cases import corpus


class Holds(Concept):
    value: int | datetime | bytes | AID | tuple[float, ...] | dict[str, Any] | None
    other: Any = None


ACCEPTED = {"holds": Holds, **MANAGEMENT.members}
FACTS = sl.parse("(raining (holds a) (holds 1) (owns i (book :title b :tags (set x y))))")


def message_target(codec):
    def check(data):
        try:
            message = codec.decode(data)
        except ParseError:
            return
        again = codec.decode(codec.encode(message))
        assert json.to_data(again.replace(reply_by=message.reply_by)) == json.to_data(message)

    return check


def check_string(data):
    string.is_complete(data.decode("latin-1"))
    message_target(string)(data)


def check_bitefficient(data):
    table = CodeTable()
    for _ in range(2):
        with suppress(ParseError):
            bitefficient.decode(data, table)


def check_envelope(data):
    try:
        found = envelope.decode(data)
    except ParseError:
        return
    assert envelope.decode(envelope.encode(found)).receivers == found.receivers


def check_sl(data):
    text = data.decode(errors="replace")
    with suppress(ParseError):
        terms = sl.parse(text)
        assert sl.write(sl.parse(sl.write(terms))) == sl.write(terms)
        for query in (logic.holds, logic.answer):
            with suppress(logic.QueryError):
                query(terms[0], FACTS, max_steps=500)
    with suppress(content.ContentError):
        content.read_content(text, None, ACCEPTED)
    with suppress(content.ContentError):
        content.read_reply("inform", text, None, tuple[DFAgentDescription, ...] | Holds)
    content.read_reply("agree", text, None, None)
    reason = content.read_reply("refuse", text, None, None)
    content.write_reply("refuse", reason, None, question=text, question_act="request")


def recorded(*folders):
    return [case["data"] for folder in folders for case in corpus(folder)]


def contents():
    texts = (string.decode(data).content for data in recorded("management"))
    in_json = '{"@type":"search","template":{"services":[{"type":"x"}],"name":{"name":"a"}}}'
    return [text.encode() for text in (*texts, in_json) if text]


TARGETS = {
    "string": (check_string, lambda: recorded("acl-string", "acl-input")),
    "sl": (check_sl, lambda: recorded("sl", "sl-input") + contents()),
    "bit-efficient": (check_bitefficient, lambda: recorded("acl-bitefficient")),
    "envelope": (check_envelope, lambda: recorded("envelopes")),
    "xml": (message_target(xml), lambda: recorded("acl-xml")),
    "json": (
        message_target(json),
        lambda: [json.encode(json.from_data(c["given"])).encode() for c in corpus("acl-string")],
    ),
}
"""For each parser: its check, and a function that gives inputs to start from."""
