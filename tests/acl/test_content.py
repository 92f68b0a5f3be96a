import json
import math
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import Enum, IntEnum
from typing import Annotated, Any, Literal, NamedTuple
from uuid import UUID

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field, PlainSerializer, SecretStr, computed_field

from adsum.acl.content import (
    ContentError,
    from_json,
    language_of,
    peek_name,
    read_content,
    read_reply,
    redact,
    to_json,
    write_content,
    write_reply,
)
from adsum_ontologies import AID, Action, Concept, Predicate, Private
from adsum_ontologies.common import Progress, Reason
from tests.acl.cases import identifiers, texts, times

both_languages = pytest.mark.parametrize("language", ["json", "fipa-sl"])


class Colour(Enum):
    RED = "red"
    TRUE = "true"


class Size(IntEnum):
    SMALL = 1


class Cat(Concept):
    name: str = ""


class Dog(Concept):
    name: str = ""


class Home(Concept):
    pets: tuple[Cat | Dog, ...] = ()


class Tree(Concept):
    label: str
    children: tuple[Tree, ...] = ()


class Pair(Concept, positional=True):
    left: int | None
    right: str = "r"


class Point(NamedTuple):
    x: int
    y: str


class Plain(BaseModel):
    pet: Cat | Dog


@dataclass(frozen=True)
class Record:
    blob: bytes
    note: str


@dataclass
class Kennel:
    pet: Cat | Dog


class Everything(Action[None]):
    long_text: str
    number: int
    real: float
    flag: bool
    blob: bytes
    when: datetime
    day: date
    span: timedelta
    price: Decimal
    key: UUID
    who: AID
    colour: Colour
    size: Size
    mode: Literal["1", "fast"]
    maybe: int | None
    defaulted: str | None = "set"
    either: bool | int | float | str
    rows: tuple[tuple[str | None, ...], ...]
    filled: tuple[int, ...] = (1,)
    tags: frozenset[str]
    table: dict[str, tuple[str, int]]
    by_number: dict[int, Cat | Dog]
    homes: list[Home]
    tree: Tree
    pair: Pair
    point: Point
    plain: Plain
    record: Record
    anything: Any


class Greet(Action[str]):
    name: str
    times: int = 1
    pin: Annotated[int, Private] | None = None
    home: Home | None = None


class Likes(Predicate):
    who: str
    what: str = ""


ACCEPTED = {kind.__wire_name__: kind for kind in (Everything, Greet, Likes, Pair)}
pets = st.builds(Cat, name=texts) | st.builds(Dog, name=texts)
finite = st.floats(allow_nan=False, allow_infinity=False)
data = st.recursive(
    st.one_of(st.none(), st.booleans(), st.integers(), finite, texts),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)
everything = st.fixed_dictionaries(
    {
        "long_text": texts,
        "number": st.integers(),
        "real": st.floats(allow_nan=False),
        "flag": st.booleans(),
        "blob": st.binary(),
        "when": times | st.datetimes() | st.datetimes(timezones=st.just(UTC)),
        "day": st.dates(),
        "span": st.timedeltas(timedelta(-999), timedelta(999)),
        "price": st.decimals(allow_nan=False, allow_infinity=False),
        "key": st.uuids(),
        "who": identifiers(),
        "colour": st.sampled_from(Colour),
        "size": st.just(Size.SMALL),
        "mode": st.sampled_from(["1", "fast"]),
        "maybe": st.none() | st.integers(),
        "defaulted": st.none() | texts,
        "either": st.one_of(st.booleans(), st.integers(), finite, texts),
        "rows": st.lists(st.lists(st.none() | texts, max_size=2), max_size=2),
        "filled": st.lists(st.integers(), max_size=1),
        "tags": st.frozensets(texts, max_size=2),
        "table": st.dictionaries(texts, st.tuples(texts, st.integers()), max_size=2),
        "by_number": st.dictionaries(st.integers(), pets, max_size=2),
        "homes": st.lists(st.builds(Home, pets=st.lists(pets, max_size=2)), max_size=2),
        "tree": st.builds(Tree, label=texts, children=st.just((Tree(label="7"),))),
        "pair": st.builds(Pair, left=st.none() | st.integers(), right=texts),
        "point": st.builds(Point, st.integers(), texts),
        "plain": st.builds(Plain, pet=pets),
        "record": st.builds(Record, st.binary(), texts),
        "anything": data,
    }
).map(lambda fields: Everything(**fields))


@both_languages
@settings(max_examples=80)
@given(everything)
def test_every_kind_of_field_round_trips(language, concept):
    text = write_content(concept, language, act="request", actor=AID("a@p"))
    back = read_content(text, language, ACCEPTED)
    assert back == concept
    assert back.who.to_data() == concept.who.to_data()
    assert type(back.either) is type(concept.either)


