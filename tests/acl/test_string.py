import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings

from adsum.acl import Message, string
from adsum.acl.errors import MAX_SIZE, ParseError
from adsum.acl.json import from_data, to_data
from tests.acl.cases import each_case, messages

LOST_BY_JADE = ("38", "47", "51", "54", "55")
READ_OTHERWISE = {
    "06": {"content": "日本", "language": "l"},
    "12": {"content": "café x"},
    "13": {"conversation_id": "café"},
    "18": {"content": "42"},
    "19": {"content": "(a b)"},
    "21": {"content": "x", "language": "l"},
    "23": {"receiver": [{"name": "b@p"}]},
    "24": {"sender": {"name": "a@p", "addresses": ["http://127.0.0.1:1/acc"]}},
    "28": {"performative": "tell", "content": "x"},
    "30": {"ontology": '(a (b "c d") 1)'},
    "31": {"conversation_id": "123e4567-e89b-12d3-a456-426614174000"},
    "34": {
        "reply_by": to_data(Message("a", reply_by=datetime(2030, 3, 4, 5, 6, 7, 89000)))["reply_by"]
    },
    "35": {"reply_by": "2030-03-04T05:06:07Z"},
    "36": {"reply_by": "2030-03-04T05:06:07.089Z"},
}


@each_case("acl-string")
def test_reads_what_jade_writes(case):
    expected = case["jade_reads_back" if case["name"][:2] in LOST_BY_JADE else "given"]
    assert to_data(string.decode(case["data"], charset=case["charset"])) == expected


@each_case("acl-string")
def test_keeps_what_jade_was_given(case):
    assert to_data(string.decode(string.encode(from_data(case["given"])))) == case["given"]


@each_case("acl-input", lambda case: case["name"][:2] not in ("26", "37"))
def test_reads_input_as_jade_does_or_better(case):
    other = READ_OTHERWISE.get(case["name"][:2])
    expected = {"performative": "inform"} | other if other else case["jade_reads"]
    assert to_data(string.decode(case["data"], charset=case["charset"])) == expected


def test_a_signed_time_counts_from_now():
    before = datetime.now(UTC)
    deadline = string.decode("(inform :reply-by +00000000T010000000)").reply_by
    assert before <= deadline - timedelta(hours=1) <= datetime.now(UTC)


@settings(max_examples=150)
@given(messages())
def test_round_trip(message):
    assert to_data(string.decode(string.encode(message).encode())) == to_data(message)
    assert to_data(string.decode(string.pretty(message))) == to_data(message)
    assert string.is_complete(string.encode(message))


def test_writes_only_what_jade_reads():
    message = Message(
        "inform", sender="zoë@p", content="日本\\", conversation_id="123e4567", reply_with="r1"
    )
    assert string.encode(message) == (
        '(inform :sender (agent-identifier :name "zoë@p") :content #3"日本\\ '
        ':conversation-id "123e4567" :reply-with r1)'
    )


def test_short_forms():
    message = string.decode(
        """(query-if :sender i :receiver (set j k) :reply-to m
           :content (registered (server d1)
                      (agent "j)")) :reply-with r09)"""
    )
    assert (message.sender, message.receiver, message.reply_to) == ("i", ("j", "k"), ("m",))
    assert message.content == '(registered (server d1)\n                      (agent "j)"))'


def test_counted_content_that_is_not_text_stays_bytes():
    assert string.decode(b'(inform :content #3"\xff)\x00 :language l)').content == b"\xff)\x00"


@pytest.mark.parametrize(
    ("text", "line", "column", "problem"),
    [
        ("", 1, 1, "expected '('"),
        ("inform", 1, 1, "expected '('"),
        ("()", 1, 2, "expected an act"),
        ("(:sender a)", 1, 2, "expected an act"),
        ("(inform\n  :reciever j)", 2, 3, "did you mean :receiver?"),
        ("(inform :priority 5)", 1, 9, "must start with :X-"),
        ('(inform\n :content "abc)', 2, 11, "no closing quote"),
        ("(inform :content (a (b)", 1, 18, "never closed"),
        ("(inform :content x", 1, 19, "the end of the text"),
        ("(inform :language :content x)", 1, 19, "expected a value"),
        ("(inform :reply-by tomorrow)", 1, 19, "not a time"),
        ("(inform :sender (agent-identifier))", 1, 18, "needs a name"),
        ("(inform :receiver (set a", 1, 25, "an agent's name"),
        ('(inform :content #99"abc)', 1, 18, "counted string"),
        ("(inform) (inform)", 1, 10, "after the end"),
        (b'(inform :content "caf\xe9")', 1, 22, "not utf-8"),
        ("(inform :content " + "(" * 100_000, 1, 145, "nested"),
        ("(inform :sender " + "(agent-identifier :resolvers " * 200, 1, 3701, "nested"),
        ("(" + "a" * MAX_SIZE, 1, 1, "1 MB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_errors_say_where_and_why(text, line, column, problem):
    with pytest.raises(ParseError) as raised:
        string.decode(text)
    assert (raised.value.line, raised.value.column) == (line, column)
    assert problem in str(raised.value)


@pytest.mark.parametrize(
    ("text", "complete"),
    [
        ("(inform", False),
        ('(inform :content ")', False),
        ('(inform :content "((a \\"x\\" )', False),
        ('(inform :content #9"a)', False),
        ('(inform :content "(")', True),
        ("(inform))", True),
        ("help", True),
    ],
)
def test_is_complete(text, complete):
    assert string.is_complete(text) is complete


@pytest.mark.parametrize("message", [Message("a b"), Message("inform", user_defined={"a)": "b"})])
def test_a_name_cannot_add_syntax(message):
    with pytest.raises(ValueError, match="one word"):
        string.encode(message)


def test_the_codecs_do_not_import_pydantic():
    modules = "bitefficient, envelope, json, logic, sl, string, xml"
    check = f"import sys; from adsum.acl import {modules}; sys.exit('pydantic' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
