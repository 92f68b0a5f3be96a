"""The matchmaker of a campus."""

import asyncio
from collections import defaultdict
from collections.abc import MutableMapping
from datetime import timedelta
from functools import cache, cached_property
from typing import Any
from weakref import WeakValueDictionary

from adsum import AID, Agent, AskError, Message, Refuse, SpawnError, State, every, on, refusing
from adsum_agents.imatch.board import Board
from adsum_agents.imatch.campus import (
    MATCHMAKER,
    PREFIX,
    SERVICE,
    colleague,
    exists,
    matchmakers,
    sender,
    wipe_traces,
)
from adsum_agents.imatch.pacing import queued
from adsum_agents.imatch.personal import PersonalAgent
from adsum_agents.imatch.planner import Dossier
from adsum_agents.imatch.reputation import Rating, Reputation
from adsum_agents.imatch.shortlists import Shortlister
from adsum_ontologies import imatch as say

CAMPUS = "campus"
"""The owner of the operator's adverts."""
MOST_ADVERTS = 100
REMEMBERED = 5000
"""How many of the latest shortlists are kept, for those on them to ask about."""
MOST_SCORED = 1_000_000
MOST_JOINING = 50_000
TOLD_AT_ONCE = 100


class Anchors(State):
    vouched: tuple[str, ...] = ()


