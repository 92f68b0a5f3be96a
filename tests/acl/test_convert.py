"""`adsum acl`, and the JSON form that it reads and writes."""

import itertools
import json

import pytest
import typer
from hypothesis import given
from typer.testing import CliRunner

from adsum.acl import json as json_form
from adsum.acl.errors import ParseError
from adsum.cli.acl import convert
from tests.acl.cases import corpus, messages

app = typer.Typer()
app.command()(convert)


def run(data, *options):
    result = CliRunner().invoke(app, ["-", *options], input=data, catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout_bytes


def case_of(number):
    return next(case for case in corpus("acl-string") if case["name"].startswith(number))


@pytest.mark.parametrize("number", ["24", "28", "30", "44", "46", "52", "58"])
def test_through_every_form(number):
    data = case_of(number)["data"]
    forms = ["string", "xml", "bit-efficient", "json", "string", "json"]
    for source, target in itertools.pairwise(forms):
        data = run(data, "--from", source, "--to", target)
    assert json.loads(data) == case_of(number)["given"]


def test_another_character_set():
    case = case_of("53")
    assert json.loads(run(case["data"], "--charset", "latin-1", "--to", "json")) == case["given"]


@given(messages())
def test_json_round_trip(message):
    back = json_form.decode(json_form.encode(message))
    assert back == message
    assert json_form.to_data(back) == json_form.to_data(message)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('{\n"performative"}', "line 2, column 15"),
        ("[]", "must be a JSON object"),
        ("{}", "needs a performative"),
        ('{"performative": "a", "reciever": []}', "did you mean receiver"),
        ('{"performative": "a", "language": 5}', "language cannot be 5"),
        ('{"performative": "a", "sender": {"name": "b", "addresses": [1]}}', "must be strings"),
        ('{"performative": "a", "content_hex": "f"}', "hexadecimal"),
        ("[" * 200_000, "nested"),
    ],
    ids=lambda value: value[:30],
)
def test_json_errors(text, problem):
    with pytest.raises(ParseError, match=problem):
        json_form.decode(text)
