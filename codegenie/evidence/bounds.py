"""Two lower bounds on a bench's mean score. docs/statistics.md explains why there are two."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence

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


def smaller_bound(scores: Sequence[float], seed: int) -> float:
    """The bound that the gate goes by."""
    if len(scores) < MIN_CASES_FOR_BOOTSTRAP:
        return 0.0
    return min(lower_bound_95(scores, seed), safe_lower_bound_95(scores))


def safe_lower_bound_95(scores: Sequence[float]) -> float:
    """Gaffke's bound: the 5% quantile of the mean under flat Dirichlet weights, with one extra 0."""
    return _safe_bound(Counter(scores))


def cases_to_reach(scores: Sequence[float], threshold: float, most: int) -> int | None:
    """How many cases in all, scoring as these do, take the bound to the threshold; None if over `most`."""
    counts = Counter(round(score, 2) for score in scores)  # A forecast needs no more, and is then quick.

    def suffices(total: int) -> bool:
        scaled = {score: count * total / len(scores) for score, count in counts.items()}
        return _safe_bound(scaled) >= threshold

    fewest = max(len(scores) + 1, MIN_CASES_FOR_BOOTSTRAP)
    total = bisect_left(range(most + 1), True, lo=fewest, key=suffices)
    if total > most:
        return None
    return total


def weighted_mean_quantile(values: Sequence[float], share: float) -> float:
    """A quantile of the mean of `values` under flat Dirichlet weights."""
    return _quantile_of_mean(Counter(values), share)


def _safe_bound(counts: Mapping[float, float]) -> float:
    with_a_zero = {**counts, 0.0: counts.get(0.0, 0) + 1}
    if len(with_a_zero) == 1:
        return 0.0
    if len(with_a_zero) == 2:  # On passes and failures the quantile is exact, and is Clopper-Pearson's.
        from scipy import special

        passing_score = max(with_a_zero)
        pass_rate = special.betaincinv(with_a_zero[passing_score], with_a_zero[0.0], _ALPHA)
        return passing_score * float(pass_rate)
    return _quantile_of_mean(with_a_zero, _ALPHA)


def _quantile_of_mean(counts: Mapping[float, float], share: float) -> float:
    import numpy as np

    rng = np.random.default_rng(0)  # A fixed seed leaves a rerun nothing to fish for.
    total_weights = np.zeros(DIRICHLET_DRAWS)
    weighted_sums = np.zeros(DIRICHLET_DRAWS)
    for value, count in sorted(counts.items()):
        weights = rng.standard_gamma(count, DIRICHLET_DRAWS)  # Equal values' weights add up to one variate.
        total_weights += weights
        weighted_sums += value * weights
    return float(np.quantile(weighted_sums / total_weights, share))
