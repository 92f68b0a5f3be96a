"""The mobile agent that follows one visit on the visitor's device."""

from contextlib import suppress
from typing import Any

from adsum import Agent, AskError, Message, NoReply, Reason, Refused, State, on, step
from adsum_agents.tourist.conduct import sender, unauthorised
from adsum_agents.tourist.device import expires, make_report, seems_happy
from adsum_agents.tourist.geo import Fix
from adsum_agents.tourist.visits import Visit, Watch
from adsum_ontologies import tourist as say

PATIENCE = 1800
"""Seconds to wait for a device that is offline."""

Seen = say.Locate | say.Presence | say.Rate | say.BoughtMore
Told = say.MoveTo | say.Conclude | say.Dismiss


class Errand(State):
    """It holds neither the visitor's name nor any position."""

    watch: Watch
    policy: say.Policy
    permit: say.Permit
    node: str = ""
    entry: say.Entry | None = None
    further_purchases: int = 0
    rating: bool | None = None
    finished: bool = False


class Monitor(Agent[Errand]):
    """Goes to a visitor's device, judges one visit there, seals its verdict, and ends."""

    wire_name = "tourist-monitor"
    unlisted = True

    def __init__(self, tourist: str) -> None:
        self._tourist = tourist  # a setting, which a device cannot change
        self._tries = 0

    @step
    async def knock(self) -> Any:
        try:
            knock = say.Knock(venue=self.state.watch.venue, began=self.state.watch.began)
            self.state.node = await self.ask(self._tourist, knock, timeout=PATIENCE)
        except NoReply:  # the knock may still be heard, and must not leave a visit open
            await self.inform(self._tourist, say.Finished())
            return await self.quit()
        except AskError:
            return await self.quit()
        return self.travel if self.state.node else await self.quit()

    @step
    async def travel(self) -> Any:
        if self.node_name != self.state.node:
            with suppress(Refused):  # the device has just gone offline
                await self.move(self.state.node)
        return self.arrive

    @step
    async def arrive(self) -> Any:
        if self.state.finished:
            return None
        if self.node_name != self.state.node:
            self._tries += 1
            return self.try_again if self._tries > 3 else self.try_soon
        try:
            self.state.entry = await self.ask(self._tourist, say.Arrive(node=self.node_name))
        except AskError:
            return await self.quit()
        return self.keep_up

    @step(when=lambda self: self._left_behind)
    async def keep_up(self) -> Any:
        """The visitor's agent has gone to their device in the middle of the visit."""
        self._left_behind = False
        return self.travel

    @step(after=0.5)
    async def try_soon(self) -> Any:
        """A device that has just started tells the hub of its classes a moment later."""
        return await self.try_again()

    @step(after=10)
    async def try_again(self) -> Any:
        return None if self.state.finished else self.travel

    @on.start
    async def resume(self) -> None:
        self._left_behind = self.state.entry is not None and self.node_name != self.state.node
        self._set_deadline()

    def _set_deadline(self) -> None:
        self.after(max(0, self.state.watch.deadline - self.now().timestamp()), self._check_deadline)

    async def _check_deadline(self) -> None:
        if self.now().timestamp() + 1 < self.state.watch.deadline:
            self._set_deadline()
        else:
            await self._finish(self.state.watch.finish())

    @on.inform
    async def observe(self, news: Seen | Told, message: Message) -> None:
        errand, now = self.state, self.now().timestamp()
        if sender(self, message) != self._tourist:
            raise unauthorised("a monitor listens only to its visitor's agent")
        match news:
            case say.Locate():
                for at in news.positions:
                    fix = Fix(now if at.time is None else at.time, at.lat, at.lon, at.accuracy)
                    if visit := errand.watch.see(fix):
                        return await self._finish(visit)
            case say.Presence():
                if visit := errand.watch.note(now, inside=news.inside):
                    await self._finish(visit)
            case say.Rate():
                errand.rating = news.happy
            case say.BoughtMore():
                errand.further_purchases += 1
            case say.Conclude():
                await self._finish(errand.watch.finish())
            case say.MoveTo():
                errand.node, self._left_behind = news.node, errand.entry is not None
            case say.Dismiss():
                await self.quit()
        return None

    @on.failure
    async def orphaned(self, reason: Reason) -> None:
        if reason.code == "unknown-agent":
            await self.quit()

    def verdict(self, visit: Visit, entry: say.Entry) -> bool | None:
        """Whether the visitor seemed happy, if that is clear."""
        return seems_happy(visit, entry, self.state.further_purchases, self.state.rating)

    async def _finish(self, visit: Visit) -> None:
        """Report, and wait to be dismissed: positions sent to an ended agent would be kept."""
        errand, report = self.state, None
        if errand.finished:
            return
        errand.finished = True
        if errand.entry:
            happy = self.verdict(visit, errand.entry)
            report = make_report(visit, errand.entry, happy, errand.permit, errand.policy)
        finished = say.Finished(report=report, expires=expires(visit, errand.policy))
        try:
            await self.inform(self._tourist, finished)
        except AskError:
            await self.quit()
