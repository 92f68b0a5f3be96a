"""fipa-query."""

from typing import Any, overload

from adsum.kernel.asking import TIMEOUT
from adsum.kernel.speaker import Speaker, To
from adsum_ontologies import Action, Concept


class Querying(Speaker):
    async def query_if(
        self, to: To, proposition: Concept | str, *, timeout: float = TIMEOUT
    ) -> bool:
        """Ask whether something is true. Text is a formula in SL."""
        return bool(await self._ask("query-if", to, proposition, bool, timeout))

    @overload
    async def query_ref[R](self, to: To, query: Action[R], *, timeout: float = TIMEOUT) -> R: ...
    @overload
    async def query_ref(self, to: To, query: Concept | str, *, timeout: float = TIMEOUT) -> Any: ...
    async def query_ref(self, to: To, query: Concept | str, *, timeout: float = TIMEOUT) -> Any:
        """Ask for the value that a query describes. An `Action[R]` names the value's type."""
        return await self._ask("query-ref", to, query, None, timeout)
