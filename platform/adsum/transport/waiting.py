"""Mail from outside that waits for room in a mailbox."""

from collections import deque
from collections.abc import Callable

from adsum.kernel.asking import TIMEOUT
from adsum.kernel.endpoint import Endpoint
from adsum.kernel.mail import Mail
from adsum.kernel.router import Router
from adsum_ontologies.common import Reason

Done = Callable[[], None]


class Queue:
    """Mail that waits for room in one mailbox, for as long as the mailbox keeps taking some."""

    def __init__(
        self, router: Router, target: Endpoint, ended: Callable[[Endpoint], object]
    ) -> None:
        self._router = router
        self._target = target
        self._ended = ended
        self._waiting: deque[tuple[Mail, Done]] = deque()
        self._moved = False
        self._timer = router.scheduler.loop.call_later(TIMEOUT, self._check)

    def add(self, mail: Mail, done: Done) -> None:
        self._waiting.append((mail, done))
        self._target.when_room(self._admit)

    def _admit(self) -> None:
        if self._waiting:
            mail, done = self._waiting.popleft()
            self._moved = True
            if not self._waiting:
                self._end()
            self._router.post(mail)
            self._router.when_taken(mail.to, done)

    def _check(self) -> None:
        if self._moved:
            self._moved = False
            self._timer = self._router.scheduler.loop.call_later(TIMEOUT, self._check)
        else:
            text = f"the mailbox of {self._target.name} stayed full for {TIMEOUT:g} s"
            self.give_up(Reason(code="mailbox-full", text=text))

    def give_up(self, reason: Reason) -> None:
        self._end()
        waiting, self._waiting = self._waiting, deque()
        for mail, done in waiting:
            self._router.bounce(mail, reason)
            done()

    def _end(self) -> None:
        self._timer.cancel()
        self._ended(self._target)
