"""An agent's keyed storage, whose changes commit or are undone with the turn."""

from collections.abc import Callable, Iterator, MutableMapping
from typing import Any, overload

from adsum.kernel.errors import ReadOnlyError
from adsum.kernel.frozen import freeze
from adsum.kernel.isolation import immutable
from adsum.kernel.values import Codec, codec_for

Rows = dict[str, bytes]
Edits = dict[str, bytes | None]

_GONE: Any = object()


class Table[V](MutableMapping[str, V]):
    """A mapping with text keys. A value that a turn reads and changes in place is saved too."""

    def __init__(self, store: Store, name: str, rows: Rows, codec: Codec) -> None:
        self.rows = rows
        self._store = store
        self._name = name
        self._codec = codec
        self._open: dict[str, Any] = {}
        """The values that this turn has read or written."""
        self._growth = 0

    def _opened(self) -> dict[str, Any]:
        if not self._store.in_turn():
            raise ReadOnlyError
        self._store.touched[self._name] = self
        return self._open

    def __getitem__(self, key: str) -> V:
        value: V
        if not self._store.in_turn():
            value = freeze(self._codec.load(self.rows[key]))
        elif key in self._open:
            value = self._open[key]
            if value is _GONE:
                raise KeyError(key)
        else:
            value = self._codec.load(self.rows[key])
            if not immutable(type(value)):
                self._opened()[key] = value
        return value

    def __setitem__(self, key: str, value: V) -> None:
        if not isinstance(key, str):
            raise TypeError(f"a key in the store is a str, not {type(key).__name__}")
        opened = self._opened()
        self._growth += key not in self
        opened[str(key)] = value

    def __delitem__(self, key: str) -> None:
        opened = self._opened()
        if key not in self:
            raise KeyError(key)
        self._growth -= 1
        opened[str(key)] = _GONE

    def __contains__(self, key: object) -> bool:
        if key in self._open and self._store.in_turn():
            return self._open[key] is not _GONE
        return key in self.rows

    def __len__(self) -> int:
        return len(self.rows) + (self._growth if self._store.in_turn() else 0)

    def __iter__(self) -> Iterator[str]:
        if not self._store.in_turn():
            return iter(list(self.rows))
        added = [key for key in self._open if key not in self.rows]
        return (key for keys in (self.rows, added) for key in keys if key in self)

    def clear(self) -> None:
        for key in list(self):
            del self[key]

    def edits(self) -> Edits:
        """What this turn has changed, as bytes; `None` for a deleted key."""
        edits: Edits = {}
        for key, value in self._open.items():
            data = None if value is _GONE else self._codec.dump(value)
            if data != self.rows.get(key):
                if data is not None:
                    self._codec.check(data)
                edits[key] = data
        return edits

    def close(self, edits: Edits) -> None:
        for key, data in edits.items():
            if data is None:
                del self.rows[key]
            else:
                self.rows[key] = data
        self._open = {}
        self._growth = 0


class Store(Table[Any]):
    """A table of JSON-like values, bytes and concepts, and the maker of typed tables."""

    def __init__(self, in_turn: Callable[[], bool]) -> None:
        super().__init__(self, "", {}, codec_for(Any))
        self.in_turn = in_turn
        self.touched: dict[str, Table[Any]] = {}
        self.tables: dict[str, Table[Any]] = {"": self}

    @overload
    def table[V](self, name: str, kind: type[V]) -> Table[V]: ...
    @overload
    def table(self, name: str, kind: Any = Any) -> Table[Any]: ...
    def table(self, name: str, kind: Any = Any) -> Table[Any]:
        """A separate mapping, whose values are validated as `kind`."""
        table = self.tables.get(name)
        if table is None:
            table = self.tables[name] = Table(self, name, {}, codec_for(kind))
        elif kind is not Any:
            table._codec = codec_for(kind)
        return table

    def commit(self) -> dict[str, Edits]:
        """Keep this turn's changes and return them by table. If it raises, nothing is kept."""
        edits = {name: table.edits() for name, table in self.touched.items()}
        while self.touched:
            name, table = self.touched.popitem()
            table.close(edits[name])
        return {name: changed for name, changed in edits.items() if changed}

    def rollback(self) -> None:
        while self.touched:
            self.touched.popitem()[1].close({})
