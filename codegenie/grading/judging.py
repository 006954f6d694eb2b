"""Deciding whether a check's finished command passed."""

from dataclasses import replace

from codegenie.core.case import RunCheck, TestsCheck
from codegenie.grading.expectations import Expectations, IsSuts, none_is_suts
from codegenie.grading.guard_journal import Journal, stands_on_pytest
from codegenie.grading.outcomes import Outcomes, ReportedTest, worst
from codegenie.grading.reading import read_outcomes, shown
from codegenie.grading.values import CheckResult
from codegenie.sandbox.box import Box, CommandResult


def judge(box: Box, check: RunCheck, ran: CommandResult, is_suts: IsSuts = none_is_suts) -> CheckResult:
    """Return the result of a check whose command has just run in the box."""
    kept = shown(ran)
    result = CheckResult(
        passed=False,
        exit_code=ran.exit_code,
        stdout=kept.stdout.decode(errors="replace"),
        stderr=kept.stderr.decode(errors="replace"),
        timed_out=ran.timed_out,
    )
    if ran.timed_out:
        return replace(result, reason=f"timed out after {check.timeout_s:g} s")
    if ran.limit:
        return replace(result, reason=f"ran into the {ran.limit} limit")
    journal = Journal(ran.journal if check.harden else ())
    outcomes = Outcomes()
    if isinstance(check, TestsCheck):
        outcomes = _vetted(read_outcomes(box, check, ran), journal)
        reason = _judge_tests(check, ran, outcomes, is_suts)
    else:
        reason = _judge_command(check, ran, journal)
    if check.harden:
        reason = journal.tampering or reason or journal.gap(check.command)
    return replace(
        result, passed=reason is None, reason=reason, tests=outcomes.tests, short_ids=outcomes.short_ids()
    )


def _judge_command(check: RunCheck, ran: CommandResult, journal: Journal) -> str | None:
    """Return why a `command` check failed, if it did."""
    if ran.exit_code:
        return ran.ending
    if stands_on_pytest(check.command):
        return journal.failures()
    return None


def _judge_tests(check: TestsCheck, ran: CommandResult, outcomes: Outcomes, is_suts: IsSuts) -> str | None:
    """Return why a `tests` check failed, if it did."""
    if ran.exit_code and not outcomes.reported:
        return ran.ending
    if outcomes.problem:
        return outcomes.problem
    expectations = Expectations(check, outcomes.reported, is_suts)
    shortfall = expectations.shortfall()
    if ran.exit_code and not shortfall and not expectations.excuses_a_failure:
        return ran.ending
    return shortfall


def _vetted(outcomes: Outcomes, journal: Journal) -> Outcomes:
    """Return the outcomes with no pass that the guard's journal, which knows short ids, contradicts."""
    if outcomes.problem:
        return outcomes
    reported: dict[str, str] = {}
    for test in outcomes.reported:
        reported[test.short_id] = worst([reported.get(test.short_id, "passed"), test.outcome])
    vetted = journal.merge(reported)
    if vetted == reported:
        return outcomes
    tests = []
    for test in outcomes.reported:
        if test.short_id not in vetted:
            continue
        if vetted[test.short_id] == reported[test.short_id]:
            tests.append(test)
        else:
            tests.append(replace(test, outcome=vetted[test.short_id]))
    for short_id, outcome in vetted.items():
        if short_id not in reported:
            tests.append(ReportedTest.with_short_id(short_id, outcome))
    return Outcomes(tuple(tests))
