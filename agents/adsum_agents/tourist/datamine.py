"""The `datamine` agent: it enrols visitors, sends monitors, and publishes what reports say."""

import secrets
from collections.abc import AsyncIterator, Mapping, MutableMapping
from contextlib import suppress
from difflib import get_close_matches
from hashlib import blake2b
from random import Random
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from adsum import Agent, AskError, Message, Refuse, SpawnError, State, every, on, refusing
from adsum_agents.tourist.conduct import (
    MONITOR,
    TOURIST,
    about,
    planner_of,
    position,
    sender,
    speaker,
    unauthorised,
)
from adsum_agents.tourist.mine import Mine, select
from adsum_agents.tourist.monitor import Errand, Monitor
from adsum_agents.tourist.tourist import Pocket, Tourist
from adsum_agents.tourist.visits import Watch
from adsum_ontologies import tourist as say

if TYPE_CHECKING:
    from adsum_agents.tourist.tours import Planner


class Scheme(State):
    discount: float = say.Terms().discount
    promised: bool = False  # somebody has consented to the policy
    simulated: bool = False
    edition: int = 0  # rises whenever what is published changes
    salt: str = Field(default_factory=secrets.token_hex)
    named: int = 0  # the agents that it has spawned


class DataMine(Agent[Scheme]):
    """Says where visitors are happy now, from differentially private counts of their reports."""

    wire_name = "datamine"
    services = ("datamine",)
    spawns = (Tourist, Monitor)

    tourist_kind: ClassVar[type[Tourist]] = Tourist
    monitor_kind: ClassVar[type[Monitor]] = Monitor
    noise: ClassVar[Random | None] = None
    """Only for simulations: noise that can be predicted protects nobody."""
    history: ClassVar[Mapping[str, Any]] = {}
    """Only for simulations: what a new mine's store begins with."""

    @on.start
    async def open(self) -> None:
        if not self.store:
            self.store.update(self.history)
        self._mine = Mine(self.store, rng=self.noise)
        self._planned: tuple[int, Planner] | None = None
        self._published: tuple[object, list[say.Outlook]] = None, []
        self._has_traces = self.state.promised
        self._leavers: set[tuple[str, str]] = set()
        self._advance()

    @every(seconds=30)
    async def keep_house(self) -> None:
        """Publish on time, and wipe handled mail, which names its senders, from the files."""
        self._advance()
        while self._leavers:  # mail that was under way when they withdrew has bounced since
            self.erase_dead_letters(about(*self._leavers.pop()))
        if self._has_traces:
            self._has_traces = False
            self.scrub()

    @on.stop
    async def close(self) -> None:
        self._has_traces = True
        await self.keep_house()

    def _advance(self) -> float:
        now = self.now().timestamp()
        if self._mine.venues and self._mine.advance(now):
            self.state.edition += 1
            self.scrub()
        return now

    @property
    def _agents(self) -> MutableMapping[str, str]:
        """Each consenting visitor's tourist agent."""
        return self.store.table("agents", str)

    @property
    def _visitors(self) -> MutableMapping[str, str]:
        """Each tourist agent's visitor."""
        return self.store.table("visitors", str)

    @property
    def _tills(self) -> MutableMapping[str, str]:
        return self.store.table("tills", str)

    def _venue(self, wanted: str) -> say.Venue:
        venues = self._mine.venues
        if wanted in venues:
            return venues[wanted]
        ids = {text.casefold(): one.id for one in venues.values() for text in (one.name, one.id)}
        close = get_close_matches(wanted.casefold(), ids, 1)
        hint = f"; did you mean {ids[close[0]]!r}?" if close else ""
        text = f"there is no venue {wanted!r}{hint}" if venues else "no venues are loaded yet"
        raise Refuse(text, code="bad-input")

    # The operator

    def _operator_only(self) -> None:
        if not self.sender_is_operator:
            raise unauthorised("this needs the operator's token")

    @on.request
    async def load_venues(self, action: say.LoadVenues) -> int:
        from adsum_agents.tourist.venues import read_venues

        self._operator_only()
        with refusing():
            venues = await self.compute(read_venues, action.file)
            self._advance()
            self._mine.set_venues(venues)
        self._advance()
        self.state.edition += 1
        return len(venues)

    @on.request
    async def set_terms(self, action: say.SetTerms) -> None:
        self._operator_only()
        if action.policy not in (None, self._mine.policy):
            if self.state.promised:
                raise Refuse("visitors have consented to the present policy", code="promised")
            venues = list(self._mine.venues.values())
            self.store.clear()
            self._mine = Mine(self.store, action.policy, self.noise)
            self._mine.set_venues(venues)
            self.state.edition += 1
        if action.discount is not None:
            self.state.discount = action.discount

    @on.request
    async def appoint_till(self, action: say.AppointTill) -> None:
        self._operator_only()
        if action.venue is None:
            self._tills.pop(action.till, None)
        else:
            self._tills[action.till] = self._venue(action.venue).id

    async def _spawn_once(
        self, kind: type[Agent[Any]], prefix: str, visitor: str, **given: Any
    ) -> str:
        """A turn that is replayed after a crash picks the same name, and so leaves no orphan."""
        self.state.named += 1
        seed = f"{self.state.salt} {self.state.named} {visitor}"
        name = prefix + blake2b(seed.encode(), digest_size=6).hexdigest()
        try:
            await self.spawn(kind, name, **given)
        except SpawnError:
            if not await self.ams.search(name):
                raise
        return name

    # Consent

    def _visitor(self, named: str, message: Message) -> str:
        self._has_traces = True
        own = speaker(self, message)
        own = self._visitors.get(own, own)
        if "@" in own or (named not in ("", own) and not self.sender_is_operator):
            raise unauthorised("a visitor speaks only for themselves, with this platform's token")
        return named or own

    def _membership(self, visitor: str) -> say.Membership:
        terms = say.Terms(policy=self._mine.policy, discount=self.state.discount)
        return say.Membership(agent=self._agents.get(visitor), terms=terms)

    @on.request
    async def show_membership(self, query: say.ShowMembership, message: Message) -> say.Membership:
        visitor = self._visitor(query.visitor, message)
        if (agent := self._agents.get(visitor)) and not await self.ams.search(agent):
            del self._agents[visitor], self._visitors[agent]  # it was killed
        return self._membership(visitor)

    @on.request
    async def join(self, action: say.Join, message: Message) -> say.Membership:
        visitor = self._visitor(action.visitor, message)
        if not (await self.show_membership(say.ShowMembership(visitor=visitor), message)).agent:
            policy = self._mine.policy
            pocket = Pocket(owner=visitor, mine=self.name, policy=policy, hub=self.node_name)
            name = await self._spawn_once(self.tourist_kind, TOURIST, visitor, state=pocket)
            self._agents[visitor], self._visitors[name] = name, visitor
            self.state.promised = True
        return self._membership(visitor)

    @on.request
    @on.inform
    async def withdraw(self, action: say.Withdraw, message: Message) -> None:
        visitor = self._visitor(action.visitor, message)
        agent = self._agents.pop(visitor, None)
        self.scrub()
        if agent is not None:
            self._leavers.add((visitor, agent))
            self.erase_dead_letters(about(visitor, agent))
            del self._visitors[agent]
            if agent != sender(self, message):
                with suppress(AskError):  # it has ended already
                    await self.inform(agent, say.Withdraw())

    # Visits

    @on.request
    async def purchase(self, action: say.Purchase, message: Message) -> say.Receipt:
        self._has_traces = True
        own = self._tills.get(speaker(self, message), "")
        if not self.sender_is_operator and not (own and action.venue in ("", own)):
            raise unauthorised("only this venue's till can record its purchases")
        if not (action.venue or own):
            raise Refuse("name the venue", code="bad-input")
        venue = self._venue(action.venue or own)
        if (agent := self._agents.get(action.visitor)) is None:
            return say.Receipt(discount=0)
        mine, now = self._mine, self._advance()
        errand = Errand(
            watch=Watch(venue=venue, began=now),
            policy=mine.policy,
            permit=mine.permit(action.visitor, venue.id, now),
        )
        await self._spawn_once(self.monitor_kind, MONITOR, agent, state=errand, tourist=agent)
        return say.Receipt(discount=self.state.discount)

    @on.request
    @on.inform
    async def deliver(self, delivery: say.Deliver) -> None:
        self._has_traces = True
        self._mine.accept(delivery.report, self._advance())

    # Answers

    @on.request
    @on.query_ref
    async def nearby(self, query: say.Nearby) -> say.Bulletin:
        self._has_traces = True
        policy, now = self._mine.policy, self._advance()
        moment = self.state.edition, now // 60  # every phone asks when a window closes
        if self._published[0] != moment:
            self._published = moment, self._mine.outlooks(now)
        outlooks = select(self._published[1], position(query), query.within, query.category)
        return say.Bulletin(
            outlooks=tuple(outlooks),
            time=now,
            next_release=policy.opens(policy.window(now) + 1),
            simulated=self.state.simulated,
        )

    @on.subscribe
    async def keep_posted(self, query: say.Nearby) -> AsyncIterator[say.Bulletin]:
        while True:
            bulletin = await self.nearby(query)
            edition = self.state.edition
            yield bulletin
            await self._edition_after(edition)

    async def _edition_after(self, edition: int) -> None:
        """An update for any other change would give away when reports arrive."""
        await self.until(lambda: self.state.edition != edition)

    @on.request
    @on.query_ref
    async def show_atlas(self, query: say.ShowAtlas) -> say.Atlas:
        self._advance()
        return self._mine.atlas()

    @on.request(concurrent=2)
    @on.query_ref(concurrent=2)
    async def next_place(self, query: say.NextPlace) -> tuple[say.Suggestion, ...]:
        with refusing():
            return tuple((await self._planner()).next_places(query.venue, top=query.top))

    @on.request(concurrent=2)
    @on.query_ref(concurrent=2)
    async def plan_tour(self, query: say.PlanTour) -> tuple[say.Venue, ...]:
        with refusing():
            planner = await self._planner()
            return tuple(await self.compute(planner.tour, query.start, query.end, query.stops))

    async def _planner(self) -> Planner:
        async with self.turn():
            self._advance()
            edition = self.state.edition
            if self._planned and self._planned[0] == edition:
                return self._planned[1]
            atlas = self._mine.atlas()
        self._planned = edition, await self.compute(planner_of, atlas)
        return self._planned[1]
