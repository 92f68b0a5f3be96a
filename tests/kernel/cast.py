"""Small agents and content that the kernel's tests share."""

import asyncio

from adsum import Action, Agent, Concept, Ontology, Refuse, State, on


class Greeting(Concept):
    text: str


class Greet(Action[Greeting]):
    name: str
    times: int = 1


class Note(Concept):
    n: int


class Nap(Action[None]):
    seconds: float


class Add(Action[int]):
    amount: int = 1
    then: str = ""


class Seen(Action[tuple[int, ...]]):
    pass


CAST = Ontology("cast", Greeting, Greet, Note, Nap, Add, Seen)


class Greeter(Agent):
    """Says hello."""

    services = ("greeting",)

    @on.request
    async def greet(self, action: Greet) -> Greeting:
        if not action.name:
            raise Refuse("who are you?")
        if action.name == "boom":
            raise RuntimeError("secret detail")
        return Greeting(text=f"Hello, {action.name}" + "!" * (action.times - 1))

    @on.request
    async def nap(self, action: Nap) -> None:
        await asyncio.sleep(action.seconds)


class Listener(Agent):
    def __init__(self):
        self.heard = []

    @on.inform
    async def hear(self, note: Note) -> None:
        self.heard.append(note.n)

    @on.request
    async def seen(self, action: Seen) -> tuple[int, ...]:
        return tuple(self.heard)


class Tally(State):
    total: int = 0
    notes: list[int] = []  # noqa: RUF012


class Counter(Agent[Tally]):
    services = ("counting",)

    @on.request
    async def add(self, action: Add) -> int:
        self.state.total += action.amount
        self.store[str(self.state.total)] = action.amount
        if action.then.startswith("tell"):
            await self.inform("listener", Note(n=self.state.total))
        if action.then.endswith("raise"):
            raise ValueError("no good")
        return self.state.total

    @on.inform
    async def hear(self, note: Note) -> None:
        self.state.notes.append(note.n)

    @on.request
    async def seen(self, action: Seen) -> tuple[int, ...]:
        return tuple(self.state.notes)

    @on.subscribe
    async def watch(self, query: Add):
        while True:
            yield self.state.total
            await self.changed()
