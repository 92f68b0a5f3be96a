"""The roles that English words play in financial news. Training decides what a role is worth."""

from collections.abc import Iterator
from enum import IntEnum, auto
from functools import cache

import numpy as np

from adsum_agents.goodnews.keys import Indexes, KeyIndex, Keys, Mask, mix, where
from adsum_agents.goodnews.tokens import END, OTHER_COMPANY, THIS_COMPANY, Tokens, tokenize


class Role(IntEnum):
    """Models store keys made from these numbers, so add new roles at the end."""

    WORD = 0
    FILLER = auto()
    UP = auto()
    DOWN = auto()
    EXPAND = auto()
    LESSEN = auto()
    BENEFIT = auto()
    BURDEN = auto()
    LOSS = auto()
    PROFIT = auto()
    GOOD = auto()
    BAD = auto()
    PRAISE = auto()
    WORRY = auto()
    DEAL = auto()
    EXCEED = auto()
    NEGATION = auto()
    BUT = auto()
    DESPITE = auto()
    BECAUSE = auto()
    STOP = auto()
    COMMA = auto()
    OPEN = auto()
    CLOSE = auto()
    VERSUS = auto()
    FROM = auto()
    TO = auto()
    OF = auto()
    LINK = auto()
    NUMBER = auto()
    PERCENT = auto()
    SCALE = auto()
    CURRENCY = auto()
    MONTH = auto()
    PERIOD = auto()
    PREDICT = auto()
    OUTLOOK = auto()
    MAY = auto()
    WILL = auto()
    INTEND = auto()
    ROUTINE = auto()
    WAS = auto()
    ASIDE = auto()
    THIS_COMPANY = auto()
    OTHER_COMPANY = auto()
    GLUE = auto()
    END = auto()


SCALES = {
    **dict.fromkeys(("thousand", "k"), 1e3),
    **dict.fromkeys(("million", "mln", "mn", "mm", "m"), 1e6),
    **dict.fromkeys(("billion", "bln", "bn", "b"), 1e9),
    "lakh": 1e5,
    "crore": 1e7,
    "cr": 1e7,
    **dict.fromkeys(("trillion", "trn", "tn"), 1e12),
}