class IMatch(Agent[Anchors]):
    """Gives each user a personal agent, shortlists partners, and keeps adverts and reputations."""

    wire_name = MATCHMAKER
    services = (SERVICE,)
    spawns = (PersonalAgent,)

    @on.start
    async def open(self) -> None:
        self._board = Board(self._adverts.values())
        self._shortlister = Shortlister()
        self._asks: list[say.Shortlist] = []
        self._answers: list[Any] = []
        self._shortlisted: dict[str, tuple[say.Candidate, ...]] = {}
        self._seekers: dict[say.Role, set[AID]] = defaultdict(set)
        self._fresh: set[say.Role] = set()
        self._searching = asyncio.Lock()
        self._rested = self.now()
        self._joining = WeakValueDictionary[str, asyncio.Lock]()

    @property
    def _members(self) -> MutableMapping[str, say.Listing]:
        return self.store.table("members", say.Listing)

    @property
    def _adverts(self) -> MutableMapping[str, say.Advert]:
        return self.store.table("adverts", say.Advert)

    @property
    def _ratings(self) -> MutableMapping[str, say.GivenRating]:
        return self.store.table("ratings", say.GivenRating)

    @property
    def _introductions(self) -> MutableMapping[str, str]:
        """For each rater and match, whom they may rate."""
        return self.store.table("introductions", str)

    @cached_property
    def _listings(self) -> dict[str, say.Listing]:
        return dict(self._members)

    @cached_property
    def _reputation(self) -> Reputation:
        ratings = (
            Rating(r.rater, r.rated, r.good, r.at.timestamp()) for r in self._ratings.values()
        )
        return Reputation(ratings, self.state.vouched)

    def _trust(self, member: str, viewer: str | None = None) -> float:
        return self._reputation.score(member, self.now().timestamp(), viewer)

    def _agent_of(self, owner: str) -> str:
        return f"{PREFIX}{owner}@{self.aid.platform}"

    def _member(self, name: str) -> str:
        for agent in (self._agent_of(name), name, f"{name}@{self.aid.platform}"):
            if agent in self._members:
                return agent
        raise Refuse(f"{name} has not joined", code="not-a-member")

    def _participant(self, message: Message) -> str:
        if sender(message).platform != self.aid.platform:
            raise Refuse("ask the matchmaker of your own campus", code="unauthorised")
        return sender(message).local

    def _advertiser(self, message: Message) -> str:
        if self.sender_is_operator:
            return CAMPUS
        if (agent := self._agent_of(self._participant(message))) not in self._members:
            raise Refuse("join first", code="not-a-member")
        return agent

    def _operator_only(self) -> None:
        if not self.sender_is_operator:
            raise Refuse("this needs the operator's token", code="unauthorised")

    # Members

    @on.request(concurrent=MOST_JOINING)
    async def join(self, action: say.Join, message: Message) -> say.Joined:
        owner = action.owner or self._participant(message)
        if owner != self._participant(message):
            self._operator_only()
        if ":" in owner:
            raise Refuse("say whose agent it is to be, as in owner=ada", code="no-owner")
        if self.name != MATCHMAKER:
            raise Refuse(f"the matchmaker must be named {MATCHMAKER}", code="misnamed")
        agent = AID(self._agent_of(owner))
        async with queued("join", self.agree), self._joining.setdefault(agent, asyncio.Lock()):
            if agent not in self._members or not await exists(self, agent):
                dossier = Dossier(owner=owner, profile=say.Profile(name=owner))
                with refusing(SpawnError):
                    await self.spawn(PersonalAgent, agent.local, state=dossier)
                async with self.turn():
                    self._members.setdefault(agent, say.Listing())
        return say.Joined(agent=agent.local)

    @on.request
    async def publish(self, action: say.Publish, message: Message) -> None:
        self._operator_only()
        agent = self._member(sender(message))
        old, new = self._members[agent], action.listing
        self._members[agent] = self._listings[agent] = new
        fresh = {*new.offers} - {*new.full}
        if new.interests == old.interests:
            fresh -= {*old.offers} - {*old.full}
        if fresh and not self._fresh:
            self.background(self._announce())
        self._fresh |= fresh

    async def _announce(self) -> None:
        """Tell seekers of new offers. The larger the campus, the more are gathered first."""
        await asyncio.sleep(0.5 + len(self._listings) / 50)
        roles, self._fresh = self._fresh, set()
        for role in sorted(roles):
            seekers = sorted(self._seekers.pop(role, ()))
            for start in range(0, len(seekers), TOLD_AT_ONCE):
                some = seekers[start : start + TOLD_AT_ONCE]
                await self.ask_many(some, say.SearchAgain(role=role))

    @on.request(concurrent=500)
    async def shortlist(self, action: say.Shortlist, message: Message) -> tuple[say.Candidate, ...]:
        # Asks that arrive during a search, or the rest after it, are answered by the next.
        seeker = await colleague(self, message)
        self._seekers[action.role].add(seeker)
        asks, answers, number = self._asks, self._answers, len(self._asks)
        asks.append(action.model_copy(update={"without": (seeker, *action.without)}))
        async with self._searching:
            if not answers:
                await asyncio.sleep((self._rested - self.now()).total_seconds())
                if asks is self._asks:
                    self._asks, self._answers = [], []
                answers += await self.compute(self._shortlister.search, self._listed(), asks)
                self._rested = self.now() + timedelta(seconds=0.3 + len(self._listings) / 20_000)
        found = tuple(
            say.Candidate(
                agent=AID(agent, self.aid.addresses),
                interest=interest,
                because=because,
                reputation=self._trust(agent, seeker),
            )
            for agent, interest, because in answers[number]
        )
        self._shortlisted.pop(seeker, None)
        self._shortlisted[seeker] = found
        if len(self._shortlisted) > REMEMBERED:
            del self._shortlisted[next(iter(self._shortlisted))]
        return found

    @on.request(concurrent=500)
    async def appraise(self, action: say.Appraise, message: Message) -> say.Candidate:
        asker, seeker = await colleague(self, message), action.seeker
        fit = next((one for one in self._shortlisted.get(seeker, ()) if one.agent == asker), None)
        if fit is None:
            raise Refuse("you were not on that seeker's shortlist", code="not-shortlisted")
        trust = self._trust(seeker, asker)
        abroad = seeker.platform != self.aid.platform
        if abroad and (home := (await matchmakers(self)).get(seeker.platform)):
            with refusing(AskError, code="unreachable"):
                trust = (await self.ask(home, say.ReputationOf(member=seeker.name))).reputation
        return fit.model_copy(update={"agent": seeker, "reputation": trust})

    def _listed(self) -> dict[str, say.Listing]:
        return {agent: listing for agent, listing in self._listings.items() if listing.offers}

    @on.request
    async def disclose(self, action: say.Disclose, message: Message) -> say.Held:
        agent = await colleague(self, message)
        return say.Held(
            campus=self.aid.platform,
            listing=self._members.get(agent),
            adverts=tuple(self._board.owned_by(agent)),
            ratings_given=tuple(one for one in self._ratings.values() if one.rater == agent),
            reputation=self._trust(agent),
        )

    @on.request
    async def forget(self, action: say.Forget, message: Message) -> None:
        agent = await colleague(self, message)
        for members in (self._members, self._listings, self._shortlisted):
            members.pop(agent, None)
        for seekers in self._seekers.values():
            seekers.discard(agent)
        self._shortlister = Shortlister()
        self._take_down(self._board.owned_by(agent))
        for key, rating in list(self._ratings.items()):
            if agent in (rating.rater, rating.rated):
                del self._ratings[key]
        for key, rated in list(self._introductions.items()):
            if agent in (rated, key.partition(" ")[0]):
                del self._introductions[key]
        self._anchor(agent, trusted=False)
        wipe_traces(self, agent)

    # Reputation

    @on.request
    async def introduced(self, action: say.Introduced, message: Message) -> None:
        self._operator_only()
        agent = self._member(sender(message))
        if action.partner == agent:
            raise Refuse("nobody can rate themselves", code="self-rating")
        self._introductions[f"{action.partner} {action.match}"] = agent

    @on.request
    async def review(self, action: say.Review, message: Message) -> None:
        rater = await colleague(self, message)
        key = f"{rater} {action.match}"
        if key in self._ratings:
            raise Refuse("this introduction has been rated", code="already-rated")
        if key not in self._introductions:
            raise Refuse("only a real introduction can be rated", code="not-introduced")
        rated, now = self._introductions.pop(key), self.now()
        self._reputation.add(Rating(rater, rated, action.good, now.timestamp()))
        self._ratings[key] = say.GivenRating(rater=rater, rated=rated, good=action.good, at=now)

    @on.request
    async def reputation_of(self, action: say.ReputationOf) -> say.Standing:
        agent = self._member(action.member)
        return say.Standing(reputation=self._trust(agent), ratings=self._reputation.ratings(agent))

    @on.request
    async def vouch(self, action: say.Vouch) -> None:
        self._operator_only()
        self._anchor(self._member(action.owner), action.trusted)

    def _anchor(self, agent: str, trusted: bool) -> None:
        others = tuple(name for name in self.state.vouched if name != agent)
        self.state.vouched = (*others, agent) if trusted else others
        vars(self).pop("_reputation", None)

    # Adverts

    @on.request
    async def advertise(self, action: say.Advertise, message: Message) -> say.Advert:
        owner = self._advertiser(message)
        new = owner != CAMPUS and f"{owner} {action.id}" not in self._adverts
        if new and len(self._board.owned_by(owner)) >= MOST_ADVERTS:
            raise Refuse(f"a member can have {MOST_ADVERTS} adverts", code="too-many")
        expires = self.now() + timedelta(seconds=action.lease)
        advert = say.Advert(owner=owner, expires=expires, **action.model_dump(exclude={"lease"}))
        with refusing():
            self._board.put(advert)
        self._adverts[f"{owner} {advert.id}"] = advert
        return advert

    @on.request
    async def withdraw(self, action: say.Withdraw, message: Message) -> None:
        advert = self._adverts.get(f"{self._advertiser(message)} {action.id}")
        if advert is None:
            raise Refuse(f"you have no advert {action.id!r}", code="unknown-advert")
        self._take_down([advert])

    @on.request
    @on.query_ref
    async def locate(self, action: say.Locate) -> tuple[say.Found, ...]:
        with refusing():
            return tuple(self._board.locate(action, self.now(), cache(self._trust)))

    @every(seconds=600)
    async def sweep(self) -> None:
        self._take_down(self._board.lapsed(self.now()))

    def _take_down(self, adverts: list[say.Advert]) -> None:
        for advert in adverts:
            del self._adverts[f"{advert.owner} {advert.id}"]
            self._board.remove(advert.owner, advert.id)

    # For a coordinator

    @on.request(concurrent=2)
    async def coordinate(
        self, action: say.RankItems | say.AssignItems | say.FindExperts | say.GroupMembers
    ) -> Any:
        self._operator_only()
        texts = {
            AID(agent).local.removeprefix(PREFIX): listing.interests
            for agent, listing in self._listed().items()
        }
        with refusing():
            return await self.compute(_coordinate, action, texts)


def _coordinate(action: Any, members: dict[str, str]) -> tuple[Any, ...]:
    from adsum_agents.imatch import coordinator, interests, sheets

    match action:
        case say.AssignItems():
            return tuple(
                say.Placed(**vars(row)) for row in coordinator.place(**action.model_dump())
            )
        case say.GroupMembers():
            circles = interests.groups(members, size=action.size) if members else []
            return tuple(say.Circle(**vars(circle)) for circle in circles)
        case say.FindExperts():
            matches = interests.experts(members, action.topic, action.top) if members else []
        case _:
            people = sheets.read_texts(action.people, "person", action.case_sensitive)
            items = sheets.read_texts(action.items, "item", action.case_sensitive)
            if len(people) * min(action.top, len(items)) > MOST_SCORED:
                raise ValueError(f"an answer can have {MOST_SCORED:,} pairs; lower `top`")
            matches = list(interests.Matcher(people, items, action.method).rank(action.top))
    return tuple(say.Scored(**vars(match)) for match in matches)
