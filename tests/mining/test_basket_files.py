import gzip
import io
import json

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from adsum_miners.files import read_baskets, read_prices, read_records, read_taxonomy, rows
from adsum_miners.tables import TableError
from tests.tables.test_reading import workbook

BASKETS = [["whole milk", "tea"], ["tea"], ["jam", "tea", "whole milk"], ["jam"]]
PLAIN = "whole milk,tea\ntea\njam,tea,whole milk\njam\n"
PAIRS = [(number, item) for number, basket in enumerate(BASKETS, 101) for item in basket]
LONG = "".join(f"{number},{item}\n" for number, item in PAIRS)
ONE_HOT = "whole milk,tea,jam\n1,1,0\n0,1,0\n1,1,1\n0,0,1\n"


def parquet(**columns):
    file = io.BytesIO()
    pl.DataFrame(columns).write_parquet(file)
    return file.getvalue()


def read(data, **options):
    baskets = read_baskets(data if isinstance(data, bytes) else data.encode(), **options)
    return [set(basket) for basket in baskets.tolist()]


FORMS = {
    "plain": PLAIN,
    "gzip": gzip.compress(PLAIN.encode()),
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "old-mac": PLAIN.replace("\n", "\r"),
    "semicolons": "sep=;\n" + PLAIN.replace(",", ";"),
    "title": "March sales,,\r\n,,\r\n" + PLAIN,
    "comments": "# Exported today\n# By hand, twice\n" + PLAIN,
    "heading": "Items\n" + PLAIN,
    "tabs": PLAIN.replace(",", "\t").strip(),
    "untidy": "\nwhole milk , tea,\n,,\n tea,tea, \n \njam,tea,whole milk\n,jam,\n",
    "quoted": '"whole milk","tea"\n"tea",""\n\njam, "tea",whole milk\n"jam"\n',
    "numbered-header": "Sales\nItem 1,Item 2,Item 3\n" + PLAIN,
    "counted": "Item(s),Item 1,Item 2,Item 3\n2,whole milk,tea\n1,tea\n3,jam,tea,whole milk\n1,jam",
    "keyed": "TID,Items\nT1,whole milk,tea\nT2,tea\nT3,jam,tea,whole milk\nT4,jam\n",
    "list-column": 'id,items\n1,"whole milk, tea"\n2,tea\n3,"jam, tea, whole milk"\n4,jam\n',
    "python-lists": pl.DataFrame({"Items": list(map(str, BASKETS))}).write_csv(),
    "long": "Order ID,Product\n" + LONG,
    "long-titled": "March sales\n\nINVOICE_NO;Ware\n" + LONG.replace(",", ";"),
    "long-wider": "Country,Invoice,Item\n" + "".join(f"UK,{n},{item}\n" for n, item in PAIRS),
    "one-hot": ONE_HOT,
    "one-hot-titled": "Sales,,\n" + ONE_HOT,
    "one-hot-words": ONE_HOT.replace("1", "True").replace("0", "False"),
    "one-hot-marks": ONE_HOT.replace("1", "x").replace("0", ""),
    "quantities": ",whole milk,tea,jam\n0,3,1,\n1,0,2,0\n2,1,1.5,1\n3,,,1\n",
    "json": json.dumps(BASKETS, indent=1),
    "jsonl": "\n".join(map(json.dumps, BASKETS)),
    "jsonl-objects": "\n".join(json.dumps({"items": basket}) for basket in BASKETS),
    "xlsx": workbook(BASKETS),
    "xlsx-long": workbook([["Sales"], [], ["Basket", "Item"], *PAIRS]),
    "parquet-lists": parquet(bought=BASKETS),
    "parquet-long": parquet(basket=[n for n, _ in PAIRS], item=[item for _, item in PAIRS]),
    "parquet-one-hot": parquet(**{item: [item in b for b in BASKETS] for item in BASKETS[2]}),
    "spmf-names": "@CONVERTED\n@ITEM=1=whole milk\n@ITEM=2=tea\n@ITEM=3=jam\n1 2\n2\n3 2 1\n3\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_baskets(form):
    assert read(FORMS[form]) == list(map(set, BASKETS))


@pytest.mark.parametrize(
    ("text", "baskets"),
    [
        ("1 3  4 \n2\t3 5\n", ["134", "235"]),
        ("# letters\nA C D\nB C E\n", ["ACD", "BCE"]),
        ("1,2\n1,3\n2,3\n", ["12", "13", "23"]),
        ("a,b\nx,y\nx,y\n", ["ab", "xy", "xy"]),
        ("a,b\na,\nb,\n", ["ab", "a", "b"]),
        ("a,b\n3,1\n0,1\n0,0\n", ["ab", "b", ""]),
        ("1,0,1\n0,1,1\n", ["13", "23"]),
        ("7,8,9\n1,0,1\n0,1,1\n", ["79", "89"]),
        ("3 5:9:4 5\n3:1:1\n", ["35", "3"]),
        ("1(0.5) 2(0.4)\n2(1.0)\n", ["12", "2"]),
        ("item1,item2\nitem1,item3\n", [["item1", "item2"], ["item1", "item3"]]),
        ("a b\n\na b,c\n", [["a b"], ["a b", "c"]]),
        ("a,b\na,NaN\nb,NaN\n", ["ab", "a", "b"]),
        ("", []),
    ],
)
def test_small_files(text, baskets):
    assert read(text) == list(map(set, baskets))


def test_columns_are_named_in_any_case_or_by_number():
    expected = list(map(set, BASKETS))
    assert read("Title\nBon,Ware\n" + LONG, basket="bon", item="WARE") == expected
    assert read(LONG, basket="1", item="2") == expected


def test_a_basket_may_take_two_columns():
    text = "Member,Date,Item\n1,mon,a\n1,tue,b\n2,mon,c\n1,mon,d\n"
    assert read(text, basket=["member", "date"]) == [{"a", "d"}, {"b"}, {"c"}]
    with pytest.raises(TableError, match="is a basket all that a 'Member' ever had"):
        read(text)


def test_attributes_become_items():
    text = "colour,size\nred,big\nred,?\n"
    assert read(text, layout="attributes") == [{"colour=red", "size=big"}, {"colour=red"}]


def test_a_row_without_a_basket_is_refused_unless_skipped():
    text = "basket,item\n1,a\n,b\n1,c\n"
    with pytest.raises(TableError, match="line 3: 'b' has no 'basket'"):
        read(text)
    assert read(text, skip_incomplete=True) == [{"a", "c"}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Bon,Ware\n" + LONG, "looks like a table with a row for each item"),
        (ONE_HOT.replace("0,1,0", "0,#REF!,0"), "line 3, column 'tea': '#REF!' is no number"),
        ("whole milk\ngreen tea\n", "one item or several"),
        ("1 -1 2 -1 -2\n", "line 1: '-2' ends a sequence"),
        ("a,b\n\n" + 'c,"d\n', "line 3: a quotation mark"),
        ("a,b\ncafé".encode("cp1252"), "line 2: not UTF-8"),
        ('[["a"], [["b"]]]', "row 2: a basket must be a list of items"),
    ],
)
def test_unclear_files_are_refused(text, message):
    with pytest.raises(TableError, match=message):
        read(text)


