"""What a device can reach, and the way that a sealed report takes to the data mine."""

from collections.abc import Iterable
from itertools import islice
from typing import Protocol

from adsum_ontologies.tourist import SealedReport

RETRY_SECONDS = 600


class Radio(Protocol):
    """Contact between devices, which are known by name."""

    def has_uplink(self, device: str, now: float) -> bool:
        """Whether the device can reach the data mine itself."""

    def neighbours(self, device: str, now: float) -> Iterable[str]:
        """The other devices within range."""


class Transceiver(Radio, Protocol):
    """A device's own radio. What it hands over reaches the neighbour without any uplink."""

    retry_seconds: float

    async def hand_over(self, neighbour: str, report: SealedReport) -> None:
        """Let the neighbour's tourist agent have a `Deliver`, or raise `OSError`."""


class UplinkOnly:
    """A device with no radio. While it is offline, its node holds its mail."""

    retry_seconds: float = RETRY_SECONDS

    def has_uplink(self, device: str, now: float) -> bool:
        return True

    def neighbours(self, device: str, now: float) -> Iterable[str]:
        return ()

    async def hand_over(self, neighbour: str, report: SealedReport) -> None:
        raise OSError("this device has no radio")


def couriers(radio: Radio, device: str, now: float, copies: int = 2) -> list[str]:
    """Who delivers this device's reports: itself, or else neighbours that have an uplink.

    A neighbour may walk off, so more than one gets a copy. With nobody, try again later.
    """
    if radio.has_uplink(device, now):
        return [device]
    online = (n for n in radio.neighbours(device, now) if radio.has_uplink(n, now))
    return list(islice(online, copies))
