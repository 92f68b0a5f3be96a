"""The messages that were not handled, and why."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from adsum.acl import Message
from adsum.kernel.mail import Mail
from adsum_ontologies.common import Reason

KEPT = 1000


@dataclass(frozen=True, eq=False)
class DeadLetter:
    number: int
    at: datetime
    mail: Mail = field(repr=False)
    reason: Reason
    _as_message: Callable[[Mail], Message] = field(repr=False)

    @property
    def message(self) -> Message:
        return self._as_message(self.mail)


class DeadLetters:
    """The latest thousand, oldest first. `total` counts all that there have been."""

    def __init__(self) -> None:
        self.total = 0
        self.watchers: list[Callable[[int, DeadLetter | None], None]] = []
        """Called with each letter that is added, and with `None` for each that is dropped."""
        self.on_erase: Callable[[], None] = lambda: None
        self._letters: dict[int, DeadLetter] = {}

    def add(self, letter: DeadLetter) -> None:
        self.total = max(self.total, letter.number)
        self._letters[letter.number] = letter
        for watcher in self.watchers:
            watcher(letter.number, letter)
        if len(self._letters) > KEPT:
            self.take(next(iter(self._letters)))

    def take(self, number: int) -> DeadLetter | None:
        """Remove a letter and return it."""
        letter = self._letters.pop(number, None)
        if letter is not None:
            for watcher in self.watchers:
                watcher(number, None)
        return letter

    def erase(self, unwanted: Callable[[Message], bool]) -> None:
        """Remove the letters with such a message, and wipe them from the files that held them."""
        for letter in self:
            if unwanted(letter.message):
                self.take(letter.number)
                self.on_erase()

    def has(self, mail_id: int) -> bool:
        return any(letter.mail.id == mail_id for letter in reversed(self._letters.values()))

    def __iter__(self) -> Iterator[DeadLetter]:
        return iter(list(self._letters.values()))

    def __len__(self) -> int:
        return len(self._letters)

    def __getitem__(self, index: int) -> DeadLetter:
        return list(self._letters.values())[index]
