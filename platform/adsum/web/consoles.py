"""The platform's side of a console: an attached client whose mail crosses a `Link`."""

import asyncio
import contextlib
import secrets
from contextlib import AsyncExitStack

from aiohttp import web

from adsum.acl import Message
from adsum.acl.errors import MAX_SIZE
from adsum.kernel.router import AMS
from adsum.runtime import Platform
from adsum.web.bodies import flushed, packed
from adsum.web.desk import Desk
from adsum.web.guard import Denied, Guard, holder_of
from adsum.web.link import HEARTBEAT, SUBPROTOCOL, Link
from adsum.web.parcels import unwrap, wrap
from adsum.web.seats import Seats
from adsum.web.tokens import Holder
from adsum_ontologies.common import Reason

PATIENCE = 60.0
"""Seconds for which a console whose link has dropped keeps its name and its mail."""


class Session:
    """One console, from its first socket to its leaving."""

    def __init__(self, platform: Platform, guard: Guard, holder: Holder, desk: Desk) -> None:
        self.key = secrets.token_urlsafe(16)
        self.holder = holder
        self.desk = desk
        self.ended = asyncio.Event()
        self.carrier: asyncio.Task[object] | None = None
        """The request whose socket has the link now."""
        self._link = Link()
        self._stalled = False
        self._platform, self._guard = platform, guard
        self._expiry: asyncio.TimerHandle | None = None

    async def carry(self, request: web.Request) -> web.WebSocketResponse:
        if self.carrier is not None:
            self.carrier.cancel()
        if self._expiry is not None:
            self._expiry.cancel()
        task = self.carrier = asyncio.current_task()
        socket = web.WebSocketResponse(
            protocols=(SUBPROTOCOL,), heartbeat=HEARTBEAT, max_msg_size=MAX_SIZE, compress=False
        )
        try:
            with contextlib.suppress(ConnectionError):
                await socket.prepare(request)
                await socket.send_json({"session": self.key, "name": str(self.desk.client.aid)})
                if await self._link.run(socket):
                    self.ended.set()
        finally:
            if socket.close_code == 1000:  # the handler can be cancelled while it answers a close
                self.ended.set()
            if self.carrier is task:
                self.carrier = None
                self._expiry = asyncio.get_running_loop().call_later(PATIENCE, self.ended.set)
        return socket

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                pumps = [group.create_task(self._inward()), group.create_task(self._outward())]
                await self.ended.wait()
                for pump in pumps:
                    pump.cancel()
        finally:
            for pending in (self.carrier, self._expiry):
                if pending is not None:
                    pending.cancel()
            self.carrier = None
            for _, mail in self._link.unconfirmed:
                if mail is not None:
                    self.desk.give_back(mail)
        await self.desk.withdraw()

    async def _inward(self) -> None:
        while True:
            try:
                message, concept, json = unwrap(await self._link.peek())
            except ValueError, RecursionError:  # the other end is no console
                return self.ended.set()
            try:
                self._guard.charge(self.holder)
                if concept is not None:
                    message = message.replace(content=packed(json, concept))
                await self.desk.send(self.desk.completed(message))
            except Denied as denied:
                self.desk.fail(message, Reason(code=denied.code, text=denied.text))
            await self._flush()
            self._link.confirm()

    async def _outward(self) -> None:
        while True:
            if (received := await self.desk.receive()) is None:
                return self.ended.set()
            mail, message = received
            try:
                await self._flush()
                await self._link.until(self._link.has_room)
                self._link.send(wrap(message), mail)
            except BaseException:
                self.desk.give_back(mail)
                raise

    async def _flush(self) -> None:
        """Wait until all is on disk. If it cannot be, say once why nothing moves."""
        while True:
            try:
                await flushed(self._platform)
            except Denied as denied:
                if not self._stalled and self._link.has_room():
                    self._link.send(wrap(Message("failure", sender=AMS, content=denied.text)))
                self._stalled = True
                await asyncio.sleep(1)
            else:
                self._stalled = False
                return


class Consoles:
    def __init__(self, platform: Platform, guard: Guard, seats: Seats) -> None:
        self._platform, self._guard, self._seats = platform, guard, seats
        self._sessions: dict[Session, asyncio.Task[None]] = {}

    async def serve(self, request: web.Request) -> web.WebSocketResponse:
        """`?session=` resumes one that is still there; otherwise a new one begins as `?name=`."""
        holder, key = holder_of(request), request.query.get("session")
        live = [one for one in self._sessions if one.holder == holder and not one.ended.is_set()]
        session = next((one for one in live if one.key == key), None)
        if session is None:
            free = self._platform.node.free_name("console")
            name = self._seats.name_for(holder, request.query.get("name"), free)
            await self._end(
                [
                    one
                    for one in self._sessions
                    if (one.holder, one.desk.client.name, one.carrier) == (holder, name, None)
                ]
            )
            session = await self._begin(holder, name)
        return await session.carry(request)

    async def _begin(self, holder: Holder, name: str) -> Session:
        stack = AsyncExitStack()
        client = await stack.enter_async_context(self._seats.take(holder, name, reading=True))
        session = Session(self._platform, self._guard, holder, Desk(self._platform, client))

        async def run() -> None:
            try:
                async with stack:
                    await session.run()
            finally:
                del self._sessions[session]

        self._sessions[session] = self._platform.node.start_task(run(), f"console {name}")
        return session

    async def _end(self, sessions: list[Session]) -> None:
        for session in sessions:
            session.ended.set()
        if sessions:
            await asyncio.wait([self._sessions[session] for session in sessions])

    def revoked(self, holder: Holder) -> None:
        for session in self._sessions:
            if session.holder == holder:
                session.ended.set()

    async def close(self) -> None:
        await self._end(list(self._sessions))
