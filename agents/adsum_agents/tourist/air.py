"""Simulated radio contact between real devices: those that share a folder are in range."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from adsum_ontologies.tourist import SealedReport

BEACON_SECONDS = 1.0
_IN_RANGE = 5 * BEACON_SECONDS


class FolderRadio:
    """A device with an uplink keeps its beacon fresh, and its neighbours leave reports for it.

    The folder holds only the random names of tourist agents, and sealed reports.
    """

    retry_seconds = 2 * BEACON_SECONDS

    def __init__(self, folder: Path, online: Callable[[], bool]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._online = folder, online
        self._own = ""

    def has_uplink(self, device: str, now: float) -> bool:
        if device == self._own:
            return self._online()
        with suppress(FileNotFoundError):
            return now - self._beacon(device).stat().st_mtime < _IN_RANGE
        return False

    def neighbours(self, device: str, now: float) -> list[str]:
        return [file.stem for file in self._folder.glob("*.beacon") if file.stem != device]

    async def hand_over(self, neighbour: str, report: SealedReport) -> None:
        draft = self._folder / f"{neighbour}.{secrets.token_hex(8)}.draft"
        draft.write_bytes(report.box)
        draft.replace(draft.with_suffix(".report"))

    def signal(self, device: str) -> None:
        """Be this device, and tell the neighbours whether it has an uplink."""
        self._own = device
        if self._online():
            self._beacon(device).touch()
        else:
            self.fall_silent()

    def fall_silent(self) -> None:
        self._beacon(self._own).unlink(missing_ok=True)

    def received(self) -> Iterator[SealedReport]:
        """What neighbours have left. Each report is deleted once the next is asked for."""
        for file in self._folder.glob(f"{self._own}.*.report"):
            with suppress(ValueError):  # too long to be a report
                yield SealedReport(box=file.read_bytes())
            file.unlink()

    def _beacon(self, device: str) -> Path:
        return self._folder / f"{device}.beacon"
