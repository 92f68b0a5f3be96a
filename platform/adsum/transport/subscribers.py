"""The subscriptions that foreign agents have open, so that those who have gone can be dropped."""

from adsum.kernel.mail import Mail
from adsum.kernel.router import Router
from adsum_ontologies.common import Reason

LIMIT = 10_000

_Key = tuple[str, str, str | None]


class Subscribers:
    def __init__(self, router: Router) -> None:
        self._router = router
        self._by_id: dict[int, Mail] = {}
        self._by_conversation: dict[_Key, dict[int, Mail]] = {}

    def add(self, question: Mail) -> bool:
        """Note a subscription, or return it to its sender if there are too many."""
        if len(self._by_id) >= LIMIT:
            text = f"foreign agents have {LIMIT:,} subscriptions, which is the limit"
            self._router.bounce(question, Reason(code="too-many-subscriptions", text=text))
            return False
        self._by_id[question.id] = question
        self._by_conversation.setdefault(_key(question), {})[question.id] = question
        return True

    def in_conversation(self, mail: Mail) -> list[Mail]:
        """The subscriptions that a mail from the subscriber's platform may be about."""
        return list(self._by_conversation.get(_key(mail), {}).values())

    def forget(self, asked: int) -> Mail | None:
        question = self._by_id.pop(asked, None)
        if question is not None:
            key = _key(question)
            del self._by_conversation[key][asked]
            if not self._by_conversation[key]:
                del self._by_conversation[key]
        return question

    def drop(self, asked: int) -> None:
        """Cancel a subscription in its subscriber's name."""
        if question := self.forget(asked):
            cancel = self._router.new_mail("cancel", question.sender, question.to, None)
            cancel.re, cancel.guest = asked, True
            self._router.scheduler.loop.call_soon(self._router.post, cancel)


def _key(mail: Mail) -> _Key:
    return mail.sender.partition("@")[2].lower(), mail.to, mail.conversation
