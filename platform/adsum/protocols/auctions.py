"""fipa-auction-english and fipa-auction-dutch."""

import contextlib
import itertools
from collections.abc import Iterable
from typing import Any

from adsum.acl import Message
from adsum.kernel.agent import BaseAgent
from adsum.kernel.asking import TIMEOUT
from adsum.kernel.errors import AskError, Refuse
from adsum.kernel.marks import on
from adsum.kernel.speaker import Speaker, To
from adsum.protocols.contract_net import Bids, collect_bids
from adsum.protocols.request import distinct_names
from adsum_ontologies import Concept
from adsum_ontologies.interaction import Asking, AuctionEnded, AuctionStarted, Pay

_ROUNDS = 10_000


class _Auction:
    def __init__(
        self, speaker: Speaker, kind: str, bidders: Iterable[To], item: str, within: float
    ) -> None:
        self.speaker, self.item, self.within = speaker, item, within
        self.names = distinct_names(speaker, bidders)
        conversation = f"auction-{speaker._port.router.next_id():x}"
        self.blank = Message(
            "inform", protocol=f"fipa-auction-{kind}", conversation_id=conversation
        )

    async def announce(self, news: Concept) -> None:
        for name in self.names:
            with contextlib.suppress(AskError):  # it is a dead letter, and the others go on
                await Speaker.send(self.speaker, self.blank.replace(receiver=name, content=news))

    async def call(self, price: float, leader: str | None = None) -> str | None:
        """One round. The bid that came first is accepted, and the others are rejected."""
        asking, bids = Asking(item=self.item, price=price), Bids[Any]()
        call = self.blank.replace(performative="cfp", content=asking)
        rivals = [name for name in self.names if name != leader]
        try:
            await collect_bids(self.speaker, rivals, call, self.within, Asking, bids)
            first = min(bids, key=lambda bid: bid.arrival, default=None)
            if first is not None:
                first.tell("accept-proposal")
            return None if first is None else first.bidder
        finally:
            bids.reject_open()

    async def close(self, winner: str | None, price: float) -> AuctionEnded:
        router = self.speaker._port.router
        outcome = AuctionEnded(item=self.item)
        if winner is not None:
            outcome = AuctionEnded(item=self.item, winner=router.aid(winner), price=price)
        await self.announce(outcome)
        if winner is not None:
            pay, header = (
                Pay(item=self.item, price=price),
                self.blank.replace(performative="request"),
            )
            await self.speaker._ask("request", winner, pay, None, TIMEOUT, None, header)
        return outcome


def _check(step: float) -> None:
    if not step > 0:
        raise ValueError("step must be above 0")


class Auctioning(Speaker):
    """`within` is the time for each round. If the winner does not pay, its `AskError` is raised."""

    async def english_auction(
        self,
        bidders: Iterable[To],
        item: str,
        *,
        start: float,
        step: float,
        reserve: float = 0,
        within: float = 5,
    ) -> AuctionEnded:
        """Raise the price until nobody outbids the leader, who wins if it meets the reserve."""
        _check(step)
        auction = _Auction(self, "english", bidders, item, within)
        await auction.announce(AuctionStarted(item=item))
        leader, price = None, start
        for rounds in range(_ROUNDS):
            asked = round(start + rounds * step, 9)
            bidder = await auction.call(asked, leader if price >= reserve else None)
            if bidder is None:
                break
            leader, price = bidder, asked
        return await auction.close(leader if price >= reserve else None, price)

    async def dutch_auction(
        self,
        bidders: Iterable[To],
        item: str,
        *,
        start: float,
        step: float,
        reserve: float = 0,
        within: float = 5,
    ) -> AuctionEnded:
        """Lower the price until somebody bids, or it is below the reserve."""
        _check(step)
        auction = _Auction(self, "dutch", bidders, item, within)
        await auction.announce(AuctionStarted(item=item))
        prices = (round(start - rounds * step, 9) for rounds in range(_ROUNDS))
        for price in itertools.takewhile(lambda price: price >= reserve, prices):
            if winner := await auction.call(price):
                return await auction.close(winner, price)
        return await auction.close(None, reserve)


class Bidder[S = Any](BaseAgent[S]):
    """Takes part in both kinds of auction. Define `would_pay` and `pay`."""

    async def would_pay(self, item: str, price: float) -> bool:
        return False

    async def pay(self, item: str, price: float) -> None:
        """Settle for an item that this agent has won."""

    @on.inform
    async def auction_news(self, news: AuctionStarted | AuctionEnded) -> None:
        """Hears that an auction has started or ended."""

    @on.cfp
    async def _bid(self, asking: Asking) -> Asking:
        if not await self.would_pay(asking.item, asking.price):
            raise Refuse("not at that price")
        return asking

    @on.accept_proposal
    async def _leading(self, asking: Asking, message: Message) -> None:
        self.defer()  # an auction's acceptance has no answer
        self._port.note(_lead(message), [asking.item, asking.price])

    @on.request
    async def _pay(self, action: Pay, message: Message) -> None:
        if (self._port.notes or {}).get(_lead(message)) != [action.item, action.price]:
            raise Refuse(f"{self.name} has made no such bid")
        await self.pay(action.item, action.price)
        self._port.note(_lead(message), None)


def _lead(message: Message) -> str:
    return f"proposal won {message.sender} {message.conversation_id}"
