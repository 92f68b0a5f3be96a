"""The agents and the platforms that these tests share."""

import asyncio
from contextlib import asynccontextmanager

from adsum import Action, Agent, Concept, Message, Ontology, Platform, Predicate, Refuse, State, on
from adsum.transport.fipa_http import FipaHttp


class Price(Concept):
    euros: float


class Quote(Action[Price]):
    title: str


class Buy(Action[str]):
    title: str


class Count(Action[int]):
    pass


class InStock(Predicate):
    at_least: int


class Restock(Action[int]):
    copies: int


class Catalogue(Action[str]):
    size: int


SHOP = Ontology("bookshop", Price, Quote, Buy, Count, InStock, Restock, Catalogue)


class Stock(State):
    count: int = 2
    price: float = 10.0


class Seller(Agent[Stock]):
    services = ("books",)

    def __init__(self):
        self.rejected = asyncio.Event()
        self.unwatched = asyncio.Event()

    @on.request
    async def quote(self, action: Quote) -> Price:
        if not action.title:
            raise Refuse("which book?")
        return Price(euros=self.state.price)

    @on.request
    async def catalogue(self, action: Catalogue) -> str:
        return "x" * action.size

    @on.request
    async def restock(self, action: Restock) -> int:
        for _ in range(action.copies):
            await self.agree()
            self.state.count += 1
        return self.state.count

    @on.query_ref
    async def count(self, query: Count) -> int:
        return self.state.count

    @on.query_if
    async def in_stock(self, claim: InStock) -> bool:
        return self.state.count >= claim.at_least

    @on.subscribe
    async def watch(self, query: Count):
        try:
            while self.state.count:
                yield self.state.count
                await self.changed()
        finally:
            self.unwatched.set()

    @on.cfp
    async def bid(self, job: Buy) -> Price:
        await self.agree()
        return Price(euros=self.state.price)

    @on.accept_proposal
    async def sell(self, job: Buy, offer: Price) -> str:
        self.state.count -= 1
        return f"{job.title} for {offer.euros}"

    @on.reject_proposal
    async def lose(self, message: Message) -> None:
        self.rejected.set()


class Echo(Agent):
    @on.request
    async def echo(self, message: Message) -> Message:
        return message.reply("inform", message.content)


@asynccontextmanager
async def gated(name, *, data=None, encode=False, **options):
    """A platform with a gateway on a free loopback port, which is its `gateway`."""
    async with Platform(name, data=data, encode=encode) as platform:
        platform.gateway = await platform.use(FipaHttp(platform, **options))
        yield platform


def peer(platform):
    return f"{platform.aid.platform}={platform.gateway.url}"
