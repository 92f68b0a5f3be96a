"""Run `adsum up examples/greeter.py`, and then `adsum ask greeter greet name=Ada`."""

from adsum import Action, Agent, Concept, Refuse, on


class Greeting(Concept):
    text: str


class Greet(Action[Greeting]):
    """Say hello to someone."""

    name: str


class Greeter(Agent):
    """Greets whoever gives a name."""

    services = ("greeting",)

    @on.request
    async def greet(self, action: Greet) -> Greeting:
        if not action.name:
            raise Refuse("who are you?")
        return Greeting(text=f"Hello, {action.name}")
