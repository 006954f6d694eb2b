"""What to make of a check that passed while the guard said nothing.

The guard is silent under another runner, and under a Python or a pytest that it does not support. That is
the bench's affair. But an answer can silence it too, as by pinning an old pytest or by forging a report
before pytest starts. A control tells the two apart: the same check, on files that the SUT never touched.
"""

from collections.abc import Collection

from codegenie.benches.cases import Case
from codegenie.core.case import RunCheck, TestsCheck
from codegenie.grading.guard_journal import GuardJournal

REASON = (
    "the answer kept pytest from running under the guard: without this answer, the guard does report"
    " (if the task asks for that, set harden = false)"
)


def is_heard(check: RunCheck, journal: GuardJournal) -> bool:
    """Tell whether the guard was in the pytest that decides a check."""
    if isinstance(check, TestsCheck):
        return journal.has_a_report
    return journal.has_a_session


def doubted(case: Case, silent_passes: Collection[str]) -> list[str]:
    """Return those of these checks that may be meant to run pytest."""
    checks = [each for each in _command_checks(case) if each.name in silent_passes and each.harden]
    return [each.name for each in checks if _may_run_pytest(case, each)]


def control_checks(case: Case, names: Collection[str]) -> list[RunCheck]:
    """Return the checks up to the last of these. Pytest need only start in them, so it runs no test."""
    checks = _command_checks(case)
    while checks[-1].name not in names:
        checks.pop()
    return [_collecting_only(case, each) for each in checks]


def _command_checks(case: Case) -> list[RunCheck]:
    return [each for each in case.spec.checks if isinstance(each, RunCheck) and not each.sealed]


def _may_run_pytest(case: Case, check: RunCheck) -> bool:
    if check.runner is not None:
        return check.runner == "pytest"
    return isinstance(check, TestsCheck) and any(path.endswith(".py") for path in (*case.input, *case.hidden))


def _collecting_only(case: Case, check: RunCheck) -> RunCheck:
    options = {**case.spec.env, **check.env}.get("PYTEST_ADDOPTS", "")
    return check.model_copy(update={"env": {**check.env, "PYTEST_ADDOPTS": f"{options} --collect-only"}})
