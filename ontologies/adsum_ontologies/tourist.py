"""The vocabulary of Tourist City. Times are seconds since 1970, in UTC."""

from math import log
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from adsum_ontologies.concept import Action, Concept, Ontology, Private

Latitude = Annotated[float, Field(ge=-90, le=90, allow_inf_nan=False)]
Longitude = Annotated[float, Field(ge=-180, le=180, allow_inf_nan=False)]


class Venue(Concept):
    """A place to visit. `radius` is in metres; `usual_minutes` is the length of a typical stay."""

    id: str = Field(min_length=1, max_length=200)
    name: str = ""
    category: str = "restaurant"
    lat: Latitude
    lon: Longitude
    radius: float = Field(default=30, gt=0, le=5000)
    usual_minutes: float = Field(default=45, gt=0, le=1440)


class Policy(Concept):
    """How a data mine protects visitors.

    `epsilon` covers all that one visitor reports from one day. `move_share` of it pays for moves
    between venues, which are published every `move_days`. A twentieth pays for the town's total
    of visits, and the rest for the visitor's first `reports_per_day` verdicts; both are published
    at the end of each window. Days and windows count from `day_starts`, an hour in UTC.
    """

    epsilon: float = Field(default=log(3), ge=0.1, le=20)
    reports_per_day: int = Field(default=1, ge=1, le=24)
    window_minutes: int = Field(default=180, ge=15, le=1440)
    move_share: float = Field(default=0.1, ge=0.05, le=0.9)
    move_days: int = Field(default=7, ge=1, le=28)
    day_starts: float = Field(default=0, ge=0, lt=24)

    @model_validator(mode="after")
    def _windows_fill_a_day(self) -> Self:
        if 1440 % self.window_minutes:
            raise ValueError(f"windows of {self.window_minutes} minutes do not divide a day")
        return self

    @property
    def windows_per_day(self) -> int:
        return 1440 // self.window_minutes

    def window(self, time: float) -> int:
        """The number of the window that holds this time."""
        return int((time - self.day_starts * 3600) // (self.window_minutes * 60))

    def day(self, time: float) -> int:
        """The number of the day that holds this time."""
        return self.window(time) // self.windows_per_day

    def opens(self, window: int) -> float:
        """The time at which a window begins."""
        return window * self.window_minutes * 60 + self.day_starts * 3600


class Permit(Concept):
    """What a device needs to report one visit: a single-use token, and the key to seal it for."""

    token: Annotated[bytes, Private] = Field(repr=False)
    mine_key: bytes


class SealedReport(Concept):
    """A report that only the data mine can open. All are of one length."""

    box: bytes = Field(max_length=1024, repr=False)


Flag = Literal[
    "happier-than-usual", "less-happy-than-usual", "busier-than-usual", "quieter-than-usual"
]


class Outlook(Concept):
    """What is known of a venue now. With too little evidence, the figures are absent.

    `score` estimates the share of guests who seem happy; `uncertainty` is its standard deviation.
    `guests` estimates the verdicts in the last window, and `crowding` ranks its visits against
    the venue's usual peak. The newest evidence that suffices dates from between `evidence_from` and
    `evidence_until`.
    """

    venue: Venue
    enough_data: bool
    metres: float | None = None
    score: float | None = None
    uncertainty: float | None = None
    guests: int | None = None
    crowding: Literal["quiet", "moderate", "busy"] | None = None
    evidence_from: float | None = None
    evidence_until: float | None = None
    flags: tuple[Flag, ...] = ()


class Suggestion(Concept):
    """A place to go next, with the estimated share of people who do."""

    venue: Venue
    share: float


class Bulletin(Concept):
    """Outlooks, best first, at `time`. Newer evidence is published at `next_release`."""

    outlooks: tuple[Outlook, ...]
    time: float
    next_release: float
    simulated: bool = False


class Atlas(Concept):
    """The published visits and moves, with the variances of their noise. Tours need no more."""

    venues: tuple[Venue, ...]
    visits: tuple[float, ...]
    moves: tuple[tuple[str, str, float], ...]
    visit_noise: float
    move_noise: float


class Terms(Concept):
    """What a visitor agrees to. `discount` is the share taken off each purchase."""

    policy: Policy = Policy()
    discount: float = Field(default=0.05, ge=0, le=1)


class Membership(Concept):
    """A visitor's tourist agent, if they have consented, and the terms."""

    agent: str | None = None
    terms: Terms


class Receipt(Concept):
    """All that a till learns: the share to take off the price."""

    discount: float


class Position(Concept):
    """Where a device was. `accuracy` is in metres; without a `time`, it is now."""

    lat: Annotated[Latitude, Private]
    lon: Annotated[Longitude, Private]
    accuracy: float = Field(default=15, ge=0, allow_inf_nan=False)
    time: float | None = Field(default=None, allow_inf_nan=False)


class Situation(Concept):
    """What a tourist agent holds. `visiting` and `monitor` belong to the visit under way."""

    node: str
    visiting: Annotated[Venue | None, Private] = None
    monitor: str | None = None
    rating: Annotated[bool | None, Private] = None
    rules: Annotated[tuple[str, ...], Private] = ()
    unsent: int = 0


# Asked of the data mine


class LoadVenues(Action[int]):
    """Replace the venues with those of a table or GeoJSON file, and count them. For operators."""

    file: bytes


class SetTerms(Action[None]):
    """Set the discount, and until somebody has joined, the policy. For operators."""

    discount: float | None = Field(default=None, ge=0, le=1)
    policy: Policy | None = None


class AppointTill(Action[None]):
    """Let a participant record purchases at a venue; without a venue, at none. For operators."""

    till: str
    venue: str | None = None


Visitor = Annotated[str, Field(max_length=200), Private]


class Join(Action[Membership]):
    """Consent, and get a tourist agent. Only an operator can name another visitor."""

    visitor: Visitor = ""


class ShowMembership(Action[Membership]):
    """Find your tourist agent, if you have one, and read the terms."""

    visitor: Visitor = ""


class Withdraw(Action[None]):
    """End consent, and erase the visitor's agents and all that they hold."""

    visitor: Visitor = ""


class Purchase(Action[Receipt]):
    """Record a sale, by default at the till's own venue. With consent, it earns a discount."""

    visitor: Visitor
    venue: str = ""


class Deliver(Action[None]):
    """Hand in a report, one's own or a neighbour's. The answer never says whether it counted."""

    report: SealedReport


class Nearby(Action[Bulletin]):
    """Where people are happy now: within so many metres of a position, or anywhere."""

    lat: Annotated[Latitude | None, Private] = None
    lon: Annotated[Longitude | None, Private] = None
    within: float = Field(default=1000, ge=0)
    category: str = ""

    @model_validator(mode="after")
    def _whole_position(self) -> Self:
        if (self.lat is None) != (self.lon is None):
            raise ValueError("give both lat and lon, or neither")
        return self


class NextPlace(Action[tuple[Suggestion, ...]]):
    """Where people go from a venue. A tourist agent leaves out where its owner has been."""

    venue: str
    top: int = Field(default=3, ge=1)


class PlanTour(Action[tuple[Venue, ...]]):
    """A tour of so many stops, ends included. A tourist agent fits it to its owner's past."""

    start: str
    end: str
    stops: int


class ShowAtlas(Action[Atlas]):
    """Get what a device needs to plan tours by itself."""


# Asked of a tourist agent by its owner, as are `Nearby`, `NextPlace`, `PlanTour` and `Withdraw`


class MoveTo(Action[None]):
    """Go to live on the owner's device, which is a leaf node. A visit's monitor follows."""

    node: str


KEEP_LOCAL = "positions stay on the visitor's device; give them to `adsum city device` there"
_LOCAL_ONLY = ConfigDict(json_schema_extra={"x-local-only": KEEP_LOCAL})


class Locate(Action[None]):
    """On the device only: its latest positions, oldest first. Outside a visit they are dropped."""

    model_config = _LOCAL_ONLY

    positions: Annotated[tuple[Position, ...], Private]


class ReadGpx(Action[None]):
    """On the device only: the positions in a GPX file."""

    model_config = _LOCAL_ONLY

    file: Annotated[bytes, Private]


class Presence(Action[None]):
    """Say only whether the visitor is still at the venue, for a device that runs no agents."""

    inside: Annotated[bool, Private]


class Rate(Action[None]):
    """The one tap. It replaces what behaviour says of the visit under way."""

    happy: Annotated[bool, Private]


class Prefer(Action[None]):
    """Replace the rules that rank answers, such as "quiet over busy"."""

    rules: Annotated[tuple[str, ...], Private] = ()


class ShowSituation(Action[Situation]):
    """See what the agent holds."""


# Between a monitor and a tourist agent


class Knock(Action[str]):
    """A monitor asks which node to go to. The answer is empty if that visit has a monitor."""

    venue: Annotated[Venue, Private]
    began: Annotated[float, Private]


class Entry(Concept):
    """What the past says of a visit that begins."""

    returned: bool
    came_from: Annotated[str, Private]


class Arrive(Action[Entry]):
    """A monitor has reached the device."""

    node: str


class BoughtMore(Concept):
    """There was a further purchase during the visit."""


class Conclude(Concept):
    """The visitor has bought something elsewhere, so the visit is over."""


class Finished(Concept):
    """A monitor's work is done. Its report, if any, is of no use after `expires`."""

    report: SealedReport | None = None
    expires: float = 0


class Dismiss(Concept):
    """The monitor must end, and erase what it holds."""


TOURIST = Ontology(
    "tourist",
    *(Venue, Policy, Permit, SealedReport, Outlook, Suggestion, Bulletin, Atlas, Terms),
    *(Membership, Receipt, Position, Situation, LoadVenues, SetTerms, AppointTill, Join),
    *(ShowMembership, Withdraw, Purchase, Deliver, Nearby, NextPlace, PlanTour, ShowAtlas),
    *(MoveTo, Locate, ReadGpx, Presence, Rate, Prefer, ShowSituation),
    *(Knock, Entry, Arrive, BoughtMore, Conclude, Finished, Dismiss),
)
