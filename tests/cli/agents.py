"""Agents for the commands and the server to talk to."""

import asyncio
import hashlib
from typing import Annotated, Literal

from adsum import Action, Agent, Concept, Message, Predicate, Private, Refuse, State, on
from adsum_ontologies.management import ServiceDescription


class Point(Concept):
    x: int
    y: float = 0


class Form(Concept):
    text: str = ""
    count: int = 0
    min_share: float | None = None
    flag: bool = False
    colour: Literal["red", "green"] = "red"
    tags: tuple[str, ...] = ()
    sizes: tuple[int, ...] = ()
    point: Point | None = None
    prices: dict[str, float] = {}  # noqa: RUF012


class Fill(Form, Action[Form]):
    """Give the fields back."""


class Digest(Action[str]):
    data: bytes


class Points(Action[tuple[Point, ...]]):
    count: int


class Say(Action[str]):
    text: str


class Crash(Action[None]):
    pass


class Login(Action[str]):
    user: str
    password: Annotated[str, Private]


class WhoAmI(Action[str]):
    pass


class Nap(Action[None]):
    pass


class Toil(Action[None]):
    pass


class Naps(Action[int]):
    """Wait until so many naps have begun and so many were cut short."""

    begun: int = 0
    cancelled: int = 0


class Quiz(Action[str]):
    """Ask someone else, and pass on the answer."""

    whom: str


class Flood(Action[None]):
    whom: str
    count: int


class Lab(Agent):
    """Does whatever a test needs."""

    services = ("testing",)

    def __init__(self):
        self.begun = self.cancelled = 0
        self.news = asyncio.Condition()

    @on.request
    async def fill(self, action: Fill) -> Form:
        return Form(**action.model_dump())

    @on.request
    async def digest(self, action: Digest) -> str:
        return hashlib.sha256(action.data).hexdigest()

    @on.request
    async def points(self, action: Points) -> tuple[Point, ...]:
        return tuple(Point(x=n, y=n / 2) for n in range(action.count))

    @on.request
    async def say(self, action: Say) -> str:
        if not action.text:
            raise Refuse("nothing to say")
        return action.text

    @on.request
    async def crash(self, action: Crash) -> None:
        raise KeyError("internal detail")

    @on.request
    async def login(self, action: Login) -> str:
        return action.user

    @on.request
    async def who(self, action: WhoAmI, message: Message) -> str:
        return f"{message.sender.local} {self.sender_is_operator}"

    @on.request(concurrent=100)
    async def nap(self, action: Nap) -> None:
        async with self.news:
            self.begun += 1
            self.news.notify_all()
        try:
            await asyncio.sleep(3600)
        finally:
            self.cancelled += 1
            async with self.news:
                self.news.notify_all()

    @on.request(concurrent=100)
    async def naps(self, action: Naps) -> int:
        async with self.news:
            await self.news.wait_for(
                lambda: self.begun >= action.begun and self.cancelled >= action.cancelled
            )
        return self.begun

    @on.request(concurrent=4)
    async def toil(self, action: Toil) -> None:
        await self.progress(1, 2, "[half] way")
        await asyncio.sleep(3600)

    @on.request(concurrent=4)
    async def quiz(self, action: Quiz) -> str:
        return await self.ask(action.whom, Say(text="what is the word?"), timeout=100)

    @on.request(concurrent=4)
    async def flood(self, action: Flood) -> None:
        for number in range(action.count):
            await self.inform(action.whom, Point(x=number))

    @on.failure
    async def unread(self, message: Message) -> None:
        pass


class Tally(State):
    total: int = 0


class Add(Action[int]):
    amount: int = 1


class Total(Action[int]):
    pass


class AtLeast(Predicate):
    total: int


class CountTo(Action[int]):
    last: int


class TallyKeeper(Agent[Tally]):
    @on.request
    async def add(self, action: Add) -> int:
        self.state.total += action.amount
        return self.state.total

    @on.query_ref
    async def total(self, query: Total) -> int:
        return self.state.total

    @on.query_if
    async def at_least(self, claim: AtLeast) -> bool:
        return self.state.total >= claim.total

    @on.subscribe
    async def count(self, query: CountTo):
        for number in range(1, query.last + 1):
            yield number


class Verses(Concept):
    verses: tuple[int, ...]
    next: str | None = None


class Recite(Action[Verses]):
    page_size: int = 2


class NextPage(Action[Verses]):
    cursor: str


class Classify(Action[str]):
    data: bytes | str


class Bard(Agent):
    services = (ServiceDescription(name="songs"), "singing")

    @on.request
    async def classify(self, action: Classify) -> str:
        return type(action.data).__name__

    @on.request
    async def recite(self, action: Recite | NextPage) -> Verses:
        start = int(getattr(action, "cursor", 0))
        end = min(5, start + getattr(action, "page_size", 2))
        return Verses(verses=range(start, end), next=str(end) if end < 5 else None)


class Parrot(Agent):
    def __init__(self, word: str, times: int = 1):
        self.phrase = word * times

    @on.request
    async def say(self, action: Say) -> str:
        return self.phrase
