"""A visitor's own agent, which lives on their device."""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import TYPE_CHECKING, ClassVar

from adsum import Agent, AskError, Concept, Message, Reason, Refuse, Refused, State, on, refusing
from adsum_agents.tourist.conduct import (
    MONITOR,
    PROGRAM,
    TOURIST,
    about,
    planner_of,
    position,
    sender,
    speaker,
    unauthorised,
)
from adsum_agents.tourist.device import Diary
from adsum_agents.tourist.mine import select
from adsum_agents.tourist.radio import Transceiver, UplinkOnly, couriers
from adsum_ontologies import tourist as say

if TYPE_CHECKING:
    from adsum_agents.tourist.tours import Planner

FURTHEST_AHEAD = 86_400
"""Seconds. A position from further in the future would keep a monitor waiting until then."""


class Stay(State):
    monitor: str
    venue: say.Venue
    entry: say.Entry
    began: float
    node: str | None = None  # where the monitor is, once it has arrived
    rating: bool | None = None


class Pocket(State):
    owner: str
    mine: str
    policy: say.Policy
    hub: str
    diary: Diary = Diary()
    rules: tuple[str, ...] = ()
    stay: Stay | None = None
    monitors: tuple[str, ...] = ()  # the stay's, and earlier ones that are finishing
    unsent: tuple[say.Finished, ...] = ()
    handed: tuple[say.SealedReport, ...] = ()  # those of them that a neighbour has too


