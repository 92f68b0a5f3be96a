"""The data mine without its agent: it counts sealed reports and publishes them with noise.

Exact counts live under `open/` and `moved/`. Only `_release_*` read them, adding noise once and
erasing them; every answer is computed from what those two published.
"""

import json
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import partial
from random import Random, SystemRandom

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from adsum_agents.tourist.estimator import Estimator
from adsum_agents.tourist.geo import Located, metres, metres_between
from adsum_agents.tourist.noise import (
    OTHER_VISITS_PER_DAY,
    guest_noise,
    move_noise,
    moves_per_day,
    town_noise,
)
from adsum_agents.tourist.sealing import unseal, venue_code
from adsum_agents.tourist.store import Store, take_all
from adsum_agents.tourist.tokens import Mint
from adsum_ontologies.tourist import Atlas, Outlook, Permit, Policy, SealedReport, Venue

FORMAT = 1
MOST_VENUES = 1000
MOVE_TARGETS = 32  # moves are published from each venue to this many of its nearest
MOVES_HALF_LIFE_DAYS = 28


class Outcome(StrEnum):
    """What became of a report. It is for the operator: tell a courier only that it arrived."""

    COUNTED = "counted"
    NOTED = "noted"  # as a visit only: it has no verdict, or the day's verdicts are used up
    REPEAT = "repeat"
    EXPIRED = "expired"
    INVALID = "invalid"


