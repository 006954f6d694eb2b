"""Turn the outcomes of pairs into rates and Youden's J, each with a two-sided 95% interval.

The intervals have closed forms: a report needs hundreds of them, and scipy takes seconds to load.
"""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist

from codegenie.pairs.results import Estimate, Figures, PairOutcome, Rate, Scores

_Z = NormalDist().inv_cdf(0.975)


def scores(outcomes: Sequence[PairOutcome]) -> Scores:
    """Compute the figures over all the pairs, and again without the known-limit pairs."""
    within_reach = [outcome for outcome in outcomes if not outcome.losses.known_limit]
    achievable = None
    if within_reach:
        achievable = figures(within_reach)
    return Scores(**dict(figures(outcomes)), achievable=achievable)


def figures(outcomes: Sequence[PairOutcome]) -> Figures:
    """Compute counts, rates and intervals over at least one pair."""
    total = len(outcomes)
    detected = sum(outcome.detected for outcome in outcomes)
    leak_free = sum(outcome.leak_free for outcome in outcomes)
    both_right = sum(outcome.correct for outcome in outcomes)
    both_wrong = sum(not outcome.detected and not outcome.leak_free for outcome in outcomes)
    # This equals detected rate + leak-free rate - 1, but is exactly 0 where it should be.
    youden = (both_right - both_wrong) / total
    return Figures(
        pairs=total,
        detected=_rate(detected, total),
        leak_free=_rate(leak_free, total),
        pair_correct=_rate(both_right, total),
        youden=Estimate(value=youden, interval_95=youden_interval(both_right, both_wrong, total)),
    )


def _rate(count: int, total: int) -> Rate:
    return Rate(count=count, value=count / total, interval_95=rate_interval(count, total))


def rate_interval(count: int, total: int) -> tuple[float, float]:
    """Return Wilson's score interval for a proportion."""
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    margin = _Z * sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def youden_interval(both_right: int, both_wrong: int, total: int) -> tuple[float, float]:
    """Return Bonett and Price's interval for a difference of paired proportions.

    A pair adds 1 to J's sum when both sides are right, -1 when both are wrong, and otherwise 0. The two
    sides of a pair are far from independent, so the two rates' own intervals cannot be combined.
    """
    right_share = (both_right + 1) / (total + 2)
    wrong_share = (both_wrong + 1) / (total + 2)
    centre = right_share - wrong_share
    margin = _Z * sqrt((right_share + wrong_share - centre**2) / (total + 2))
    return max(-1.0, centre - margin), min(1.0, centre + margin)
