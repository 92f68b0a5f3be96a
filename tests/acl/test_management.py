"""The management vocabulary against recorded conversations with JADE's DF and AMS."""

import json
from datetime import UTC, datetime

import pytest

from adsum.acl import sl, string
from adsum.acl.content import (
    ContentError,
    read_content,
    read_reply,
    to_json,
    write_content,
    write_reply,
)
from adsum_ontologies.concept import result_type
from adsum_ontologies.management import (
    MANAGEMENT,
    AMSAgentDescription,
    DFAgentDescription,
    Register,
    Search,
    ServiceDescription,
)
from tests.acl.cases import corpus, each_case

MESSAGES = {case["name"]: string.decode(case["data"]) for case in corpus("management")}
REFUSED = {
    "08": "missing-argument",
    "09": "unexpected-parameter",
    "11": "unexpected-parameter",
    "41": "unsupported-function",
    "43": "unrecognised-value",
    "45": "unsupported-value",
    "87": "unsupported-function",
}
NOT_MANAGEMENT = ("44", "57", "59", "63", "88", "89", *(str(n) for n in range(90, 100)))


def question(case):
    return MESSAGES[case["name"].split(".")[0] + ".request.http"]


def is_usual(case):
    return case["name"][:2] not in (*REFUSED, *NOT_MANAGEMENT)


@each_case("management", lambda case: is_usual(case) and ".request" in case["name"])
def test_requests_round_trip(case):
    message = question(case)
    action = read_content(message.content, message.language, MANAGEMENT.members)
    for language in ("fipa-sl0", "json"):
        text = write_content(action, language, act=message.performative, actor=message.receiver[0])
        assert read_content(text, language, MANAGEMENT.members) == action


@each_case("management", lambda case: case["name"][:2] in REFUSED and ".request" in case["name"])
def test_bad_requests_get_a_reason(case):
    with pytest.raises(ContentError) as raised:
        read_content(question(case).content, question(case).language, MANAGEMENT.members)
    assert raised.value.reason.code == REFUSED[case["name"][:2]]


@each_case(
    "management",
    lambda case: is_usual(case) and case.get("performative") in ("inform", "refuse", "failure"),
)
def test_answers_are_read_and_written_as_jade_writes_them(case):
    answer = MESSAGES[case["name"]]
    first = sl.parse(answer.content)[0]
    asked = sl.write([first[1] if answer.performative == "inform" else first])
    action = read_content(asked, "sl", MANAGEMENT.members)
    value = read_reply(answer.performative, answer.content, "sl", result_type(type(action)))
    if isinstance(action, Search) and "results" in case:
        assert len(value) == case["results"]
    act = "subscribe" if first[0] == "=" else "request"
    ours = write_reply(answer.performative, value, "sl", question=asked, question_act=act)
    assert sl.parse(ours) == sl.parse(answer.content)


@pytest.mark.parametrize(
    ("name", "code", "said"),
    [
        ("08", "unrecognised-value", "content"),
        ("45", "unsupported-value", "language"),
        ("65", "unspecified", "cannot be cast"),
        ("94", "internal-error", "Agent not found"),
    ],
)
def test_irregular_reasons(name, code, said):
    [answer] = [m for key, m in MESSAGES.items() if key.startswith(name) and ".reply" in key]
    reason = read_reply(answer.performative, answer.content, answer.language, None)
    assert reason.code == code
    assert said in str(reason)


def test_a_short_search_in_json():
    text = (
        '{"@type":"search","template":{"@type":"df-agent-description","services":[{"type":"x"}]}}'
    )
    template = DFAgentDescription(services=(ServiceDescription(type="x"),))
    assert read_content(text, None, MANAGEMENT.members) == Search(template=template)
    written = json.loads(to_json(Search(template=AMSAgentDescription())))
    assert written["template"]["@type"] == "ams-agent-description"


def test_a_lease_is_always_a_fipa_time():
    entry = DFAgentDescription(lease_time=datetime(2030, 3, 4, 5, 6, 7, 89123, UTC), scope=("a",))
    text = write_content(Register(description=entry), "sl", act="request", actor="df")
    assert ":lease-time 20300304T050607089Z :scope (set a)" in text


def test_a_property_may_hold_any_term():
    text = "((property :name p :value (place :city Turin)))"
    assert read_content(text, "sl", MANAGEMENT.members).value == "(place :city Turin)"


def test_an_empty_list_is_not_an_identifier():
    with pytest.raises(ContentError, match="name"):
        read_content("((df-agent-description :name ()))", "sl", MANAGEMENT.members)