class Mine:
    """A view of a store, which holds everything. Make a new view after the store is rolled back.

    `policy` is needed only for an empty store. `rng` is for simulations: noise that can be
    predicted protects nobody.
    """

    def __init__(
        self, store: Store, policy: Policy | None = None, rng: Random | None = None
    ) -> None:
        if "mine" not in store:
            store["mine"] = {
                "format": FORMAT,
                "policy": (policy or Policy()).model_dump(mode="json"),
                "key": X25519PrivateKey.generate().private_bytes_raw().hex(),
            }
        saved = store["mine"]
        if saved["format"] != FORMAT:
            raise ValueError(f"this data mine has format {saved['format']}, not {FORMAT}")
        self.policy = Policy.model_validate(saved["policy"])
        if policy not in (None, self.policy):
            raise ValueError(f"this data mine has promised its visitors {self.policy!r}")
        self._store, self._rng = store, rng or SystemRandom()
        self._key = X25519PrivateKey.from_private_bytes(bytes.fromhex(saved["key"]))
        self._public_key = self._key.public_key().public_bytes_raw()
        self._mint = Mint(store, self.policy)
        self._estimator = Estimator(store, self.policy)
        self._index([Venue.model_validate(venue) for venue in store.get("venues", ())])

    def set_venues(self, venues: Sequence[Venue]) -> None:
        """Replace the list of venues. Those that keep their id keep their history."""
        ids = {venue.id for venue in venues}
        if len(ids) < len(venues):
            raise ValueError("two venues have the same id")
        if len(venues) > MOST_VENUES:
            raise ValueError(f"a data mine takes at most {MOST_VENUES} venues, not {len(venues)}")
        self._store["venues"] = [venue.model_dump(mode="json") for venue in venues]
        self._estimator.keep_only(ids)
        self._index(venues)

    def venue(self, venue: str) -> Venue:
        """The venue with this id."""
        if venue not in self.venues:
            raise ValueError(f"there is no venue {venue!r}")
        return self.venues[venue]

    def permit(self, visitor: str, venue: str, now: float) -> Permit:
        """Allow a visitor to report one visit. Nothing about them is stored."""
        # A clock that is set back must not bring an erased day's allowance to life again.
        now = max(now, self.policy.opens(self._store.get("window", self.policy.window(now))))
        token = self._mint.issue(visitor, self.venue(venue).id, now)
        return Permit(token=token, mine_key=self._public_key)

    def accept(self, sealed: SealedReport, now: float) -> Outcome:
        """Count a report in the open window, if it is no more than one window old."""
        self.advance(now)
        window = self._store["window"]
        report = unseal(sealed, self._key)
        if report is None:
            return Outcome.INVALID
        if abs(report.window - window) > 1:
            return Outcome.EXPIRED
        token = self._mint.open(report.token, window)
        if token is None or token.venue not in self._by_code:
            return Outcome.INVALID
        if not self._mint.spend(token):
            return Outcome.REPEAT
        venue, origin = self._by_code[token.venue], self._by_code.get(report.came_from)
        draw = partial(self._mint.draw, token)
        if origin not in (None, venue) and draw("moves", moves_per_day(self.policy)):
            self._count(f"moved/{json.dumps([origin, venue])}")
        if report.happy is not None and draw("verdicts", self.policy.reports_per_day):
            self._count(f"open/{'happy' if report.happy else 'unhappy'}/{venue}")
            return Outcome.COUNTED
        if draw("others", OTHER_VISITS_PER_DAY):
            self._count("open/others")
        return Outcome.NOTED

    def advance(self, now: float) -> bool:
        """Publish the windows that have closed, and say whether there were any.

        Call it at the start and as each window closes, whether or not reports come.
        """
        window = self.policy.window(now)
        was_open = self._store.setdefault("window", window)
        if window <= was_open:
            return False
        self._release_guests(was_open)
        for empty in range(max(was_open + 1, window - self.policy.windows_per_day), window):
            self._release_guests(empty)
        period = self.policy.move_days * self.policy.windows_per_day
        if periods := window // period - was_open // period:
            self._release_moves(days=periods * self.policy.move_days)
        self._mint.expire(window)
        self._store["window"] = window
        return True

    def outlook(self, venue: str, now: float) -> Outlook:
        """What is published about one venue."""
        return self._estimator.outlook(self.venue(venue), now)

    def outlooks(
        self, now: float, near: Located | None = None, within: float = 1000, category: str = ""
    ) -> list[Outlook]:
        """The venues within so many metres, or all, best first."""
        outlooks = (self._estimator.outlook(venue, now) for venue in self.venues.values())
        return select(outlooks, near, within, category)

    def atlas(self) -> Atlas:
        """The published visits and moves, from which a `Planner` is made."""
        visits = {venue: self._estimator.visits(venue) for venue in self.venues}
        published = self._store.get("moves", {"counts": [], "noise": 0})
        return Atlas(
            venues=tuple(self.venues.values()),
            visits=tuple(count for count, _ in visits.values()),
            moves=tuple((a, b, n) for a, b, n in published["counts"] if {a, b} <= visits.keys()),
            visit_noise=max((noise for _, noise in visits.values()), default=0),
            move_noise=published["noise"],
        )

    def _index(self, venues: Sequence[Venue]) -> None:
        self.venues = {venue.id: venue for venue in venues}
        self._by_code = {venue_code(venue): venue for venue in self.venues}

    def _count(self, key: str) -> None:
        self._store[key] = self._store.get(key, 0) + 1

    def _release_guests(self, window: int) -> None:
        exact, noise = take_all(self._store, "open/"), guest_noise(self.policy)
        noisy = {
            venue: (
                exact.get(f"happy/{venue}", 0) + noise.draw(self._rng),
                exact.get(f"unhappy/{venue}", 0) + noise.draw(self._rng),
            )
            for venue in self.venues
        }
        others = exact.get("others", 0) + town_noise(self.policy).draw(self._rng)
        self._estimator.update(window, noisy, others)

    def _release_moves(self, days: int) -> None:
        exact, noise = take_all(self._store, "moved/"), move_noise(self.policy)
        before = self._store.get("moves", {"counts": [], "noise": 0})
        kept = 0.5 ** (days / MOVES_HALF_LIFE_DAYS)
        old = {(a, b): count * kept for a, b, count in before["counts"]}
        counts = [
            [a, b, old.get((a, b), 0) + exact.get(json.dumps([a, b]), 0) + noise.draw(self._rng)]
            for a, b in published_moves(list(self.venues.values()))
        ]
        self._store["moves"] = {
            "counts": counts,
            "noise": before["noise"] * kept**2 + noise.variance,
        }


def select(
    outlooks: Iterable[Outlook], near: Located | None, within: float, category: str
) -> list[Outlook]:
    """Those of a category, and within reach, best first. Those without data come last."""
    found = [o for o in outlooks if category.casefold() in ("", o.venue.category.casefold())]
    if near is not None:
        far = ((outlook, float(round(metres(near, outlook.venue)))) for outlook in found)
        found = [outlook.model_copy(update={"metres": m}) for outlook, m in far if m <= within]
    return sorted(found, key=lambda o: (not o.enough_data, -(o.score or 0), o.metres or 0))


def published_moves(venues: Sequence[Venue]) -> list[tuple[str, str]]:
    """The pairs whose moves are published. They depend on the map alone, never on reports."""
    nearest = metres_between(venues).argsort(kind="stable")[:, : MOVE_TARGETS + 1].tolist()
    return [
        (origin.id, venues[target].id)
        for index, (origin, row) in enumerate(zip(venues, nearest, strict=True))
        for target in [n for n in row if n != index][:MOVE_TARGETS]
    ]
