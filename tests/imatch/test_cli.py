import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from adsum_agents.imatch import cli

SAMPLE = "--people students.csv --items projects.csv"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[2] / "examples/imatch", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def run(command, **files):
    for name, text in files.items():
        Path(name).write_text(text)
    result = CliRunner().invoke(cli.app, f"{command} --format jsonl", catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def placed(command, **files):
    return {row["person"]: row["item"] for row in run(f"assign {command}", **files)}


def test_rank_writes_every_pair_or_the_top(monkeypatch):
    rows = run(f"rank {SAMPLE}")
    assert len({(row["person"], row["item"]) for row in rows}) == len(rows) == 35
    assert list(rows[0]) == ["person", "item", "score"]
    assert run(f"rank {SAMPLE} --top 1") == rows[::5]
    assert run(f"rank {SAMPLE} --top 99") == rows
    explained = run(f"rank {SAMPLE} --explain")
    assert "neural networks" in explained[0].pop("because")
    assert explained[0] == rows[0]
    monkeypatch.setattr(cli, "MANY_ROWS", 0)
    assert run(f"rank {SAMPLE}") == rows


def test_rank_reads_a_sheet_as_people_save_it():
    clean = run("rank --people a --items projects.csv", a="id,text\n007,robots\n007,drones\n")
    messy = "Spring intake\n\nText;ID\r\nrobots;007\r\n;007\r\n\r\ndrones;007\r\n"
    assert run("rank --people a --items projects.csv", a=messy) == clean
    assert clean[0]["person"] == "007"


def test_assign_by_text_honours_capacities_and_conflicts_and_says_why():
    rows = {row["person"]: row for row in run(f"assign {SAMPLE} --conflicts conflicts.csv")}
    assert rows["ben"]["item"] == rows["gus"]["item"] == "checker"
    assert "Shared interests: compilers" in rows["ben"]["reason"]
    assert rows["fay"]["item"] is None
    assert rows["fay"]["reason"].startswith("Left out. markets is a conflict.")


def test_assign_by_choices_in_either_layout():
    items = "id,capacity,choices\nx,1,b; a\ny,1,\n"
    for people in 'id,choices\na,"x, y"\nb,x\n', "ID,Choice 1,Choice 2\na,x,y\nb,x,\n":
        assert placed("--people p --items i", p=people, i=items) == {"a": "y", "b": "x"}
    people = "id,choices,priority\na,x,3.9\nb,x,3.1\n"
    assert placed("--people p --items i", p=people, i="id\nx\n") == {"a": "x", "b": None}


def test_assign_by_scores_for_each_goal():
    files = {"p": "id\na\nb\n", "i": "id\nx\ny\n"}
    files["s"] = "person,item,score\na,x,10\na,y,9\nb,x,8\n"
    command = "--people p --items i --scores s"
    assert placed(command, **files) == {"a": "x", "b": None}
    assert placed(f"{command} --goal total") == {"a": "y", "b": "x"}
    assert len(run(f"assign {command} --capacity 2 --per-person 2")) == 4


@pytest.mark.parametrize(
    "typed",
    [
        "ZOË LEE",
        "zoë lee",
        "Zoe\u0308 Lee",
        "Zoë  Lee",
        "\uff3aoë Lee",
        "Zoë\xa0Lee",
        "Zoë Lee\u200b",
    ],
)
def test_an_id_is_found_however_another_sheet_types_it(typed):
    files = {"p": "id,choices\nZoë Lee,LAB  a; desk\nbo,Lab A; Desk\n", "i": "id\nLab A\nDesk\n"}
    command = "--people p --items i"
    first, second = {"Zoë Lee": "Lab A", "bo": "Desk"}, {"Zoë Lee": "Desk", "bo": "Lab A"}
    assert placed(f"{command} --conflicts c", c=f"person,item\n{typed},lab a\n", **files) == second
    assert placed(command, i=f"id,choices\nLab A,{typed}; BO\nDesk,\n") == first
    scores = f"person,item,score\n{typed},DESK,1\nbo,lab a,1\n"
    assert placed(f"{command} --scores s", s=scores, **files) == second


def test_ids_that_look_the_same_are_one_and_letter_case_can_be_made_to_count():
    command = "rank --people p --items projects.csv --top 1"
    clean = run(command, p="id,text\nZoë Lee,robots\nZoë Lee,weather\n")
    assert run(command, p="id,text\nZoë Lee,robots\nZoe\u0308  Lee,weather\n") == clean
    files = {"p": "id,choices\naB,x\nAb,X\n", "i": "id\nx\nX\n"}
    assert placed("--people p --items i --case-sensitive", **files) == {"aB": "x", "Ab": "X"}


@pytest.mark.parametrize("command", ["rank", "assign --items projects.csv", "groups", "experts AI"])
def test_the_output_never_replaces_an_input(command):
    before = Path("students.csv").read_text()
    with pytest.raises(ValueError, match="overwrite the input"):
        run(f"{command} --people students.csv -o ./students.csv")
    assert Path("students.csv").read_text() == before


def test_a_form_s_export_needs_no_renaming():
    form = "Name,Email,Interests\nAda,ada@example.org,robots\n"
    (row,) = run("rank --people p --items projects.csv --top 1", p=form)
    assert (row["person"], row["item"]) == ("ada@example.org", "rover")


def test_experts_and_groups():
    assert run("experts robotics --people students.csv")[0]["person"] == "dara"
    group = {row["person"]: row["group"] for row in run("groups --people students.csv --size 2")}
    assert group["ada"] == group["eli"] != group["ben"] == group["gus"]


@pytest.mark.parametrize(
    ("command", "bad", "message"),
    [
        ("rank --people bad", "id,bio\na,b\n", "no column 'text'"),
        ("rank --people bad", "id,text\nada,a\nAda,b\n", "line 3: 'Ada' differs from 'ada'"),
        ("rank --people bad", "id,text\n", "has no rows"),
        ("rank --people bad", "id,text\na,\nb,\n", "nothing in its column 'text'"),
        ("assign --people students.csv --items bad", "id,text\nx,y\nnote,\n", "line 3: 'note'"),
        ("rank --people bad", "id,text\na,b\n,c\n", "line 3 has no id"),
        (f"assign {SAMPLE} --conflicts bad", "person,item\nadah,scans\n", "line 2.*mean 'ada'"),
        (
            f"assign {SAMPLE} --scores bad",
            "person,item,score\n" + "ada,scans,1\nada,scans,2\n",
            "second",
        ),
        ("assign --people students.csv --items bad", "id,text,capacity\nx,y,-1\n", "whole number"),
        ("assign --people students.csv --items bad", "id,text,capacity\nx,y,1\nx,z,2\n", "second"),
        (f"assign {SAMPLE} --scores bad", "person,item,score\n", "has no scores"),
        (
            "assign --people bad --items projects.csv",
            "id,choices\na,scan\n",
            "line 2.*mean 'scans'",
        ),
        ("assign --people bad --items projects.csv", "id,name\na,b\n", "'text' or 'choices'"),
        (f"assign {SAMPLE} --place-most", "", "goal 'total'"),
    ],
)
def test_bad_input_is_named(command, bad, message):
    with pytest.raises(ValueError, match=message):
        run(command, bad=bad)


def test_the_command_imports_nothing_heavy_until_it_runs():
    check = "import sys, adsum_agents.imatch.cli; print({'numpy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
