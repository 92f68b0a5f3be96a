"""Compose runs each agent class in this folder, or in the one that `MY_AGENTS` names."""

from adsum import Action, Agent, State, on


class Tally(State):
    total: int = 0


class Add(Action[int]):
    """Add to the total, and return it."""

    amount: int = 1


class Counter(Agent[Tally]):
    """Keeps a total, whichever node fails."""

    @on.request
    async def add(self, action: Add) -> int:
        self.state.total += action.amount
        return self.state.total
