import io
import json

import numpy as np
import polars as pl
import pytest

from adsum_miners.tables import TableError, write_table

ROWS = [
    {"items": ["=1+1", "tea"], "note": "@home", "count": -2, "lift": 1.5},
    {"items": ["milk"], "note": "a\x1b[2Jb", "count": 10, "lift": float("inf")},
]


@pytest.fixture(params=[list, pl.DataFrame])
def rows(request):
    return request.param(ROWS)


def test_csv_holds_no_formula(rows, tmp_path):
    write_table(rows, output=tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        "items,note,count,lift",
        "\"'=1+1, tea\",'@home,-2,1.5",
        "milk,a\x1b[2Jb,10,inf",
    ]


def test_jsonl_is_strict_json(rows, capfd):
    write_table(rows, "jsonl")
    written = list(map(json.loads, capfd.readouterr().out.splitlines()))
    assert written == [ROWS[0], ROWS[1] | {"lift": None}]


def test_parquet_keeps_values(rows, tmp_path):
    write_table(rows, output=tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").to_dicts() == ROWS


def test_the_terminal_table_is_aligned_and_holds_no_control_codes(rows, capsys):
    write_table(rows, columns=["note", "count"])
    assert capsys.readouterr().out.splitlines() == [
        "note       count",
        "@home         -2",
        "a\\x1b[2Jb     10",
    ]


def test_an_empty_result_keeps_its_header(capsys):
    write_table([], "csv", columns=["a", "b"])
    assert capsys.readouterr().out == "a,b\n"


def test_a_suffix_that_cannot_be_written_is_refused(tmp_path):
    with pytest.raises(TableError, match=r"cannot write \.xlsx"):
        write_table(ROWS, output=tmp_path / "out.xlsx")


@pytest.mark.parametrize("format", ["table", "jsonl", "csv"])
def test_standard_output_is_utf_8_whatever_the_locale(format, monkeypatch):
    monkeypatch.setattr("sys.stdout", stdout := io.TextIOWrapper(io.BytesIO(), "ascii"))
    write_table([{"item": "café"}], format)
    stdout.flush()
    assert "café".encode() in stdout.buffer.getvalue()


def test_numpy_numbers_stay_numbers_in_json(capsys):
    write_table([{"a": np.float64(0.5), "b": np.int32(2), "c": np.float64("inf")}], "jsonl")
    assert capsys.readouterr().out == '{"a":0.5,"b":2,"c":null}\n'
