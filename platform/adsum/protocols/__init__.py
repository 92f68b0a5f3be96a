"""The FIPA interaction protocols, as methods that agents and clients share."""

from adsum.protocols.contract_net import ContractNet
from adsum.protocols.query import Querying
from adsum.protocols.request import Requesting
from adsum.protocols.subscribe import Subscribing


class Protocols(Requesting, Querying, Subscribing, ContractNet):
    """The initiator's side of every protocol."""
