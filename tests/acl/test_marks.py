"""Values that JSON alone would turn into others come back as they were."""

import json
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Annotated, Any
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from adsum import Action, Agent, Concept, Ontology, on
from adsum.acl import content, sl
from adsum.acl.content import ContentError, from_json, to_json

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)


class Cat(Concept):
    name: str | bytes = ""


class Dog(Concept):
    name: str = ""


class Basket(Concept):
    pet: Cat | Dog
    more: Any = None


PETS = Ontology("marked-pets", Cat, Basket)


@dataclass
class Label:
    text: bytes | str


class Plain(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    type: str | bytes
    default: Any = None


class Either(Concept):
    data: str | bytes | None = None
    when: datetime | str = ""
    until: str | datetime = ""
    parts: tuple[str | Annotated[bytes, Field(max_length=4)] | Decimal, ...] = ()
    label: Label | None = None
    plain: Plain | None = None
    pet: Dog | dict[str, Any] | None = None


class Box(Action[None]):
    thing: Any = None
    things: dict[str, Any] = Field(default_factory=dict)


@pytest.mark.parametrize(
    "fields",
    [
        {"data": "AAEC"},
        {"data": b"AAEC"},
        {"data": b"\xff\0"},
        {"when": NOON},
        {"when": "at noon"},
        {"until": NOON},
        {"until": NOON.isoformat()},
        {"parts": ("a", b"a", "1.5")},
        {"label": Label(b"x")},
        {"label": Label("eA==")},
        {"plain": Plain(type=b"x")},
        {"pet": Dog(name="Rex")},
        {"pet": {"name": "Rex"}},
        {"pet": {}},
    ],
)
def test_a_union_gives_back_the_member_that_was_written(fields):
    sent = Either(**fields)
    assert from_json(to_json(sent), Either) == sent
    (term,) = sl.parse(sl.write([content.to_term(sent)]))
    assert content.from_term(term, Either) == sent


def test_only_what_would_be_misread_is_marked():
    text = NOON.isoformat()
    assert json.loads(to_json(Either(when=text)))["when"] == {"@str": text}
    assert from_json(to_json(Either(when=text)), Either).when == text
    assert from_json(json.dumps({"when": text}), Either).when == NOON
    assert json.loads(to_json(Cat(name="a")))["name"] == "a"
    assert json.loads(to_json(Cat(name=b"a")))["name"] == {"@bytes": "YQ=="}
    assert from_json(to_json(Either(parts=(Decimal("1.5"),))), Either).parts == (Decimal("1.5"),)
    with pytest.raises(ContentError, match="parts"):
        from_json('{"parts": [{"@bytes": "YWJjZGVm"}]}', Either)


LEAVES = st.sampled_from(
    [
        *(None, True, 1, 1.5, "a", b"\xff", NOON, date(2030, 1, 2), timedelta(1)),
        *(Decimal("0.1"), UUID(int=7), Dog(name="Rex"), Basket(pet=Cat(name=b"x"), more=Dog())),
    ]
)
KEYS = st.sampled_from(["a", "@type", "@bytes", "@dict", "@ontology"])


@given(st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner)))
def test_any_gives_back_concepts_bytes_and_times(value):
    sent = Box(thing=value, things={"a": value})
    assert from_json(to_json(sent), Box) == sent


def test_a_mark_on_something_else_is_an_error_and_an_unknown_concept_stays_data():
    for thing in ('{"@bytes": 5}', '{"@type": "cat", "@ontology": "marked-pets", "legs": 4}'):
        with pytest.raises(ContentError, match="thing"):
            from_json(f'{{"thing": {thing}}}', Box)
    unknown = {"@type": "unicorn", "@ontology": None}
    assert from_json(json.dumps({"thing": unknown}), Box).thing == unknown


def test_sl_shows_no_marks():
    sent = Box(thing=[Dog(name="Rex"), b"x", NOON])
    assert "@" not in sl.write([content.to_term(sent)])


async def test_a_result_that_could_be_text_or_bytes_is_refused_when_declared(platform):
    class Fetch(Action[str | bytes]):
        pass

    class Fetcher(Agent):
        @on.request
        async def fetch(self, action: Fetch) -> str | bytes:
            return b""

    with pytest.raises(TypeError, match="Fetch gives text or bytes"):
        await platform.spawn(Fetcher)