# A star adds the regular endings. An underscore joins two words; the first takes the role.
_WORDS = {
    Role.FILLER: """the a an s its their our his her this that these those it oyj plc inc ltd corp
        than_expected than_forecast than_anticipated than_estimated""",
    Role.UP: """rise* rose risen increase* grow* grew grown growth gain* jump* climb* surge* soar*
        up higher double* triple* quadruple* raise* boost* lift* hike* spike* leap* leapt swell*
        mount* widen* wider accelerate* skyrocket* zoom* spurt* uptick upturn + advanced advances
        deepen* balloon* escalate* bigger rocket* ups upped record_high time_high year_high
        week_high month_high highest""",
    Role.DOWN: """fall* fell fallen decrease* decline* drop* down lower* slump* plunge* slide* slid
        slip* dip* tumble* sink* sank sunk shrink* shrank shrunk plummet* dive* halve* slow*
        slower slowdown contracted contraction tank* skid* retreat* shed* dwindle* - lowest
        nosedive* sag* smaller fewer record_low time_low year_low week_low month_low lows""",
    Role.EXPAND: """expand* expansion extend* add* high highs larger greater maximize* maximise*
        return_to returns_to returned_to returning_to swings_to swung_to swing_to""",
    Role.LESSEN: """cut* reduce* reduction* narrow* narrower trim* slash* ease* pare* curb* low
        eliminate* minimize* minimise* erase* lessen* diminish* wipe* fade* recoup* below""",
    Role.BENEFIT: """sales revenue* turnover income margin* order* shares stock stocks dividend*
        demand volume* output production capacity market_share price_target target_price eps ebit
        ebitda cash_flow result results traffic deliveries shipments bookings backlog exports
        rating* jobs job staff workforce personnel employees employment efficiency productivity
        value index confidence subscribers customers passengers savings returns pt gdp""",
    Role.PROFIT: "profit profits earnings profitability surplus pat",
    Role.BURDEN: """cost costs expense* expenditure* debt debts liabilities unemployment jobless
        inflation risk risks tax taxes tariff* emissions charges provisions npa npas bad_loans
        borrowing* competition volatility waste downtime churn leverage complaints cases
        short_interest""",
    Role.LOSS: """loss losses deficit* shortfall* impairment* writedown* write_down write_downs
        write_off write_offs writeoff* layoff* redundancies bankruptcies defaults delinquencies
        fears concerns worries tensions""",
    Role.GOOD: """improve* improvement* strengthen* stronger rally* rebound* recover* recovery
        upgrade* outperform* bullish upbeat better boom* profitable turnaround win* won winner*
        awarded gainer* outperformer* overweight shine* thrive* bounce* revive* revival buoyant
        record_profit record_sales record_revenue record_quarter record_earnings turned_positive
        upside cheer* buy_rating to_buy all_clear breakthrough
        resumes_dividend reinstates_dividend restores_dividend""",
    Role.PRAISE: """strong* good great best positive* success* successful* successfully pleased
        delighted happy proud excited exciting satisfied excellent favorable favourable favorably
        favourably solid robust healthy benefit* enhance* efficient efficiently effective
        attractive optimistic optimism confident promising advantage* opportunity opportunities
        competitive competitiveness synergy synergies save* innovative superior encouraging
        impressive outstanding_results resilient stellar praise* welcome* progress momentum
        approval approves cleared faster easier valuable streamline* reinforce* boon bright
        meet_expectations met_expectations meets_expectations first_profit""",
    Role.DEAL: """sign* contract contracts agreement* deal partnership* cooperation co_operation
        collaboration alliance secure* bags bagged selected chosen chose award awards launch*""",
    Role.BAD: """weak* weaken* weaker weakness worse worst worsen* deteriorate* deterioration
        downgrade* underperform* bearish miss* disappoint* disappointment* crash* collapse*
        bankrupt bankruptcy insolvency insolvent default defaulted lose* lost loser* suffer* hurt*
        warn* profit_warning lay_off lay_offs laid_off lays_off laying_off fall_short falls_short
        fell_short falling_short unprofitable fraud scandal fined sued lawsuit* recall* selloff
        sell_off underweight plague* struggle* stumble* falter* rout crumble* turned_negative
        dismiss* dismissal* redundant furlough* downbeat poor sluggish dismal gloomy to_sell
        sell_rating hammered battered chapter_11 red delist* restates restatement going_concern
        withdraws_guidance scraps_dividend omits_dividend""",
    Role.WORRY: """negative* negatively bad difficult* difficulties challenging problem* trouble*
        crisis recession downturn concern concerned worry worried fear uncertain uncertainty
        pressure* headwind* drag* weigh* hit hits delay* halt* suspend* suspension cancel*
        cancellation* terminate* termination shut* shutdown* closure* strike strikes probe*
        investigation* penalty penalties sue sues ban banned damage* disrupt* disruption* threat*
        threaten* failure* fail* adverse adversely caution* cautious woes dispute* breach*
        violation*
        reject* resign* quits burden* dent* erode* unfortunately downside overvalued tough lack*
        shortage* accident explosion outage* downsize* hamper* subdued muted tepid lag* setback*
        scraps scrapped withdraws""",
    Role.EXCEED: "beat* beaten exceed* surpass* tops topped outpace* outstrip* above ahead_of",
    Role.NEGATION: """not no never neither nor without cannot hardly barely unable unlikely n't
        didn't doesn't don't isn't wasn't weren't aren't won't wouldn't couldn't can't hasn't
        haven't hadn't shouldn't fail_to fails_to failed_to failing_to avoid* avert* deny* denied
        denies rules_out ruled_out yet_to emerges_from emerged_from cleared_of""",
    Role.BUT: "but however yet nevertheless",
    Role.DESPITE: "despite although though in_spite even_as notwithstanding",
    Role.BECAUSE: "as after because due amid following owing thanks driven while whereas when",
    Role.STOP: ". ; : ?",
    Role.COMMA: ", and",
    Role.OPEN: "(",
    Role.CLOSE: ")",
    Role.VERSUS: "compared versus vs against comparison",
    Role.FROM: "from",
    Role.TO: "to",
    Role.OF: "of",
    Role.LINK: "on with for at by than",
    Role.NUMBER: "0",
    Role.PERCENT: "% percent pct per_cent pc percentage",
    Role.SCALE: " ".join(SCALES),
    Role.CURRENCY: "$ eur euro euros usd dollars dollar rs sek gbp dlrs cts cents",
    Role.MONTH: """january february march april june july august september october november
        december jan feb apr jun jul aug sep sept oct nov dec""",
    Role.PERIOD: "year years quarter quarters month months week weeks half period q h fy fiscal",
    Role.PREDICT: """expect* predict* anticipate* forecasted forecasting foresee* projected
        projecting envision* envisage* sees likely guides guided poised set_to on_track
        estimated_to estimates_that forecasts forecast warns_of
        projects assumes estimated_at estimates_a""",
    Role.OUTLOOK: """outlook guidance estimate* expectation* projection* prediction* prospects
        consensus view target targeted goal*""",
    Role.MAY: "could might may should would possibly probably potentially",
    Role.WILL: "will ll shall going_to going_forward next upcoming coming",
    Role.INTEND: """plans_to plan_to planning_to planned_to aim* intend* hope* seek* wants targets
        targeting confident_about confident_of positioned_to""",
    Role.ROUTINE: """headquartered based located includes include comprises consists
        provides offers manufactures employs operates publish* meeting voting disclosed
        approximately webcast conference announcement subscription""",
    Role.WAS: """was were had reported posted came totaled totalled amounted stood generated
        recorded incurred""",
    Role.ASIDE: "excluding including before net_of",
    Role.GLUE: "is are be been has have do does did in or which we said says",
    Role.END: END,
    Role.THIS_COMPANY: THIS_COMPANY,
    Role.OTHER_COMPANY: OTHER_COMPANY,
}
_PLAIN = """not_only up_to set_up sets_up setting_up make_up makes_up made_up follow_up start_up
    sign_up signs_up team_up teams_up tie_up ties_up take_up up_for as_well such_as in_order
    stock_exchange stock_options high_tech high_quality no_doubt above_mentioned red_hat
    as_of mounted no_0"""
