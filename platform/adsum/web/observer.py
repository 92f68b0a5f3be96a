"""Asks about the platform under a name of its own, so that looking leaves no trace in sniffers."""

from contextlib import AbstractAsyncContextManager

from adsum.client import Client
from adsum.runtime import Platform
from adsum.services.recent import OBSERVER
from adsum.web.seats import Seats
from adsum.web.tokens import Holder

_HOLDER = Holder(OBSERVER, operator=True)


def observing(platform: Platform, seats: Seats) -> AbstractAsyncContextManager[Client]:
    return seats.take(_HOLDER, f"{OBSERVER}{platform.node.name}")
