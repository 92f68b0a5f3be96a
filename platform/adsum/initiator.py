"""All that an agent or a client can begin."""

from adsum.protocols.auctions import Auctioning
from adsum.protocols.brokering import Delegating
from adsum.protocols.conditional import RequestingWhen
from adsum.protocols.contract_net import ContractNet
from adsum.protocols.query import Querying
from adsum.protocols.request import Requesting
from adsum.services.handles import UsesServices


class Initiator(
    Requesting, RequestingWhen, Querying, ContractNet, Auctioning, Delegating, UsesServices
):
    """The initiator's side of every protocol, and the handles of the AMS and the DF."""
