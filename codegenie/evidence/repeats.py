"""What the repeats of a case show. The unit is the case: each weighs the same, however often it ran."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from statistics import mean
from typing import Literal

from codegenie.core.record import CaseResult, ErroredAttempt, GradedAttempt

Result = Literal["pass", "fail", "flaky", "error"]


@dataclass(frozen=True)
class Reliability:
    """The chance that at least one of k tries at a case passes (pass@k), and that all do (pass^k)."""

    k: int
    pass_at_k: float
    pass_hat_k: float


def outcome(attempt: GradedAttempt | ErroredAttempt) -> Result:
    """Say whether one repeat passed, failed or ended in an error."""
    if attempt.kind == "errored":
        return "error"
    if attempt.score.passed:
        return "pass"
    return "fail"


def result_of(case: CaseResult) -> Result:
    """Sum up a case's repeats. An error is the harness's or the engine's, and says nothing of the SUT."""
    if any(attempt.kind == "errored" for attempt in case.attempts):
        return "error"
    if case.passed:
        return "pass"
    if is_flaky(case):
        return "flaky"
    return "fail"


def finished(attempt: GradedAttempt | ErroredAttempt) -> bool:
    """Whether a repeat ended by itself: not in an error, and not stopped by the cost cap."""
    if attempt.kind == "errored":
        return False
    return all(mode.code != "sut.cancelled" for mode in attempt.score.failure_modes)


def passes(case: CaseResult) -> int:
    """The number of a case's repeats that passed."""
    return sum(outcome(attempt) == "pass" for attempt in case.attempts)


def is_flaky(case: CaseResult) -> bool:
    """Whether the SUT both passed and failed a case. A repeat that did not finish counts as neither."""
    outcomes = {outcome(attempt) for attempt in case.attempts if finished(attempt)}
    return outcomes == {"pass", "fail"}


def flaky_cases(cases: Sequence[CaseResult]) -> list[str]:
    """The ids of the cases that are flaky."""
    return [case.case_id for case in cases if is_flaky(case)]


def reliability(cases: Sequence[CaseResult], k: int) -> Reliability:
    """Estimate pass@k and pass^k without bias, over every way to pick k of a case's repeats.

    A repeat that did not finish counts as one that did not pass.
    """
    any_passes = []
    all_pass = []
    for case in cases:
        tries = len(case.attempts)
        passed = passes(case)
        ways = comb(tries, k)
        any_passes.append(1 - comb(tries - passed, k) / ways)
        all_pass.append(comb(passed, k) / ways)
    return Reliability(k, mean(any_passes), mean(all_pass))
