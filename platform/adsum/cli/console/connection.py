"""The console's end of its link, which it takes up again whenever it drops."""

import asyncio
import contextlib
from collections.abc import Callable

import aiohttp

from adsum.acl import AID, Message
from adsum.acl.errors import MAX_SIZE
from adsum.cli.remote import Declined, Remote
from adsum.web.link import HEARTBEAT, SUBPROTOCOL, Link
from adsum.web.parcels import unwrap

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0
_LEAVING = 2.0


class Connection:
    """`on_gap` is called when the platform no longer has the session, with how many of this
    end's messages it had not confirmed."""

    def __init__(
        self,
        http: aiohttp.ClientSession,
        name: str | None,
        on_message: Callable[[Message], None],
        on_gap: Callable[[int], None],
        on_change: Callable[[bool], None],
    ) -> None:
        self.aid = AID(name or "console")
        self.online = False
        self._http = http
        self._query = {"name": name} if name else {}
        self._on_message, self._on_gap, self._on_change = on_message, on_gap, on_change
        self._link = Link()

    async def open(self) -> None:
        self.remote = remote = Remote()  # a platform that starts again may have a new port
        try:
            self._socket = await self._http.ws_connect(
                f"{remote.url}/ws",
                params=self._query,
                headers=remote.headers,
                ssl=remote.tls or True,
                protocols=(SUBPROTOCOL,),
                heartbeat=HEARTBEAT,
                max_msg_size=MAX_SIZE,
            )
            hello = await self._socket.receive_json()
        except aiohttp.WSServerHandshakeError as error:
            if error.status in (401, 403, 409) and error.headers:
                raise Declined("", error.headers.get("Adsum-Reason", error.message)) from None
            raise OSError(f"{remote.url} answered {error.status}, not with a console") from None
        except (aiohttp.ClientError, TypeError) as error:
            raise OSError(f"no platform answers at {remote.url}: {error}") from None
        self.aid, self.online = AID(hello["name"]), True
        if self._query.get("session", hello["session"]) != hello["session"]:
            lost, self._link = self._link, Link()
            self._on_gap(len(lost.unconfirmed))
        self._query = {"name": self.aid.local, "session": hello["session"]}

    async def run(self) -> None:
        """Carry messages until cancelled, or until the platform refuses this console."""
        while True:
            async with asyncio.TaskGroup() as group:
                delivering = group.create_task(self._deliver())
                await self._link.run(self._socket)
                await asyncio.sleep(0)  # lets what has arrived be shown
                delivering.cancel()
            self.online = False
            self._on_change(False)
            await self._socket.close(code=aiohttp.WSCloseCode.GOING_AWAY)
            pause = _FIRST_PAUSE
            while not self.online:
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)
                with contextlib.suppress(OSError):
                    await self.open()
            self._on_change(True)

    async def _deliver(self) -> None:
        while True:
            self._on_message(unwrap(await self._link.peek())[0])
            self._link.confirm()

    async def send(self, parcel: bytes) -> None:
        """While the link is down, a parcel waits here."""
        if not self.online and not self._link.has_room():
            raise OSError("the link is down, and too much is waiting for it")
        await self._link.until(self._link.has_room)
        self._link.send(parcel)

    async def drain(self) -> int:
        """Give what was sent a moment to be confirmed. Returns how much was not."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LEAVING):
                await self._link.until(lambda: not self._link.unconfirmed)
        return len(self._link.unconfirmed)

    async def close(self) -> None:
        """Give up the name. `run` must have ended."""
        with contextlib.suppress(OSError):
            async with asyncio.timeout(_LEAVING):
                await self._link.leave(self._socket)
