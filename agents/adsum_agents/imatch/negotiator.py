"""The half of a personal agent that acts by itself, and deals with other agents."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, MutableMapping
from contextlib import AsyncExitStack, suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from adsum import AID, Agent, AskError, Failed, Message, Refuse, Refused, on
from adsum_agents.imatch import mail, planner
from adsum_agents.imatch.campus import (
    MATCHMAKER,
    colleague,
    is_gone,
    is_matchmaker,
    matchmakers,
    sender,
    wipe_traces,
)
from adsum_agents.imatch.pacing import queued
from adsum_agents.imatch.planner import Dossier, Match, match_id
from adsum_agents.imatch.preferences import Preferences
from adsum_ontologies import imatch as say

log = logging.getLogger("adsum.imatch")

PATIENCE = 20
"""The seconds that another agent has to answer."""
RETRY, LONGEST_RETRY = timedelta(minutes=1), timedelta(minutes=10)
ROUNDS = 4
"""How many shortlists one search goes through, if those on them are not to be had."""
LEAVING = 1.25
"""Something is near until the owner is this many times the radius away, so jitter fires nothing."""

Accept = Callable[..., Awaitable[object]]


class Negotiator(Agent[Dossier]):
    """Handlers are the sensors: they only update the dossier. The planner picks an effector."""

    taste: Preferences

    @on.start
    async def wake(self) -> None:
        rules = self.state.rules
        self.taste = await self.compute(Preferences, rules) if rules else Preferences()
        self.state.searched = {}
        self.planning = self.background(self._plan())

    @property
    def acquainted(self) -> MutableMapping[str, AID]:
        """The agents that cards were exchanged with, which must be told when the owner leaves."""
        return self.store.table("acquainted", Any)

    async def _plan(self) -> None:
        failed: dict[object, tuple[datetime, timedelta]] = {}
        while True:
            now = self.now()
            resting = {what for what, (at, pause) in failed.items() if now < at + pause}
            options = [one for one in planner.options(self.state, now) if one[1:] not in resting]
            if not options:
                with suppress(TimeoutError):
                    async with asyncio.timeout(RETRY.total_seconds()):
                        await self.changed()
                continue
            best = max(options)
            _, pause = failed.pop(best[1:], (now, RETRY / 2))
            try:
                await getattr(self, f"_{best.effector}")(*best.about)
            except (AskError, OSError, ValueError) as error:
                log.info("%s will %s again later: %s", self.name, best.effector, error)
                failed[best[1:]] = now, min(2 * pause, LONGEST_RETRY)

    # Effectors

    async def _publish(self) -> None:
        listing = self.state.listing
        await self.ask(MATCHMAKER, say.Publish(listing=listing))
        async with self.turn():
            self.state.published = listing

    async def _search(self, role: say.Role) -> None:
        async with queued("search"):
            if not self.state.lacks(role):  # others have called meanwhile
                return
            async with self.turn():  # if it goes wrong, the next search comes early
                unfinished = self.now() - planner.SEARCH_EVERY + LONGEST_RETRY / 2
                self.state.searched[role] = unfinished
            errors = await self._canvass(role)
        async with self.turn():
            undisturbed = self.state.searched.get(role) == unfinished
            if undisturbed and all(isinstance(error, Refused) for error in errors):
                self.state.searched[role] = self.now()

    async def _canvass(self, role: say.Role) -> list[AskError]:
        """Go through each campus's shortlists until the owner has enough matches."""
        campuses: list[str] = [*(await matchmakers(self)).values()]
        errors: list[AskError] = []
        called: list[str] = []
        for _ in range(ROUNDS):
            known = (match.partner for match in self.state.matches.values() if match.role == role)
            without = tuple(map(str, (*known, *called)))
            interests = self.state.profile.interests
            wanted = say.Shortlist(role=role, interests=interests, without=without)
            lists = await self.ask_many(campuses, wanted)
            found = {one.agent: one for some in lists.results.values() for one in some}
            errors += [*lists.errors.values(), *await self._call(role, found.values(), called)]
            campuses = [name for name, some in lists.results.items() if some]
            if not (campuses and self.state.lacks(role)):
                break
        return errors

    async def _call(
        self, role: say.Role, found: Iterable[say.Candidate], called: list[str]
    ) -> list[AskError]:
        """Call for proposals, and take the best by private utility. Adds to `called`.

        The calls go out in growing waves, until nobody left could beat the offers in hand.
        """
        best_case = partial(planner.utility, liking=planner.highest_liking(self.taste))
        uncalled = sorted(found, key=best_case, reverse=True)
        call, size = say.Meet(role=role, card=self.state.card), self.state.lacks(role)
        offers: list[tuple[Match, Accept]] = []
        errors: list[AskError] = []
        async with AsyncExitStack() as calls:
            while uncalled and (lacking := self.state.lacks(role)):
                bar = offers[lacking - 1][0].utility if len(offers) >= lacking else -1
                if bar >= best_case(uncalled[0]):
                    break
                wave, uncalled = {one.agent: one for one in uncalled[:size]}, uncalled[size:]
                size *= 2
                called += wave
                async with self.turn():
                    self.acquainted.update({agent: agent for agent in wave})
                calling = self.call_for_proposals(wave, call, within=PATIENCE, offer=say.Card)
                bids = await calls.enter_async_context(calling)
                errors += bids.errors.values()
                for bid in bids:
                    if self.state.welcomes(bid.offer):
                        fit = wave[self._in_full(bid.bidder)]
                        offers.append((self._match(role, True, bid.offer, fit), bid.accept))
                offers.sort(key=lambda offer: -offer[0].utility)
            for match, accept in offers:
                if self.state.lacks(role):
                    await self._accept(match, accept)
        return errors

    async def _accept(self, match: Match, accept: Accept) -> None:
        async with self.turn():
            id = self._suggest(match)
        if id is None:
            return
        try:
            await accept(timeout=PATIENCE)
        except Refused, Failed:
            async with self.turn():
                self.state.drop(id)

    def _in_full(self, name: str) -> AID:
        return AID(name if "@" in name else f"{name}@{self.aid.platform}")

    async def _tell(self, id: str) -> None:
        """Pass on the owner's decision, and their contact details if both have accepted."""
        match = self.state.matches[id]
        telling, contact, lost = match.to_tell, None, False
        if telling == "contact":
            await self.ask(MATCHMAKER, say.Introduced(match=id, partner=match.partner))
            contact = self.state.profile.contact
        try:
            verdict = say.Verdict(match=id, accepted=bool(match.mine), contact=contact)
            await self.ask(match.partner, verdict, timeout=PATIENCE)
        except AskError as error:
            if not (lost := is_gone(error)):
                raise
        async with self.turn():
            if (current := self.state.matches.get(id)) and current.mine == match.mine:
                current.told = telling
                current.theirs = False if lost else current.theirs

    async def _look(self) -> None:
        """Run the standing queries, and tell of whatever has newly come within reach."""
        place, watches = self.state.place, dict(self.state.watches)
        for query, watch in watches.items():
            ask = say.Locate(query=query, place=place, within=watch.within * LEAVING, all=True)
            found = await self.ask(MATCHMAKER, ask)
            async with self.turn():
                if query not in self.state.watches:
                    continue
                before, near = self.state.near.get(query, []), []
                for one in found:
                    key, metres = f"{one.advert.owner} {one.advert.id}", one.metres or 0
                    if key in before:
                        near.append(key)
                    elif metres <= watch.within and one.advert.owner != self.aid:
                        near.append(key)
                        text = f"{one.advert.id} is {metres:.0f} m away: {one.advert.name}"
                        self.state.note(self.now(), text)
                self.state.near[query] = near
        async with self.turn():
            if (self.state.place, self.state.watches) == (place, watches):
                self.state.looked = self.now()

    async def _notify(self) -> None:
        """Send the waiting notices in the way that the owner chose."""
        notices, how, owner = self.state.unsent, self.state.notify, self.state.owner
        if how.channel == "email":
            await self.compute(mail.send, how.address, [notice.text for notice in notices])
        elif not await self.ams.search(owner):
            raise ConnectionError("the owner has no console open")
        async with self.turn():
            if how.channel == "message":
                for notice in notices:
                    await self.inform(owner, notice)
            self.state.unsent = tuple(one for one in self.state.unsent if one not in notices)
            self.state.notified = self.now()

    async def _prompt(self) -> None:
        async with self.turn():
            self.state.note(self.now(), "Answer a question or two, and I can rank your matches.")
            self.state.prompted = True

    def _match(self, role: say.Role, sought: bool, card: say.Card, fit: say.Candidate) -> Match:
        match = Match(
            partner=fit.agent,
            role=role,
            sought=sought or role == "study-partner",
            card=card,
            interest=fit.interest,
            because=fit.because,
            reputation=fit.reputation,
        )
        match.weigh(self.taste)
        return match

    def _suggest(self, match: Match) -> str | None:
        """Add a match and give its id, unless the same two have it already."""
        id = match_id(self.aid, match.partner, match.role)
        if id in self.state.matches:
            return None
        self.state.matches[id] = match
        self.state.note(self.now(), f"A new match for {match.role}: {match.card.name}.", id)
        return id

    # What matchmakers and other personal agents say

    @on.request
    async def search_again(self, action: say.SearchAgain, message: Message) -> None:
        if not await is_matchmaker(self, sender(message)):
            raise Refuse("this is only for matchmakers", code="unauthorised")
        self.state.searched.pop(action.role, None)

    @on.cfp
    async def consider(self, call: say.Meet, message: Message) -> say.Card:
        caller = await colleague(self, message)
        self.acquainted[caller] = caller
        self._check(call)
        return self.state.card

    @on.accept_proposal
    async def meet(self, call: say.Meet, message: Message) -> None:
        self._check(call)
        caller = sender(message)
        fit = await self.ask(MATCHMAKER, say.Appraise(seeker=caller))
        self._suggest(self._match(call.role, False, call.card, fit))

    def _check(self, call: say.Meet) -> None:
        """Every refusal reads the same, so that it tells nothing of the owner's requirements."""
        dossier = self.state
        wanted = call.role in dossier.offers and dossier.welcomes(call.card)
        if not wanted or dossier.is_full(call.role):
            raise Refuse("not available", code="not-available")

    @on.request
    async def hear(self, verdict: say.Verdict, message: Message) -> None:
        await colleague(self, message)
        match = self.state.matches.get(verdict.match)
        if match is None or match.partner != sender(message):
            raise Refuse("there is no such match", code="unknown-match")
        if match.status in ("introduced", "closed"):
            return
        match.theirs = verdict.accepted
        if match.mine and verdict.accepted and verdict.contact is not None:
            match.contact = verdict.contact
            text = f"You and {match.card.name} both accepted. Their contact details are ready."
            self.state.note(self.now(), text, verdict.match)
        elif not verdict.accepted:
            self.state.searched.pop(match.role, None)

    @on.request
    async def forget(self, action: say.Forget, message: Message) -> None:
        partner = await colleague(self, message)
        self.acquainted.pop(partner, None)
        for id, match in list(self.state.matches.items()):
            if match.partner == partner:
                self.state.drop(id)
        wipe_traces(self, partner)
