"""What a caller may say about a file, and the column names that need no saying."""

from collections.abc import Sequence
from typing import Literal, TypedDict

Layout = Literal["baskets", "long", "one-hot", "attributes"]


class Options(TypedDict, total=False):
    """All are optional. A column is named as in the header, or by its number if there is none."""

    layout: Layout | None
    separator: str | None
    basket: str | Sequence[str] | None
    """The column, or columns, that tell one basket or sequence from another."""
    item: str | None
    time: str | None
    quantity: str | None
    profit: str | None
    probability: str | None
    skip_incomplete: bool
    """Leave out the rows that name no basket, rather than refusing the file."""
    name: str | None
    """What errors call the file."""


def _keys(words: str) -> tuple[str, ...]:
    endings = ("id", "no", "nr", "num", "number", "code", "key", "")
    return tuple(word + ending for word in words.split() for ending in endings)


BASKET = (*_keys("basket transaction invoice order receipt cart ticket bill session"), "tid", "txn")
OWNER = (*_keys("sequence customer member user client visitor patient"), "sid", "cid")
ROW_NUMBER = ("id", "index", "row", "unnamed: 0", "#")
ITEM_LIST = ("items", "products", "itemset", "item list", "articles")
ITEM = (
    *("item", "product", "article", "stock code", "sku", "item name", "product name"),
    *("item description", *_keys("item product article"), "description", "page", *ITEM_LIST),
)
TIME = (
    *("time", "timestamp", "date time", "date", "invoice date", "order date", "purchase date"),
    *("transaction time", "transaction date", "day", "eid", "event id", "step", "position"),
)
QUANTITY = ("quantity", "qty", "units", "count")
PROFIT = ("profit", "unit profit", "margin", "price", "unit price")
UTILITY = ("utility",)
PROBABILITY = ("probability", "prob", "p", "likelihood", "confidence")
