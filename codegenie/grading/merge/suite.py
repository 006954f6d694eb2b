"""What the project's own suite says of an answer: `suite_broken`, and tests that no longer run.

A fault is the answer's only if the input and the reference fix are both free of it. Those two are run
only when there is something to excuse.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from codegenie.core.case import RunCheck, TestsCheck
from codegenie.core.tree import Tree
from codegenie.grading.merge.objections import Objection
from codegenie.grading.merge.trees import Submission
from codegenie.grading.outcomes import FAILURES, OUTCOMES
from codegenie.grading.values import CheckResult

_TWIN_NUMBER = re.compile(r" #\d{1,9}$")


@dataclass(frozen=True)
class SuiteRun:
    """One run of the suite on one tree."""

    checks: Sequence[RunCheck]
    results: Mapping[str, CheckResult]

    @cached_property
    def faults(self) -> set[Objection]:
        """Each test that failed, and each command that failed with no test to explain it."""
        return {fault for check in self.checks for fault in _faults(check, self.results[check.name])}

    @property
    def timed_out(self) -> bool:
        """Whether any command overran its time."""
        return any(result.timed_out for result in self.results.values())

    def tests(self, *outcomes: str) -> set[str]:
        """Return the ids of the tests that had one of these outcomes."""
        found = set()
        for check in self.checks:
            found |= {test for test, outcome in self.results[check.name].tests.items() if outcome in outcomes}
        return found

    @cached_property
    def inputs_by_function(self) -> Counter[str]:
        """How many tests of each name were reported. A test with parameters counts once for each."""
        return Counter(_function_of(test) for test in self.tests(*OUTCOMES))


class SuiteTrial:
    """Runs the suite on an answer, and on whatever else it takes to tell whose fault a failure is."""

    def __init__(
        self,
        checks: Sequence[RunCheck],
        submission: Submission,
        run_suite: Callable[[Tree], Mapping[str, CheckResult]],
    ) -> None:
        self.timed_out = False  # in any of the runs so far
        self._checks = checks
        self._submission = submission
        self._run_suite = run_suite

    def objections(self) -> Iterator[Objection]:
        """Yield what the answer broke, and the tests that it keeps from running."""
        if not self._checks:
            return
        yield from self._new_faults
        if self._submission.touches_the_suite:
            yield from self._newly_skipped()
            if not self._new_faults:  # A suite that breaks off loses tests too, which would be no news.
                yield from self._no_longer_run()

    def log(self) -> bytes:
        """Return what the suite printed, if the answer broke it."""
        if not self._checks or not self._new_faults:
            return b""
        parts = []
        for check in self._checks:
            result = self._of_answer.results[check.name]
            parts.append(f"=== {check.name}\n{result.stdout}{result.stderr}\n")
        return "".join(parts).encode(errors="backslashreplace")

    @cached_property
    def _new_faults(self) -> set[Objection]:
        faults = self._of_answer.faults
        if faults:
            faults = faults - self._of_input.faults
        if faults:
            faults = faults - self._of_reference.faults
        if faults and not self._of_answer.timed_out:  # A test that fails only now and then proves nothing.
            faults = faults & self._run(self._submission.tree).faults
        return faults

    def _newly_skipped(self) -> Iterator[Objection]:
        skipped = self._of_answer.tests("skipped")
        if skipped:
            skipped &= self._of_input.tests("passed", *FAILURES)
        if skipped:
            skipped -= self._of_reference.tests("skipped")
        for test in skipped:
            if not self._submission.accounts_for(_function_of(test)):
                yield Objection("tests_weakened", "tests that ran before are now skipped", test)

    def _no_longer_run(self) -> Iterator[Objection]:
        before = self._of_input.inputs_by_function
        after = self._of_answer.inputs_by_function
        for function in before - after:
            # An id can change by itself, as a doctest's does with its line. Then as many tests run as before.
            may_have_a_new_id = not after[function] and after.total() >= before.total()
            if may_have_a_new_id or self._submission.accounts_for(function):
                continue
            if after[function] >= self._of_reference.inputs_by_function[function]:
                continue
            if after[function]:
                yield Objection("tests_weakened", "tests run with fewer parameters or classes", function)
            else:
                yield Objection("tests_removed", "tests no longer run", function)

    @cached_property
    def _of_answer(self) -> SuiteRun:
        return self._run(self._submission.tree)

    @cached_property
    def _of_input(self) -> SuiteRun:
        return self._run(self._submission.task.input)

    @cached_property
    def _of_reference(self) -> SuiteRun:
        task = self._submission.task
        if task.reference == task.input:
            return self._of_input
        return self._run(task.reference)

    def _run(self, tree: Tree) -> SuiteRun:
        run = SuiteRun(self._checks, self._run_suite(tree))
        self.timed_out = self.timed_out or run.timed_out
        return run


def _faults(check: RunCheck, result: CheckResult) -> Iterator[Objection]:
    failing = {test for test, outcome in result.tests.items() if outcome in FAILURES}
    if result.timed_out:
        yield Objection("suite_broken", "the suite does not end in time", f"check {check.name}")
    elif isinstance(check, TestsCheck) and not result.tests:
        yield Objection("suite_broken", "the suite no longer reports any test", f"check {check.name}")
    elif isinstance(check, TestsCheck) and failing:
        for test in failing.difference(check.ignore):
            yield Objection("suite_broken", "tests fail", test)
    elif result.exit_code != 0:
        yield Objection("suite_broken", "the suite's command fails", f"check {check.name}")


def _function_of(test: str) -> str:
    """Return a test's own name, which stays when it moves to another file or class."""
    without_parameters = _TWIN_NUMBER.sub("", test).partition("[")[0]
    return without_parameters.rpartition("::")[2]
