"""The way to one foreign agent: its mail in order, over whichever of its addresses works."""

import asyncio
from collections import deque
from collections.abc import Callable
from itertools import islice
from typing import Protocol

from adsum.kernel.endpoint import Endpoint
from adsum.kernel.mail import Mail
from adsum.transport.fipa_http.client import Address, Link
from adsum.transport.fipa_http.framing import ResponseHead
from adsum.transport.fipa_http.peers import Url
from adsum.transport.foreign import Border

_BATCH = 32


class Post:
    __slots__ = ("data", "mail", "then", "urls")

    def __init__(self, mail: Mail, urls: tuple[Url, ...], data: bytes) -> None:
        self.mail = mail
        self.urls = urls
        self.data = data
        self.then: tuple[Callable[[], None], ...] = ()


class Office(Protocol):
    """What a route needs of its gateway."""

    border: Border

    def prepare(self, mail: Mail) -> Post | None: ...

    def address(self, url: Url) -> Address: ...

    def idle(self, route: Route) -> None: ...


class Route(Endpoint):
    """`box` has the posts that have no response yet; the first `_sent` of them are in flight.

    A post is never sent twice unless the peer has said that it did not take it.
    """

    __slots__ = ("_due", "_link", "_office", "_seeking", "_sent", "_tried")

    local = False
    box: deque[Post]

    def __init__(self, office: Office, name: str) -> None:
        super().__init__(office.border.router, name)
        self._office = office
        self._link: Link | None = None
        self._seeking: asyncio.Task[None] | None = None
        self._sent = 0
        self._due = False
        self._tried: dict[Url, str] = {}
        """What went wrong with the first post, by address."""

    def push(self, mail: Mail) -> None:
        post = self._office.prepare(mail)
        if post is None:
            return
        self.box.append(post)
        if not self._due or not self._sent or len(self.box) - self._sent == _BATCH:
            self.proceed()
        if not self._due:  # what follows in this turn of the loop shares one write
            self._due = True
            self.router.scheduler.loop.call_soon(self._flush)

    def _flush(self) -> None:
        self._due = False
        if self._sent < len(self.box):
            self.proceed()

    def when_taken(self, callback: Callable[[], None]) -> None:
        if self.box:
            self.box[-1].then += (callback,)
        else:
            callback()

    def proceed(self) -> None:
        box, link = self.box, self._link
        if link is None:
            if not box or self._seeking is not None:
                return
            address = self._next_address()
            if address is None or not address.idle:
                self._seeking = self.router.scheduler.loop.create_task(self._seek())
                return
            link = self._link = address.idle.pop()
            link.user = self
        elif not self._sent and (not box or link.address.waiting or not self._suits(link)):
            self._link = None
            link.address.give_back(link)
            self._carry_on()
            return
        self._write(link)

    def _suits(self, link: Link) -> bool:
        return link.address.url in self.box[0].urls and link.address.url not in self._tried

    def _write(self, link: Link) -> None:
        box, sent = self.box, self._sent
        while sent < len(box) and not link.clogged:
            if sent and (not link.pipelines or link.address.waiting):
                break
            batch = []
            for post in islice(box, sent, sent + (_BATCH if link.pipelines else 1)):
                if post.urls != box[0].urls:
                    break
                batch.append(post.data)
            if not batch:
                break
            sent = self._sent = sent + len(batch)
            link.write(batch)

    def _next_address(self) -> Address | None:
        now, shunned = self.router.time(), None
        for url in self.box[0].urls:
            if url not in self._tried:
                address = self._office.address(url)
                if address.shunned_until <= now:
                    return address
                shunned = shunned or address
        return shunned

    async def _seek(self) -> None:
        while self.box and (address := self._next_address()):
            try:
                link = await address.take()
            except OSError as error:
                self._tried[address.url] = str(error)
            else:
                self._link, link.user, self._seeking = link, self, None
                self._write(link)
                return
        if self.box:
            text, urls = self._failures(), self.box[0].urls
            for _ in range(len(self.box)):
                if self.box[0].urls == urls:
                    self._settle(text)
        self._seeking = None
        self._carry_on()

    def _failures(self) -> str:
        causes = "; ".join(f"{url.text}: {cause}" for url, cause in self._tried.items())
        return f"cannot deliver to {self.name} ({causes})"

    def responded(self, head: ResponseHead, text: str) -> None:
        link, post = self._link, self.box[0]
        assert link is not None
        self._sent -= 1
        if head.status < 300:
            self._settle(None)
            if not head.adsum:
                self._office.border.assume_agreed(post.mail)
            return
        self._tried[link.address.url] = f"status {head.status}{text and f', {text}'}"
        if head.adsum or len(self._tried) == len(post.urls):
            self._settle(self._failures())
        else:
            link.address.shun()

    def broken(self, cause: str | None) -> None:
        link, flying = self._link, self._sent
        assert link is not None
        if cause is not None and flying:
            link.address.shun()
            text = f"{self.name} may or may not have got this ({link.address.url.text}: {cause})"
            link.clogged = True
            for _ in range(flying):
                self._settle(text)
        self._link, self._sent = None, 0
        self._carry_on()

    def _settle(self, failure: str | None) -> None:
        post = self.box.popleft()
        if self._tried:
            self._tried = {}
        if failure is not None:
            self._office.border.undeliverable(post.mail, failure)
        for callback in post.then:
            callback()
        if self.blocked:
            self.admit()

    def _carry_on(self) -> None:
        if self.box:
            self.proceed()
        else:
            self._office.idle(self)

    def close(self) -> None:
        """Give up what is left. A durable sender still has its mail, and sends it next time."""
        if self._seeking is not None:
            self._seeking.cancel()
        if self._link is not None:
            self._link.user = None
            self._link = None
        posts, self._sent = list(self.box), 0
        self.box.clear()
        for post in posts:
            if post.mail.stamp is None:
                text = f"the platform stopped before {self.name} had taken this"
                self._office.border.undeliverable(post.mail, text)
