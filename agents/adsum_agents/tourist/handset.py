"""The program on a visitor's device: a leaf with their agents, told things a line at a time."""

import asyncio
import json
import re
import shutil
import sys
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from pathlib import Path
from threading import Thread

from pydantic import ValidationError

from adsum import AskError, Platform, background, on
from adsum_agents.tourist.air import BEACON_SECONDS, FolderRadio
from adsum_agents.tourist.conduct import about
from adsum_agents.tourist.monitor import Monitor
from adsum_agents.tourist.tourist import Tourist
from adsum_ontologies import tourist as say

MINE = "datamine"
MOST_PLACES = 10
RESUMING_SECONDS = 3.0
ARRIVAL_CHECKS, CHECK_SECONDS = 100, 0.05

TERMS = """\
You get {discount:.0%} off when you give the till your name, {name}.
After a purchase, an agent comes here and notes how long you stay. Your position never leaves.
Of your visits each day, at most {reports} will count as happy or not, without your name.
Venues and other visitors see only totals, with noise added (ε = {epsilon:.2f} a day).
The organiser can see more, such as where you buy. You can withdraw at any time."""


class Handset:
    """A visitor's leaf. It opens no port, so positions come in only through `obey`."""

    def __init__(self, leaf: Platform, name: str, air: Path | None = None) -> None:
        self._leaf, self._name = leaf, name
        self._radio = FolderRadio(air, lambda: leaf.online) if air else None
        self._here: say.Position | None = None
        self._arrived, self.withdrawn = asyncio.Event(), asyncio.Event()
        self.agent = ""

    async def take_part(self, agree: bool) -> bool:
        """Resume the visitor's agents, or fetch them. Only a new visitor needs to `agree`."""
        leaf = self._leaf
        leaf.install(self._tourist_kind(), Monitor)
        if leaf.online:
            # A monitor that has been waiting for this device knocks before the answer comes.
            membership = await leaf.ask(MINE, say.ShowMembership(visitor=self._name))
            if not await self._take_up(membership, agree):
                return False
        try:
            await asyncio.wait_for(self._arrived.wait(), 30 if leaf.online else RESUMING_SECONDS)
        except TimeoutError:
            raise OSError("this device has no agent, and could not fetch one") from None
        await self._await_monitor()
        print(f"Ready: {self._name} has the agent {self.agent} on this device", flush=True)
        return True

    async def _take_up(self, membership: say.Membership, agree: bool) -> bool:
        """Have the agent that the town knows the visitor by, if there is to be one."""
        if self.agent and self.agent == membership.agent:
            return True
        if self.agent:  # the visitor has withdrawn elsewhere, or has used another device
            await self._end_agent()
            if membership.agent is None:
                return False
            self.agent = ""
            self.withdrawn.clear()
            self._arrived.clear()
        if membership.agent is None:
            print(_terms(self._name, membership.terms), flush=True)
            if not agree:
                return False
            membership = await self._leaf.ask(MINE, say.Join(visitor=self._name))
        await self._leaf.ask(membership.agent or "", say.MoveTo(node=self._name))
        return True

    async def _end_agent(self) -> None:
        if not self.withdrawn.is_set():
            with suppress(AskError):  # the town has just ended it
                await self._leaf.ask(self.agent, say.Withdraw())
        await self.withdrawn.wait()

    async def clear_up(self) -> bool:
        """Once the visitor has no agent: whether the leaf's folder is of no more use."""
        leaf = self._leaf
        leaf.dead_letters.erase(about(self._name, self.agent or self._name))
        if self.agent:
            later = "" if leaf.online else " The town hears of it when this command is next online."
            print(f"You have withdrawn.{later}", flush=True)
        if not leaf.online:
            return False
        await leaf.ask(MINE, say.ShowMembership(visitor=self._name))  # held mail goes first
        agents = (await leaf.ams.agents()).values()  # `adsum up` may have put others here
        return not any(one.node == self._name and one.durable for one in agents)

    def _tourist_kind(self) -> type[Tourist]:
        handset = self

        class Resident(Tourist):
            wire_name = "tourist"
            radio = handset._radio or Tourist.radio

            @on.start
            async def check_in(self) -> None:
                handset.agent = self.name
                handset._arrived.set()
                if handset._radio:
                    handset._radio.signal(self.name)

            @background
            async def narrate(self) -> None:
                before = None
                while True:
                    stay = self.state.stay if self._monitor_here() else None
                    if (place := stay and (stay.venue.name or stay.venue.id)) != before:
                        news = f"You are at {place}." if place else "The visit is over."
                        print(_plain(news), flush=True)
                    before = place
                    await self.changed()

            @on.stop
            async def check_out(self) -> None:
                if self.stop_reason in ("quit", "destroy"):
                    handset.withdrawn.set()

        return Resident

    async def _await_monitor(self) -> None:
        """Give a monitor that is on its way a moment to arrive."""
        for _ in range(ARRIVAL_CHECKS):
            situation = await self._leaf.ask(self.agent, say.ShowSituation())
            if situation.monitor or not (situation.visiting and self._leaf.online):
                return
            await asyncio.sleep(CHECK_SECONDS)

    async def be_a_courier(self) -> None:
        if (radio := self._radio) is None:
            return
        try:
            while not self.withdrawn.is_set():
                radio.signal(self.agent)
                for report in radio.received():
                    await self._leaf.inform(self.agent, say.Deliver(report=report))
                await asyncio.sleep(BEACON_SECONDS)
        finally:
            radio.fall_silent()

    async def obey(self, line: str) -> None:
        """Carry out a line of input. Raises `ValueError`, `OSError` or `AskError`."""
        word, _, rest = line.strip().partition(" ")
        match word.lower():
            case "":
                pass
            case "happy" | "unhappy":
                await self._leaf.ask(self.agent, say.Rate(happy=word.lower() == "happy"))
            case "gpx":
                trace = await asyncio.to_thread(Path(rest.strip()).read_bytes)
                await self._await_monitor()
                await self._leaf.ask(self.agent, say.ReadGpx(file=trace))
            case "prefer":
                rules = tuple(filter(None, map(str.strip, rest.split(";"))))
                await self._leaf.ask(self.agent, say.Prefer(rules=rules))
            case "nearby":
                await self._show_nearby(rest.strip())
            case "withdraw":
                await self._end_agent()
            case _ if position := read_position(line):
                self._here = position
                if (await self._leaf.ask(self.agent, say.ShowSituation())).monitor:
                    await self._leaf.ask(self.agent, say.Locate(positions=(position,)))

    async def _show_nearby(self, category: str) -> None:
        if not self._leaf.online:
            raise OSError("this device is offline")
        here = self._here
        lat, lon = (here.lat, here.lon) if here else (None, None)
        bulletin = await self._leaf.ask(self.agent, say.Nearby(lat=lat, lon=lon, category=category))
        lines = map(_describe, bulletin.outlooks[:MOST_PLACES])
        print("\n".join(lines) or "There is no such venue near you.", flush=True)


