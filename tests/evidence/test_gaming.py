"""No ordinary use of the gate promotes a SUT that is below the threshold more than once in twenty."""

import statistics
from functools import cache

import pytest

from codegenie.evidence import bounds, executions, standing
from tests.evidence.users import USERS, World

BELOW, ABOVE = 0.68, 0.85  # bronze asks for 0.70
REAL_BOOTSTRAP = cache(bounds.lower_bound_95)


@pytest.fixture(autouse=True)
def each_bootstrap_once(monkeypatch):
    monkeypatch.setattr(
        bounds, "lower_bound_95", lambda scores, seed: REAL_BOOTSTRAP(tuple(sorted(scores)), seed)
    )


def share_promoted(user, case_count, true_mean, trials):
    return statistics.mean(USERS[user](World(seed, case_count, true_mean)) for seed in range(trials))


@pytest.mark.parametrize("user", USERS)
def test_a_sut_just_below_the_threshold_is_seldom_promoted(user):
    assert share_promoted(user, 25, BELOW, trials=60) <= 0.05


def test_a_good_sut_is_mostly_promoted():
    assert share_promoted("runs once", 100, ABOVE, trials=20) >= 0.9


def test_the_simulation_catches_a_gate_that_averages_every_try(monkeypatch):
    def plain_means(cases):
        return [tuple(statistics.mean(score for _, score in tries) for tries in cases)]

    monkeypatch.setattr(standing, "_new_lows", plain_means)
    assert share_promoted("reruns only failures", 50, BELOW, trials=10) > 0.5


@pytest.mark.parametrize("user", [user for user in USERS if "cases" in user])
def test_the_simulation_catches_a_gate_that_forgets_what_was_stopped(user, monkeypatch):
    monkeypatch.setattr(executions, "with_stand_ins", lambda tried: [e for e in tried if not e.was_stopped])
    assert share_promoted(user, 50, BELOW, trials=10) > 0.5


@pytest.mark.nightly
@pytest.mark.parametrize("user", USERS)
def test_the_table_of_users(user):
    cells = []
    for case_count in (25, 50, 100):
        below = share_promoted(user, case_count, BELOW, trials=400)
        above = share_promoted(user, case_count, ABOVE, trials=100)
        cells.append(f"{below:.1%} / {above:.0%}")
        assert below <= 0.05
    print(f"\n| {user} | {' | '.join(cells)} |")
