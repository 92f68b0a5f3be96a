"""Cases recorded from JADE 4.6.5, and generated messages, for the tests of every encoding."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import strategies as st

from adsum.acl import ACTS, AID, Message
from adsum.acl.markup import UNWRITABLE


def corpus(folder):
    """The cases of a folder. Each file's bytes are stored as Latin-1 text."""
    lines = (Path(__file__).parent / "corpus" / f"{folder}.jsonl").read_text().splitlines()
    return [case | {"data": case["latin1"].encode("latin-1")} for case in map(json.loads, lines)]


def each_case(folder, keep=lambda case: True):
    cases = list(filter(keep, corpus(folder)))
    assert cases
    return pytest.mark.parametrize("case", cases, ids=[case["name"] for case in cases])


AWKWARD = [*"\"\\()#:?-+. \n\r\t&<>'é日😀0", "]]>", "true", "NaN", "set", '\\" :', "abcd"]
texts = st.one_of(st.text(), st.lists(st.sampled_from(AWKWARD), max_size=6).map("".join))
xml_texts = texts.map(lambda text: UNWRITABLE.sub("", text))
words = st.from_regex(r"[a-z][a-z0-9-]{0,8}", fullmatch=True)
times = st.datetimes(datetime(1971, 1, 1), timezones=st.just(UTC)).map(
    lambda time: time.replace(microsecond=time.microsecond // 1000 * 1000, fold=0)
)


def identifiers(text=texts):
    def build(resolvers):
        extra = st.dictionaries(words, text, max_size=2)
        return st.builds(AID, text.filter(bool), st.lists(text, max_size=2), resolvers, extra)

    return build(st.lists(build(st.just(())), max_size=2))


def messages(text=texts):
    optional = st.none() | text
    return st.builds(
        Message,
        st.sampled_from(ACTS) | words,
        sender=st.none() | identifiers(text),
        receiver=st.lists(identifiers(text), max_size=2),
        reply_to=st.lists(identifiers(text), max_size=1),
        content=st.none() | texts | st.binary(),
        language=optional,
        encoding=optional,
        ontology=optional,
        protocol=optional,
        conversation_id=optional,
        reply_with=optional,
        in_reply_to=optional,
        reply_by=st.none() | times,
        user_defined=st.dictionaries(words | st.just("X-a"), text, max_size=2),
    )
