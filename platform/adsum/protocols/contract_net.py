"""fipa-contract-net, plain and iterated, and fipa-propose, from the initiator's side."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import ExitStack, asynccontextmanager
from datetime import timedelta
from typing import Any

from adsum.acl import Message
from adsum.kernel.asking import TIMEOUT, OnProgress
from adsum.kernel.errors import AskError, Failed, Refused
from adsum.kernel.exchange import Answer, Exchange
from adsum.kernel.speaker import Speaker, To
from adsum.protocols.request import distinct_names
from adsum_ontologies import Concept
from adsum_ontologies.common import Reason


class Bid[Offer = Any]:
    """One agent's proposal."""

    def __init__(
        self, speaker: Speaker, bidder: str, offer: Offer, job: Concept, proposal: Answer
    ) -> None:
        self.bidder = bidder
        self.offer = offer
        self.open = True
        self._speaker = speaker
        self._job = job
        self._proposal = proposal.message
        self.arrival = proposal.arrival

    def _verdict(self, act: str, content: Concept | None) -> Message:
        if not self.open:
            raise RuntimeError(f"the bid of {self.bidder} has had its answer")
        self.open = False
        return self._proposal.reply(act, content, receiver=self.bidder)

    async def accept(
        self, *, timeout: float = TIMEOUT, on_progress: OnProgress | None = None
    ) -> Any:
        """Accept, and return the result of the job."""
        act = "accept-proposal"
        header = self._verdict(act, None)
        ask = self._speaker._ask
        return await ask(act, self.bidder, self._job, None, timeout, on_progress, header)

    def reject(self) -> None:
        self.tell("reject-proposal")

    def tell(self, act: str) -> None:
        """Give the verdict, and expect no answer."""
        port = self._speaker._port
        verdict = self._verdict(act, self._job)
        mail = port.router.mail_of(verdict, port.name, self.bidder)
        mail.guest = port.guest
        port.router.post(mail)

    def __repr__(self) -> str:
        return f"Bid({self.bidder!r}, {self.offer!r})"


class Bids[Offer = Any](list[Bid[Offer]]):
    """The proposals that came in time. `errors` says why each other agent made none."""

    def __init__(self) -> None:
        super().__init__()
        self.errors: dict[str, AskError] = {}
        self.call_again: Callable[[list[str], Concept], Awaitable[None]] | None = None

    async def revise(self, job: Concept, among: Iterable[Bid[Offer]] | None = None) -> None:
        """In an iterated contract net, call again. The bids left out are rejected."""
        if self.call_again is None:
            raise RuntimeError("only a call that was made with iterated=True can be revised")
        kept = list(self if among is None else among)
        for bid in kept:
            bid.open = False
        self.reject_open()
        self.clear()
        self.errors.clear()
        await self.call_again([bid.bidder for bid in kept], job)

    def reject_open(self) -> None:
        for bid in self:
            if bid.open:
                bid.reject()


async def collect_bids(
    speaker: Speaker, names: list[str], call: Message, within: float, offer: Any, bids: Bids[Any]
) -> None:
    """One round: send `call` to each name, and add the answers to `bids` until the deadline."""
    call = call.replace(reply_by=Speaker.now(speaker) + timedelta(seconds=within))
    with ExitStack() as stack:
        exchanges: dict[str, Exchange] = {}
        for name in names:
            try:
                opened = Speaker.converse(speaker, call.replace(receiver=name), timeout=within)
                exchanges[name] = stack.enter_context(await opened)
            except AskError as error:
                bids.errors[name] = error
        for name, exchange in exchanges.items():
            try:
                answer = await exchange.outcome()
                value = answer.value(offer)
                if answer.act != "propose":
                    text = f"answered the call with {answer.act}"
                    raise Failed(name, Reason(code="unexpected-act", text=text))
                bids.append(Bid(speaker, name, value, call.content, answer))
            except AskError as error:
                bids.errors[name] = error


class ContractNet(Speaker):
    async def propose(self, to: To, offer: Concept, *, timeout: float = TIMEOUT) -> bool:
        """Offer to do something. True if the other agent accepts, and false if it rejects."""
        try:
            await self._ask("propose", to, offer, Any, timeout)
        except Refused:
            return False
        return True

    @asynccontextmanager
    async def call_for_proposals[Offer = Any](
        self,
        agents: Iterable[To],
        job: Concept,
        *,
        within: float = TIMEOUT,
        offer: type[Offer] | None = None,
        iterated: bool = False,
    ) -> AsyncIterator[Bids[Offer]]:
        """Collect proposals for a job until all have answered or `within` seconds have passed.

        Leaving the block rejects the bids that were not accepted; so is any that comes late.
        """
        conversation = f"cfp-{self._port.router.next_id():x}"
        protocol = "fipa-iterated-contract-net" if iterated else "fipa-contract-net"
        bids = Bids[Offer]()

        async def call(names: list[str], job: Concept) -> None:
            cfp = Message("cfp", content=job, protocol=protocol, conversation_id=conversation)
            await collect_bids(self, names, cfp, within, offer or Any, bids)

        bids.call_again = call if iterated else None
        try:
            await call(distinct_names(self, agents), job)
            yield bids
        finally:
            bids.reject_open()
