"""The short ways through the codecs, which a gateway's traffic takes, agree with the long ways."""

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adsum.acl import AID, Message, sl, string, times

text = st.text('ab1 :#()"\\\n-é', min_size=1, max_size=6) | st.from_regex(
    r"[a-z]{1,5}", fullmatch=True
)
aids = st.builds(AID, text, st.lists(text, max_size=2))
messages = st.builds(
    Message,
    st.just("inform"),
    sender=aids,
    receiver=aids,
    content=text,
    protocol=st.none() | text,
    reply_with=st.none() | text,
)


@settings(max_examples=300)
@given(messages)
def test_a_usual_message_is_read_as_any_other(message):
    written = string.encode(message)
    short, long = string.decode(written), string.decode(f" {written}")
    assert short == long == message
    assert short.sender.addresses == long.sender.addresses
    assert short.receiver[0].addresses == long.receiver[0].addresses


def test_replace_is_as_strict_as_the_constructor():
    message = Message("inform", receiver="a").replace(sender="b", receiver=["c"], content="d")
    assert message == Message("inform", sender="b", receiver="c", content="d")
    assert type(message.sender) is type(message.receiver[0]) is AID
    assert message.replace(performative="AGREE").performative == "agree"
    with pytest.raises(TypeError, match="colour"):
        message.replace(colour="red")


def test_a_time_from_now_is_read_afresh(monkeypatch):
    content = "((lease +00000000T000100000))"
    sl.expressions(content)
    later = datetime(2100, 1, 1, tzinfo=UTC)
    monkeypatch.setattr(sl, "read_time", lambda word: later)
    assert sl.expressions(content)[0][1].value == later


@given(st.datetimes(timezones=st.just(UTC)))
def test_times_keep_their_milliseconds(time):
    time = time.replace(microsecond=time.microsecond // 1000 * 1000)
    assert times.read_time(times.write_time(time)) == time
