"""The bit-efficient encoding's memory of recent words."""

from collections import OrderedDict


class CodeTable:
    """Words and strings that have passed one way over a link, so that an index can replace them.

    The writer and the reader each keep one of the same size, a power of two from 256 to
    65,536, and must see the same messages in the same order.
    """

    def __init__(self, size: int = 256) -> None:
        if size not in (1 << bits for bits in range(8, 17)):
            raise ValueError("a code table's size is a power of two from 256 to 65,536")
        self.size = size
        self.index_bytes = 1 if size == 256 else 2
        self._entries: OrderedDict[int, bytes] = OrderedDict()  # Least recently used first.
        self._indexes: dict[bytes, int] = {}
        self._free = list(reversed(range(size)))

    def find(self, entry: bytes) -> int | None:
        """An entry's index, if it has one. This counts as a use."""
        index = self._indexes.get(entry)
        if index is not None:
            self._entries.move_to_end(index)
        return index

    def get(self, index: int, *, use: bool = True) -> bytes | None:
        """The entry at an index, if there is one."""
        entry = self._entries.get(index)
        if entry is not None and use:
            self._entries.move_to_end(index)
        return entry

    def add(self, entry: bytes) -> None:
        """Give a new entry the lowest free index. A full table first drops its stalest eighth."""
        if self.find(entry) is not None:
            return
        if not self._free:
            for _ in range(self.size // 8):
                index, stale = self._entries.popitem(last=False)
                del self._indexes[stale]
                self._free.append(index)
            self._free.sort(reverse=True)
        index = self._free.pop()
        self._entries[index], self._indexes[entry] = entry, index
