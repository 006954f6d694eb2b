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
    """pass, fail or error."""
    return "error" if attempt.kind == "errored" else "pass" if attempt.score.passed else "fail"


def result_of(case: CaseResult) -> Result:
    """pass, fail, flaky or error. An error is the harness's or the engine's, and says nothing of the SUT."""
    if any(attempt.kind == "errored" for attempt in case.attempts):
        return "error"
    return "pass" if case.passed else "flaky" if is_flaky(case) else "fail"


def finished(attempt: GradedAttempt | ErroredAttempt) -> bool:
    """Whether it ended by itself: not in an error, and not stopped by the cost cap."""
    return attempt.kind == "graded" and all(m.code != "sut.cancelled" for m in attempt.score.failure_modes)


def passes(case: CaseResult) -> int:
    """How many of its repeats passed."""
    return sum(outcome(attempt) == "pass" for attempt in case.attempts)


def is_flaky(case: CaseResult) -> bool:
    """Whether the SUT both passed and failed it. A repeat that did not finish is neither."""
    return {outcome(attempt) for attempt in case.attempts if finished(attempt)} == {"pass", "fail"}


def flaky_cases(cases: Sequence[CaseResult]) -> list[str]:
    """The ids of those that are flaky."""
    return [case.case_id for case in cases if is_flaky(case)]


def reliability(cases: Sequence[CaseResult], k: int) -> Reliability:
    """Unbiased estimates, over every way to pick k of a case's repeats. An unfinished one did not pass."""
    counts = [(len(case.attempts), passes(case)) for case in cases]
    return Reliability(
        k,
        mean(1 - comb(tries - passed, k) / comb(tries, k) for tries, passed in counts),
        mean(comb(passed, k) / comb(tries, k) for tries, passed in counts),
    )
