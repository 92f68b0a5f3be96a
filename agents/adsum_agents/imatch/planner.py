"""What a personal agent knows, and the utility of each thing that it could do next."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from adsum import AID, Private, State
from adsum_agents.imatch.preferences import Preferences, Statement
from adsum_ontologies import imatch as say

USUAL_FEATURES = ("funded", "remote", "evenings", "weekends", "experienced")
MOST_FEATURES = 60
OPEN_MATCHES = 3
"""How many undecided matches an agent gathers for each role that its owner seeks."""
MOST_CALLS = 20
"""How many undecided matches others may bring."""
MOST_NOTICES = 100
SEARCH_EVERY, LOOK_EVERY, DAY = timedelta(hours=1), timedelta(minutes=5), timedelta(days=1)
PLACE_HOLDS = timedelta(hours=1)
INTEREST, PREFERENCE, REPUTATION = 0.45, 0.4, 0.15


class Match(State):
    """One side of a match. `mine` and `theirs` are the owners' decisions, once known."""

    partner: AID
    role: say.Role
    sought: bool
    card: say.Card
    interest: float
    because: tuple[str, ...]
    reputation: float
    utility: float = 0
    mine: bool | None = None
    theirs: bool | None = None
    told: Literal["nothing", "decision", "contact"] = "nothing"
    contact: str | None = None
    stars: int | None = None

    @property
    def status(self) -> Literal["suggested", "accepted", "introduced", "closed"]:
        if self.mine is False or self.theirs is False:
            return "closed"
        if self.contact is not None:
            return "introduced"
        return "accepted" if self.mine else "suggested"

    @property
    def to_tell(self) -> Literal["nothing", "decision", "contact"]:
        """What the partner's agent should have been told by now."""
        if self.mine is None or self.theirs is False:
            return "nothing"
        return "contact" if self.mine and self.theirs else "decision"

    def weigh(self, taste: Preferences) -> None:
        """Work out the utility of this match to the owner."""
        self.utility = utility(self, taste.score(self.card.features))

    def shown(self, id: str) -> say.Suggestion:
        """The match as its owner sees it."""
        fields = {"role", "sought", "because", "reputation", "utility", "contact", "stars"}
        return say.Suggestion(
            id=id, partner=self.card, status=self.status, **self.model_dump(include=fields)
        )


def utility(fit: Match | say.Candidate, liking: float) -> float:
    """What a partner is worth, given how the owner's rules score their features."""
    return INTEREST * fit.interest + PREFERENCE * liking + REPUTATION * fit.reputation


def highest_liking(taste: Preferences) -> float:
    """No features score above this."""
    return 1 if taste.statements else taste.score(())


