from xml.etree import ElementTree

import pytest
from hypothesis import given

from adsum.acl import Message, envelope, xml
from adsum.acl.errors import MAX_SIZE, ParseError
from adsum.acl.json import from_data, to_data
from tests.acl.cases import each_case, messages, xml_texts

ONLY_JADE_MISREADS = ("24", "35", "36", "57", "58", "59")


@each_case("acl-xml", lambda c: c["jade_round_trips"] or c["name"][:2] in ONLY_JADE_MISREADS)
def test_reads_what_jade_writes(case):
    expected = dict(case["given"])
    if case["name"].startswith("24"):
        del expected["user_defined"]
    assert to_data(xml.decode(case["data"])) == expected


@each_case("acl-xml")
def test_keeps_what_jade_was_given(case):
    assert to_data(xml.decode(xml.encode(from_data(case["given"])))) == case["given"]


@each_case("acl-xml", lambda case: case["jade_round_trips"])
def test_writes_the_elements_that_jade_writes(case):
    def shape(document):
        elements = list(ElementTree.fromstring(document).iter())[1:]
        return sorted((e.tag, str(e.attrib), (e.text or "").strip()) for e in elements)

    assert shape(xml.encode(from_data(case["given"]))) == shape(case["data"])


@given(messages(xml_texts))
def test_round_trip(message):
    assert to_data(xml.decode(xml.encode(message).encode())) == to_data(message)


def test_a_parameter_that_xml_cannot_carry():
    with pytest.raises(ValueError, match="XML cannot carry"):
        xml.encode(Message("inform", ontology="a\x01"))


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ('<content href="elsewhere"/>', "never followed"),
        ("<content><b/></content>", "&lt;"),
        ("<receiver>bob</receiver>", "not text"),
        ("<sender/>", "exactly one"),
        ("<sender><agent-identifier/></sender>", "needs a name"),
        ('<reply-by time="soon"/>', "not a time"),
        ("<priority/>", "unknown"),
        ("<content>", "not XML"),
    ],
)
def test_errors(body, problem):
    with pytest.raises(ParseError, match=problem) as raised:
        xml.decode(f'<fipa-message act="inform">\n{body}</fipa-message>')
    assert raised.value.line == 2


@pytest.mark.parametrize(
    ("decode", "root"), [(xml.decode, "fipa-message"), (envelope.decode, "envelope")]
)
@pytest.mark.parametrize(
    ("prolog", "body", "charset", "problem"),
    [
        ('<!DOCTYPE x [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>', "&b;", "utf-8", "DOCTYPE"),
        ('<!DOCTYPE x [<!ENTITY a "aa">]>', "", "utf-16", "DOCTYPE"),
        ('<!DOCTYPE x SYSTEM "absent.dtd">', "", "utf-8", "DOCTYPE"),
        ("", "&a;", "utf-8", "undefined entity"),
        ("", "<a>" * 100_000, "utf-8", "nested"),
        ("", "a" * MAX_SIZE, "utf-8", "1 MB"),
    ],
    ids=["entities", "utf-16", "external", "undefined", "deep", "large"],
)
def test_guards(decode, root, prolog, body, charset, problem):
    with pytest.raises(ParseError, match=problem):
        decode(f'{prolog}<{root} act="inform">{body}</{root}>'.encode(charset))
