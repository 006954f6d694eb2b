"""Deciding whether a check's finished command passed."""

from dataclasses import dataclass, field, replace

from codegenie.core.case import RunCheck, TestsCheck
from codegenie.grading import junit
from codegenie.grading.guard_journal import Journal, stands_on_pytest
from codegenie.grading.values import CheckResult
from codegenie.sandbox.box import Box, CommandResult
from codegenie.sandbox.returned import TooLarge


@dataclass(frozen=True)
class Outcomes:
    """Each test's outcome by its id, or the reason why the results could not be read."""

    tests: dict[str, str] = field(default_factory=dict)
    problem: str | None = None


def read_outcomes(box: Box, check: RunCheck, ran: CommandResult) -> Outcomes:
    """Read the results of the command that has just run in the box, whatever `expect` and `ignore` say."""
    try:
        report = box.read(f"{box.places.out}/junit.xml", junit.MAX_REPORT_BYTES)
        if report is None:
            return Outcomes(problem="no report was written to $OUT_DIR/junit.xml")
        return Outcomes(junit.read_report(report))
    except (TooLarge, junit.UnreadableReport) as cause:
        return Outcomes(problem=f"$OUT_DIR/junit.xml is unreadable: {cause}")


def judge(box: Box, check: RunCheck, ran: CommandResult) -> CheckResult:
    """Return the result of a check whose command has just run in the box."""
    result = CheckResult(
        passed=False,
        exit_code=ran.exit_code,
        stdout=ran.stdout.decode(errors="replace"),
        stderr=ran.stderr.decode(errors="replace"),
        timed_out=ran.timed_out,
    )
    if ran.timed_out:
        return replace(result, reason=f"timed out after {check.timeout_s:g} s")
    if ran.limit:
        return replace(result, reason=f"ran into the {ran.limit} limit")
    journal = Journal(ran.journal if check.harden else ())
    tests: dict[str, str] = {}
    if isinstance(check, TestsCheck):
        tests, reason = _judge_tests(box, check, ran, journal)
    else:
        reason = _judge_command(check, ran, journal)
    if check.harden:
        reason = journal.tampering or reason or journal.gap(check.command)
    return replace(result, passed=reason is None, reason=reason, tests=tests)


def _judge_command(check: RunCheck, ran: CommandResult, journal: Journal) -> str | None:
    """Return why a `command` check failed, if it did."""
    if ran.exit_code:
        return ran.ending
    if stands_on_pytest(check.command):
        return journal.failures()
    return None


def _judge_tests(
    box: Box, check: TestsCheck, ran: CommandResult, journal: Journal
) -> tuple[dict[str, str], str | None]:
    """Return each test's outcome, and why a `tests` check failed, if it did."""
    tests, reason = _read_tests(box, check, ran, journal)
    tests_explain_the_exit = bool(tests and reason)
    ignored_test_failed = any(tests.get(test) in ("failed", "error") for test in check.ignore)
    if ran.exit_code and not tests_explain_the_exit and not ignored_test_failed:
        return tests, ran.ending
    return tests, reason


def _read_tests(
    box: Box, check: TestsCheck, ran: CommandResult, journal: Journal
) -> tuple[dict[str, str], str | None]:
    outcomes = read_outcomes(box, check, ran)
    if outcomes.problem:
        return {}, outcomes.problem
    tests = journal.merge(outcomes.tests)
    ignored = set(check.ignore)
    counted = {test: outcome for test, outcome in tests.items() if test not in ignored}
    return tests, junit.shortfall(counted, check.expect)