class Dossier(State):
    """All that a personal agent remembers."""

    owner: str
    profile: say.Profile
    rules: Annotated[tuple[str, ...], Private] = ()
    skipped: Annotated[tuple[str, ...], Private] = ()
    matches: Annotated[dict[str, Match], Private] = Field(default_factory=dict)
    published: say.Listing = Field(default_factory=say.Listing)
    searched: dict[say.Role, datetime] = Field(default_factory=dict)
    prompted: bool = False

    place: Annotated[say.Place | None, Private] = None
    arrived: datetime | None = None
    looked: datetime | None = None
    watches: Annotated[dict[str, say.Watch], Private] = Field(default_factory=dict)
    near: Annotated[dict[str, list[str]], Private] = Field(default_factory=dict)

    notify: say.NotifyBy = Field(default_factory=say.NotifyBy)
    notices: tuple[say.Notice, ...] = ()
    unsent: tuple[say.Notice, ...] = ()
    notified: datetime | None = None

    @property
    def offers(self) -> list[say.Role]:
        """To seek a study partner is to offer to be one."""
        mutual = (role for role in self.profile.seeks if role == "study-partner")
        return sorted({*self.profile.offers, *mutual})

    @property
    def listing(self) -> say.Listing:
        """What the matchmaker should know."""
        profile, offers = self.profile, self.offers
        return say.Listing(
            interests=profile.interests if offers else "",
            offers=tuple(offers),
            full=tuple(filter(self.is_full, offers)),
        )

    @property
    def card(self) -> say.Card:
        return say.Card(name=self.profile.name, features=self.profile.features)

    def features(self, taste: Preferences) -> tuple[str, ...]:
        """The features worth a rule: those that have one, and those that partners have."""
        seen = [name for match in self.matches.values() for name in match.card.features]
        names = dict.fromkeys(taste.features)
        for name in seen or USUAL_FEATURES:
            with suppress(ValueError):
                if len(names) < MOST_FEATURES:
                    names |= dict.fromkeys(Statement.parse(name, names).features)
        return tuple(sorted(names))

    def welcomes(self, card: say.Card) -> bool:
        """Whether somebody has every feature that the owner requires."""
        return set(self.profile.requires) <= set(card.features)

    def undecided(self, sought: bool, role: say.Role) -> int:
        """How many matches wait for the owner."""
        return sum(
            match.status == "suggested" and match.sought == sought and match.role == role
            for match in self.matches.values()
        )

    def is_full(self, role: say.Role) -> bool:
        """Whether others have brought as many matches as may wait for the owner."""
        return self.undecided(role == "study-partner", role) >= MOST_CALLS

    def lacks(self, role: say.Role) -> int:
        """How many more matches to gather."""
        return max(0, OPEN_MATCHES - self.undecided(True, role)) * (role in self.profile.seeks)

    def note(self, now: datetime, text: str, match: str | None = None) -> None:
        """Keep a notice for the owner."""
        notice = say.Notice(at=now, text=text, match=match)
        self.notices = (*self.notices, notice)[-MOST_NOTICES:]
        if self.notify.channel != "page":
            self.unsent = (*self.unsent, notice)[-MOST_NOTICES:]

    def drop(self, id: str) -> None:
        """Forget a match, and the notices about it."""
        self.matches.pop(id, None)
        self.notices, self.unsent = (
            tuple(notice for notice in notices if notice.match != id)
            for notices in (self.notices, self.unsent)
        )


def match_id(one: str, other: str, role: str) -> str:
    """The same on both sides, so that two agents who call each other at once make one match."""
    return hashlib.sha256(" ".join([role, *sorted([one, other])]).encode()).hexdigest()[:12]


class Option(NamedTuple):
    """Something to do: the name of an effector, and what it is about."""

    utility: float
    effector: Literal["publish", "tell", "look", "search", "notify", "prompt"]
    about: tuple[str, ...] = ()


def options(dossier: Dossier, now: datetime) -> Iterator[Option]:
    """Everything that is worth doing now. A match is worth what the owner's preferences make it."""

    def due(last: datetime | None, interval: timedelta) -> bool:
        return last is None or now - last >= interval

    if dossier.listing != dossier.published:
        yield Option(2, "publish")
    for id, match in dossier.matches.items():
        if match.to_tell not in ("nothing", match.told):
            yield Option(1 + match.utility, "tell", (id,))
    present = not due(dossier.arrived, PLACE_HOLDS)
    if dossier.watches and present and due(dossier.looked, LOOK_EVERY):
        yield Option(0.9, "look")
    if dossier.unsent and (not dossier.notify.daily or due(dossier.notified, DAY)):
        about = (dossier.matches.get(notice.match or "") for notice in dossier.unsent)
        yield Option(max(match.utility if match else 0.8 for match in about), "notify")
    for role in dossier.profile.seeks if dossier.profile.interests else ():
        lacking = dossier.lacks(role) / OPEN_MATCHES
        if lacking and due(dossier.searched.get(role), SEARCH_EVERY):
            yield Option(0.7 * lacking, "search", (role,))
    kinds = {m.card.features for m in dossier.matches.values() if m.status == "suggested"}
    if len(kinds) > 1 and not (dossier.rules or dossier.prompted):
        yield Option(0.1, "prompt")
