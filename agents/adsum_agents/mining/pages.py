"""Large results, kept for a while so that their askers can page through them."""

import math
import secrets
from collections import OrderedDict
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from adsum import Refuse
from adsum_ontologies import mining as m

if TYPE_CHECKING:
    from adsum_miners.results import Result

KEPT_FOR = timedelta(minutes=10)
MOST_KEPT = 16

_ROWS: dict[type[m.Page], str] = {m.RulePage: "rules", m.SequencePage: "sequences"}


class Paged(NamedTuple):
    """A result, and how to cut it up."""

    result: Result[Any]
    kind: type[m.Page]
    size: int
    token: str

    @classmethod
    def of(cls, result: Result[Any], kind: type[m.Page], size: int) -> Paged:
        return cls(result, kind, size, secrets.token_hex(12))

    def page(self, start: int = 0, **extra: Any) -> Any:
        end, fields = start + self.size, self.result.fields
        rows = [dict(zip(fields, row, strict=False)) for row in self.result[start:end]]
        if self.kind is m.RulePage:
            for row in rows:
                if math.isinf(row["conviction"]):
                    row["conviction"] = None
        cursor = f"page-{self.token}-{end}" if end < len(self.result) else None
        content = {_ROWS.get(self.kind, "itemsets"): rows, **extra}
        return self.kind.model_validate({"found": len(self.result), "next": cursor, **content})


class Shelf:
    """The results that have further pages, the least recently read first."""

    def __init__(self) -> None:
        self._kept: OrderedDict[str, tuple[Paged, datetime]] = OrderedDict()

    def keep(self, paged: Paged, now: datetime) -> None:
        self._kept[paged.token] = paged, now
        self._kept.move_to_end(paged.token)
        if len(self._kept) > MOST_KEPT:
            self._kept.popitem(last=False)

    def find(self, cursor: str, now: datetime) -> tuple[Paged, int]:
        """The result that a cursor points into, and the row at which its page starts."""
        token, _, start = cursor.removeprefix("page-").partition("-")
        if token not in self._kept or not start.isdecimal() or len(start) > 12:
            raise Refuse("that cursor is unknown or has expired; mine again", code="unknown-cursor")
        paged, _ = self._kept[token]
        self.keep(paged, now)
        return paged, int(start)

    def expire(self, now: datetime) -> None:
        for token, (_, read) in list(self._kept.items()):
            if now - read >= KEPT_FOR:
                del self._kept[token]
