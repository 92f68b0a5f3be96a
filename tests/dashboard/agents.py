"""Agents to look at."""

import asyncio
import hashlib
from typing import Annotated, Any, Literal

from adsum import Action, Agent, Concept, Message, Ontology, Private, State, on, step


class Digest(Action[str]):
    data: bytes


class Sort(Action[str]):
    data: str | bytes


class Toil(Action[None]):
    pass


class Cancelled(Action[bool]):
    pass


class WhoAmI(Action[str]):
    pass


class Break(Action[None], name="break"):
    pass


class Flood(Action[None]):
    count: int


class Address(Concept):
    street: str
    floor: int = 0


class Order(Action[Any]):
    """Order something to be made."""

    item: str
    how_many: int = 1
    weight: float | None = None
    size: Literal["small", "large"] = "small"
    gift: bool = False
    tags: tuple[str, ...] = ()
    address: Address | None = None
    extras: dict[str, int] | None = None
    card: Annotated[str, Private] = ""


class Pay(Action[int]):
    """Put money in the till."""

    amount: int


class Total(Action[int]):
    pass


WORKSHOP = Ontology(
    "workshop", Flood, Digest, Toil, Cancelled, WhoAmI, Break, Address, Order, Pay, Total
)


class Workshop(Agent):
    """Makes things to order."""

    services = ("making",)

    def __init__(self):
        self.stopped = asyncio.Event()

    @on.request
    async def order(self, action: Order) -> Order:
        if action.item == "unicorn":
            raise ValueError(f"cannot make {action!r}")
        await self.ask("till", Pay(amount=action.how_many))
        return action

    @on.request
    async def sort(self, action: Sort) -> str:
        return repr(action.data)

    @on.request
    async def digest(self, action: Digest) -> str:
        return hashlib.sha256(action.data).hexdigest()

    @on.request(concurrent=2)
    async def toil(self, action: Toil) -> None:
        await self.progress(1, 2, "toiling")
        try:
            await asyncio.Event().wait()
        finally:
            self.stopped.set()

    @on.request(concurrent=2)
    async def cancelled(self, action: Cancelled) -> bool:
        return await self.stopped.wait()

    @on.request
    async def who(self, action: WhoAmI, message: Message) -> str:
        return message.sender.local

    @on.request
    async def fail(self, action: Break) -> None:
        raise RuntimeError("the lathe <b>broke</b>")

    @on.request(concurrent=1)
    async def flood(self, action: Flood) -> None:
        for _ in range(action.count):
            await self.inform(self.name, "drip")

    @on.inform
    async def hear(self, text: str) -> None:
        pass


class Takings(State):
    total: int = 0
    pin: Annotated[str, Private] = "pin-4711"


class Till(Agent[Takings]):
    services = ("payment",)

    @step(when=lambda self: self.state.total < 0)
    async def closing(self):
        return None

    @on.request
    async def pay(self, action: Pay) -> int:
        self.state.total += action.amount
        return self.state.total

    @on.subscribe
    async def total(self, query: Total):
        while True:
            yield self.state.total
            await self.changed()
