"""Whether a case earns the assurance `sealed`: passing needs a sealed test that doing nothing fails."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from codegenie.core import versions
from codegenie.core.answer import Answer
from codegenie.core.case import RunCheck
from codegenie.core.digests import value_digest
from codegenie.core.score import Assurance, weakest
from codegenie.core.tree import tree_digest
from codegenie.evidence.sources import CaseSources
from codegenie.grading.judging import runs_tests
from codegenie.grading.values import CheckResult, Grade, GradeJob, Results
from codegenie.runner.cache import Cache
from codegenie.runner.executor import Executor


@dataclass(frozen=True)
class SealTest:
    """Runs the controls that one case needs."""

    job: GradeJob
    sources: CaseSources
    executor: Executor
    cache: Cache

    def settle(self, answer: Answer, results: Results, grade: Grade) -> Grade:
        """Give a grade its assurance. A sealed check that decides nothing counts only as a guarded one."""
        assurance: Assurance | None = "sealed"
        if not self._rests_on_sealed_checks(answer, results, grade):
            assurance = weakest([results.assurance, "guarded"])
        return replace(grade, qualities=grade.qualities.model_copy(update={"assurance": assurance}))

    def _rests_on_sealed_checks(self, answer: Answer, results: Results, grade: Grade) -> bool:
        spec = self.job.case.spec
        sealed = [name for name, result in results.checks.items() if result.assurance == "sealed"]
        if not grade.score.passed and not all(results.checks[name].passed for name in sealed):
            return True  # This answer shows by itself that a sealed test can fail the case.
        if spec.disposition == "negative":  # Doing nothing is right here, so no test can fail it.
            return all(each.sealed for each in spec.checks if isinstance(each, RunCheck) and runs_tests(each))
        deciding = [name for name in self._failed_by_doing_nothing() if name in sealed]
        if not deciding:
            return False
        if self.job.rubric.built_in or any(each.required for each in spec.checks if each.name in deciding):
            return True
        if self.job.rubric.gateway:  # Asking a model again would cost money, and prove nothing.
            return False
        forged = replace(results, checks=_all_forged_but(results.checks, deciding))
        return not self.executor.score(self.job, answer, forged, None).score.passed

    def _failed_by_doing_nothing(self) -> list[str]:
        """Name the sealed checks that the unchanged input fails. That is the same for every SUT."""
        task = replace(self.sources.task, sut_image=None, prepared_answer=None)
        shared_files = tree_digest(self.job.case.hidden)
        inputs = [
            task.as_record(),
            self.sources.grading.as_record(),
            shared_files,
            self.job.limits.model_dump(),
        ]
        key = value_digest(["doing nothing", versions.GRADING, inputs])
        hit = self.cache.get(key)
        if hit:
            return list(hit.note)
        # Taken for the oracle's, the empty answer would get the hidden tests, and be judged for merging.
        job = replace(self.job, case=self.job.case.with_only_sealed_checks(), of_the_reference=False)
        control = self.executor.check(job, Answer(exit_code=0))
        failed = [name for name, result in control.checks.items() if not result.passed]
        self.cache.put(key, failed)
        return failed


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