def read_position(line: str) -> say.Position | None:
    """`LAT LON [ACCURACY]`, or a line of gpsd's JSON, most of which hold no position."""
    try:
        if line.lstrip().startswith("{"):
            given = json.loads(line)
            if "lat" not in given:
                return None
            numbers = [given["lat"], given.get("lon"), *filter(None, [given.get("eph")])]
        else:
            parts = re.split(r"[,;]?\s+|;", line.strip())
            parts = parts if parts[1:] else line.split(",")  # any other comma is a decimal one
            numbers = [float(part.replace(",", ".")) for part in parts]
            if len(numbers) not in (2, 3):
                raise ValueError
        return say.Position(**dict(zip(("lat", "lon", "accuracy"), numbers, strict=False)))
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"{fault['loc'][0]}: {fault['msg']}") from None
    except ValueError:
        raise ValueError(
            "expected LAT LON [ACCURACY], happy, unhappy, gpx, prefer, nearby or withdraw"
        ) from None


async def run(
    name: str, url: str, token: str, folder: Path, *, agree: bool, air: Path | None
) -> bool:
    """Obey the standard input until it ends, and say whether every line was carried out.

    The folder is deleted when it holds no agent, and the town knows that.
    """
    faultless, unused = True, not await asyncio.to_thread(folder.exists)
    try:
        async with Platform(node=name, join=url, token=token, data=folder) as leaf:
            handset, unused = Handset(leaf, name, air), False
            try:
                if await handset.take_part(agree):
                    faultless = await _attend(handset)
            except AskError as error:
                if not handset.withdrawn.is_set():
                    raise OSError(str(error)) from None
            await leaf.settle()
            if handset.withdrawn.is_set() or not handset.agent:
                unused = await handset.clear_up()
    finally:
        if unused:
            await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
    if not handset.agent:
        raise ValueError("you are not taking part; to do so on these terms, add --agree")
    return faultless


async def _attend(handset: Handset) -> bool:
    faultless, number = True, 0
    async with asyncio.TaskGroup() as group:
        carrying = group.create_task(handset.be_a_courier())
        async for line in _lines(sys.stdin, until=handset.withdrawn):
            number += 1
            try:
                await handset.obey(line)
            except (AskError, OSError, ValueError) as error:
                faultless, cause = False, error.reason if isinstance(error, AskError) else error
                print(_plain(f"line {number}: {cause}"), file=sys.stderr, flush=True)
        carrying.cancel()
    return faultless


async def _lines(source: Iterable[str], until: asyncio.Event) -> AsyncIterator[str]:
    """Read on a thread that does not keep the process alive."""
    loop, queue = asyncio.get_running_loop(), asyncio.Queue[str | None]()

    def read() -> None:
        with suppress(RuntimeError):  # the loop has closed
            try:
                for line in source:
                    loop.call_soon_threadsafe(queue.put_nowait, line)
            finally:
                loop.call_soon_threadsafe(queue.put_nowait, None)

    Thread(target=read, daemon=True).start()
    ending = asyncio.create_task(until.wait())
    ending.add_done_callback(lambda _: queue.put_nowait(None))
    while (line := await queue.get()) is not None and not until.is_set():
        yield line
    ending.cancel()


def _terms(name: str, terms: say.Terms) -> str:
    reports, epsilon = terms.policy.reports_per_day, terms.policy.epsilon
    return TERMS.format(name=name, discount=terms.discount, reports=reports, epsilon=epsilon)


def _describe(outlook: say.Outlook) -> str:
    facts = ["not enough data"]
    if outlook.score is not None and outlook.uncertainty is not None:
        verdict = f"{outlook.score:.0%} ± {outlook.uncertainty * 100:.0f} happy"
        facts = [verdict, *filter(None, [outlook.crowding]), *outlook.flags]
    if outlook.metres is not None:
        facts.append(f"{outlook.metres:,.0f} m")
    return _plain(f"{outlook.venue.name or outlook.venue.id}: {', '.join(facts)}")


def _plain(text: str) -> str:
    """A venue's name must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
