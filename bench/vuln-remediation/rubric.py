"""Grades a remediation from the checks, the changed paths and the final pin.

Nothing that the SUT says about itself is read. The rubric starts once for each case, so it imports
neither codegenie nor pydantic.
"""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from breakdown_keys import BreakdownKey
from pins import pin_problem

DETAIL_LIMIT = 200
FAILURE_MODES = {
    BreakdownKey.BUILD_PASSED: ("validator.build_failed", "block"),
    BreakdownKey.TESTS_PASSED: ("validator.tests_failed", "block"),
    BreakdownKey.CVE_DROPPED: ("validator.cve_not_dropped", "warn"),
    BreakdownKey.RECIPE_APPLIED: ("recipe.semantic_drift", "warn"),
}


def score(case: Any, harness_output: dict[str, Any]) -> dict[str, Any]:
    """Score the mean of the four keys if the case passes, and 0 if it does not."""
    checks = harness_output["checks"]
    problems = {
        BreakdownKey.BUILD_PASSED: _build_problem(checks["build"]),
        BreakdownKey.TESTS_PASSED: _check_problem(checks["tests"], "behaviour is not kept"),
        BreakdownKey.CVE_DROPPED: _flaw_problem(case, harness_output),
        BreakdownKey.RECIPE_APPLIED: _scope_problem(case, harness_output["changes"]),
    }
    # Straying from the scope only lowers the score, unless the right change was none.
    tolerated = set() if case.disposition == "negative" else {BreakdownKey.RECIPE_APPLIED}
    passed = not any(problem for key, problem in problems.items() if key not in tolerated)
    breakdown = {key.value: 0.0 if problem else 1.0 for key, problem in problems.items()}
    return {
        "passed": passed,
        "score": sum(breakdown.values()) / len(breakdown) if passed else 0.0,
        "breakdown": breakdown,
        "failure_modes": [_failure_mode(key, problem) for key, problem in problems.items() if problem],
    }


def _build_problem(check: dict[str, Any]) -> str | None:
    if check["passed"]:
        return None
    return f"the build fails: {check['stderr'].strip() or check['reason']}"


def _check_problem(check: dict[str, Any], meaning: str) -> str | None:
    return None if check["passed"] else f"{meaning}: {check['reason']}"


def _flaw_problem(case: Any, harness_output: dict[str, Any]) -> str | None:
    """The pin and the hidden test are independent facts, and both must hold."""
    labels = case.metadata
    problems = []
    if "package" in labels:
        requirements = Path(harness_output["workspace_path"], "requirements.txt")
        problems.append(pin_problem(requirements, labels["package"], case.wheels, labels["safe_versions"]))
    problems.append(
        _check_problem(harness_output["checks"]["cve"], f"the test for {labels['advisory']} fails")
    )
    return "; ".join(filter(None, problems)) or None


def _scope_problem(case: Any, changes: list[dict[str, str]]) -> str | None:
    if case.disposition == "negative":
        lead = "the application is not affected, yet it was changed"
        scope = []
    else:
        lead = "changed outside the task's scope"
        scope = case.metadata["scope"]
    strays = [change for change in changes if not _in_scope(change, scope)]
    if not strays:
        return None
    return f"{lead}: " + ", ".join(f"{change['path']} ({change['status']})" for change in strays)


def _in_scope(change: dict[str, str], scope: list[str]) -> bool:
    is_new_test = change["status"] == "added" and change["path"].startswith("tests/")
    return is_new_test or any(fnmatchcase(change["path"], pattern) for pattern in scope)


def _failure_mode(key: BreakdownKey, problem: str) -> dict[str, str]:
    code, severity = FAILURE_MODES[key]
    # Paths and output come from the SUT, and may hold control characters or broken Unicode.
    line = " ".join(problem.split())
    if len(line) > DETAIL_LIMIT:
        line = line[: DETAIL_LIMIT - 1] + "…"
    detail = "".join(character if character.isprintable() else "?" for character in line)
    return {"code": code, "severity": severity, "detail": detail}
