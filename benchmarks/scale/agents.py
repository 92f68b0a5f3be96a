"""The agents of the scale benchmarks. `adsum up` can run this file."""

from collections.abc import AsyncIterator

from adsum import Action, Agent, Concept, State, on
from adsum.roles import Bidder


class Count(Action[int]):
    pass


class Price(Concept):
    euros: float


class Book(Concept):
    title: str
    euros: float


class Echo(Action[tuple[Book, ...]]):
    books: tuple[Book, ...]


class Weigh(Action[int]):
    file: bytes


class Grow(Action[None]):
    """Have this many shops."""

    shops: int


class Fill(Action[None]):
    state: int = 0
    store: int = 0


class Shop(Bidder):
    def __init__(self, sells: str) -> None:
        self.services = ("shop", sells)

    @on.request
    @on.accept_proposal
    async def count(self, action: Count) -> int:
        return 1

    @on.cfp
    async def bid(self, job: Count) -> Price:
        return Price(euros=1)

    async def would_pay(self, item: str, price: float) -> bool:
        return price <= 2


class Clerk(Agent):
    shops = 0

    @on.request
    async def grow(self, action: Grow) -> None:
        for number in range(self.shops, action.shops):
            await self.spawn(Shop, f"shop-{number}", sells=f"good-{number}")
        self.shops = action.shops

    @on.request
    async def echo(self, action: Echo) -> tuple[Book, ...]:
        return action.books

    @on.request
    async def weigh(self, action: Weigh) -> int:
        return len(action.file)


class Ledger(State):
    count: int = 0
    entries: dict[str, int] = {}  # noqa: RUF012


class Keeper(Agent[Ledger]):
    @on.request
    async def fill(self, action: Fill) -> None:
        self.state.entries = {str(number): number for number in range(action.state)}
        self.store.update({str(number): number for number in range(action.store)})

    @on.request
    async def count(self, action: Count) -> int:
        self.state.count += 1
        self.store["0"] = self.state.count
        return self.state.count

    @on.subscribe
    async def watch(self, query: Count) -> AsyncIterator[int]:
        while True:
            yield self.state.count
            await self.changed()
