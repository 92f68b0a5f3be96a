"""Makes a turn of an agent with state all or nothing."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from adsum.kernel.endpoint import Stream
from adsum.kernel.errors import ReadOnlyError
from adsum.kernel.frozen import freeze
from adsum.kernel.journal import Tables, fold
from adsum.kernel.mail import Mail
from adsum.kernel.scope import Scope
from adsum.kernel.store import Edits, Rows, Store
from adsum.kernel.values import codec_for, decode, faults

if TYPE_CHECKING:
    from adsum.kernel.cell import Cell


class Keeper:
    """Holds state, step, store and a turn's outgoing mail. This one keeps them in memory only."""

    durable = False
    fenced = False
    """Whether another node has taken the agent over, so that nothing done here counts."""

    def __init__(self, cell: Cell, image: Tables) -> None:
        self.cell = cell
        facts = image["agent"]
        self.codec = codec_for(Any)
        self.saved: bytes = facts["state"]
        self._state: Any = None
        self._view: Any = None
        self.saved_place: tuple[str, int] = tuple(facts["place"])
        self.place = self.saved_place
        """The next step, and how many came before it."""
        self._held: dict[Mail, None] = {}
        self._held_for: dict[str, list[Mail]] = {}
        self.version = 0
        """Counts the turns that changed something."""
        self._store: Store | None = None
        self.on_commit: list[Callable[[], object]] = []
        self.on_rollback: list[Callable[[], object]] = []

    def take_class(self) -> None:
        """Read the saved state as the model of the cell's class, upgrading it if need be."""
        blueprint, (step, count) = self.cell.blueprint, self.saved_place
        if step and step not in blueprint.steps:
            raise ValueError(f"it is at the step {step!r}, which {blueprint.kind.__name__} lacks")
        codec, plain = codec_for(blueprint.state or type(None)), decode(self.saved)
        try:
            state = codec.validate({} if plain is None and blueprint.state else plain)
        except ValidationError as error:
            try:
                state = codec.validate(self.cell.agent.upgrade(plain))
            except NotImplementedError:
                raise ValueError(
                    f"its saved state no longer fits its model ({faults(error)}); give"
                    f" {blueprint.kind.__name__} an `upgrade` class method"
                ) from None
        self.codec, self.saved, self._state, self._view = codec, codec.dump(state), state, None
        if not count:
            self.place = self.saved_place = (next(iter(blueprint.steps), ""), 0)

    def present_state(self) -> bytes:
        """The state as whoever asks sees it: with a turn's own changes, in that turn."""
        return self.codec.dump(self._state) if self.cell.in_turn() else self.saved

    def tables(self) -> dict[str, Rows]:
        """A copy of the store's rows, as whoever asks sees them."""
        tables = self._store.tables if self._store is not None else {}
        edited = self.cell.in_turn()
        return fold(
            {name: table.rows | table.edits() if edited else table.rows}
            for name, table in tables.items()
        )

    @property
    def state(self) -> Any:
        if self.cell.in_turn():
            return self._state
        if self._view is None:
            self._view = freeze(self.codec.load(self.saved))
        return self._view

    @state.setter
    def state(self, state: Any) -> None:
        if not self.cell.in_turn():
            raise ReadOnlyError
        self._state = state

    @property
    def store(self) -> Store:
        if self._store is None:
            self._store = Store(self.cell.in_turn)
        return self._store

    def send(self, mail: Mail) -> None:
        """Let a mail leave when the turn that sends it has succeeded."""
        self.check_sendable(mail)
        if self.cell.in_turn():
            self._held[mail] = None
            self._held_for.setdefault(mail.to, []).append(mail)
        else:
            self.save(None, [mail])

    async def before_ask(self, mail: Mail, scope: Scope | None) -> None:
        """An ask leaves at once, so what this turn has told the same receiver must go first."""
        for earlier in self._take_held(mail.to):
            self.cell.router.post(earlier)

    def _take_held(self, to: str) -> list[Mail]:
        if not self._held or not self.cell.in_turn():
            return []
        taken = self._held_for.pop(to, [])
        for mail in taken:
            del self._held[mail]
        return taken

    def _take_all_held(self) -> list[Mail]:
        if not self._held:
            return []
        held, self._held, self._held_for = self._held, {}, {}
        return list(held)

    def commit(self, handled: Mail | None) -> None:
        """End a turn that succeeded. If this raises, the turn can still be undone."""
        data = self.codec.dump(self._state)
        if changed := data != self.saved:
            checked = self.codec.load(data)
            if self._view is not None:  # parts of the read-only copy may have been put in it
                self._state = checked
        store = self._store
        edits = store.commit() if store is not None and store.touched else None
        if changed or edits or self.place != self.saved_place:
            self.saved, self.saved_place = data, self.place
            self._view = None if changed else self._view
            self.version += 1
            self.save_changes(edits or {})
        self.save(handled, self._take_all_held())
        if self.on_commit or self.on_rollback:
            effects, self.on_commit, self.on_rollback = self.on_commit, [], []
            for effect in effects:
                effect()

    def rollback(self) -> None:
        self._state = self.codec.load(self.saved)
        self.place = self.saved_place
        self._take_all_held()
        undoing, self.on_commit, self.on_rollback = self.on_rollback, [], []
        for undo in undoing:
            undo()
        if self._store is not None:
            self._store.rollback()

    def save(self, handled: Mail | None, outgoing: list[Mail]) -> None:
        """Mark a mail as dealt with, and send what came of it."""
        for mail in outgoing:
            self.cell.router.post(mail)

    # What only a keeper with storage has to do.

    def enrol(self) -> None:
        """Begin to store the agent."""

    def recover(self) -> None:
        """Go on storing an agent that was restored."""

    def resend(self) -> None:
        """Send what the agent had committed before it was restored."""

    def describe(self, image: Tables) -> None:
        """Add this keeper's own records to the agent's image."""

    def close(self, reason: str) -> None:
        """The agent has left this node."""

    def when_stored(self, callback: Callable[[], None]) -> None:
        callback()

    def save_mark(self, stream: Stream, position: int | None) -> None:
        """Store how far a stream of mail has come."""

    def check_sendable(self, mail: Mail) -> None:
        """Raise now for content that the commit could not store."""

    def step_done(self, cause: int) -> None:
        """A step has ended, so it will not be replayed once that is stored."""

    def save_changes(self, edits: dict[str, Edits]) -> None:
        """Store the state, the step and these edits."""

    def save_note(self, key: str, value: Any) -> None:
        """Store one of the cell's notes."""

    def accept(self, mail: Mail) -> bool:
        """Store incoming mail. False if it was turned away."""
        return True

    def before_turn(self, mail: Mail) -> Awaitable[bool] | None:
        """What to await before handling a mail. It gives false if the mail is dealt with."""
        return None

    def survived(self, mail: Mail) -> None:
        """Note that a mail which is still open has not crashed the node."""

    def step_cause(self) -> int:
        """The id that stands for the next step, as a mail's id does for its turn."""
        return self.cell.router.next_id()

    def scrub(self) -> None:
        """Remove every trace of deleted values and handled mail from storage."""
