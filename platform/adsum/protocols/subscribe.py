"""fipa-subscribe, from the subscriber's side."""

from collections.abc import AsyncIterator, Generator
from typing import Any, Self, overload

from adsum.acl import Message
from adsum.kernel.asking import TIMEOUT
from adsum.kernel.exchange import Answer, Exchange
from adsum.kernel.speaker import Speaker, To
from adsum_ontologies import Action, Concept
from adsum_ontologies.concept import result_type


class Subscription[R]:
    """A stream of updates. Leaving its `async with` or `async for` cancels it.

    Entering or awaiting it returns once the other agent has agreed, so that no later change
    is missed. If the stream breaks, reading raises an `AskError`.
    """

    def __init__(self, speaker: Speaker, message: Message, expected: Any, timeout: float) -> None:
        self._speaker = speaker
        self._message = message
        self._expected = expected
        self._timeout = timeout
        self._exchange: Exchange | None = None
        self._first: Answer | None = None
        self._over = False

    async def _open(self) -> Exchange:
        if self._exchange is None:
            exchange = await Speaker.converse(self._speaker, self._message, timeout=self._timeout)
            self._exchange = exchange
            try:
                answer = await exchange.next()
                if answer.act != "inform":
                    answer.value()
            except BaseException:
                self.cancel()
                raise
            self._first = answer
            exchange.keep_open()
        return self._exchange

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        await self._open()
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.cancel()

    def expire_in(self, seconds: float) -> None:
        """Give an open stream a deadline, at which reading raises `NoReply`."""
        if self._exchange is not None:
            self._exchange.renew(seconds)

    def cancel(self) -> None:
        self._over = True
        if self._exchange is not None:
            self._exchange.cancel_exchange()

    async def __anext__(self) -> R:
        exchange = await self._open()
        while not self._over:
            answer, self._first = self._first or await exchange.next(), None
            if answer.act == "inform" and answer.empty:
                exchange.finish()
                self._over = True
            elif answer.act != "agree":
                update: R = answer.value(self._expected)
                return update
        raise StopAsyncIteration

    async def __aiter__(self) -> AsyncIterator[R]:
        opened_here = self._exchange is None
        try:
            while True:
                yield await anext(self)
        except StopAsyncIteration:
            return
        finally:
            if opened_here:
                self.cancel()


class Subscribing(Speaker):
    @overload
    def subscribe[R](
        self, to: To, query: Action[R], *, timeout: float = TIMEOUT
    ) -> Subscription[R]: ...
    @overload
    def subscribe(
        self, to: To, query: Concept, *, timeout: float = TIMEOUT
    ) -> Subscription[Any]: ...
    def subscribe(self, to: To, query: Concept, *, timeout: float = TIMEOUT) -> Subscription[Any]:
        """Ask for a value now and at each change. `timeout` is for the first answer only."""
        receiver = self._port.router.short(to)
        message = Message("subscribe", receiver=receiver, content=query, protocol="fipa-subscribe")
        return Subscription(self, message, result_type(type(query)), timeout)
