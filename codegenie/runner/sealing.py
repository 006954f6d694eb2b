"""Whether a case earns the assurance `sealed`: passing needs a sealed test that doing nothing fails."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from codegenie.core.answer import Answer
from codegenie.core.case import RunCheck
from codegenie.core.score import Assurance, weakest
from codegenie.grading.judging import runs_tests
from codegenie.grading.values import CheckResult, Grade, GradeJob, Results


@dataclass(frozen=True)
class Controls:
    """The two experiments that the question may take."""

    failed_by_doing_nothing: Callable[[], list[str]]  # the names of such checks
    score: Callable[[Results], Grade]  # grades the same answer, as if its checks had had these results


def assurance_of(
    job: GradeJob, answer: Answer, results: Results, grade: Grade, controls: Controls
) -> Assurance | None:
    """Return the case's assurance. A sealed check that decides nothing counts only as a guarded one."""
    sealed = [name for name, result in results.checks.items() if result.assurance == "sealed"]
    if not sealed:
        return results.assurance
    if _rests_on_sealed_checks(job, answer, results, grade, sealed, controls):
        return "sealed"
    return weakest([results.assurance, "guarded"])


def _rests_on_sealed_checks(
    job: GradeJob, answer: Answer, results: Results, grade: Grade, sealed: list[str], controls: Controls
) -> bool:
    checks = job.case.spec.checks
    if not grade.score.passed and not all(results.checks[name].passed for name in sealed):
        return True  # This answer shows by itself that a sealed test can fail the case.
    if job.case.spec.disposition == "negative":  # Doing nothing is right here, so no test can fail it.
        return all(check.sealed for check in checks if isinstance(check, RunCheck) and runs_tests(check))
    if not answer.workspace:
        return False
    deciding = [name for name in controls.failed_by_doing_nothing() if name in sealed]
    if not deciding:
        return False
    if job.rubric.built_in or any(check.required for check in checks if check.name in deciding):
        return True
    if job.rubric.gateway:  # Asking a model again would cost money, and prove nothing.
        return False
    return not controls.score(replace(results, checks=_all_forged_but(results.checks, deciding))).score.passed


def _all_forged_but(checks: Mapping[str, CheckResult], failed: list[str]) -> dict[str, CheckResult]:
    """The best results that an answer could have without passing the sealed checks."""
    forged = {}
    for name, result in checks.items():
        if name in failed:
            tests = dict.fromkeys(result.tests, "failed")
            forged[name] = CheckResult(False, "failed", exit_code=1, tests=tests, short_ids=result.short_ids)
        else:
            tests = dict.fromkeys(result.tests, "passed")
            forged[name] = replace(result, passed=True, reason=None, exit_code=0, tests=tests)
    return forged
