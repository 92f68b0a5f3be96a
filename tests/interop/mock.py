"""A foreign platform on loopback that reads posts as strictly as JADE, and posts raw bytes."""

import asyncio
import re
from urllib.parse import urlsplit

from adsum.acl import AID, envelope, string

JADE_KEEP_ALIVE = (
    b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nCache-Control: no-cache\r\n"
    b"Connection: keep-alive\r\n\r\n<html><body><h1>200 OK</h1></body></html>\r\n"
)
_LAYOUT = re.compile(
    rb"--(\w+)\r\nContent-Type: [\w/]+\r\n\r\n(.*?)\r\n"
    rb"--\1\r\nContent-Type: [\w/]+\r\n\r\n(.*\))\r\n--\1--\r\n",
    re.DOTALL,
)


class MockPlatform:
    """Answers each post with `response`: bytes, or `None` to hang up. `b""` is silence."""

    def __init__(self, response=JADE_KEEP_ALIVE):
        self.response = response
        self.connections = 0
        self.posts = asyncio.Queue()
        self._tasks = []

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.port = self._server.sockets[0].getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/acc"
        return self

    async def __aexit__(self, *exception):
        self._server.close()
        for _, writer in self._tasks:
            writer.transport.abort()
        await asyncio.gather(*(task for task, _ in self._tasks))

    def aid(self, name):
        return AID(name, self.url)

    async def _serve(self, reader, writer):
        self.connections += 1
        self._tasks.append((asyncio.current_task(), writer))
        try:
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                length = int(re.search(rb"Content-Length: (\d+)\r\n", head)[1])
                self.posts.put_nowait((head, await reader.readexactly(length)))
                if self.response is None:
                    break
                writer.write(self.response)
                if b"close" in self.response:
                    break
        except asyncio.IncompleteReadError, ConnectionError:
            pass
        writer.close()

    async def send(self, platform, message):
        assert await status_of(platform.gateway, request(message)) == 200

    async def all_from(self, platform):
        """The messages that a platform has posted here by the time that it falls quiet."""
        for _ in range(3):
            await platform.settle()
            for route in list(platform.gateway._routes.values()):
                route.when_taken((taken := asyncio.Event()).set)
                await taken.wait()
            for _ in range(10):
                await asyncio.sleep(0)
        return [await self.receive() for _ in range(self.posts.qsize())]

    async def receive(self):
        """The next message posted here. Its post must keep to all that JADE insists on."""
        async with asyncio.timeout(60):
            head, body = await self.posts.get()
        boundary, written, payload = _LAYOUT.fullmatch(body).groups()
        assert head.startswith(f"POST {self.url} HTTP/1.1\r\n".encode())
        assert b'\r\nContent-Type: multipart/mixed; boundary="%b"\r\n' % boundary in head
        assert written.count(b"<params") == written.count(b"<intended-receiver>") == 1
        self.envelope = envelope.decode(written)
        assert self.envelope.acl_representation == string.REPRESENTATION
        assert self.envelope.payload_length == len(payload)
        assert payload.isascii() or self.envelope.payload_encoding == "UTF-8"
        return self.envelope.open(payload)


def request(message, *, headers="", payload=None):
    """The bytes of a post, written without the gateway's code."""
    written = envelope.encode(envelope.Envelope(message.receiver, message.sender))
    payload = string.encode(message).encode() if payload is None else payload
    body = (
        b"--b\r\nContent-Type: application/xml\r\n\r\n%b\r\n"
        b"--b\r\nContent-Type: application/text\r\n\r\n%b\r\n--b--\r\n"
    ) % (written, payload)
    head = f'POST /acc HTTP/1.1\r\n{headers}Content-Type: multipart/mixed; boundary="b"\r\n'
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


async def post(gateway, data, responses=1):
    """Send bytes on a new connection, and give each response as its head and its body."""
    reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(gateway.url).port)
    try:
        writer.write(data)
        return [await read_response(reader) for _ in range(responses)]
    finally:
        writer.close()


async def read_response(reader):
    async with asyncio.timeout(60):
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        length = int(re.search(r"Content-Length: (\d+)", head)[1])
        return head, (await reader.readexactly(length)).decode()


async def status_of(gateway, data):
    [(head, _)] = await post(gateway, data)
    return int(head.split()[1])
