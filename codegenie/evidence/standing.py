"""The figures that pooled cases stand at: those of their first tries, or any lower ones since.

Only a case's first try was chosen with no outcome in view, so only first tries can raise a figure. Each later
run is averaged in, and the lowest point counts. No rerun can therefore win anything back.
"""

import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from codegenie.evidence.pooling import PooledCase

ROUNDING = 1e-12  # With this slack, the mean of 0.7, 0.8 and 0.9 reaches 0.8.

_Tries = Sequence[tuple[datetime, float]]  # when each execution's run began, and its score; oldest first


@dataclass(frozen=True)
class Standing:
    """Some cases, and the function that gives the lower bound on any scores."""

    cases: Sequence[PooledCase]
    bound_on: Callable[[Sequence[float]], float]

    @cached_property
    def bound(self) -> float:
        """The lowest bound that the cases have stood at."""
        return min((self.bound_on(scores) for scores in self._low_points), default=0.0)

    @cached_property
    def scores(self) -> Sequence[float]:
        """The score of each case when their mean was at its lowest."""
        return min(self._low_points, key=statistics.fmean, default=())

    @property
    def mean(self) -> float:
        """The lowest mean that the cases have stood at."""
        return statistics.mean(self.scores or [0.0])

    @property
    def passed_count(self) -> int:
        """The number of cases that passed in every execution."""
        return sum(case.passed for case in self.cases)

    def of(self, is_wanted: Callable[[PooledCase], bool]) -> "Standing":
        """The standing of some of the cases, by themselves."""
        return Standing([case for case in self.cases if is_wanted(case)], self.bound_on)

    @cached_property
    def _low_points(self) -> list[tuple[float, ...]]:
        """Two accounts are kept, so that changing the bench can lower a figure but never raise it.

        One has every case and execution that the chain ever held. The other has only today's.
        """
        ever = [_all_tries(case) for case in self.cases]
        today = [_current_tries(case) for case in self.cases if not case.is_dropped]
        return list(dict.fromkeys([*_new_lows(today), *_new_lows(ever)]))


def _current_tries(case: PooledCase) -> _Tries:
    if case.is_only_replayed:  # It fails a condition, but its figures are still worth showing.
        return [(datetime.min, case.result.score)]
    if not case.current:
        return [(datetime.min, 0.0)]
    return [(execution.began, execution.score.score) for execution in case.current]


def _all_tries(case: PooledCase) -> _Tries:
    if not case.executions:
        return _current_tries(case)
    return [(execution.began, execution.score.score) for execution in case.executions]


def _new_lows(cases: Sequence[_Tries]) -> Iterator[tuple[float, ...]]:
    """Yield the scores of the first tries, and again after each run that takes their mean to a new low."""
    if not cases:
        return
    counted: list[list[float]] = []
    later_runs: dict[datetime, list[tuple[int, float]]] = {}
    for index, tries in enumerate(cases):
        first_began = tries[0][0]
        counted.append([score for began, score in tries if began == first_began])
        for began, score in tries:
            if began != first_began:
                later_runs.setdefault(began, []).append((index, score))

    scores = [statistics.mean(of_case) for of_case in counted]
    lowest_mean = statistics.fmean(scores)
    yield tuple(scores)
    for began in sorted(later_runs):
        for index, score in later_runs[began]:
            counted[index].append(score)
            scores[index] = statistics.fmean(counted[index])
        mean = statistics.fmean(scores)
        if mean < lowest_mean - ROUNDING:
            lowest_mean = mean
            yield tuple(scores)