@settings(deadline=None, max_examples=300)
@given(st.text('abé0123456789,,"  \t\n\r', max_size=150), st.sampled_from(", \t"))
def test_compiled_splitting_agrees_with_the_csv_module(text, separator):
    def split(compiled_from):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(rows, "COMPILED_FROM", compiled_from)
            try:
                found = rows.split(text.encode(), "shop.csv", separator)
            except TableError as error:
                return str(error)
        cells = np.split(found.codes, found.offsets[1:-1])[: len(found)]
        return [[found.labels[code] for code in row if code >= 0] for row in cells]

    assert split(-1) == split(10**9)


def test_a_lone_basket_above_empty_lines_is_no_title():
    assert read("green tea\n\n\n", separator=",") == [{"green tea"}]


def test_more_items_than_the_first_hash_table_holds():
    names = [f"product-{number}" for number in range(70_000)]
    assert read("\n".join(f"{name},tea" for name in names), layout="baskets") == [
        {name, "tea"} for name in names
    ]


def test_prices_and_taxonomies():
    assert read_prices(b"tea;1,5\njam;2\n") == {"tea": 1.5, "jam": 2}
    assert read_prices(b"Shelf,Product,Price\n4,tea,1.5\n") == {"tea": 1.5}
    assert read_taxonomy(b"item,aisle,floor\ntea,drinks,food\n") == {"tea": ("drinks", "food")}
    with pytest.raises(TableError, match=r"line 3: 'tea' has both 1\.0 and 2\.0"):
        read_prices(b"item,price\ntea,1\ntea,2\n")


def test_records_with_and_without_a_header():
    assert read_records(b"play wind\nno 1,5\nyes ?\n".replace(b",", b".")).columns() == {
        "play": ["no", "yes"],
        "wind": [1.5, None],
    }
    assert read_records(b"p,x\ne,x\np,y\n").columns() == {
        "column1": ["p", "e", "p"],
        "column2": ["x", "x", "y"],
    }
    assert read_records(b"AGE,x\n1,2\n", like=["age"]).names == ["age", "x"]


@pytest.mark.parametrize("name", ["groceries.csv", "retail.dat", "chess.dat"])
def test_public_files(data, name):
    lines = (data / "mining" / name).read_text().splitlines()
    separator = "," if name.endswith("csv") else None
    expected = [{cell.strip() for cell in line.split(separator)} for line in lines]
    assert read((data / "mining" / name).read_bytes()) == expected


def test_spellings_of_a_name_are_one_item_but_those_of_a_code_are_not():
    text = "Tea,whole\u00a0milk,M,85a\ntea,whole milk,m,85A\ntea,Whole  Milk,cafe\u0301\n"
    assert read(text + "whole milk,caf\u00e9,caf\u00e9\n") == [
        {"tea", "whole milk", "M", "85a"},
        {"tea", "whole milk", "m", "85A"},
        {"tea", "whole milk", "café"},
        {"whole milk", "café"},
    ]


def test_prices_and_taxonomies_may_end_with_the_item():
    assert read_prices(b"Price,Ware\n1.5,tea\n") == read_prices(b"EUR,item\n1.5,tea\n")
    assert read_prices(b"Price,Ware\n1.5,tea\n") == {"tea": 1.5}
    upside_down = b"floor,aisle,item\nfood,drinks,tea\nfood,jars,jam\n"
    assert read_taxonomy(upside_down) == {"tea": ("drinks", "food"), "jam": ("jars", "food")}


def test_a_sheet_of_notes_before_the_baskets_is_passed_over(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "shop.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["Read me", "Exported on Monday"])
        book.add_worksheet().write_row(0, 0, ["tea", "jam"])
    assert read_baskets(tmp_path / "shop.xlsx").labels == ["tea", "jam"]