@both_languages
@pytest.mark.parametrize("act", ["inform", "propose"])
@pytest.mark.parametrize(
    ("value", "kind"),
    [
        (42, int),
        ("42", str),
        ("", str),
        (False, bool),
        (-math.inf, float),
        (b"\xff\xfe\x00", bytes),
        (datetime(2030, 1, 2, tzinfo=UTC), datetime),
        ((Dog(), Cat()), tuple[Cat | Dog, ...]),
        ({"a b": Dog()}, dict[str, Cat | Dog]),
        ((), tuple[Cat, ...]),
        (((1, b"\xff"),), tuple[tuple[int, bytes], ...]),
        (((Dog(),),), tuple[tuple[Cat | Dog], ...]),
        ([{"a": Dog()}], list[dict[str, Cat | Dog]]),
        (Record(b"\xff", "n"), Record),
        (Plain(pet=Dog()), Plain),
        (Kennel(Dog()), Kennel),
        ("cat", Cat | str),
        ({"a": [1, None]}, Any),
    ],
)
def test_results_round_trip(language, act, value, kind):
    text = write_reply(act, value, language, question="((greet))", question_act="request")
    assert read_reply(act, text, language, kind) == value


@both_languages
def test_results_keep_nan_and_addresses(language):
    aid = AID("a@p", "http://127.0.0.1:1/acc")
    text = write_reply(
        "inform", (aid, math.nan), language, question="((a))", question_act="request"
    )
    who, number = read_reply("inform", text, language, tuple[AID, float])
    assert who.addresses == aid.addresses
    assert math.isnan(number)


@both_languages
def test_an_authors_serializers_are_used_and_computed_fields_left_out(language):
    class Shout(Concept):
        text: Annotated[str, PlainSerializer(str.upper)]

        @computed_field
        def length(self) -> int:
            return len(self.text)

    text = write_content(Shout(text="hi"), language, act="inform", actor="a")
    assert read_content(text, language, {"shout": Shout}).text == "HI"


def test_only_members_of_unions_name_their_type():
    assert json.loads(to_json(Greet(name="Ada", home=Home(pets=(Dog(),))))) == {
        "@type": "greet",
        "name": "Ada",
        "times": 1,
        "pin": None,
        "home": {"pets": [{"@type": "dog", "name": ""}]},
    }


@pytest.mark.parametrize(
    "text",
    [
        "((action (agent-identifier :name g) (greet :name 007)))",
        "((action g (GREET :NAME 007)))",
        "((greet :name 007))",
        '(greet :name "007")',
        "(greet 007)",
        "((action g (greet :name 007)) true)",
        "((iota ?x (result (action g (greet :name 007)) ?x)))",
        "((any ?x (greet :name 007 :times ?x)))",
        '{"name": "007", "@type": "greet"}',
        ' { "@type" : "greet", "name": "007"}',
    ],
)
def test_ways_to_ask(text):
    assert read_content(text, None, ACCEPTED) == Greet(name="007")
    assert peek_name(text, None) == "greet"


A = "(action (agent-identifier :name g) (greet :name Ada :times 1))"


@pytest.mark.parametrize(
    ("concept", "act", "text"),
    [
        (Greet(name="Ada"), "request", f"({A})"),
        (Greet(name="Ada"), "cfp", f"({A} true)"),
        (Greet(name="Ada"), "subscribe", f"((iota ?x (result {A} ?x)))"),
        (Likes(who="a", what="b c"), "query-if", '((likes :who a :what "b c"))'),
    ],
)
def test_wrapping_follows_the_act(concept, act, text):
    assert write_content(concept, "FIPA-SL0", act=act, actor=AID("g")) == text


@pytest.mark.parametrize(
    ("text", "code", "args", "sentence"),
    [
        ("((gret))", "unsupported-function", ("gret",), "did you mean greet?"),
        ('{"@type":"x"}', "unsupported-function", ("x",), "everything, greet, likes, pair"),
        ("((greet))", "missing-parameter", ("greet", "name"), "greet needs name"),
        ('{"@type":"pair"}', "missing-argument", ("left",), "pair needs left"),
        ("((pair 1 a b))", "unexpected-argument-count", (), "at most 2"),
        ("((greet :nam a))", "unexpected-parameter", ("greet", "nam"), "did you mean name?"),
        ("((greet a abc))", "unrecognised-parameter-value", ("times", "abc"), "times: input"),
        ("((greet a :pin s3))", "unrecognised-parameter-value", ("pin", "[private]"), "pin: "),
        ("((greet (set a)))", "unrecognised-parameter-value", ("name", "..."), "valid string"),
        (
            "((greet a :home (home (set (dog :age 3)))))",
            "unexpected-parameter",
            ("dog", "age"),
            "it takes name",
        ),
        ("((greet a :home (cat)))", "unrecognised-parameter-value", ("@type", "cat"), "'home'"),
        ("((greet", "unrecognised-value", ("content",), "column 2"),
        ('{"@type":"greet",', "unrecognised-value", ("content",), "JSON"),
        ("[1]", "unrecognised-value", ("content",), "@type"),
        ("hello", "unrecognised-value", ("content",), "neither"),
    ],
)
def test_errors_give_a_fipa_reason(text, code, args, sentence):
    with pytest.raises(ContentError) as raised:
        read_content(text, None, ACCEPTED)
    assert (raised.value.reason.code, raised.value.reason.args) == (code, args)
    assert sentence in str(raised.value)
    assert "s3" not in str(raised.value)


