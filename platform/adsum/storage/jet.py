"""The few JetStream operations that a cluster rests on. Each waits out an outage."""

import asyncio
import contextlib
import json
import logging
import math
import secrets
from base64 import b64decode
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import Any
from urllib.parse import quote

import nats
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import api
from nats.js.errors import APIError, NotFoundError

log = logging.getLogger("adsum")


HEADERS = 1024
"""Bytes of `max_payload` that are left for a message's headers."""

_ID = "Adsum-Id"
_WRONG_LAST_SEQUENCE = (10071, 10164)
_NOT_CLUSTERED = 10074
_NO_PEERS = 10005
_NO_MESSAGE = 10037
_TEMPORARY = (None, 10004, 10008, 10009, 10118, 10163, 10167)
"""No responder, no leader, a stream that is offline, an append under way, too many requests."""
_LONGEST_KEY = 2000  # a server drops a client whose subject line has 4,096 bytes
_CREATE = 20.0
_WORRYING = 10.0
_TIMEOUT = 2.0
_AT_ONCE = 64
_PAUSE = 0.1


def token(name: str) -> str:
    """A name as one token of a subject. `urllib.parse.unquote` reads it back."""
    return quote(name, safe="").replace(".", "%2E")


def fits_subject(name: str) -> bool:
    return len(token(name)) <= _LONGEST_KEY


async def patiently[T](call: Callable[[], Awaitable[T]]) -> T:
    """Repeat a call until JetStream answers. A refusal, such as a full store, is an `OSError`."""
    worry_at = monotonic() + _WORRYING
    while True:
        try:
            return await call()
        except (nats.errors.Error, TimeoutError) as error:
            if isinstance(error, APIError) and error.err_code not in _TEMPORARY:
                raise OSError(f"JetStream: {error.description}") from None
            if isinstance(error, nats.errors.MaxPayloadError):
                raise OSError("a record is over NATS's max_payload") from None
            if monotonic() > worry_at:
                worry_at = math.inf
                log.warning("still waiting for JetStream: %s", str(error) or repr(error))
        await asyncio.sleep(_PAUSE)


class Stream:
    """A stream in which each subject is appended to by compare-and-set."""

    def __init__(self, client: Client, platform: str, part: str) -> None:
        self.client = client
        self.name = f"adsum-{token(platform)}-{part}"
        self.prefix = f"adsum.{token(platform)}.{part}."
        self._js = client.jetstream(timeout=_TIMEOUT)

    async def create(self, *, keep: int = -1) -> None:
        """Make sure that the stream exists, on three servers unless there is only one."""
        cause = "JetStream does not answer; check the servers' logs, and this user's permissions"

        async def add() -> None:
            nonlocal cause
            with contextlib.suppress(NotFoundError):
                await self._js.stream_info(self.name)
                return
            config = api.StreamConfig(
                name=self.name,
                subjects=[f"{self.prefix}>"],
                max_msgs_per_subject=keep,
                allow_rollup_hdrs=True,
            )
            try:
                await self._js.add_stream(config.evolve(num_replicas=3))
            except APIError as error:
                if error.err_code == _NO_PEERS:  # one copy now would stay one copy
                    cause = f"JetStream needs one server, or three that are up: {error.description}"
                    raise TimeoutError(cause) from None
                if error.err_code != _NOT_CLUSTERED:
                    raise
                await self._js.add_stream(config.evolve(num_replicas=1))

        try:
            await asyncio.wait_for(patiently(add), _CREATE)
        except TimeoutError:
            raise OSError(cause) from None

    async def append(self, key: str, data: bytes, after: int, **headers: str) -> int | None:
        """The new message's sequence; `None` if `after` is not that of the subject's last."""
        own = secrets.token_hex(8)
        headers |= {_ID: own, api.Header.EXPECTED_LAST_SUBJECT_SEQUENCE.value: str(after)}

        async def publish() -> int | None:
            try:
                return (await self._js.publish(self.prefix + key, data, headers=headers)).seq
            except APIError as error:
                if error.err_code not in _WRONG_LAST_SEQUENCE:
                    raise
            found = await self.next(after + 1, key)  # an earlier try may have been stored
            if found is None and await self.last_sequence(key) == after:
                raise TimeoutError  # it is still on its way to the replicas
            return found.seq if found and (found.headers or {}).get(_ID) == own else None

        return await patiently(publish)

    async def _get(self, **query: object) -> api.RawStreamMsg | None:
        async def get() -> api.RawStreamMsg | None:
            request = f"$JS.API.STREAM.MSG.GET.{self.name}"
            answer = await self.client.request(request, json.dumps(query).encode(), _TIMEOUT)
            reply = json.loads(answer.data)
            if "error" in reply:
                if reply["error"].get("err_code") == _NO_MESSAGE:
                    return None
                raise TimeoutError(reply["error"])  # it is choosing a leader, or being loaded
            return _message(reply["message"])

        return await patiently(get)

    async def next(self, start: int, key: str = ">") -> api.RawStreamMsg | None:
        """The first message from a sequence on, as the stream's leader has it."""
        return await self._get(seq=start, next_by_subj=self.prefix + key)

    async def last(self, key: str) -> api.RawStreamMsg | None:
        return await self._get(last_by_subj=self.prefix + key)

    async def last_sequence(self, key: str) -> int:
        last = await self.last(key)
        return last.seq or 0 if last else 0

    async def read(self, key: str, until: int) -> list[Msg]:
        """A subject's messages, up to one that is known to be there."""

        async def attempt() -> list[Msg]:
            messages = []
            reader = await self._js.subscribe(
                self.prefix + key, stream=self.name, ordered_consumer=True
            )
            try:
                while True:
                    message = await reader.next_msg(_TIMEOUT)
                    messages.append(message)
                    if message.metadata.sequence.stream >= until:
                        return messages
            finally:
                await reader.unsubscribe()

        return await patiently(attempt)

    async def keys(self, pattern: str) -> list[str]:
        info = await patiently(lambda: self._js.stream_info(self.name, self.prefix + pattern))
        return [subject.removeprefix(self.prefix) for subject in info.state.subjects or ()]

    async def delete(self, sequences: list[int]) -> None:
        """Remove messages one by one.

        A purge of one subject is not safe: when replicated nats-server 2.9 is killed and
        restarted, it can lose messages of the stream that the purge did not name.
        """

        async def one(sequence: int) -> None:
            request = json.dumps({"seq": sequence, "no_erase": True}).encode()
            subject = f"$JS.API.STREAM.MSG.DELETE.{self.name}"
            await patiently(lambda: self.client.request(subject, request, _TIMEOUT))

        for start in range(0, len(sequences), _AT_ONCE):
            await asyncio.gather(*map(one, sequences[start : start + _AT_ONCE]))


def _message(stored: dict[str, Any]) -> api.RawStreamMsg:
    lines = b64decode(stored.get("hdrs", "")).decode().splitlines()[1:]
    return api.RawStreamMsg(
        subject=stored["subject"],
        seq=stored["seq"],
        data=b64decode(stored.get("data", "")),
        headers=dict(line.split(": ", 1) for line in lines if line),
    )
