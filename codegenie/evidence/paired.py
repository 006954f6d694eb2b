"""Statistics of the differences between two runs' scores, one for each case. See docs/statistics.md."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean

from codegenie.evidence.bounds import weighted_mean_quantile

ALPHA = 0.05
FEWEST_CHANGES = 6  # Five cases that all move one way give p = 2/32, which is above ALPHA.

_FINEST_GRID = 25_200  # This grid holds hundredths, and every fraction up to tenths, exactly.
_COARSEST_GRID = 10
_MOST_ADDITIONS = 2 * 10**8  # The grid gets coarser to keep the test's work near this.
_POWER = 0.8


def interval_95(differences: Sequence[float]) -> tuple[float, float]:
    """Gaffke's bound from both sides: it allows for one unseen case at -1, then for one at +1."""
    low = weighted_mean_quantile([*differences, -1.0], ALPHA / 2)
    mirrored = [-difference for difference in differences]
    high = -weighted_mean_quantile([*mirrored, -1.0], ALPHA / 2)
    return low, high


def sign_flip_p(differences: Sequence[float]) -> float:
    """The exact two-sided permutation test. On pass/fail scores it is McNemar's exact test.

    It is the share of the 2^n ways to swap A and B within cases that give a sum at least this far from 0.
    Sums are counted on a grid, which rounds gains and losses alike, so the test stays exact.
    """
    changes = [difference for difference in differences if difference != 0]
    if not changes:
        return 1.0
    affordable_grid = _MOST_ADDITIONS // len(changes) ** 2
    grid = max(_COARSEST_GRID, min(_FINEST_GRID, affordable_grid))
    sizes = [max(1, round(abs(change) * grid)) for change in changes]
    gained = sum(size for size, change in zip(sizes, changes, strict=True) if change > 0)
    lost = sum(sizes) - gained
    nearer_tail = _chance_of_at_most(min(gained, lost), sizes)
    return min(1.0, 2 * nearer_tail)


def _chance_of_at_most(total: int, sizes: Sequence[int]) -> float:
    """The chance that the sizes sum to at most `total`, when a fair coin decides whether each one counts."""
    import numpy as np

    unit = math.gcd(*sizes)
    chances = np.zeros(total // unit + 1)  # by the sum so far, in units
    chances[0] = 1.0
    for size in sizes:
        step = size // unit
        chances[step:] += chances[:-step]
        chances /= 2
    return float(chances.sum())


def cases_needed(differences: Sequence[float]) -> int | None:
    """Roughly how many cases would show a true difference like this one, four times in five."""
    mean_difference = fmean(differences)
    if abs(mean_difference) < 1e-9:
        return None
    mean_square = fmean(difference**2 for difference in differences)
    z = NormalDist().inv_cdf(1 - ALPHA / 2) + NormalDist().inv_cdf(_POWER)
    return math.ceil(z**2 * mean_square / mean_difference**2)