def test_an_unknown_language():
    with pytest.raises(ContentError) as raised:
        language_of("weather(today)", "Prolog")
    assert (raised.value.reason.code, raised.value.reason.args) == (
        "unsupported-value",
        ("language",),
    )
    assert peek_name("weather(today)", "Prolog") is None


@pytest.mark.parametrize(
    ("act", "value", "question_act", "text"),
    [
        ("inform", None, "request", f"((done {A}))"),
        ("inform", (1, 2), "request", f"((result {A} (sequence 1 2)))"),
        ("inform", "x", "query-ref", f"((= {A} x))"),
        ("inform", True, "query-if", f"({A})"),
        ("inform", False, "query-if", f"((not {A}))"),
        ("agree", None, "request", f"({A} true)"),
        ("agree", Progress(done=1, note="n"), "request", f"({A} (progress :done 1.0 :note n))"),
        ("propose", Cat(name="c"), "cfp", f"({A} (cat :name c))"),
        ("refuse", Reason(code="unauthorised"), "request", f"({A} unauthorised)"),
        ("refuse", Reason(code="refused", text="no"), "request", f'({A} (refused "no"))'),
        ("failure", Reason(code="no-funds", args=("a1",)), "request", f"({A} (no-funds a1))"),
    ],
)
def test_answers_in_sl(act, value, question_act, text):
    assert write_reply(act, value, "sl", question=f"({A})", question_act=question_act) == text
    assert read_reply(act, text, "sl", type(value)) == value


def test_the_answer_to_a_negative_question():
    for truth in (True, False):
        text = write_reply("inform", truth, "sl", question="((not p))", question_act="query-if")
        assert read_reply("inform", text, "sl", bool, question="((not p))") is truth


@pytest.mark.parametrize("language", ["sl", "json", "Prolog", None])
@pytest.mark.parametrize("question", ["((", "", None, "weather(today)"])
def test_an_unreadable_question_can_be_answered(language, question):
    reason = Reason(code="unrecognised-value", args=("content",))
    text = write_reply(
        "not-understood", reason, language, question=question, question_act="request"
    )
    assert read_reply("not-understood", text, "json" if language == "json" else None, Any) == reason


def test_a_long_question_is_not_repeated():
    question = f"((action g (greet :name {'a' * 100_000})))"
    text = write_reply("inform", None, "sl", question=question, question_act="request")
    assert text == "((done (action g (greet))))"


def test_plain_text_from_a_foreign_agent():
    assert read_reply("propose", "10", None, int) == 10
    assert read_reply("inform", "done", None, None) is None
    assert read_reply("inform", "hello", "English", Any) == "hello"
    assert str(read_reply("refuse", "((busy", "fipa-sl", Any)) == "((busy"
    assert read_reply("agree", "will do", None, Any) is None


def test_constraints_on_a_result_are_checked():
    with pytest.raises(ContentError, match="greater than 0"):
        from_json(b"0", Annotated[int, Field(gt=0), []])


def test_redact_hides_private_fields_at_any_depth():
    shown = redact({"k": [Greet(name="Ada", pin=1234, home=Home(pets=(Dog(),)))]})
    expected = json.loads(to_json(Greet(name="Ada", home=Home(pets=(Dog(),)))))
    assert shown == {"k": [expected | {"pin": "[private]"}]}


def test_redact_is_short_whatever_it_is_given():
    assert redact(b"x" * 5000) == "[5,000 bytes]"
    assert redact("x" * 5000).endswith("[5,000 characters]")
    assert redact(tuple(range(1000)))[-1] == "[900 more]"
    assert len(json.dumps(redact([[[[0] * 1000] * 1000] * 1000] * 1000))) < 20_000


@both_languages
def test_a_subclass_in_a_parents_field_is_not_cut_down_in_silence(language):
    class Flat(Home):
        floor: int

    text = write_content(Greet(name="a", home=Flat(floor=3)), language, act="request", actor="g")
    with pytest.raises(ContentError, match=r"(?i)floor|flat"):
        read_content(text, language, ACCEPTED)


def test_a_secret_is_not_replaced_by_asterisks_in_silence():
    class Login(Concept):
        password: SecretStr | None

    with pytest.raises(TypeError, match=r"Login\.password"):
        to_json(Login(password="s"))


def test_a_flood_of_errors_is_counted_not_listed():
    with pytest.raises(ContentError, match="30,000 values"):
        from_json(to_json([1] * 30_000), list[str])
