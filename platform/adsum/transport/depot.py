"""Parcels from one leaf that a hub keeps for another."""

from adsum.transport.frames import Parcel

_LIMIT = 256 << 20


def size_of(parcel: Parcel) -> int:
    return sum(len(mail.data or b"") + 200 for mail in parcel.mails) + 200


class Depot:
    """A parcel that does not fit is dropped: its origin keeps it until it is acknowledged."""

    def __init__(self) -> None:
        self._kept: dict[str, dict[str, list[Parcel]]] = {}
        self._size = 0

    def keep(self, name: str, parcel: Parcel) -> None:
        if not parcel.mails:
            return
        kept = self._kept.setdefault(name, {}).setdefault(parcel.origin, [])
        if not parcel.after:  # the origin is sending everything again
            self._size -= sum(map(size_of, kept))
            kept.clear()
        if self._size < _LIMIT:
            kept.append(parcel)
            self._size += size_of(parcel)

    def take(self, name: str) -> list[Parcel]:
        parcels = [parcel for kept in self._kept.pop(name, {}).values() for parcel in kept]
        self._size -= sum(map(size_of, parcels))
        return parcels
