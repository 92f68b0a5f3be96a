import hashlib
import json
import random
import signal
import subprocess
import sys

import pytest

from adsum.cli.display import render
from tests.running import ADSUM


def test_prints_the_result_or_its_json(adsum):
    assert adsum("ask", "greeter", "greet", "name=Ada") == (0, "text: Hello, Ada\n", "")
    _, out, _ = adsum("ask", "greeter", "greet", "name=Ada", "--json")
    assert json.loads(out) == {"@type": "greeting", "text": "Hello, Ada"}


@pytest.mark.parametrize(
    ("words", "field", "value"),
    [
        (["text=007"], "text", "007"),
        (["text=true"], "text", "true"),
        (["text=a=b, é"], "text", "a=b, é"),
        (["text=@@home"], "text", "@home"),
        (["count=007"], "count", 7),
        (["min_share=.5"], "min-share", 0.5),
        (["min-share=null"], "min-share", None),
        (["flag=Yes"], "flag", True),
        (["colour=green"], "colour", "green"),
        (["tags=1, b"], "tags", ["1", "b"]),
        (["tags=a", "tags=b"], "tags", ["a", "b"]),
        (['tags=["a,b"]'], "tags", ["a,b"]),
        (["tags="], "tags", []),
        (["sizes=3"], "sizes", [3]),
        (['point={"x": 1}'], "point", {"x": 1, "y": 0}),
        (["point.x=1", "point.y=2.5"], "point", {"x": 1, "y": 2.5}),
        (["prices.Milk=2"], "prices", {"Milk": 2}),
    ],
)
def test_a_value_is_read_by_its_fields_type(adsum, words, field, value):
    status, out, err = adsum("ask", "lab", "fill", *words, "--json")
    assert (status, err) == (0, "")
    assert json.loads(out)[field] == value


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["lab", "say", "text="], "lab refused: nothing to say"),
        (["lab", "fill", "count=abc"], "count"),
        (["lab", "fill", "cuont=1"], "cuont"),
        (["lab", "fill", "count=1", "count=2"], "count is given twice"),
        (["lab", "fill", "Ada"], "expected key=value"),
        (["lab", "fill", "tags=[oops"], "not valid JSON"),
        (["lab", "fill", "tags=" + "[" * 5000 + "]" * 5000], "nested"),
        (["lab", "digest", "data=@no-such-file"], "no-such-file: No such file"),
        (["lab", "dance"], "accepted: request fill"),
        (["lab", "crash"], "lab failed"),
        (["greter", "greet"], "did you mean 'greeter'"),
        (["tally-keeper", "add", "--timeout", "0"], "timeout must be"),
    ],
)
def test_anything_but_inform_is_one_line_and_status_1(adsum, words, said):
    status, out, err = adsum("ask", *words)
    assert (status, out) == (1, "")
    assert said in err and "\n" not in err


def test_a_file_goes_as_bytes_whatever_its_size(adsum, tmp_path):
    data = random.Random(1).randbytes(5_000_001)
    (tmp_path / "data").write_bytes(data)
    _, out, _ = adsum("ask", "lab", "digest", f"data=@{tmp_path / 'data'}")
    assert out.strip() == hashlib.sha256(data).hexdigest()


def test_a_file_over_the_limit_is_not_read(adsum, tmp_path):
    with open(tmp_path / "sparse", "wb") as file:
        file.truncate((1 << 30) + 1)
    assert "1 GiB" in adsum("ask", "lab", "digest", f"data=@{tmp_path / 'sparse'}")[2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_goes_as_text_or_json_to_other_fields(adsum, tmp_path, encoding):
    (tmp_path / "text").write_text("déjà", encoding)
    (tmp_path / "point").write_text('{"x": 4}\n', encoding)
    (tmp_path / "tags").write_text("a, b\r\nc\r\n", encoding)
    words = [f"{name}=@{tmp_path / name}" for name in ("text", "point", "tags")]
    form = json.loads(adsum("ask", "lab", "fill", *words, "--json")[1])
    assert (form["text"], form["point"]["x"], form["tags"]) == ("déjà", 4, ["a, b", "c"])


@pytest.mark.parametrize(
    ("saved", "items"), [("Smith, Jo\n", ["Smith, Jo"]), ("\na\r\n\r\n \r\nb\r\n", ["a", "b"])]
)
def test_a_list_in_a_file_has_an_item_on_each_line_that_is_not_empty(adsum, tmp_path, saved, items):
    (tmp_path / "tags").write_text(saved, newline="")
    _, out, _ = adsum("ask", "lab", "fill", f"tags=@{tmp_path / 'tags'}", "--json")
    assert json.loads(out)["tags"] == items


def test_a_file_that_is_not_text_goes_as_bytes_to_a_field_that_takes_both(adsum, tmp_path):
    for saved, kind in ((b"AAEC", "str"), (b"\x80\0", "bytes")):
        (tmp_path / "file").write_bytes(saved)
        assert adsum("ask", "bard", "classify", f"data=@{tmp_path / 'file'}")[1] == f"{kind}\n"


def test_the_act_is_the_one_in_the_manual(adsum):
    assert adsum("ask", "tally-keeper", "at-least", "total=-1")[1] == "true\n"
    assert adsum("ask", "tally-keeper", "total")[1].strip().isdigit()
    assert adsum("ask", "tally-keeper", "count-to", "last=3") == (0, "1\n2\n3\n", "")


def test_a_list_of_concepts_is_a_table(adsum):
    assert adsum("ask", "lab", "points", "count=2")[1] == "x    y\n0  0\n1  0.5\n"
    assert len(json.loads(adsum("ask", "lab", "points", "count=60000", "--json")[1])) == 60000


def test_columns_line_up_with_wide_letters():
    assert render([{"a": "漢字", "b": 1}, {"a": "x", "b": 20}]) == "a      b\n漢字   1\nx     20"


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_text_from_an_agent_cannot_act_on_the_terminal(adsum, flags):
    text = "[bold]a\x1b]0;title\x07\x9b2J\rb\u202e"
    out = adsum("ask", "lab", "say", f"text={text}", *flags)[1]
    assert out.rstrip("\n").isprintable() and "[bold]a" in out
    assert not flags or json.loads(out) == text


def test_ctrl_c_cancels_the_request(running):
    before = running.ask("lab", "naps")
    with subprocess.Popen(
        [*ADSUM, "ask", "lab", "nap"], env=running.env, stderr=subprocess.PIPE, text=True
    ) as asking:
        running.ask("lab", "naps", {"begun": before + 1})
        asking.send_signal(signal.SIGINT)
        assert "Traceback" not in asking.stderr.read()
    assert asking.returncode == 130
    running.ask("lab", "naps", {"cancelled": before + 1})


@pytest.mark.parametrize(
    "command",
    [["ask", "greeter", "greet", "name=Ada"], ["ps"], ["send", "(inform :receiver nobody)"]],
)
def test_one_shot_commands_load_no_heavy_library(running, command):
    python = [sys.executable, "-X", "importtime", *ADSUM[1:], *command]
    report = subprocess.run(python, env=running.env, capture_output=True, text=True).stderr
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in report.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"aiohttp", "pydantic", "pydantic_core", "numpy", "rich", "asyncio"}


def test_pages_are_joined_unless_a_size_is_given(adsum):
    def recited(*words):
        result = json.loads(adsum("ask", "--json", "bard", *words)[1])
        return result["verses"], result["next"]

    assert recited("recite") == ([0, 1, 2, 3, 4], None)
    assert recited("recite", "page-size=3") == ([0, 1, 2], "3")
    assert recited("next-page", "cursor=1") == ([1, 2], "3")
