"""Running a case's checks, in order, in one container that holds the answer and the hidden files."""

from collections.abc import Sequence
from dataclasses import replace

from codegenie.benches.cases import Case
from codegenie.core.case import CommandCheck, DiffCheck, Limits, TestsCheck
from codegenie.core.tree import Tree, overlay
from codegenie.grading import junit
from codegenie.grading.diffcheck import judge_diff
from codegenie.grading.guard import Guard
from codegenie.grading.guard_journal import Journal, stands_on_pytest
from codegenie.grading.results import CheckResult
from codegenie.grading.workspace import Change, matcher, without_unsafe_links
from codegenie.sandbox.base import Sandbox, room_for
from codegenie.sandbox.box import Box, BoxLost, CommandResult
from codegenie.sandbox.returned import TooLarge

RunCheck = CommandCheck | TestsCheck


def run_checks(
    sandbox: Sandbox, case: Case, limits: Limits, workspace: Tree, changes: Sequence[Change]
) -> dict[str, CheckResult]:
    """The result of every check. No container is started if none of them has a command."""
    commands = [check for check in case.spec.checks if isinstance(check, RunCheck)]
    ran = _run_in_box(sandbox, case, limits, workspace, commands) if commands else {}
    return {
        check.name: judge_diff(check, changes) if isinstance(check, DiffCheck) else ran[check.name]
        for check in case.spec.checks
    }


def _run_in_box(
    sandbox: Sandbox, case: Case, limits: Limits, workspace: Tree, checks: Sequence[RunCheck]
) -> dict[str, CheckResult]:
    answer = without_unsafe_links(workspace, case.hidden)
    wheels = sandbox.wheelhouse(case.spec.wheels, case.image)
    links = {path for path, entry in answer.items() if entry.kind == "link"}
    results: dict[str, CheckResult] = {}
    guard = Guard(case, answer, wheels)
    with sandbox.box(case.image, limits, room_for(answer, case.hidden, wheels, guard.files)) as box:
        try:
            box.put(box.places.repo, answer)
            env = {"WHEELHOUSE": box.put_wheels(wheels)}
            guard.listen(box)
            for check in checks:
                _restore(box, case, check, links)
                command, guard_env = guard.arm(box, check)
                results[check.name] = _judge(box, check, box.run(command, env | guard_env, check.timeout_s))
        except BoxLost as lost:
            for check in checks:
                results.setdefault(check.name, CheckResult(False, str(lost), timed_out=lost.timed_out))
    return results


def _restore(box: Box, case: Case, check: RunCheck, links: set[str]) -> None:
    """Undo whatever the SUT, or its code in an earlier check, did to the files that judge it."""
    repo, protected = box.places.repo, matcher(check.protect)
    if check.protect:
        posing = {link for link in links if protected(f"{link}/\1")}  # where a protected folder belongs
        box.remove(repo, [path for path in box.paths(repo) if protected(path) or path in posing])
    box.put(
        repo, overlay({path: entry for path, entry in case.input.items() if protected(path)}, case.hidden)
    )
    box.clear(box.places.out)


def _judge(box: Box, check: RunCheck, outcome: CommandResult) -> CheckResult:
    stdout, stderr = (stream.decode(errors="replace") for stream in (outcome.stdout, outcome.stderr))
    result = CheckResult(False, None, outcome.exit_code, stdout, stderr, timed_out=outcome.timed_out)
    if outcome.timed_out:
        return replace(result, reason=f"timed out after {check.timeout_s:g} s")
    if outcome.limit:
        return replace(result, reason=f"ran into the {outcome.limit} limit")
    journal = Journal(outcome.journal if check.harden else ())
    if isinstance(check, TestsCheck):
        tests, reason = _evidence(box, check, journal)
    else:
        tests, reason = {}, journal.failures() if stands_on_pytest(check.command) else None
    ignored = check.ignore if isinstance(check, TestsCheck) else ()
    excused = any(tests.get(test) in ("failed", "error") for test in ignored)
    if outcome.exit_code and not (tests and reason) and not excused:
        reason = outcome.ending
    if check.harden:
        reason = journal.tampering or reason or journal.gap(check.command)
    return replace(result, passed=reason is None, reason=reason, tests=tests)


def _evidence(box: Box, check: TestsCheck, journal: Journal) -> tuple[dict[str, str], str | None]:
    try:
        report = box.read(f"{box.places.out}/junit.xml", junit.MAX_REPORT_BYTES)
        if report is None:
            return {}, "no report was written to $OUT_DIR/junit.xml"
        tests = journal.merge(junit.read_report(report))
    except (TooLarge, junit.UnreadableReport) as cause:
        return {}, f"$OUT_DIR/junit.xml is unreadable: {cause}"
    ignored = set(check.ignore)
    counted = {test: outcome for test, outcome in tests.items() if test not in ignored}
    return tests, junit.shortfall(counted, check.expect)
