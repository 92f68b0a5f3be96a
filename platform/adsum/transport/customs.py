"""What a hub lets in from one leaf."""

from asyncio import sleep
from typing import TYPE_CHECKING

from adsum.kernel.router import AMS
from adsum.transport.frames import Parcel

if TYPE_CHECKING:
    from adsum.transport.hub import Hub

RATE, BURST = 1000, 2000
"""Messages from a participant's leaf: in each second, and at once."""


class Customs:
    """It outlasts the leaf's links, so a new link does not renew the allowance."""

    def __init__(self, hub: Hub, leaf: str) -> None:
        self._hub, self._leaf = hub, leaf
        self._paid_until = 0.0

    def check(self, parcel: Parcel) -> None:
        """Let a leaf speak only for its own names, and with the rights of its token."""
        hub, leaf = self._hub, self._leaf
        if parcel.origin != leaf or len(parcel.serials) != len(parcel.mails):
            raise ValueError("a parcel is not what it claims")
        if hub.roster.leaves[leaf].operator:
            return
        router = hub.node.router
        self._paid_until = max(self._paid_until, router.time()) + (len(parcel.mails) or 0.1) / RATE
        for mail in parcel.mails:
            mail.guest, mail.to = True, parcel.to
            sender = mail.sender
            if sender == AMS and mail.act == "failure":
                asked = router.pending.get(mail.re or 0)
                if asked is None or hub.may_use(leaf, asked.mail.to):
                    continue
            if not isinstance(sender, str) or not hub.may_use(leaf, sender):
                raise ValueError(f"the leaf {leaf!r} sent mail as {sender!r}")

    async def pace(self) -> None:
        """Wait while the leaf is over its rate. Its mail is held back, not refused."""
        if self._paid_until:
            early = self._paid_until - BURST / RATE - self._hub.node.router.time()
            if early > 0:
                await sleep(early)
