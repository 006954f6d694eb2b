"""The third stage, `score`: from an answer's results to its grade."""

import time

from codegenie.core.answer import Answer
from codegenie.core.score import RESERVED_PREFIXES, BenchScore, FailureMode, reserved, shorten
from codegenie.grading.rubric import run_rubric
from codegenie.grading.values import Grade, GradeJob, Results
from codegenie.sandbox.base import Sandbox
from codegenie.sandbox.relay import Handler


def score(
    sandbox: Sandbox, job: GradeJob, answer: Answer, results: Results, models: Handler | None = None
) -> Grade:
    """Score an answer by the bench's rubric, in a container, or else by the built-in rule, on the host."""
    if answer.failure_code:
        failure = reserved(answer.failure_code, answer.failure_detail)
        return Grade(failure, _why_not_passed(failure, results), answer.failure_code != "sut.timeout")

    started = time.monotonic()
    vetoed = any(check.required and not results.checks[check.name].passed for check in job.case.spec.checks)
    log = b""
    if job.rubric.built_in:
        given = built_in_score(results)
    elif vetoed and job.rubric.gateway:  # a judge costs money, and could not change the outcome
        given = BenchScore(passed=False, score=0.0)
    else:
        given, log = run_rubric(sandbox, job, answer, results, models)
    if vetoed:
        given = given.model_copy(update={"passed": False, "score": 0.0})

    scoring_ms = int((time.monotonic() - started) * 1000)
    timed = given.model_copy(update={"wall_clock_ms": results.wall_clock_ms + scoring_ms})
    check_overran = any(result.timed_out for result in results.checks.values())
    rubric_overran = any(failure.code == "rubric.timeout" for failure in given.failure_modes)
    suite_overran = results.merge is not None and results.merge.timed_out
    repeatable = not (check_overran or rubric_overran or suite_overran)
    return Grade(timed, _why_not_passed(given, results), repeatable, log, results.qualities())


def needs_container(job: GradeJob, answer: Answer) -> bool:
    """Whether scoring an answer may start the rubric's container."""
    return not answer.failure_code and not job.rubric.built_in


def built_in_score(results: Results) -> BenchScore:
    """Give 1 if every check passed, and otherwise 0. With no check there is no evidence, so that is 0 too."""
    passed = bool(results.checks) and all(result.passed for result in results.checks.values())
    return BenchScore(passed=passed, score=float(passed))


def _why_not_passed(given: BenchScore, results: Results) -> str | None:
    """Name a reserved code, else the first failed check, else the rubric's first failure mode."""
    if given.passed:
        return None
    for failure in given.failure_modes:
        if failure.code.startswith(RESERVED_PREFIXES):
            return _describe(failure)
    for name, result in results.checks.items():
        if not result.passed:
            return shorten(f"check {name}: {result.reason}")
    if given.failure_modes:
        return _describe(given.failure_modes[0])
    return "the rubric did not pass it"


def _describe(failure: FailureMode) -> str:
    if not failure.detail:
        return shorten(failure.code)
    return shorten(f"{failure.code}: {failure.detail}")
