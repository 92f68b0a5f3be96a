import copy
import pickle

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError, field_validator

from adsum import AID, Concept, Ontology
from adsum_ontologies.concept import kebab
from tests.kernel.cast import CAST


class Plain(Concept):
    some_text: str
    n: int
    x: float


class Shouted(Plain):
    @field_validator("some_text")
    @classmethod
    def shout(cls, text):
        return text.upper()


def observed(build):
    try:
        made = build()
    except ValidationError as error:
        return error.errors()
    twins = (made, copy.copy(made), copy.deepcopy(made), pickle.loads(pickle.dumps(made)))
    return [
        (twin, repr(twin), hash(twin), twin.model_fields_set, twin.model_dump_json(), dict(twin))
        for twin in (*twins, made.model_copy(update={"n": 1}))
    ]


values = st.sampled_from(["a", "7", 7, 7.5, True, None, AID("a")])
exact = st.just({"some_text": "a", "n": 1, "x": 2.5})
keys = st.sampled_from(["some_text", "some-text", "n", "x", "other"])


@pytest.mark.parametrize("kind", [Plain, Shouted])
@given(start=exact | st.just({}), changes=st.dictionaries(keys, values, max_size=2))
def test_a_constructor_gives_what_the_validator_gives(kind, start, changes):
    Plain(some_text="", n=0, x=0.0)
    fields = start | changes
    assert observed(lambda: kind(**fields)) == observed(lambda: kind.model_validate(fields))


def test_concepts_are_frozen():
    for _ in range(2):
        with pytest.raises(ValidationError, match="frozen"):
            Plain(some_text="", n=0, x=0.0).n = 1


def test_wire_names_are_kebab_case():
    names = ["MineItemsets", "DFAgentDescription", "min_support", "Top3Rate"]
    assert list(map(kebab, names)) == [
        "mine-itemsets",
        "df-agent-description",
        "min-support",
        "top3-rate",
    ]


def test_an_ontology_has_one_schema_for_its_members():
    schema = CAST.json_schema()
    jsonschema.validate({"@type": "greet", "name": "Ada"}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"@type": "greet", "text": "Ada"}, schema)
    with pytest.raises(ValueError, match="already belongs"):
        Ontology("other", *CAST.members.values())
