from itertools import permutations

import pytest

from adsum_agents.imatch.reputation import DAY, Rating, Reputation
from benchmarks.imatch.quality import reputation_aucs

NOW = 200 * DAY
OLD = [Rating(a, b, True, 0) for a, b in permutations(["ada", "ben", "cy"], 2)]


def ring(size):
    return [Rating(f"r{a}", f"r{b}", True, NOW) for a, b in permutations(range(size), 2)]


def score(ratings, person, now=NOW, viewer=None, vouched=()):
    return Reputation(ratings, vouched).score(person, now, viewer)


def test_ratings_move_the_score_and_fade():
    unknown = score(OLD, "new")
    praised, blamed = ([*OLD, Rating("ada", "new", good, NOW)] for good in (True, False))
    assert score(blamed, "new") < score(blamed, "new", NOW + 90 * DAY) < unknown
    assert unknown < score(praised, "new", NOW + 90 * DAY) < score(praised, "new")
    assert score(blamed, "new", NOW + 3000 * DAY) == pytest.approx(unknown)


def test_nobody_rates_themselves():
    with pytest.raises(ValueError, match="themselves"):
        Reputation([Rating("ada", "ada", True, 0)])


def test_rating_again_replaces_and_does_not_add():
    once = [*OLD, Rating("ada", "new", False, NOW)]
    assert score([Rating("ada", "new", True, 1), *once, once[-1]], "new") == score(once, "new")


@pytest.mark.parametrize("history", [OLD, []])
def test_a_ring_of_new_accounts_gains_nothing_by_its_size(history):
    honest = score([*OLD, Rating("ada", "new", True, NOW)], "new")
    assert score(history + ring(50), "r0") == pytest.approx(score(history + ring(2), "r0"))
    assert score(history + ring(50), "r0") < honest


def test_a_ring_cannot_bury_a_complaint_or_ruin_a_member():
    complaint = Rating("ada", "r0", False, NOW - 1)
    assert score([*OLD, complaint, *ring(50)], "r0") < 0.5
    smears = [Rating(f"r{n}", "new", False, NOW) for n in range(50)]
    praise = [Rating(name, "new", True, NOW - 1) for name in ("ada", "ben", "cy")]
    assert score([*OLD, *praise, *ring(50), *smears], "new") > 0.75


def test_a_wave_of_complaints_briefly_lowers_what_to_expect_of_a_stranger():
    wave = [Rating("ada", f"cheat{n}", False, NOW) for n in range(5)]
    unknown = score(OLD, "new")
    assert score(OLD + wave, "new") < unknown - 0.1
    assert score(OLD + wave, "new", NOW + 5 * DAY) == pytest.approx(unknown)
    by_a_ring = [Rating(f"r{n}", f"victim{n}", False, NOW) for n in range(50)]
    assert score(OLD + ring(50) + by_a_ring, "new") == unknown
    again = [Rating("ada", "cheat", False, NOW) for _ in range(5)]
    assert score(OLD + again, "new") == score(OLD + again[:1], "new")


def test_one_fooled_member_gives_a_ring_of_any_size_bounded_standing():
    def standing(size):
        community = Reputation([*OLD, Rating("ada", "r0", True, NOW), *ring(size)])
        return sum(community.standing(f"r{n}") for n in range(size))

    assert 0 < standing(100) <= standing(30) * 1.1 < 15


def test_vouching_replaces_seniority_and_a_viewer_trusts_themselves():
    community = Reputation([*OLD, *ring(2)], vouched=["r0"])
    assert (community.standing("r0"), community.standing("ada")) == (1, 0)
    complaint = [Rating("x", "y", False, NOW)]
    assert score(complaint, "y", viewer="x") < score(complaint, "y", viewer="z")


def test_bad_ratings_on_bitcoin_otc_are_foreseen(data):
    aucs = reputation_aucs(data)
    assert aucs["personal"] > 0.85
    assert aucs["public"] > 0.85
