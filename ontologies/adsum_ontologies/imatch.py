"""The vocabulary of iMatch: what owners, their personal agents and matchmakers say."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from adsum_ontologies.aid import AID
from adsum_ontologies.concept import Action, Concept, Ontology, Private

Role = Literal["study-partner", "tutor", "supervisor", "internship"]
Label = Annotated[str, Field(min_length=1, max_length=100)]
Labels = Annotated[tuple[Label, ...], Field(max_length=30)]
Line = Annotated[str, Field(max_length=500)]
Interests = Annotated[str, Private, Field(max_length=20_000)]
Query = Annotated[str, Private, Field(max_length=2000)]
Share = Annotated[float, Field(ge=0, le=1)]
Metres = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=1)]
Method = Literal["blend", "keywords", "kl", "topics", "embeddings"]


# Things that can be found nearby


class Place(Concept):
    """A point on Earth, in degrees."""

    lat: float = Field(ge=-90, le=90)
    lon: float = Field(ge=-180, le=180)


class Advert(Concept):
    """Something with an intentional name, at a place, from `opens` to `closes`."""

    id: str
    owner: str
    name: str
    place: Annotated[Place, Private]
    opens: datetime | None = None
    closes: datetime | None = None
    free: Share = 1
    expires: datetime


class Found(Concept):
    """An advert that answers a query. `wait` is the seconds until it opens."""

    advert: Advert
    metres: float | None
    wait: float
    reputation: float
    score: float


class Advertise(Action[Advert]):
    """Offer something under a name such as `[service=printer [colour=yes]]`, for `lease` seconds.

    The same `id` again renews or changes it. `free` is the share of it that is not in use.
    """

    id: Label
    name: Query
    place: Annotated[Place, Private]
    opens: AwareDatetime | None = None
    closes: AwareDatetime | None = None
    free: Share = 1
    lease: float = Field(default=3600, gt=0, le=366 * 86_400)


class Withdraw(Action[None]):
    """Take back an advert."""

    id: Label


class Locate(Action[tuple[Found, ...]]):
    """The best adverts that match a name with wildcards, or with `all` each of them.

    They lie `within` so many metres, and are open `at` a time (now) or up to `wait` seconds later.
    """

    query: Query
    place: Annotated[Place | None, Private] = None
    within: Metres | None = None
    at: AwareDatetime | None = None
    wait: float = Field(default=0, ge=0, le=366 * 86_400)
    all: bool = False


# What an owner says to their personal agent


class Profile(Concept):
    """Who somebody is and what they look for.

    The matchmaker learns `interests` and `offers`; a suggested partner, `name` and `features`;
    and a partner once both agree, `contact`. A partner must have the features in `requires`.
    """

    name: Annotated[Label, Private]
    interests: Interests = ""
    features: Annotated[Labels, Private] = ()
    seeks: tuple[Role, ...] = ()
    offers: tuple[Role, ...] = ()
    requires: Annotated[Labels, Private] = ()
    contact: Annotated[Line, Private] = ""


class SetProfile(Action[Profile]):
    """Change the parts of the profile that are given."""

    name: Annotated[Label | None, Private] = None
    interests: Annotated[Interests | None, Private] = None
    features: Annotated[Labels | None, Private] = None
    seeks: tuple[Role, ...] | None = None
    offers: tuple[Role, ...] | None = None
    requires: Annotated[Labels | None, Private] = None
    contact: Annotated[Line | None, Private] = None


class Rules(Concept):
    """Preference statements, such as "funded over remote if abroad"."""

    rules: Annotated[tuple[str, ...], Private] = ()


class SetRules(Action[Rules]):
    """Replace the preference statements. A refusal names those that contradict each other."""

    rules: Annotated[tuple[Line, ...], Private, Field(max_length=150)] = ()


class Preferred(Concept):
    """Which option the rules prove better, and by which of them."""

    verdict: Annotated[Literal["first", "second", "same", "open", "unknown"], Private]
    because: Annotated[tuple[str, ...], Private] = ()


class CompareOptions(Action[Preferred]):
    """Is an option with these features preferred to one with those?"""

    first: Annotated[Labels, Private] = ()
    second: Annotated[Labels, Private] = ()


class Dilemma(Concept):
    """A hypothetical choice. `question` names it in the answer, and is empty if none is left."""

    question: Annotated[str, Private] = ""
    text: Annotated[str, Private] = ""
    first: Annotated[str, Private] = ""
    second: Annotated[str, Private] = ""


class NextQuestion(Action[Dilemma]):
    """The question whose answer tells most."""


class AnswerQuestion(Action[Rules]):
    """Choose, and so add a rule."""

    question: Annotated[Line, Private]
    choice: Annotated[Literal["first", "second", "skip"], Private]


class Card(Concept):
    """What a suggested partner is shown of somebody."""

    name: Annotated[Label, Private]
    features: Annotated[Labels, Private] = ()


class Suggestion(Concept):
    """A match as its owner sees it. With `sought`, the partner is the one who fills the role."""

    id: str
    role: Role
    sought: bool
    partner: Card
    because: Annotated[tuple[str, ...], Private]
    reputation: float
    utility: Annotated[float, Private]
    status: Literal["suggested", "accepted", "introduced", "closed"]
    contact: Annotated[str | None, Private] = None
    stars: Annotated[int | None, Private] = None


class Decide(Action[Suggestion]):
    """Accept or decline a match. Contact details are exchanged once both owners accept."""

    match: Label
    accept: bool


class Rate(Action[Suggestion]):
    """Rate a partner once, after the introduction. From 3 stars up, it went well."""

    match: Label
    stars: Annotated[int, Private, Field(ge=1, le=5)]


class Watch(Action[None]):
    """Be told on coming `within` so many metres of an advert that matches a name."""

    query: Query
    within: Metres = 200


class Unwatch(Action[None]):
    """End a standing query."""

    query: Query


class Arrive(Action[None]):
    """Say where the owner is now."""

    place: Annotated[Place, Private]


class NotifyBy(Action[None]):
    """How to be told: only on the page, by an `inform`, or by email; at once or `daily`."""

    channel: Literal["page", "message", "email"] = "page"
    address: Annotated[Line, Private] = ""
    daily: bool = False


class Notice(Concept):
    """Something that the owner should know."""

    at: datetime
    text: Annotated[str, Private]
    match: str | None = None


class Overview(Concept):
    """All that an owner works with. The matches come best first."""

    profile: Profile
    rules: Annotated[tuple[str, ...], Private]
    features: Annotated[tuple[str, ...], Private]
    matches: tuple[Suggestion, ...]
    notices: tuple[Notice, ...]
    watches: tuple[Watch, ...]
    notify: NotifyBy


class Show(Action[Overview]):
    """The profile, rules, matches and notices."""


class Listing(Concept):
    """What a matchmaker knows of somebody. In a role that is `full`, they take no calls."""

    interests: Interests = ""
    offers: tuple[Role, ...] = ()
    full: tuple[Role, ...] = ()


class GivenRating(Concept):
    """A verdict on an introduction."""

    rater: str
    rated: str
    good: Annotated[bool, Private]
    at: datetime


class Held(Concept):
    """What a matchmaker holds about somebody. Of ratings received, only the result is told."""

    campus: str
    listing: Listing | None
    adverts: tuple[Advert, ...]
    ratings_given: tuple[GivenRating, ...]
    reputation: float


class Archive(Concept):
    """Everything that is held about an owner."""

    version: int = 1
    overview: Overview
    place: Annotated[Place | None, Private]
    skipped_questions: Annotated[tuple[str, ...], Private]
    matchmakers: tuple[Held, ...]


class ExportData(Action[Archive]):
    """A copy of all that the personal agent and the matchmakers hold."""


class Erased(Concept):
    """The agents that could not be told to forget, if any."""

    unreached: tuple[str, ...] = ()


class EraseData(Action[Erased]):
    """Erase the owner's data here, at the matchmakers and at partners, and end the agent."""


