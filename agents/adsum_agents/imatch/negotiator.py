"""The half of a personal agent that acts by itself, and deals with other agents."""

import asyncio
import logging
from contextlib import suppress
from datetime import datetime, timedelta

from adsum import Agent, AskError, Failed, Message, Refuse, Refused, on
from adsum_agents.imatch import mail, planner
from adsum_agents.imatch.campus import (
    MATCHMAKER,
    colleague,
    exists,
    is_gone,
    matchmakers,
    sender,
    wipe_traces,
)
from adsum_agents.imatch.planner import Dossier, Match, match_id
from adsum_agents.imatch.preferences import Preferences
from adsum_ontologies import imatch as say

log = logging.getLogger("adsum.imatch")

PATIENCE = 20
"""The seconds that another agent has to answer."""
RETRY, LONGEST_RETRY = timedelta(minutes=1), timedelta(minutes=10)
LEAVING = 1.25
"""Something is near until the owner is this many times the radius away, so jitter fires nothing."""


class Negotiator(Agent[Dossier]):
    """Handlers are the sensors: they only update the dossier. The planner picks an effector."""

    taste: Preferences

    @on.start
    async def wake(self) -> None:
        rules = self.state.rules
        self.taste = await self.compute(Preferences, rules) if rules else Preferences()
        self.state.searched = {}
        self.planning = self.background(self._plan())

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
        """Call for proposals from each campus's shortlist, and take the best by private utility."""
        async with self.turn():  # if it goes wrong, the next search comes early
            unfinished = self.now() - planner.SEARCH_EVERY + LONGEST_RETRY / 2
            self.state.searched[role] = unfinished
        profile, card = self.state.profile, self.state.card
        known = tuple(m.partner.name for m in self.state.matches.values() if m.role == role)
        wanted = say.Shortlist(role=role, interests=profile.interests, without=known)
        lists = await self.ask_many((await matchmakers(self)).values(), wanted)
        found = {one.agent.name: one for some in lists.results.values() for one in some}
        agents = [one.agent for one in found.values()]
        async with self.turn():
            self.state.acquainted.update(agents)
        call = say.Meet(role=role, card=card)
        async with self.call_for_proposals(agents, call, within=PATIENCE, offer=say.Card) as bids:
            offers = []
            for bid in bids:
                one = found[
                    bid.bidder if "@" in bid.bidder else f"{bid.bidder}@{self.aid.platform}"
                ]
                if self.state.welcomes(bid.offer):
                    offers.append((self._match(role, True, bid.offer, one), bid))
            offers.sort(key=lambda offer: -offer[0].utility)
            for match, bid in offers:
                if self.state.undecided(True, role) >= planner.OPEN_MATCHES:
                    break
                async with self.turn():
                    id = self._suggest(match)
                try:
                    await bid.accept(timeout=PATIENCE)
                except (Refused, Failed):
                    async with self.turn():
                        self.state.drop(id)
        errors = (*lists.errors.values(), *bids.errors.values())
        async with self.turn():
            undisturbed = self.state.searched.get(role) == unfinished
            if undisturbed and all(isinstance(error, Refused) for error in errors):
                self.state.searched[role] = self.now()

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
        elif not (await exists(self, owner) and owner in await self.ams.agents()):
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

    def _suggest(self, match: Match) -> str:
        id = match_id(self.aid, match.partner, match.role)
        if id not in self.state.matches:
            self.state.matches[id] = match
            self.state.note(self.now(), f"A new match for {match.role}: {match.card.name}.", id)
        return id

    # What matchmakers and other personal agents say

    @on.request
    async def search_again(self, action: say.SearchAgain, message: Message) -> None:
        if sender(message) not in (await matchmakers(self)).values():
            raise Refuse("this is only for matchmakers", code="unauthorised")
        self.state.searched.pop(action.role, None)

    @on.cfp
    async def consider(self, call: say.Meet, message: Message) -> say.Card:
        self.state.acquainted.add(await colleague(self, message))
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
        waiting = dossier.undecided(call.role == "study-partner", call.role)
        offered = call.role in dossier.listing.offers
        if not (offered and dossier.welcomes(call.card) and waiting < planner.MOST_CALLS):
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
        self.state.acquainted.discard(partner)
        for id, match in list(self.state.matches.items()):
            if match.partner == partner:
                self.state.drop(id)
        wipe_traces(self, partner)
