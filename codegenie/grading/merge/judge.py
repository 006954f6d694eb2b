"""Judging one answer: its suite runs as it was submitted, and the host compares its tree with the input."""

from collections.abc import Callable, Mapping, Sequence

from codegenie.benches.cases import Case
from codegenie.benches.suts import reference_fix
from codegenie.core.case import BenchCase, Limits
from codegenie.core.tree import Tree, overlay
from codegenie.grading import workspace
from codegenie.grading.merge.commands import as_submitted, is_from_a_commit, suite_of
from codegenie.grading.merge.objections import as_concerns
from codegenie.grading.merge.suite import SuiteTrial
from codegenie.grading.merge.trees import Submission, Task
from codegenie.grading.values import CheckResult, GradeJob, MergeResult
from codegenie.sandbox.base import Sandbox

# Runs a case's checks on a tree, in a new container.
RunChecks = Callable[[Sandbox, Case, Limits, Tree, Sequence[workspace.Change]], Mapping[str, CheckResult]]


def is_judged(spec: BenchCase) -> bool:
    """Whether the answers to a case are judged for merging."""
    if spec.judge_mergeable is None:
        return is_from_a_commit(spec)
    return spec.judge_mergeable


def judge_merge(
    sandbox: Sandbox, job: GradeJob, start: Tree, final: Tree, run_checks: RunChecks
) -> MergeResult | None:
    """Find what stands in the way of merging `final`, which a SUT made of `start`, if the case asks."""
    case = job.case
    if not is_judged(case.spec):
        return None
    task = _task(case, start)
    if job.of_the_reference and is_from_a_commit(case.spec):
        final = overlay(final, case.hidden)  # The oracle stands for the commit, which came with its tests.
    submission = Submission(task, final, sandbox.stop)
    if submission.is_empty:
        return MergeResult()

    plain_case = as_submitted(case)

    def run_suite(tree: Tree) -> Mapping[str, CheckResult]:
        return run_checks(sandbox, plain_case, job.limits, tree, ())

    trial = SuiteTrial(suite_of(case.spec), submission, run_suite)
    concerns = as_concerns([*submission.objections(), *trial.objections()])
    return MergeResult(concerns, trial.log(), trial.timed_out)


def _task(case: Case, start: Tree) -> Task:
    reference = workspace.apply(start, reference_fix(case).delta)
    if is_from_a_commit(case.spec):
        reference = overlay(reference, case.hidden)
    return Task(start, reference, case.hidden, case.spec.instruction, case.spec.workdir, case.spec.scope)