# What people say to a matchmaker


class Joined(Concept):
    """The name of somebody's personal agent."""

    agent: str


class Join(Action[Joined]):
    """Get a personal agent, or the name of the one you have. The operator names the `owner`."""

    owner: Annotated[str, Field(pattern=r"^[\w.-]{1,64}$")] | None = None


class Vouch(Action[None]):
    """Make a member an anchor of reputation, or no longer one. For the operator."""

    owner: Label
    trusted: bool = True


class Standing(Concept):
    """The chance that meeting somebody goes well, and how many have rated them."""

    reputation: float
    ratings: int


class ReputationOf(Action[Standing]):
    """The reputation of a member, given by their own name or their agent's."""

    member: Label


class Scored(Concept):
    """How well an item fits a person, and the interests on which that rests."""

    person: str
    item: str
    score: float
    because: Annotated[tuple[str, ...], Private]


class RankItems(Action[tuple[Scored, ...]], name="rank"):
    """Each person's best items, from two tables with `id` and `text`. For the operator."""

    people: Annotated[bytes, Private]
    items: Annotated[bytes, Private]
    top: Count = 10
    method: Method = "blend"
    case_sensitive: bool = False


class Placed(Concept):
    """One decision of an assignment; with no `item`, somebody left out."""

    person: str
    item: str | None
    score: float | None
    choice: int | None
    reason: str


