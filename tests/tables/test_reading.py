import csv
import gzip
import io
import subprocess
import sys
from datetime import UTC, datetime

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from adsum_miners import itemsets, read_baskets
from adsum_miners.tables import TableError, delimited, read_table, source
from adsum_miners.tables import table as table_module

CLEAN = 'item,price,sold\ntea,2.5,2024-01-31\n"milk, whole",1234.75,2024-02-01\n'


@pytest.fixture(params=["small", "large"])
def size(request, monkeypatch):
    monkeypatch.setattr(delimited, "is_large", lambda data: request.param == "large")


def workbook(*sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return file.getvalue()


def parquet(text):
    file = io.BytesIO()
    pl.read_csv(text.encode(), try_parse_dates=True).write_parquet(file)
    return file.getvalue()


FORMS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old-mac": CLEAN.replace("\n", "\r"),
    "title": "Prices, March\n\n" + CLEAN,
    "padded-title": "Prices,,\n,,\n" + CLEAN + ",,\n\n",
    "total": CLEAN + "Total,1237.25,\n",
    "trailing-separator": CLEAN.replace("\n", ",\n"),
    "german": "sep=;\nITEM;Price;Sold\ntea;2,5;31.01.2024\nmilk, whole;1.234,75 €;01.02.2024\n",
    "american": 'Item, Price, Sold\ntea, $2.50, 1/31/24\n"milk, whole", "1,234.75", 2/1/24\n',
    "tabs": "item\tprice\tsold\ntea\t2.5\t31 Jan 2024\nmilk, whole\t1 234.75\tFeb 1st, 2024\n",
    "pipes": "item|price|sold\n\ntea|2.5|2024/01/31\nmilk, whole|1234.75|1-Feb-24",
    "jsonl": '{"item":"tea","price":2.5,"sold":"2024-01-31"}\n\n'
    '{"sold":1706745600,"item":"milk, whole","price":"1234.75"}\n',
    "gzip": gzip.compress(CLEAN.encode()),
    "parquet": parquet(CLEAN),
    "xlsx": workbook(
        [
            ["Prices"],
            [],
            ["Item", "Price", "Sold"],
            ["tea", 2.5, datetime(2024, 1, 31)],
            ["milk, whole", 1234.75, datetime(2024, 2, 1)],
        ]
    ),
}


@pytest.mark.parametrize("required", [[], ["item", ("cost", "price")]])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(form, required, size):
    data = FORMS[form]
    table = read_table(data if isinstance(data, bytes) else data.encode(), required)
    assert [name.lower() for name in table.names] == ["item", "price", "sold"]
    assert table.text("item") == ["tea", "milk, whole"]
    positions, texts = table.distinct("item")
    assert (list(positions), texts) == ([0, 1], ["tea", "milk, whole"])
    assert table.numbers("price") == [2.5, 1234.75]
    assert table.dates("sold") == [datetime(2024, m, d, tzinfo=UTC) for m, d in [(1, 31), (2, 1)]]


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-01-31T14:30:00Z",
        "2024-01-31 15:30+01:00",
        "Wed, 31 Jan 2024 09:30:00 EST",
        "Wed, 31 Jan 2024 09:30:00 -0500",
        "January 31, 2024 at 2:30 PM",
        "31-JAN-2024 14:30:00.00",
        "31/01/2024 14:30",
        "1706711400000",
    ],
)
def test_times(spelling):
    table = read_table(f"id\twhen\n1\t{spelling}\n".encode())
    assert table.dates("when") == [datetime(2024, 1, 31, 14, 30, tzinfo=UTC)]


@pytest.mark.parametrize(
    ("text", "read", "message"),
    [
        ("a,b\n\n1,01/02/2024\n", "dates", "line 3, column 'b': '01/02/2024' could have the day"),
        ("a,b\n1,31/02/2024\n", "dates", "line 2, column 'b': '31/02/2024' is no date"),
        ("a;b\n1;1.234\n", "numbers", "line 2, column 'b': '1.234' could be 1.234 or 1234"),
        ("a;b\n1;1.5\n2;2,5\n", "numbers", "line 3, column 'b': '2,5' has another decimal mark"),
        ("a,b\n1,2\n3,abc\n", "numbers", "line 3, column 'b': 'abc' is no number"),
        ("a,b\n1,2\n1,2\n3,4,5\n", "text", "line 4: 3 cells in a table of 2 columns"),
        ('a,b\n1,2\n3,"4\n5,6\n', "text", "line 3: a quotation mark"),
        ("a,c\n1,2\n", "text", "no column 'b'; its columns are 'a', 'c'"),
        ("b,b\n1,2\n", "text", "two columns named 'b'"),
        ('{"b": 1}\n{"b": \n', "text", "line 2: bad JSON"),
        ("", "text", "is empty"),
    ],
)
def test_errors_name_the_cause(text, read, message, size):
    with pytest.raises(TableError, match=message):
        getattr(read_table(text.encode(), ["b"]), read)("b")


def test_other_encodings_and_damaged_files_are_refused(monkeypatch):
    with pytest.raises(TableError, match="line 2: not UTF-8"):
        read_table("a\ncafé".encode("cp1252"))
    for damaged in (FORMS["gzip"][:-9], FORMS["xlsx"][:200], b"PAR1 nonsense PAR1"):
        with pytest.raises(TableError, match=r"damaged|cannot be read"):
            read_table(damaged)
    monkeypatch.setattr(source, "MAX_UNPACKED", 10)
    with pytest.raises(TableError, match="unpacks to more"):
        read_table(FORMS["gzip"])


