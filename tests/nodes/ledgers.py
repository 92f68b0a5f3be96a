"""The agents of the fault tests, which `adsum up` loads from this file."""

from adsum import Action, Agent, State, on


class Append(Action[int]):
    n: int


class Entries(Action[tuple[int, ...]]):
    pass


class Length(State):
    length: int = 0


class Ledger(Agent[Length]):
    """Answers with the entry's position. Two copies running at once would give one out twice."""

    def __init__(self, copy_to: str):
        self.copy_to = copy_to

    @on.request
    @on.inform
    async def append(self, entry: Append) -> int | None:
        position = self.state.length
        self.store[str(position)] = entry.n
        self.state.length += 1
        if self.copy_to:
            await self.inform(f"{self.copy_to}-told", entry)
            await self.ask(f"{self.copy_to}-asked", entry, timeout=600)
        return None if self.name.endswith("-told") else position

    @on.request
    async def entries(self, action: Entries) -> tuple[int, ...]:
        return tuple(self.store[str(position)] for position in range(self.state.length))
