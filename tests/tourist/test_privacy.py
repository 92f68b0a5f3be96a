import json
from collections import Counter
from copy import deepcopy
from math import log
from random import Random
from unittest.mock import patch

import pytest
from scipy.stats import chisquare, dlaplace

from adsum_agents.tourist.device import Diary, make_report
from adsum_agents.tourist.mine import Mine
from adsum_agents.tourist.noise import Noise, guest_noise, move_noise, town_noise
from adsum_agents.tourist.sealing import Report, seal, venue_code
from adsum_agents.tourist.tours import Planner
from adsum_agents.tourist.visits import Visit
from adsum_ontologies.tourist import Policy, SealedReport
from tests.tourist.town import DAY, HOUR, NOON, VENUES, crowd, open_mine, report

BAR = VENUES[1].id


def under(store, prefix):
    return {key: value for key, value in store.items() if key.startswith(prefix)}


def test_a_devices_report_counts_once_however_it_is_copied():
    store = {}
    mine = open_mine(store)
    entry = Diary().begin("inn", NOON, mine.policy)
    permit = mine.permit("ada", "inn", NOON)
    visit = Visit(venue=VENUES[0], began=NOON, ended=NOON + HOUR, doubt=0)
    sealed, resealed = (make_report(visit, entry, h, permit, mine.policy) for h in (True, False))
    sealed = SealedReport.model_validate_json(sealed.model_dump_json())
    outcomes = [mine.accept(copy, NOON + HOUR) for copy in (sealed, sealed, resealed)]
    assert outcomes == ["counted", "repeat", "repeat"]
    assert under(store, "open/") == {"open/happy/inn": 1}
    assert Mine(json.loads(json.dumps(store))).accept(sealed, NOON + 4 * HOUR) == "repeat"


def test_a_visitor_counts_once_for_a_venue_in_a_window():
    mine = open_mine(policy=Policy(reports_per_day=4))
    assert mine.accept(report(mine, "ada"), NOON) == "counted"
    assert mine.accept(report(mine, "ada"), NOON) == "repeat"
    assert mine.accept(report(mine, "ada", "cafe"), NOON) == "counted"
    later = NOON + 3 * HOUR
    assert mine.accept(report(mine, "ada", now=later), later) == "counted"


def test_a_visit_over_midnight_counts_but_not_beside_a_new_one():
    mine = open_mine()
    late = [report(mine, name, now=DAY + 60, issued=DAY - 60) for name in ("ada", "bo", "cy")]
    assert mine.accept(late[0], DAY + 60) == "counted"
    assert mine.accept(report(mine, "bo", now=DAY + 90), DAY + 90) == "counted"
    assert mine.accept(late[1], DAY + 120) == "repeat"
    assert mine.accept(late[2], DAY + 3 * HOUR) == "invalid"


@pytest.mark.parametrize("limit", [1, 2, 3])
def test_all_that_a_visitor_can_add_in_a_day_costs_at_most_epsilon(limit):
    policy, store = Policy(reports_per_day=limit), {}
    mine, added = open_mine(store, policy, now=0), Counter()
    hoard = {
        now: [
            report(mine, "ada", at.id, now, happy=happy, came_from=VENUES[n - 1].id, issued=0)
            for n, (at, happy) in enumerate(zip(VENUES, (None, True, False), strict=True))
        ]
        for now in range(0, DAY, 3 * HOUR)
    }
    for now, reports in hoard.items():
        for sealed in reports:
            mine.accept(sealed, now)
        added.update(under(store, "open/"))
    others, moves = added.pop("open/others"), sum(under(store, "moved/").values())
    assert added.total() == limit
    spent = limit * guest_noise(policy).epsilon + moves * move_noise(policy).epsilon
    assert spent + others * town_noise(policy).epsilon == pytest.approx(log(3))


def test_a_late_report_draws_on_the_day_that_it_arrives():
    store = {}
    mine = open_mine(store)
    late = report(mine, "ada", now=DAY + 60, issued=DAY - 60)
    mine.accept(late, DAY + 60)
    assert mine.accept(report(mine, "ada", "cafe", DAY + HOUR), DAY + HOUR) == "noted"
    assert under(store, "open/") == {"open/happy/inn": 1, "open/others": 1}


def test_an_unclear_visit_leaves_the_days_verdict_for_the_next():
    store = {}
    mine = open_mine(store)
    visits = (("inn", None), ("cafe", False), (BAR, True))
    outcomes = [mine.accept(report(mine, "ada", at, happy=happy), NOON) for at, happy in visits]
    assert outcomes == ["noted", "counted", "noted"]
    assert under(store, "open/") == {"open/unhappy/cafe": 1, "open/others": 2}


def test_noise_follows_the_discrete_laplace_law():
    noise, rng = Noise(0.5), Random(1)
    drawn = Counter(max(-9, min(9, noise.draw(rng))) for _ in range(40_000))
    law = dlaplace(0.5)
    expected = [law.cdf(-9), *law.pmf(range(-8, 9)), law.sf(8)]
    assert (
        chisquare([drawn[k] for k in range(-9, 10)], [40_000 * p for p in expected]).pvalue > 0.01
    )
    assert noise.variance == pytest.approx(law.var())


