"""A user's personal agent, as its owner talks to it."""

from adsum import Message, Refuse, Refused, on, refusing
from adsum_agents.imatch import mail
from adsum_agents.imatch.campus import MATCHMAKER, is_gone, matchmakers, sender
from adsum_agents.imatch.names import Name
from adsum_agents.imatch.negotiator import PATIENCE, Negotiator
from adsum_agents.imatch.planner import Match
from adsum_agents.imatch.preferences import Contradiction, Preferences, Question, Statement
from adsum_ontologies import imatch as say

MOST_WATCHES = 20
MOST_SKIPPED = 500


class PersonalAgent(Negotiator):
    """Looks for people to work with on its owner's behalf, and keeps their preferences private."""

    wire_name = "imatch-personal"

    def _owner_only(self, message: Message) -> None:
        owner = f"{self.state.owner}@{self.aid.platform}"
        if sender(message) != owner and not self.sender_is_operator:
            raise Refuse("only its owner can ask this of a personal agent", code="unauthorised")

    # The profile

    @on.request
    async def set_profile(self, action: say.SetProfile, message: Message) -> say.Profile:
        self._owner_only(message)
        changes = action.model_dump(exclude_none=True)
        for field in changes.keys() & {"features", "requires"}:
            with refusing():
                named = (Statement.of({name: True}).better[0][0] for name in changes[field])
                changes[field] = tuple(sorted(set(named)))
        self.state.profile = self.state.profile.model_copy(update=changes)
        self.state.searched = {}
        return self.state.profile

    @on.request
    async def notify_by(self, action: say.NotifyBy, message: Message) -> None:
        self._owner_only(message)
        if action.channel == "email":
            with refusing():
                mail.check(action.address)
        self.state.notify = action
        if action.channel == "page":
            self.state.unsent = ()

    @on.request
    async def show(self, action: say.Show, message: Message) -> say.Overview:
        self._owner_only(message)
        dossier = self.state
        matches = (match.shown(id) for id, match in dossier.matches.items())
        return say.Overview(
            profile=dossier.profile,
            rules=dossier.rules,
            features=dossier.features(self.taste),
            matches=tuple(sorted(matches, key=lambda match: -match.utility)),
            notices=dossier.notices,
            watches=tuple(dossier.watches.values()),
            notify=dossier.notify,
        )

    # Preferences

    @on.request
    async def set_rules(self, action: say.SetRules, message: Message) -> say.Rules:
        self._owner_only(message)
        # A command line splits "funded over unfunded, all else equal" at its comma.
        return await self._adopt(*(one for one in action.rules if one.strip() != "all else equal"))

    @on.request
    async def compare(self, action: say.CompareOptions, message: Message) -> say.Preferred:
        self._owner_only(message)
        result = await self.compute(self.taste.compare, action.first, action.second)
        return say.Preferred(verdict=result.verdict, because=tuple(map(str, result.because)))

    @on.request
    async def next_question(self, action: say.NextQuestion, message: Message) -> say.Dilemma:
        self._owner_only(message)
        rules, features = self.taste.statements, self.state.features(self.taste)
        skip = list(map(Statement.parse, self.state.skipped))
        question = await self.compute(lambda: Preferences(rules, features).question(skip))
        if question is None:
            return say.Dilemma()
        return say.Dilemma(
            question=str(question.statement),
            text=str(question),
            first=question.first,
            second=question.second,
        )

    @on.request
    async def answer_question(self, action: say.AnswerQuestion, message: Message) -> say.Rules:
        self._owner_only(message)
        with refusing():
            question = Question(Statement.parse(action.question))
        if action.choice != "skip":
            return await self._adopt(*self.state.rules, question.answer(action.choice == "first"))
        self.state.skipped = (*self.state.skipped, str(question.statement))[-MOST_SKIPPED:]
        return say.Rules(rules=self.state.rules)

    async def _adopt(self, *rules: str | Statement) -> say.Rules:
        with refusing():
            try:
                self.taste = await self.compute(Preferences, rules)
            except Contradiction as error:
                blamed = tuple(map(str, error.statements))
                raise Refuse(str(error), code="contradiction", args=blamed) from None
        self.state.rules = tuple(map(str, self.taste.statements))
        for match in self.state.matches.values():
            match.weigh(self.taste)
        return say.Rules(rules=self.state.rules)

    # Matches

    @on.request
    async def decide(self, action: say.Decide, message: Message) -> say.Suggestion:
        self._owner_only(message)
        match = self._find(action.match)
        if match.mine != action.accept:
            if match.status == "closed" or (match.mine and match.theirs):
                raise Refuse("this match is settled", code="settled")
            if action.accept and not self.state.profile.contact:
                raise Refuse("add your contact details to your profile first", code="no-contact")
            match.mine, match.told = action.accept, "nothing"
            if not action.accept:
                self.state.searched.pop(match.role, None)
        return match.shown(action.match)

    @on.request
    async def rate(self, action: say.Rate, message: Message) -> say.Suggestion:
        self._owner_only(message)
        match = self._find(action.match)
        if match.status != "introduced":
            raise Refuse("only a real introduction can be rated", code="not-introduced")
        if not (matchmaker := (await matchmakers(self)).get(match.partner.platform)):
            raise Refuse("your partner's campus cannot be reached; try later", code="unreachable")
        try:
            await self.ask(matchmaker, say.Review(match=action.match, good=action.stars >= 3))
        except Refused as refusal:
            raise Refuse(str(refusal.reason), code=refusal.reason.code) from None
        match.stars = action.stars
        return match.shown(action.match)

    def _find(self, id: str) -> Match:
        if id not in self.state.matches:
            raise Refuse(f"there is no match {id!r}", code="unknown-match")
        return self.state.matches[id]

    # What is nearby

    @on.request
    async def watch(self, action: say.Watch, message: Message) -> None:
        self._owner_only(message)
        query = _spelled(action.query)
        self.state.watches[query] = say.Watch(query=query, within=action.within)
        if len(self.state.watches) > MOST_WATCHES:
            raise Refuse(f"an agent keeps {MOST_WATCHES} standing queries", code="too-many")
        self.state.looked = None

    @on.request
    async def unwatch(self, action: say.Unwatch, message: Message) -> None:
        self._owner_only(message)
        query = _spelled(action.query)
        if self.state.watches.pop(query, None) is None:
            raise Refuse("there is no such standing query", code="unknown-query")
        self.state.near.pop(query, None)

    @on.request
    async def arrive(self, action: say.Arrive, message: Message) -> None:
        self._owner_only(message)
        self.state.place, self.state.arrived, self.state.looked = action.place, self.now(), None

    # The owner's data

    @on.request
    async def export_data(self, action: say.ExportData, message: Message) -> say.Archive:
        overview = await self.show(say.Show(), message)
        held = [await self.ask(one, say.Disclose()) for one in (await matchmakers(self)).values()]
        return say.Archive(
            overview=overview,
            place=self.state.place,
            skipped_questions=self.state.skipped,
            matchmakers=tuple(held),
        )

    @on.request
    async def erase_data(self, action: say.EraseData, message: Message) -> say.Erased:
        self._owner_only(message)
        await self.agree()
        holders = {*self.acquainted.values(), *(await matchmakers(self)).values()}
        self.planning.cancel()
        replies = await self.ask_many([MATCHMAKER, *holders], say.Forget(), timeout=PATIENCE)
        self.scrub()
        await self.quit()
        errors = replies.errors.items()
        return say.Erased(unreached=tuple(name for name, error in errors if not is_gone(error)))


def _spelled(query: str) -> str:
    with refusing():
        return str(Name.parse(query, query=True))
