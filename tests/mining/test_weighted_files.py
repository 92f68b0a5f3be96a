import json

import pytest

from adsum_miners import sequences, uncertain, utility
from adsum_miners.files import read_sequences, read_uncertain, read_utility
from adsum_miners.tables import TableError

SEQUENCES = [[["a"], ["b", "c"]], [["b"], ["a"], ["c"]]]


@pytest.mark.parametrize(
    "text",
    [
        "a -1 b c -1 -2\nb -1 a -1 c -1 -2\n",
        "@ITEM=1=a\n@ITEM=2=b\n@ITEM=3=c\n<0> 1 -1 <4> 2 3 -1 -2\n\n2 -1 1 -1 3 -2",
        "customer,time,item\n1,10,c\n2,9,a\n1,9,a\n1,10,b\n2,1,b\n2,11,c\n",
        "User;Date;Product\nx;1.2.2024;c\nx;31.1.2024;a\nx;1.2.2024;b\n"
        "y;3.1.2024;b\ny;2.2.2024;a\ny;1.3.2024;c\n",
        'sequence,eid,items\n1,1,a\n1,2,"b,c"\n2,1,b\n2,2,a\n2,3,c\n',
        json.dumps(SEQUENCES),
        '["a", ["b", "c"]]\n["b", "a", "c"]\n',
    ],
)
def test_sequences(text):
    found = sequences(read_sequences(text.encode()), min_count=1)
    assert list(found) == list(sequences(SEQUENCES, min_count=1))


@pytest.mark.parametrize(
    "text",
    [
        "a,b,a\nb\n",
        "a b a\nb\n",
        "session,page\n1,a\n2,b\n1,b\n1,a\n",
        '{"items":["a","b","a"]}\n{"items":["b"]}',
    ],
)
def test_sequences_of_single_items(text):
    found = sequences(read_sequences(text.encode()), min_count=1)
    assert list(found) == list(sequences([["a", "b", "a"], ["b"]], min_count=1))


@pytest.mark.parametrize(
    "text",
    [
        "a(0.5) b(0.4)\nb(1)\n",
        "a (0,5);b (0,4)\nb (1)\n",
        "a:0.5,b:0.4\nb:1\n",
        "a,b\n0.5,0.4\n,1\n",
        "Basket;Item;Probability\n1;a;0,5\n2;b;100%\n1;b;0,4\n",
        '{"a": 0.5, "b": 0.4}\n{"b": 1}\n',
    ],
)
def test_probabilities(text):
    found = uncertain(read_uncertain(text.encode()), min_count=0.1)
    assert {row.items: row.expected_support for row in found} == pytest.approx(
        {("a",): 0.5, ("b",): 1.4, ("a", "b"): 0.2}
    )


@pytest.mark.parametrize(
    "text",
    [
        "a b:10:4 6\nb:3:3\n",
        "a(4) b(6)\nb(3)\n",
        "a,b\n4,6\n0,3\n",
        "order,item,utility\n1,a,4\n1,b,6\n2,b,3\n",
        "Invoice,Product,Qty,Unit price\n1,a,2,2\n1,b,1,3\n2,b,1,3\n1,b,1,3\n",
    ],
)
def test_utilities(text):
    found = utility(read_utility(text.encode()), min_utility=1)
    assert {row.items: row.utility for row in found} == {("a", "b"): 10, ("b",): 9, ("a",): 4}


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_uncertain, "1(0.5)\n\n2 3(0.1)\n", "line 3: '2' has no probability"),
        (read_uncertain, "1(0.5)\n2(1.5)\n", "line 2: '2' has a probability outside 0 to 1"),
        (read_uncertain, "basket,item\n1,a\n", "no column 'probability'"),
        (read_utility, "1 2:9:4 5\n1 2:4:4\n", "line 2: '1' starts a line that is not like"),
        (read_utility, "1 2:9:4 5\n1:4:x\n", "line 2: 'x' is no number"),
        (read_utility, "a,b\nb\n", "line 1: 'a' has no utility"),
        (read_utility, "basket,item,utility\n1,a,\n", "line 2, column 'utility'"),
        (read_sequences, "1 -1 -2 2 -1 -2\n", "line 1: '-2' must end its line"),
        (read_sequences, "user,date,item\n1,01/02/2024,a\n", "day or the month first"),
    ],
)
def test_errors_name_the_line(read, text, message):
    with pytest.raises(TableError, match=message):
        read(text.encode())