class AssignItems(Action[tuple[Placed, ...]], name="assign"):
    """Place people within capacities, from the tables of `adsum match assign`. For the operator."""

    people: Annotated[bytes, Private]
    items: Annotated[bytes, Private]
    conflicts: Annotated[bytes | None, Private] = None
    scores: Annotated[bytes | None, Private] = None
    goal: Literal["stable", "total"] = "stable"
    capacity: int = Field(default=1, ge=0)
    per_person: Count = 1
    place_most: bool = False
    seed: int = 0
    method: Method = "blend"
    case_sensitive: bool = False


class FindExperts(Action[tuple[Scored, ...]]):
    """The listed members who know a topic best. For the operator."""

    topic: Line
    top: Count = 10


class Circle(Concept):
    """Members who are alike, and what they share."""

    members: tuple[str, ...]
    because: Annotated[tuple[str, ...], Private]


class GroupMembers(Action[tuple[Circle, ...]]):
    """The listed members in groups of like minds, of at most `size`. For the operator."""

    size: Count | None = None


# What personal agents say to matchmakers and to each other. Participants cannot.


class Publish(Action[None]):
    """List the asker."""

    listing: Listing


class Candidate(Concept):
    """Somebody who offers a role. `interest` is how well their interests fit."""

    agent: AID
    interest: Share
    because: Annotated[Labels, Private]
    reputation: Share


class Shortlist(Action[tuple[Candidate, ...]]):
    """Those who offer a role and fit some interests best."""

    role: Role
    interests: Interests
    without: tuple[str, ...] = ()


class SearchAgain(Action[None]):
    """Somebody new offers a role that the receiver has looked for."""

    role: Role


class Appraise(Action[Candidate]):
    """How a seeker fits the asker, who was on their last shortlist."""

    seeker: AID


class Meet(Action[None]):
    """The job in a call for proposals: consider a match. A proposal is a card."""

    role: Role
    card: Card


class Verdict(Action[None]):
    """An owner's decision on a match, with their contact details once both have accepted."""

    match: Label
    accepted: bool
    contact: Annotated[Line | None, Private] = None


class Introduced(Action[None]):
    """The asker is being introduced to a partner, who may therefore rate them once."""

    match: Label
    partner: str


class Review(Action[None]):
    """Record the asker's rating of an introduction."""

    match: Label
    good: Annotated[bool, Private]


class Disclose(Action[Held]):
    """What is held about the asker."""


class Forget(Action[None]):
    """Erase what is held about the asker."""


IMATCH = Ontology(
    "imatch",
    *(
        member
        for name, member in list(globals().items())
        if isinstance(member, type) and member.__module__ == __name__ and name.isidentifier()
    ),
)
