"""Reading the events of `go test -json`. Go wraps whatever a test prints, so that is never an event."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from codegenie.grading.outcomes import FAILURES, ReportedTest, Tally, UnreadableReport, suite_fault, worst

_OUTCOME_BY_ACTION = {"pass": "passed", "bench": "passed", "skip": "skipped", "fail": "failed"}


@dataclass
class _Package:
    outcomes: dict[str, str] = field(default_factory=dict)
    running: set[str] = field(default_factory=set)
    ending: str | None = None  # the worst outcome of the package as a whole
    is_running: bool = False


def read(lines: Sequence[str]) -> list[ReportedTest]:
    """Return the tests and subtests of every package. One that ran several times has its worst outcome."""
    packages: defaultdict[str, _Package] = defaultdict(_Package)
    for package_name, test, action in _events(lines):
        _note(packages[package_name], test, action)
    if not packages and any(line.startswith(("ok  ", "FAIL\t", "--- ")) for line in lines):
        raise UnreadableReport("it holds no events: run go test with -json")
    tally = Tally()
    for package_name, package in sorted(packages.items()):
        for reported in _tests_of(package_name, package):
            tally.add(reported)
    return tally.tests


def _events(lines: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    """Yield the package, the test and the action of each event. Other lines are the compiler's or make's."""
    for line in lines:
        if not line.startswith("{"):
            continue
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            continue
        package, test, action = event.get("Package", ""), event.get("Test", ""), event.get("Action")
        if not isinstance(package, str) or not isinstance(test, str) or not isinstance(action, str):
            continue
        if action in ("start", "run") or action in _OUTCOME_BY_ACTION:
            yield package, test, action


def _note(package: _Package, test: str, action: str) -> None:
    if action in ("start", "run"):
        package.is_running = True
        if test:
            package.running.add(test)
        return
    outcome = _OUTCOME_BY_ACTION[action]
    if not test:
        package.ending = worst([package.ending or "passed", outcome])
        package.is_running = False
    elif test in package.running or outcome != "passed":
        package.running.discard(test)
        package.outcomes[test] = worst([package.outcomes.get(test, "passed"), outcome])


def _tests_of(name: str, package: _Package) -> Iterator[ReportedTest]:
    outcomes = dict(package.outcomes)
    for test in sorted(package.running):
        # A benchmark that goes well has no event for its end.
        if test.startswith("Benchmark") and package.ending == "passed":
            outcomes.setdefault(test, "passed")
        else:
            outcomes[test] = "error"
    for test, outcome in outcomes.items():
        yield ReportedTest(name, test, outcome, printed=(test,))
    some_test_failed = any(outcome in FAILURES for outcome in outcomes.values())
    if package.is_running:
        yield suite_fault(name, "the output stops before its end")
    elif package.ending == "failed" and not outcomes:
        yield suite_fault(name, "it did not build, or failed before its first test")
    elif package.ending == "failed" and not some_test_failed:
        yield suite_fault(name, "it failed, although none of its tests did")
