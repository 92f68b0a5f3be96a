"""The connection to NATS."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable

import nats
from nats.aio.client import Client
from nats.aio.transport import TcpTransport

from adsum.kernel.scheduler import stop_task

log = logging.getLogger("adsum")

Receiver = Callable[[bytes, bytes], None]
"""Takes a subject and a payload."""

_OLDEST = (2, 9)
_LEAST_PAYLOAD = 64 << 10


class Broker(Client):
    """nats-py's client, with a way round its two queues, each of which costs a turn of the loop."""

    _express: tuple[int, Receiver] | None = None

    async def publish_now(self, subject: str, payload: bytes) -> None:
        """Publish to a subject that is known to be valid. The caller sees to back-pressure."""
        if self._pending or not isinstance(self._transport, TcpTransport):
            await self.publish(subject, payload)
        else:
            command = b"PUB %b %d\r\n%b\r\n" % (subject.encode(), len(payload), payload)
            self._transport.write(command)  # type: ignore[no-untyped-call]

    async def subscribe_now(self, subject: str, receive: Receiver) -> None:
        """Have one subject's messages handled as they are read, and its requests answered."""
        self._express = (await self.subscribe(subject))._id, receive

    async def _process_msg(
        self, sid: int, subject: bytes, reply: bytes, data: bytes, headers: bytes
    ) -> None:
        if self._express is None or sid != self._express[0]:
            await super()._process_msg(sid, subject, reply, data, headers)
        elif reply:
            await self.publish_now(reply.decode(), b"")
        else:
            try:
                self._express[1](bytes(subject), data)
            except Exception:  # which would end the connection's reader
                log.exception("cannot handle a message on %s", subject.decode())

    async def _process_err(self, err_msg: str) -> None:
        """nats-py closes for good on most errors that a server sends. A node has to come back."""
        if "permissions violation" in err_msg:  # the server keeps the connection
            await super()._process_err(err_msg)
        else:
            error = nats.errors.Error(err_msg.strip("'"))
            await self._error_cb(error)
            await self._process_op_err(error)


@contextlib.asynccontextmanager
async def connected(urls: str, name: str) -> AsyncIterator[Broker]:
    """A connection that is made again whenever it drops. Only the first must succeed."""
    servers = [url.strip() for url in urls.strip(", ").split(",")]
    client, errors = Broker(), list[Exception]()
    hopeless = asyncio.Event()

    async def note(error: Exception) -> None:
        if not errors or repr(error) != repr(errors[-1]):
            log.log(logging.WARNING if up else logging.DEBUG, "NATS: %s", str(error) or repr(error))
        errors[:] = [*errors[-2 * len(servers) :], error]
        if len(errors) > len(servers):
            hopeless.set()

    up = False
    connecting = asyncio.ensure_future(
        client.connect(
            servers,
            name=name,
            error_cb=note,
            max_reconnect_attempts=-1,
            reconnect_time_wait=0.2,  # type: ignore[arg-type]
            ping_interval=2,
            max_outstanding_pings=5,
        )
    )
    giving_up = asyncio.ensure_future(hopeless.wait())
    try:
        await asyncio.wait([connecting, giving_up], return_when=asyncio.FIRST_COMPLETED)
        if not connecting.done() or connecting.exception():
            causes = [connecting.exception()] if connecting.done() else errors
            cause = "; ".join(dict.fromkeys(str(error) or repr(error) for error in causes))
            hosts = ", ".join(url.rpartition("@")[2].rpartition("//")[2] for url in servers)
            raise OSError(f"cannot connect to NATS at {hosts}: {cause}")
        await _check_server(client)
        up = True
        yield client
    finally:
        up = False
        giving_up.cancel()
        await stop_task(connecting)
        await stop_task(asyncio.ensure_future(_close(client)), after=1)


async def _check_server(client: Client) -> None:
    version = client.connected_server_version
    if (version.major or 0, version.minor or 0) < _OLDEST:
        raise OSError("a cluster needs nats-server {}.{} or later".format(*_OLDEST))
    if client.max_payload < _LEAST_PAYLOAD:
        raise OSError(f"a cluster needs NATS's max_payload to be {_LEAST_PAYLOAD >> 10}KB or more")
    if not client._server_info.get("jetstream"):  # another server may have it
        try:
            await client.request("$JS.API.INFO", timeout=5)
        except nats.errors.Error:
            raise OSError("this NATS has no JetStream; start nats-server with -js") from None


async def _close(client: Client) -> None:
    with contextlib.suppress(Exception):
        await client.close()
