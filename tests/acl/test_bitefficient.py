from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adsum.acl import Message, bitefficient
from adsum.acl.codetable import CodeTable
from adsum.acl.errors import ParseError
from adsum.acl.json import from_data, to_data
from tests.acl.cases import each_case, messages, texts

INFORM = b"\xfa\x10\x08"
without_nul = texts.map(lambda text: text.replace("\0", ""))


@each_case("acl-bitefficient", lambda case: case["jade_round_trips"] or case["name"][:2] == "45")
def test_reads_what_jade_writes(case):
    assert to_data(bitefficient.decode(case["data"])) == case["given"]


@each_case("acl-bitefficient", lambda case: case["jade_round_trips"] and case["name"][:2] != "37")
def test_writes_the_bytes_that_jade_writes(case):
    assert bitefficient.encode(from_data(case["given"])) == case["data"]


@each_case("acl-bitefficient")
def test_keeps_what_jade_was_given(case):
    data = bitefficient.encode(from_data(case["given"]))
    assert to_data(bitefficient.decode(data)) == case["given"]


@given(st.lists(messages(without_nul), max_size=2), st.sampled_from([None, 256, 1024]))
def test_round_trip(sent, size):
    writer, reader = (size and CodeTable(size) for _ in range(2))
    for message in sent * 2:
        data = bitefficient.encode(message, writer)
        assert to_data(bitefficient.decode(data, reader)) == to_data(message)


@pytest.mark.parametrize(("size", "index"), [(256, b"\x00"), (512, b"\x00\x00")])
def test_a_repeated_word_becomes_an_index_but_content_does_not(size, index):
    table, message = CodeTable(size), Message("inform", ontology="shop", content="hi")
    assert bitefficient.encode(message, table) == b"\xfb\x10\x08\x0b\x10shop\0\x04\x14hi\0\x01"
    assert bitefficient.encode(message, table) == b"\xfb\x10\x08\x0b\x11%b\x04\x14hi\0\x01" % index


def test_a_full_table_drops_its_least_recently_used_eighth():
    table = CodeTable()
    for number in range(256):
        table.add(b"%d" % number)
    table.find(b"0")
    table.add(b"new")
    assert [table.get(index) for index in (0, 1, 2, 32, 33)] == [b"0", b"new", None, None, b"33"]


def test_tables_stay_in_step_through_evictions_and_a_failed_encoding():
    writer, reader = CodeTable(), CodeTable()
    for number in range(1000):
        message = Message("inform", sender=f"a{number % 7}", reply_with=f"r{number * number % 601}")
        if number == 500:
            with pytest.raises(ValueError, match="zero byte"):
                bitefficient.encode(Message("inform", ontology="new", protocol="\0"), writer)
        assert bitefficient.decode(bitefficient.encode(message, writer), reader) == message


def test_a_frozen_table_is_read_but_not_updated():
    table = CodeTable()
    table.add(b"shop")
    message = bitefficient.decode(b"\xfc\x10\x08\x0b\x11\x00\x09\x10sl\0\x01", table)
    assert (message.ontology, message.language, table.find(b"sl")) == ("shop", "sl", None)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (b"\x12\x23\x40", "123"),
        (b"\x12\xe2\xf6\x00", "-1.5"),
        (b"\x13\x42\x00", "31"),
        (b"\xff\x14(a b)\0", "(a b)"),
        (b"\x60\x10a\0\x70b\0\x14c d\0\x52\x20\x60\x40\x40", '(a (b "c d") 1 ())'),
        (b"\x78\0\0\0\x01x\x40", '("x")'),
    ],
)
def test_numbers_and_expressions(value, text):
    assert bitefficient.decode(INFORM + b"\x0b" + value + b"\x01").ontology == text


def test_a_relative_time():
    before = datetime.now(UTC)
    message = bitefficient.decode(INFORM + bytes.fromhex("06 21 1111 11 11 12 11 11 1110 01"))
    assert before <= message.reply_by - timedelta(hours=1) <= datetime.now(UTC)


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (b"(inform)", "FA, FB or FC"),
        (b"\xfa\x20", "version 1"),
        (b"\xfa\x10\x17", "an act"),
        (INFORM + b"\x04\x19\xff\xff\xff\xff", "too soon"),
        (INFORM + b"\x0b\x11\x00\x01", "no code table"),
        (b"\xfb\x10\x08\x0b\x11\x05\x01", "no entry 5"),
        (INFORM + b"\x0b\x10caf\xc3\0\x01", "not UTF-8"),
        (INFORM + b"\x01\x01", "after the end"),
        (INFORM + b"\x0b" + b"\x60" * 1000, "nested"),
        (INFORM + b"\x02" + b"\x02\x10a\0\x03" * 1000, "nested"),
        (b"\xfb\x10\x08\x0b\x70" + b"a" * 10_000 + b"\0" + b"\x11\0" * 10_000, "size limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors(data, problem):
    with pytest.raises(ParseError, match=problem):
        bitefficient.decode(data)
