"""The names under which requests and consoles speak."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from adsum.client import Client
from adsum.kernel.errors import SpawnError
from adsum.runtime import Platform
from adsum.web.guard import Denied
from adsum.web.tokens import Holder

_LINGER = 1.0


@dataclass
class _Seat:
    holder: Holder
    client: Client
    users: int = 0
    reading: bool = False
    timer: asyncio.TimerHandle | None = None


class Seats:
    """One client for each name, shared by its holder's requests and kept while any is open."""

    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._seats: dict[str, _Seat] = {}
        self._attaching = asyncio.Lock()

    def name_for(self, holder: Holder, wanted: str | None = None, usual: str | None = None) -> str:
        """A participant's own name. For an operator `wanted`, `usual`, or one for this node."""
        if holder.operator:
            return wanted or usual or f"{holder.name}:{self._platform.node.name}"
        if wanted not in (None, holder.name):
            raise Denied(403, "unauthorised", f"this token can speak only as {holder.name}")
        return holder.name

    @asynccontextmanager
    async def take(
        self, holder: Holder, name: str, *, reading: bool = False
    ) -> AsyncIterator[Client]:
        """The client of a name. One user at a time may be `reading` its mail."""
        seat = self._seats.get(name) or await self._attach(holder, name)
        if seat.holder != holder or (reading and seat.reading):
            raise Denied(409, "name-taken", f"the name {name!r} is taken")
        if seat.timer is not None:
            seat.timer.cancel()
        seat.users += 1
        if reading:
            seat.reading = seat.client._port.listed = True
        try:
            yield seat.client
        finally:
            seat.users -= 1
            if reading:
                seat.reading = seat.client._port.listed = False
            if not seat.users and (reading or seat.client._port.closed):
                self._leave(seat)
            elif not seat.users:  # in a cluster, taking a name costs a round trip
                seat.timer = asyncio.get_running_loop().call_later(_LINGER, self._leave, seat)

    async def _attach(self, holder: Holder, name: str) -> _Seat:
        async with self._attaching:
            if name not in self._seats:
                try:
                    client = await self._platform.attach(
                        name, operator=holder.operator, listed=False
                    )
                except SpawnError as error:
                    raise Denied(409, "name-taken", str(error)) from None
                self._seats[name] = _Seat(holder, client)
        return self._seats[name]

    def _leave(self, seat: _Seat) -> None:
        if seat.timer is not None:
            seat.timer.cancel()
        if self._seats.get(seat.client.name) is seat:
            del self._seats[seat.client.name]
        seat.client.close()

    def close(self, holder: Holder | None = None) -> None:
        """Give up the names of one holder, or of all."""
        for seat in list(self._seats.values()):
            if holder in (None, seat.holder):
                self._leave(seat)