class Tourist(Agent[Pocket]):
    """Hosts a visitor's monitors, sends their reports on, and asks on the visitor's behalf."""

    unlisted = True
    radio: ClassVar[Transceiver] = UplinkOnly()
    _will_retry = False

    def _owner_only(self, message: Message) -> None:
        who = speaker(self, message)
        # An agent that has been on somebody else's device may have had its state changed there.
        trusted = self.sender_is_operator and not who.startswith((TOURIST, MONITOR))
        if not trusted and who != self.state.owner:
            raise unauthorised("only its owner can ask this of a tourist agent")

    # Consent

    @on.request
    async def move_to(self, action: say.MoveTo, message: Message) -> None:
        self._owner_only(message)
        if not self.sender_is_operator and action.node != self.state.owner:
            raise unauthorised("a visitor's device is the node that has their name")
        if action.node == self.node_name:
            return
        try:
            await self.move(action.node)
        except Refused as refusal:
            raise Refuse(str(refusal.reason), code=refusal.reason.code) from None
        if stay := self.state.stay:
            await self._tell(stay.monitor, action)

    @on.request
    @on.inform
    async def withdraw(self, action: say.Withdraw, message: Message) -> None:
        self._owner_only(message)
        for monitor in self.state.monitors:
            await self._tell(monitor, say.Dismiss())
        if sender(self, message) != self.state.mine:
            await self._tell(self.state.mine, say.Withdraw())
        self.erase_dead_letters(about(self.state.owner, self.name))
        await self.quit()

    @on.request
    @on.query_ref
    async def show(self, query: say.ShowSituation, message: Message) -> say.Situation:
        self._owner_only(message)
        stay = self.state.stay
        return say.Situation(
            node=self.node_name,
            visiting=stay.venue if stay else None,
            monitor=self._monitor_here(),
            rating=stay.rating if stay else None,
            rules=self.state.rules,
            unsent=len(self.state.unsent),
        )

    @on.subscribe
    async def keep_showing(
        self, query: say.ShowSituation, message: Message
    ) -> AsyncIterator[say.Situation]:
        while True:
            yield await self.show(query, message)
            await self.changed()

    # A visit

    @on.request
    async def admit(self, knock: say.Knock, message: Message) -> str:
        if not self.sender_is_operator:
            raise unauthorised("only the data mine sends monitors")
        pocket, monitor = self.state, sender(self, message)
        if stay := pocket.stay:
            same = stay.venue.id == knock.venue.id
            await self._tell(stay.monitor, say.BoughtMore() if same else say.Conclude())
            if same and pocket.stay:
                return ""
        entry = pocket.diary.begin(knock.venue.id, knock.began, pocket.policy)
        pocket.stay = Stay(monitor=monitor, venue=knock.venue, entry=entry, began=knock.began)
        pocket.monitors += (monitor,)
        return self.node_name

    @on.request
    async def welcome(self, action: say.Arrive, message: Message) -> say.Entry:
        stay = self.state.stay
        if stay is None or stay.monitor != sender(self, message):
            self._forget(sender(self, message))
            raise Refuse("that visit is over", code="no-visit")
        stay.node = action.node
        if stay.rating is not None:
            await self._tell(stay.monitor, say.Rate(happy=stay.rating))
        return stay.entry

    @on.request
    @on.inform
    async def note_presence(self, action: say.Presence, message: Message) -> None:
        self._owner_only(message)
        if (stay := self.state.stay) and stay.node:
            await self._tell(stay.monitor, action)

    @on.request
    @on.inform
    async def locate(self, action: say.Locate, message: Message) -> None:
        if await self._turned_away(message):
            return
        latest = self.now().timestamp() + FURTHEST_AHEAD
        if any(at.time and at.time > latest for at in action.positions):
            raise Refuse("a position's time is over a day ahead", code="bad-input")
        if monitor := self._monitor_here():
            await self._tell(monitor, action)

    @on.request
    async def read_trace(self, action: say.ReadGpx, message: Message) -> None:
        from adsum_agents.tourist.gpx import read_positions

        if await self._turned_away(message):
            return
        began = self._visit().began
        if not self._monitor_here():
            raise Refuse("the visit's monitor is still on its way", code="no-monitor")
        with refusing():
            positions = await self.compute(read_positions, action.file, since=began)
        await self.locate(say.Locate(positions=positions), message)

    def _monitor_here(self) -> str | None:
        """Positions for a monitor that is on another node would leave the device."""
        stay = self.state.stay
        return stay.monitor if stay and stay.node == self.node_name else None

    async def _turned_away(self, message: Message) -> bool:
        """Refuse positions unless this node's own program gives them, and wipe them."""
        node = self.node_name
        own = {f"{PROGRAM}:{node}", PROGRAM if node == self.state.hub else None}
        if sender(self, message) in own:
            return False
        self._owner_only(message)
        # Raising would undo the turn, and with it the wiping.
        await self.send(message.reply("refuse", Reason(code="local-only", text=say.KEEP_LOCAL)))
        self.scrub()
        return True

    @on.request
    async def rate(self, action: say.Rate, message: Message) -> None:
        self._owner_only(message)
        stay = self._visit()
        stay.rating = action.happy
        if stay.node:
            await self._tell(stay.monitor, action)

    @on.inform
    async def see_off(self, news: say.Finished, message: Message) -> None:
        monitor = sender(self, message)
        if monitor not in self.state.monitors:
            raise unauthorised("that is not a monitor of this visitor")
        await self._tell(monitor, say.Dismiss())
        self._forget(monitor)
        self.scrub()
        if news.report:
            self.state.unsent += (news,)
            await self.send_reports()

    @on.failure
    async def lost(self, reason: Reason) -> None:
        """A monitor that was killed must not keep its visit open."""
        if reason.code == "unknown-agent":
            for monitor in self.state.monitors:
                if monitor in reason.text:
                    self._forget(monitor)

    def _visit(self) -> Stay:
        if self.state.stay is None:
            raise Refuse("no visit is under way; one begins with a purchase", code="no-visit")
        return self.state.stay

    def _forget(self, monitor: str) -> None:
        pocket = self.state
        pocket.monitors = tuple(name for name in pocket.monitors if name != monitor)
        if pocket.stay and pocket.stay.monitor == monitor:
            pocket.stay = None

    async def _tell(self, agent: str, news: Concept) -> None:
        try:
            await self.inform(agent, news)
        except AskError:
            self._forget(agent)

    # Reports

    @on.start
    async def send_reports(self) -> None:
        """A neighbour may drop its copy, so each report is kept until there is an uplink."""
        pocket, now, me = self.state, self.now().timestamp(), self.name
        if not pocket.unsent:
            return
        pocket.unsent = tuple(one for one in pocket.unsent if one.expires > now)
        reports = [one.report for one in pocket.unsent if one.report]
        handed = {report: None for report in reports if report in pocket.handed}
        fresh = [report for report in reports if report not in handed]
        for courier in couriers(self.radio, me, now):
            if courier == me:
                for report in reports:
                    await self.inform(pocket.mine, say.Deliver(report=report))
                pocket.unsent, handed = (), {}
                break
            with suppress(OSError):  # the neighbour has gone out of range
                for report in fresh:
                    await self.radio.hand_over(courier, report)
                    handed[report] = None
        pocket.handed = tuple(handed)
        if pocket.unsent and not self._will_retry:
            self._will_retry = True
            self.after(self.radio.retry_seconds, self._retry)

    async def _retry(self) -> None:
        self._will_retry = False
        await self.send_reports()

    @on.inform
    async def relay(self, delivery: say.Deliver) -> None:
        await self.inform(self.state.mine, delivery)

    # Advice. The mine is asked for everything, so it learns no position, taste or past.

    @on.request
    async def prefer(self, action: say.Prefer, message: Message) -> None:
        from adsum_agents.tourist.taste import check

        self._owner_only(message)
        with refusing():
            self.state.rules = await self.compute(check, action.rules)

    @on.request(concurrent=2)
    @on.query_ref(concurrent=2)
    async def recommend(self, query: say.Nearby, message: Message) -> say.Bulletin:
        from adsum_agents.tourist.taste import rank

        self._owner_only(message)
        bulletin = await self.ask(self.state.mine, say.Nearby())
        found = select(bulletin.outlooks, position(query), query.within, query.category)
        if self.state.rules:
            found = await self.compute(rank, found, self.state.rules)
        return bulletin.model_copy(update={"outlooks": tuple(found)})

    @on.request(concurrent=1)
    async def next_place(
        self, query: say.NextPlace, message: Message
    ) -> tuple[say.Suggestion, ...]:
        with refusing():
            planner = await self._planner(message)
            return tuple(planner.next_places(query.venue, self.state.diary.venues, query.top))

    @on.request(concurrent=1)
    async def plan_tour(self, query: say.PlanTour, message: Message) -> tuple[say.Venue, ...]:
        with refusing():
            planner, past = await self._planner(message), self.state.diary.venues
            return tuple(
                await self.compute(planner.tour, query.start, query.end, query.stops, past)
            )

    async def _planner(self, message: Message) -> Planner:
        self._owner_only(message)
        return await self.compute(planner_of, await self.ask(self.state.mine, say.ShowAtlas()))