def test_every_published_count_carries_its_noise_even_with_no_reports():
    totals, moves, others = [], [], []
    for seed in range(300):
        store = {}
        mine = open_mine(store, seed=seed, now=7 * DAY - 1)
        with patch.object(mine._estimator, "update", wraps=mine._estimator.update) as update:
            mine.advance(7 * DAY)
        others.append(update.call_args.args[2])
        totals += [trend["recent"][0] for trend in under(store, "trend/").values()]
        moves += [count for _, _, count in store["moves"]["counts"]]
    for counts, variance in (
        (totals, 2 * dlaplace(0.85 * log(3)).var()),
        (moves, dlaplace(0.1 * log(3)).var()),
        (others, dlaplace(0.05 / 3 * log(3)).var()),
    ):
        assert sum(n * n for n in counts) / len(counts) == pytest.approx(variance, rel=0.2)


def test_answers_ignore_the_open_window_and_do_not_change_on_asking_again():
    store, later = {}, NOON + 3 * HOUR
    mine = open_mine(store)
    crowd(mine, "inn", 40, 10)
    assert not mine.outlook("inn", NOON).enough_data
    assert mine.advance(later)
    first = mine.outlooks(later), Planner.of(mine.atlas()).next_places("inn")
    assert first[0][0].enough_data
    crowd(mine, "inn", 0, 30, later)
    mine.accept(report(mine, "ada", "cafe", later, came_from="inn"), later)
    restarted = Mine(json.loads(json.dumps(store)))
    assert not restarted.advance(later) and not restarted.advance(NOON)
    assert (restarted.outlooks(later), Planner.of(restarted.atlas()).next_places("inn")) == first


def test_default_noise_is_not_repeatable():
    store = {}
    open_mine(store)
    copies = [deepcopy(store) for _ in range(2)]
    for copy in copies:
        Mine(copy).advance(NOON + DAY)
    assert copies[0] != copies[1]


def test_reports_look_alike():
    mine = open_mine()
    boxes = [report(mine, "a").box, report(mine, "b" * 99, BAR, happy=False, came_from="inn").box]
    assert len(boxes[0]) == len(boxes[1]) == len(report(mine, "c", happy=None).box)
    assert venue_code("inn") not in boxes[0] + boxes[1]


def test_damaged_forged_foreign_and_old_reports_are_not_counted():
    store = {}
    mine, other = open_mine(store), open_mine()
    good, permit = report(mine, "ada"), mine.permit("ada", "inn", NOON)
    tokens = [b"", permit.token[:-1], permit.token[:-1] + bytes([permit.token[-1] ^ 1])]
    tokens.append(other.permit("ada", "inn", NOON).token)
    bad = [SealedReport(box=b""), SealedReport(box=good.box[:-1]), report(other, "ada")]
    bad += [seal(Report(4, True, b"", token), permit.mine_key) for token in tokens]
    assert {mine.accept(sealed, NOON) for sealed in bad} == {"invalid"}
    assert mine.accept(good, NOON + 6 * HOUR) == "expired"
    assert not under(store, "open/")


def test_the_store_never_names_a_visitor_and_forgets_their_marks():
    store = {}
    mine = open_mine(store)
    mine.permit("somebody", "inn", NOON)
    before = deepcopy(store)
    sealed = report(mine, "ada-lovelace", "cafe", came_from="inn")
    assert store == before
    mine.accept(sealed, NOON)
    assert "ada-lovelace" not in json.dumps(store)
    assert under(store, "guest/") and under(store, "spent/") and under(store, "moved/")
    mine.advance(NOON + 3 * HOUR)
    assert not under(store, "guest/") and not under(store, "open/")
    mine.advance(DAY + 3 * HOUR)
    assert not under(store, "spent/") and "key/0" not in store
    mine.advance(7 * DAY)
    assert {key.partition("/")[0] for key in store} == {
        "mine",
        "venues",
        "window",
        "trend",
        "turnout",
        "moves",
    }


def test_a_mine_keeps_its_policy_and_checks_its_format():
    store = {}
    open_mine(store, Policy(epsilon=0.5))
    assert Mine(store).policy.epsilon == 0.5
    with pytest.raises(ValueError, match="promised"):
        Mine(store, Policy(epsilon=5))
    with pytest.raises(ValueError, match="format 99"):
        Mine({"mine": {"format": 99}})
    with pytest.raises(ValueError, match="do not divide a day"):
        Policy(window_minutes=100)


def test_a_clock_set_back_gives_no_fresh_allowance():
    mine, now = open_mine(), DAY + NOON
    assert mine.accept(report(mine, "ada", now=now), now) == "counted"
    assert mine.accept(report(mine, "ada", "cafe", now, issued=NOON), now) == "noted"