_ENDS = "dismiss* drop* end* lift* settle* withdraw* close*"
_TROUBLES = "lawsuit lawsuits suit probe investigation ban strike sanctions"
"""One of `_ENDS` before one of these denies it: "drops probe"."""


def _forms(entry: str) -> Iterator[str]:
    """The word and, if starred, every spelling that regular endings could give it."""
    word = entry.removesuffix("*")
    yield word
    if word != entry:
        yield word + ("es" if word.endswith(("s", "sh", "ch")) else "s")
        stems = (word[:-1],) if word.endswith("e") else (word, word + word[-1])
        yield from (stem + ending for stem in stems for ending in ("ed", "ing"))
        if word.endswith("y"):
            yield from (word[:-1] + "ies", word[:-1] + "ied")


@cache
def _roles_by_word() -> dict[str, Role]:
    """A word that is listed in full takes that role, before any that an ending would give it."""
    entries = [(entry, role) for role, words in _WORDS.items() for entry in words.split()]
    roles = {form: role for entry, role in entries for form in _forms(entry)}
    roles |= {entry.removesuffix("*"): role for entry, role in entries}
    verbs = [form for entry in _ENDS.split() for form in _forms(entry)]
    roles |= {f"{verb}_{noun}": Role.NEGATION for verb in verbs for noun in _TROUBLES.split()}
    return roles | dict.fromkeys(_PLAIN.split(), Role.WORD)


def role_of(word: str) -> Role:
    """The role of one word, whatever its letter case."""
    return _roles_by_word().get(word.lower(), Role.WORD)


@cache
def _table() -> tuple[KeyIndex, Indexes]:
    roles = _roles_by_word()
    in_context = {"+": "+1", "-": "-1", ".": "1."}
    tokens = tokenize([in_context.get(entry, entry) for entry in roles])
    first = np.searchsorted(tokens.row, np.arange(len(roles)))
    first[list(roles).index(".")] += 1
    keys = tokens.word[first]
    is_pair = np.array(["_" in entry for entry in roles])
    keys[is_pair] = mix(keys[is_pair], tokens.word[first[is_pair] + 1])
    return KeyIndex(keys), np.array([*roles.values(), Role.WORD], np.intp)


def roles(tokens: Tokens) -> tuple[Indexes, Mask]:
    """The role of each token, and the first tokens of the entries that have two words."""
    index, by_place = _table()
    word = tokens.word
    found = index.find(np.concatenate((word, mix(word[:-1], word[1:]))))
    role, pair = by_place[found[: len(word)]], found[len(word) :]
    starts_term = np.zeros(len(role), bool)
    if len(at := where(pair >= 0)):
        role[at + 1] = Role.GLUE.value
        role[at] = by_place[pair[at]]
        starts_term[at] = True
    return role, starts_term


@cache
def _members(wanted: tuple[Role, ...]) -> Mask:
    return np.isin(np.arange(len(Role)), wanted)


def among(role: Indexes, *wanted: Role) -> Mask:
    """Which tokens play one of the wanted roles."""
    return _members(wanted).take(role)


@cache
def _sorted_keys(words: str) -> Keys:
    return np.sort(tokenize([words]).word[:-1])


def is_one_of(keys: Keys, words: str) -> Mask:
    """Which of the keys stand for one of the words."""
    known = _sorted_keys(words)
    found: Mask = known.take(known.searchsorted(keys), mode="clip") == keys
    return found
