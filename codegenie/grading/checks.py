"""The second stage, `check`: an answer's diff, and its checks, which share one container."""

import time
from collections.abc import Sequence

from codegenie.benches.cases import Case
from codegenie.core.answer import Answer
from codegenie.core.case import DiffCheck, Limits, RunCheck
from codegenie.core.store import Store
from codegenie.core.tree import Tree, overlay
from codegenie.grading import environment, workspace
from codegenie.grading.diff import unified_diff
from codegenie.grading.diffcheck import judge_diffs
from codegenie.grading.guard import Guard
from codegenie.grading.judging import judge
from codegenie.grading.values import CheckResult, GradeJob, Results
from codegenie.grading.workspace import Change, matcher
from codegenie.sandbox.base import Sandbox, room_for
from codegenie.sandbox.box import Box, BoxLost


def check(sandbox: Sandbox, store: Store, job: GradeJob, answer: Answer) -> Results:
    """Compare an answer with the case's input, and run the case's checks on it unless the SUT failed."""
    started = time.monotonic()
    final = workspace.apply(job.case.input, answer.workspace, job.case.spec.keep)
    changes = workspace.changes(job.case.input, final)
    diff = store.keep(unified_diff(changes, sandbox.stop))
    if answer.failure_code:
        return Results(diff)
    checks = run_checks(sandbox, job.case, job.limits, final, changes)
    return Results(diff, checks, wall_clock_ms=int((time.monotonic() - started) * 1000))


def run_checks(
    sandbox: Sandbox, case: Case, limits: Limits, final: Tree, changes: Sequence[Change]
) -> dict[str, CheckResult]:
    """Return the result of every check, in the case's order. Only a command needs the container."""
    diff_checks = [each for each in case.spec.checks if isinstance(each, DiffCheck)]
    command_checks = [each for each in case.spec.checks if isinstance(each, RunCheck)]
    results = judge_diffs(diff_checks, changes, sandbox.stop)
    if command_checks:
        results |= _run_in_box(sandbox, case.with_parts_in(final), limits, final, command_checks)
    return {each.name: results[each.name] for each in case.spec.checks}


def _run_in_box(
    sandbox: Sandbox, case: Case, limits: Limits, final: Tree, checks: Sequence[RunCheck]
) -> dict[str, CheckResult]:
    answer = workspace.for_checks(case, final)
    wheels = sandbox.wheelhouse(case.spec.wheels, case.image)
    links = {path for path, entry in answer.items() if entry.kind == "link"}
    results: dict[str, CheckResult] = {}
    guard = Guard(case, answer, wheels)
    with environment.checks_box(
        sandbox, case, limits, room_for(answer, case.hidden, wheels, guard.files)
    ) as box:
        try:
            environment.lay_answer(box, case, answer)
            env = {"WHEELHOUSE": box.put_wheels(wheels)}
            guard.listen(box)
            for check in checks:
                _restore(box, case, check, links)
                command, guard_env = guard.arm(box, check)
                ran = box.run(command, env | check.env | guard_env, check.timeout_s)
                results[check.name] = judge(box, check, ran)
        except BoxLost as lost:
            for check in checks:
                results.setdefault(check.name, CheckResult(False, str(lost), timed_out=lost.timed_out))
    return results


def _restore(box: Box, case: Case, check: RunCheck, links: set[str]) -> None:
    """Undo whatever the SUT, or its code in an earlier check, did to the files that judge it."""
    repo = box.places.repo
    is_protected = matcher(check.protect)
    if check.protect:
        # A link that stands where a protected folder belongs is found by a made-up name inside it.
        posing_as_folders = {link for link in links if is_protected(f"{link}/\1")}
        box.remove(
            repo, [path for path in box.paths(repo) if is_protected(path) or path in posing_as_folders]
        )
    originals = {path: entry for path, entry in case.input.items() if is_protected(path)}
    box.put_as_new(repo, overlay(originals, case.hidden))
    box.clear(box.places.out)
    environment.renew_env_dir(box, case)
