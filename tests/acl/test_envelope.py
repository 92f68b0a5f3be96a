from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adsum.acl import AID, envelope
from adsum.acl.envelope import Envelope, Received
from adsum.acl.errors import ParseError
from tests.acl.cases import corpus, each_case, identifiers, times, words, xml_texts

CASES = corpus("envelopes")


def case_of(prefix):
    return next(case for case in CASES if case["name"].startswith(prefix))


def opened(prefix):
    case = case_of(prefix)
    return envelope.decode(case["data"]).open(case["payload"].encode("latin-1"))


@each_case("envelopes", lambda case: case["name"][:5] not in ("to-27", "to-40"))
def test_recorded_envelopes_open(case):
    found = envelope.decode(case["data"])
    message = found.open(case["payload"].encode("latin-1"))
    assert found.sender.addresses == message.sender.addresses
    assert len(found.to) == len(message.receiver)
    assert found.sender.addresses[0].startswith("http://127.0.0.1:277")


@each_case("envelopes", lambda case: case["name"][:5] != "to-40")
def test_the_cache_changes_nothing(case):
    uncached = case["data"].replace(b"<date>", b"<date >")
    assert envelope.decode(case["data"]) == envelope.decode(uncached)


@pytest.mark.parametrize(
    ("name", "receivers"),
    [
        ("from-03-two-receivers-1", ("carol@py",)),
        ("from-09", ("r&d@py",)),
        ("to-19", ("echo@jade",)),
        ("to-34", ("echo@jade", "echo2@jade")),
        ("to-35", ("echo@jade", "echo2@jade")),
        ("to-36", ("echo2@jade",)),
        ("to-37", ("echo@jade",)),
    ],
)
def test_who_a_copy_is_for(name, receivers):
    assert envelope.decode(case_of(name)["data"]).receivers == receivers


def test_jades_date_is_local_time():
    local = datetime(2030, 3, 4, 5, 6, 7, 89000).astimezone(UTC)
    assert envelope.decode(case_of("to-23")["data"]).date == local


def test_spaces_around_a_url_are_dropped():
    [receiver] = envelope.decode(case_of("to-29")["data"]).receivers
    assert receiver.addresses == ("http://127.0.0.1:27778/acc",)


@pytest.mark.parametrize("name", ["to-01", "to-31", "to-32", "to-35", "to-47"])
def test_writes_the_bytes_that_jade_accepted(name):
    data = case_of(name)["data"].strip()
    assert envelope.encode(envelope.decode(data)) == data


def test_an_intended_receiver_is_always_written_and_has_no_resolvers():
    data = envelope.encode(Envelope(to=(AID("a@p", resolvers=[AID("ams@p")]),)))
    assert b"<intended-receiver><agent-identifier><name>a@p</name></agent-identifier></" in data


def test_errors():
    with pytest.raises(ParseError, match="unknown acl-representation"):
        opened("to-27")
    with pytest.raises(ParseError, match="not XML"):
        opened("to-40")


def test_a_date_in_a_comment_is_not_the_date():
    part = b"<payload-length>5</payload-length><date>20300304T050607089Z</date>"
    found = envelope.decode(b"<envelope><params><!--%b--></params></envelope>" % part)
    assert (found.date, found.payload_length) == (None, None)


optional = st.none() | xml_texts
some_aids = st.lists(identifiers(xml_texts), min_size=1, max_size=2).map(tuple)
stamps = st.builds(Received, xml_texts, st.none() | times, optional, optional, optional)


@given(
    st.builds(
        Envelope,
        to=some_aids,
        sender=identifiers(xml_texts),
        date=st.none() | times,
        payload_length=st.none() | st.integers(0, 10**6),
        acl_representation=optional,
        payload_encoding=optional,
        intended_receiver=some_aids,
        received=st.lists(stamps, max_size=2).map(tuple),
        comments=optional,
        user_defined=st.dictionaries(words, xml_texts, max_size=2),
    )
)
def test_round_trip(original):
    back = envelope.decode(envelope.encode(original))
    assert back == original
    assert (back.sender.addresses, back.sender.resolvers) == (
        original.sender.addresses,
        original.sender.resolvers,
    )