def test_a_last_row_that_is_only_called_total_stays(size):
    assert len(read_table(b"brand,price\nAlpro,2\nDanone,3\nTotal,4\n")) == 3


def test_a_late_byte_that_is_not_utf8_is_refused(size):
    with pytest.raises(TableError, match="line 40002: not UTF-8"):
        read_table(b"a,b\n" + b"1,2\n" * 40_000 + b"1,\xe9\n")


def test_a_stray_cell_far_away_does_not_exhaust_the_memory():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "item")
        sheet.write("XFD1048576", "oops")
    with pytest.raises(TableError, match="spans more than 50,000,000 cells"):
        read_table(file.getvalue())


def test_spaces_and_gaps_make_no_other_value(size):
    positions, texts = read_table(b"a,b\n1,x\n2, x \n3,\n4, \n").distinct("b")
    assert (list(positions), texts) == ([0, 0, 1, 1], ["x", ""])


def test_missing_values(size):
    table = read_table(b"a,b\n1,NA\n2\n3,5%\n")
    assert table.numbers("b") == [None, None, 0.05]
    with pytest.raises(TableError, match="line 2"):
        table.numbers("b", required=True)


def test_a_file_without_a_header(size):
    table = read_table(b"5.1,3.5,setosa\n4.9,3.0,setosa\n", header=None)
    assert (table.names, table.numbers("1")) == (["1", "2", "3"], [5.1, 4.9])


def test_quotes_are_plain_text_in_a_tsv_that_does_not_quote(size):
    table = read_table(b'id\ttext\n1\t"Good" he said\n2\t"open\n3\tend\n')
    assert table.text("text") == ['"Good" he said', '"open', "end"]


def test_the_sheet_with_the_wanted_columns_is_read():
    table = read_table(workbook([["Notes"]], [], [["a", "b"], [], [1, "x"]]), ["b"])
    assert table.records() == [{"a": "1", "b": "x"}]
    assert table.where(0) == "the file, line 3"


@settings(deadline=None)
@given(st.lists(st.lists(st.text('ab ,;"\né', max_size=4), min_size=3, max_size=3), max_size=6))
def test_scanning_and_the_csv_module_agree(rows):
    file = io.StringIO()
    csv.writer(file).writerows([["x", "y", "z"], *rows])
    stripped = [[cell.strip() for cell in row] for row in rows]
    for large in (False, True):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(delimited, "is_large", lambda data, large=large: large)
            table = read_table(file.getvalue().encode(), ["x", "y"])
        assert [list(row.values()) for row in table.records()] == list(filter(any, stripped))


def test_a_small_table_needs_neither_polars_nor_numpy():
    script = (
        "import sys; from adsum_miners.tables import *\n"
        "table = read_table(b'a,b\\n1,2024-01-31'); table.numbers('a'); table.dates('b')\n"
        "write_table(table.records(), 'csv')\n"
        "assert not {'polars', 'numpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@settings(deadline=None, max_examples=300)
@given(st.text('ab0123456789é,,," \n\n\r', max_size=120))
def test_scanning_reads_any_text_as_the_csv_module_does(body):
    def read(large):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(delimited, "is_large", lambda data: large)
            try:
                return read_table(f"Shop\r\rx,y,z\n{body}".encode(), ["x"], separator=",").records()
            except TableError as error:
                return str(error)

    assert read(True) == read(False)


def test_a_byte_that_is_not_utf_8_is_found_far_down_a_large_table():
    data = b"a,b\n" + "é,1\n".encode() * 500_000 + b"\xe9,2\n"
    with pytest.raises(TableError, match="line 500002: not UTF-8"):
        read_table(data)


def test_a_header_of_many_columns_is_matched_in_linear_time(monkeypatch):
    names, keys, original = [f"Item {n}" for n in range(500)], [], table_module._key
    monkeypatch.setattr(table_module, "_key", lambda name: keys.append(name) or original(name))
    table = read_table("\n".join([",".join(names), *[",".join("0" * 500)] * 20]).encode(), names)
    assert table.names == names
    assert len(keys) < 10 * len(names)


@pytest.mark.parametrize("rows", [0, 4])
@pytest.mark.parametrize(
    "column",
    [
        pl.Series([" a", None, "a", ""]),
        pl.Series(["a", None, "b", "a"], dtype=pl.Categorical),
        pl.Series(["a", None, "b", "a"], dtype=pl.Enum(["b", "a"])),
        pl.Series([1.0, None, float("nan"), 2.5]),
        pl.Series([True, None, False, True]),
        pl.Series([1, None, 2, 1]).cast(pl.Date),
        pl.Series([1, None, 2, 1]).cast(pl.Datetime("ns", "UTC")),
        pl.Series([1, None, 2, 1]).cast(pl.Decimal(5, 2)),
        pl.Series([b"a", None, b"b", b"a"]),
        pl.Series([[1], None, [], [1]]),
        pl.Series([None] * 4),
    ],
    ids=lambda column: str(column.dtype),
)
def test_the_different_texts_of_any_parquet_column(column, rows):
    file = io.BytesIO()
    pl.DataFrame({"x": column[:rows]}).write_parquet(file)
    table = read_table(file.getvalue())
    places, texts = table.distinct("x")
    assert [texts[place] for place in places] == table.text("x")
    assert len(set(texts)) == len(texts)


def test_a_markdown_fence_is_not_data():
    fenced, clean = b"```csv\nmilk,tea\n1,0\n1,1\n```\n", b"milk,tea\n1,0\n1,1\n"
    assert list(read_table(fenced).records()) == list(read_table(clean).records())
    assert list(itemsets(read_baskets(fenced), 0.5)) == list(itemsets(read_baskets(clean), 0.5))
