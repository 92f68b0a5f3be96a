"""The vocabulary of Tourist City. Times are seconds since 1970, in UTC."""

from math import log
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from adsum_ontologies.concept import Concept, Ontology, Private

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
    between venues, which are published every `move_days`; the rest pays for satisfaction and
    crowding, which are published at the end of each window. Days and windows count from
    `day_starts`, an hour in UTC.
    """

    epsilon: float = Field(default=log(3), ge=0.1, le=20)
    reports_per_day: int = Field(default=2, ge=1, le=24)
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
    `guests` estimates the reports in the last window, and `crowding` ranks that against the
    venue's usual peak. The newest evidence that suffices dates from between `evidence_from` and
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


TOURIST = Ontology("tourist", Venue, Policy, Permit, SealedReport, Outlook, Suggestion)
