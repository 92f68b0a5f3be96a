"""Annotations that name a class before it is defined, `type` aliases, and type parameters."""

from typing import TYPE_CHECKING, Annotated

import pytest
from pydantic import BaseModel

from adsum import Action, Agent, Concept, Private, on
from adsum.acl.content import from_json, to_json
from adsum.acl.content.marks import mistaken_for_text
from adsum.cli.loading import needs_settings
from adsum.kernel import isolation
from adsum.testing import VirtualPlatform
from adsum_ontologies.concept import result_type

if TYPE_CHECKING:
    from decimal import Context

type Secret = Annotated[str, Private]
type File = bytes
type Text = str
type Order = Prune | Graft
type Pair[T] = tuple[T, T]
type Nest = str | tuple[Nest, ...]


class Twig(Concept):
    twigs: tuple[Twig, ...] = ()
    bud: Bud | None = None


class Bud(Concept):
    colour: str


class Prune(Action[Twig]):
    twig: Twig


class Graft(Action[Twig]):
    bud: Bud


class Echoed[T](Action[T]):
    value: T


class Vault(Concept):
    word: Secret
    spare: Secret | None = None
    later: Annotated[Combination, Private] | None = None
    file: File | None = None
    hint: Hint = ""


type Hint = Annotated[str, Private]


class Combination(Concept):
    digits: str


class Shed[T](Concept):
    tools: Pair[list[T]]


class Basket(Concept):
    nest: Nest


class Tally(BaseModel):
    cuts: int = 0


def count(twig: Twig, context: Context | None = None) -> int:
    return 1 + sum(map(count, twig.twigs))


class Keeper[S](Agent[S]):
    pass


class Gardener(Keeper[Tally]):
    @on.request
    async def tend(self, order: Order) -> Twig:
        self.state.cuts += 1
        if isinstance(order, Graft):
            return Twig(bud=order.bud)
        return Twig(bud=Bud(colour=f"{await self.compute(count, order.twig)} {self.state.cuts}"))


class Rounder(Agent):
    def __init__(self, context: Context | None = None) -> None:
        self.context = context


def test_a_concept_names_itself_and_a_later_one():
    twig = Twig(twigs=(Twig(bud=Bud(colour="red")),))
    assert from_json(to_json(twig), Twig) == twig
    with pytest.raises(ValueError, match="bud"):
        Twig(bud=3)


async def test_a_handler_takes_an_alias_of_a_union():
    async with VirtualPlatform() as platform:
        gardener = await platform.spawn(Gardener, "gardener")
        assert (await platform.ask(gardener, Graft(bud=Bud(colour="red")))).bud.colour == "red"
        assert (await platform.ask(gardener, Prune(twig=Twig(twigs=(Twig(),))))).bud.colour == "2 2"


async def test_a_name_that_only_a_type_checker_sees_stops_no_start():
    assert not needs_settings(Rounder)
    async with VirtualPlatform() as platform:
        assert (await platform.spawn(Rounder, "rounder")).context is None


def test_a_type_parameter_gives_the_result():
    assert result_type(Echoed[int]) is int


def test_private_fields_stay_hidden():
    vault = Vault(word="sesame", spare="sesame", later=Combination(digits="sesame"), hint="sesame")
    assert "sesame" not in repr(vault)


def test_the_limit_on_files_sees_through_an_alias(monkeypatch):
    monkeypatch.setattr(isolation, "MAX_ATTACHMENT", 3)
    with pytest.raises(ValueError, match="file has 4 bytes"):
        isolation.Isolation()(Vault(word="", file=b"four"))


def test_a_list_within_a_generic_alias_is_not_shared():
    shed = Shed[str](tools=(["axe"], []))
    assert isolation.Isolation()(shed).tools[0] is not shed.tools[0]


def test_a_recursive_alias_of_tuples_is_shared():
    basket = Basket(nest=("egg", ("egg",)))
    assert isolation.Isolation()(basket) is basket


def test_a_result_of_text_or_bytes_is_noticed_through_aliases():
    assert mistaken_for_text(Text | File) is bytes
