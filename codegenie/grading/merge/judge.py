"""Judging one answer: its suite runs as it was submitted, and the host compares its tree with the input."""

from collections.abc import Callable, Mapping, Sequence

from codegenie.benches.cases import Case
from codegenie.benches.suts import reference_fix
from codegenie.core.case import BenchCase, Limits
from codegenie.core.tree import Delta, Tree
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
        final = _with_changes(final, case.hidden)  # The oracle stands for the commit, which had its tests.
    if not workspace.changes(task.input, final) or not workspace.changes(task.reference, final):
        return MergeResult()  # Whatever could be found would be excused.

    submission = Submission(task, final, sandbox.stop)
    plain_case = as_submitted(case)

    def run_suite(tree: Tree) -> Mapping[str, CheckResult]:
        return run_checks(sandbox, plain_case, job.limits, tree, ())

    trial = SuiteTrial(suite_of(case.spec), submission, run_suite)
    concerns = as_concerns([*submission.objections(), *trial.objections()])
    return MergeResult(concerns, trial.log(), trial.timed_out)


def _task(case: Case, start: Tree) -> Task:
    spec = case.spec
    reference = _with_changes(start, reference_fix(case).delta)
    if is_from_a_commit(spec):
        reference = _with_changes(reference, case.hidden)
    return Task(start, reference, case.hidden, spec.instruction, spec.workdir, spec.scope, spec.keep)


def _with_changes(tree: Tree, delta: Delta) -> Tree:
    return workspace.apply(tree, workspace.as_written_now(delta))
