"""Two lower bounds on a bench's mean score. docs/statistics.md explains why there are two."""

import copy
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

MIN_CASES_FOR_BOOTSTRAP = 5
RESAMPLES = 1_000
DIRICHLET_DRAWS = 20_000
_ALPHA = 0.05


def preload() -> None:
    """Import what the bounds need. It takes seconds, so a run does it while its containers work."""
    import scipy.stats  # noqa: F401


def lower_bound_95(scores: Sequence[float], seed: int) -> float:
    """The one-sided 95% BCa bootstrap bound. On a small bench it lies above the truth too often."""
    if len(scores) < MIN_CASES_FOR_BOOTSTRAP:
        return 0.0
    if max(scores) - min(scores) < 1e-12:
        return min(scores)
    import numpy as np
    from scipy import stats

    result = stats.bootstrap(
        (np.asarray(scores),),
        np.mean,
        n_resamples=RESAMPLES,
        batch=100,
        alternative="greater",
        method="BCa",
        rng=np.random.default_rng(seed),
    )
    bound = np.nan_to_num(result.confidence_interval.low)
    return float(np.clip(bound, 0, 1))


def safe_lower_bound_95(scores: Sequence[float]) -> float:
    """Gaffke's bound: the 5% quantile of the mean under flat Dirichlet weights, with one extra 0."""
    with_a_zero = [*scores, 0.0]
    counts = Counter(with_a_zero)
    if len(counts) == 1:
        return 0.0
    if len(counts) == 2:  # With only passes and failures the quantile is exact, and is Clopper-Pearson's.
        from scipy import special

        passing_score = max(counts)
        pass_rate = special.betaincinv(counts[passing_score], counts[0.0], _ALPHA)
        return passing_score * float(pass_rate)
    return weighted_mean_quantile(with_a_zero, _ALPHA)


def weighted_mean_quantile(values: Sequence[float], share: float) -> float:
    """A quantile of the mean of `values` under flat Dirichlet weights."""
    counts = sorted(Counter(values).items())
    # The gate asks again and again with more full marks, which changes only the count of the largest value.
    draws = copy.deepcopy(_draws_for(tuple(counts[:-1])))
    largest, count = counts[-1]
    draws.add(largest, count)
    return draws.quantile(share)


class _WeightedMeans:
    """Many draws of a weighted mean, built up value by value."""

    def __init__(self) -> None:
        import numpy as np

        self._rng = np.random.default_rng(0)  # A fixed seed leaves a rerun nothing to fish for.
        self._total_weights = np.zeros(DIRICHLET_DRAWS)
        self._weighted_sums = np.zeros(DIRICHLET_DRAWS)

    def add(self, value: float, count: int) -> None:
        """Add `count` equal values. Their weights add up to one gamma variate."""
        weights = self._rng.standard_gamma(count, DIRICHLET_DRAWS)
        self._total_weights += weights
        self._weighted_sums += value * weights

    def quantile(self, share: float) -> float:
        """The value below which that share of the means lies."""
        import numpy as np

        means = self._weighted_sums / self._total_weights
        return float(np.quantile(means, share))


@lru_cache(maxsize=1)
def _draws_for(counts: tuple[tuple[float, int], ...]) -> _WeightedMeans:
    """The draws for some values, each with its count. The result is shared, so add only to a copy."""
    draws = _WeightedMeans()
    for value, count in counts:
        draws.add(value, count)
    return draws
