"""Finding the tests that tell a commit from its parent, by running a draft case's checks on both."""

import math
import re
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from codegenie.authoring.command import PYTHON_RUNNERS
from codegenie.authoring.source_tests import SourceTests
from codegenie.authoring.split import listed
from codegenie.authoring.unfit import Reason, Unfit
from codegenie.benches.cases import Case
from codegenie.core.case import TestsCheck
from codegenie.core.tree import Tree
from codegenie.grading import workspace
from codegenie.grading.checks import run_checks
from codegenie.grading.reference import fixed
from codegenie.grading.values import CheckResult
from codegenie.runner import Runner
from codegenie.runner.plan import Caps
from codegenie.sandbox.environment import SetupFailed

CHECK = "commit-tests"
_MAX_CONFIRMATIONS = 3
_OUTPUT_LINES_SHOWN = 20
# A measured timeout leaves room for a slower machine, and for an answer that is slower than the reference.
_TIMEOUT_FACTOR = 10
_SHORTEST_TIMEOUT_S = 60
_TELLING_LINE = re.compile(
    r"No module named '\w+|fixture '\w+' not found|unrecognized arguments: \S+|[\w-]+: (command )?not found"
    r"|command '\S+' failed: No such file"
)
_STEADY_REMEDY = (
    "Narrow --test-cmd to steady tests, and let nothing but a test make it fail (no coverage bar)."
)
_SETUP_REMEDY = (
    "The command must work with no network. Give it what it needs with --wheels, --image or --setup, and more"
    " time with --timeout. It must write JUnit XML to $OUT_DIR, unless --runner says what it prints."
)

TestOutcomes = Mapping[str, str]  # how each test ended in one run of the suite, by its id


@dataclass(frozen=True)
class SortedTests:
    """The ids of a commit's tests, by how they ended before the fix and after it."""

    fail_to_pass: tuple[str, ...] = ()
    pass_to_pass: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    failing: tuple[str, ...] = ()
    in_source: tuple[str, ...] = ()

    @property
    def required(self) -> tuple[str, ...]:
        """The tests that an answer must pass."""
        return self.fail_to_pass + self.pass_to_pass

    @property
    def left_out(self) -> tuple[str, ...]:
        """The tests that an answer supplies itself, or that the reference fix does not always pass."""
        return self.skipped + self.flaky + self.failing + self.in_source


def sort_tests(
    before: Sequence[TestOutcomes], after: Sequence[TestOutcomes], in_source: Collection[str] = ()
) -> SortedTests:
    """Sort the tests by their outcomes in several runs before the fix and after it."""
    tests_by_kind = defaultdict(list)
    for test in sorted(set().union(*after)):
        if test in in_source:
            tests_by_kind["in_source"].append(test)
        else:
            tests_by_kind[_kind_of(test, before, after)].append(test)
    return SortedTests(**{kind: tuple(tests) for kind, tests in tests_by_kind.items()})


def _kind_of(test: str, before: Sequence[TestOutcomes], after: Sequence[TestOutcomes]) -> str:
    """Return the field of SortedTests that a test belongs in."""
    outcomes = {run.get(test, "absent") for run in after}
    if outcomes == {"passed"} and not _may_be_named_after_today(test):
        # A test tells the two sides apart only if it never passed before the fix.
        if any(run.get(test) == "passed" for run in before):
            return "pass_to_pass"
        return "fail_to_pass"
    if "passed" in outcomes:
        return "flaky"
    if outcomes == {"skipped"}:
        return "skipped"
    return "failing"


def _may_be_named_after_today(test: str) -> bool:
    """A parameter that is taken from the clock gives a test another id tomorrow, and no answer would pass."""
    parameters = test.partition("[")[2]
    return str(datetime.now(UTC).year) in parameters


@dataclass(frozen=True)
class Asked:
    """What a case's check asks for. With `only_touched`, it runs only the commit's own files of tests."""

    timeout_s: float
    only_touched: bool = False
    tests: SortedTests = field(default_factory=SortedTests)


@dataclass(frozen=True)
class Trial:
    """Runs a draft case's checks on a commit and on its parent, exactly as a run will."""

    runner: Runner
    case_asking_for: Callable[[Asked], Case]
    on_step: Callable[[str], None]

    def screen(self, timeout_s: float) -> TestOutcomes:
        """Raise unless the touched tests tell the two sides apart. Return their outcomes on the parent."""
        self.on_step("Running the tests that it touches")
        asked = Asked(timeout_s, only_touched=True)
        after, seconds = self._test_commit(self.ready(asked))
        before = self._test_parent(self.ready(replace(asked, timeout_s=timeout_for(seconds))))
        _require_difference(sort_tests([before], [after.tests]), after)
        return before

    def measure(
        self, asked: Asked, repeats: int, *, sets_timeout: bool = False, earlier: Sequence[TestOutcomes] = ()
    ) -> Asked:
        """Sort the tests, and prove that the reference fix passes the check that follows from them.

        With `sets_timeout`, the timeout of `asked` holds for the first run alone.
        `earlier` are the outcomes of other runs on the parent.
        """
        before = list(earlier)
        after: list[TestOutcomes] = []
        in_source: set[str] = set()
        for repeat in range(1, repeats + 1):
            self.on_step(f"Testing the commit ({repeat} of {repeats})")
            result, seconds = self._test_commit(self.ready(asked))
            after.append(result.tests)
            if sets_timeout and repeat == 1:
                asked = replace(asked, timeout_s=timeout_for(seconds))
            self.on_step(f"Testing its parent ({repeat} of {repeats})")
            before.append(self._test_parent(self.ready(asked)))
            if repeat == 1:
                self.on_step("Looking for tests that live in source files")
                in_source = self._source_tests(self.ready(asked), after[0])
            # More runs can only take tests out of fail_to_pass, so it is no use to go on without any.
            _require_difference(sort_tests(before, after, in_source), result)
        for _ in range(_MAX_CONFIRMATIONS):
            asked = replace(asked, tests=sort_tests(before, after, in_source))
            _require_difference(asked.tests, result)
            self.on_step("Grading the reference fix")
            result, _ = self._test_commit(self.ready(asked))
            if result.passed:
                return asked
            after.append(result.tests)
            if sort_tests(before, after, in_source) == asked.tests:
                break  # No further flaky test explains the failure.
        problem = "The commit does not pass a check made of its own passing tests"
        raise _check_error("unsteady", problem, result, _STEADY_REMEDY)

    def ready(self, asked: Asked) -> Case:
        """Return the case in its environment, which is made the first time."""
        return ready_case(self.runner, self.case_asking_for(asked))

    def run_checks(self, case: Case, final: Tree) -> Mapping[str, CheckResult]:
        """Run a ready case's checks on a workspace."""
        return run_on(self.runner, case, final)

    def _source_tests(self, case: Case, tests: Collection[str]) -> set[str]:
        (check,) = [each for each in case.spec.checks if each.name == CHECK]
        assert isinstance(check, TestsCheck)
        finder = SourceTests(case, fixed(case), check.protect)
        found = finder.by_experiment(tests, lambda other, final: self.run_checks(other, final)[CHECK].tests)
        return found | finder.by_name(tests, python=check.runner in PYTHON_RUNNERS)

    def _test_parent(self, case: Case) -> TestOutcomes:
        return self.run_checks(case, case.input)[CHECK].tests

    def _test_commit(self, case: Case) -> tuple[CheckResult, float]:
        """Return the result of the reference fix, and the seconds that it took."""
        started = time.monotonic()
        results = self.run_checks(case, fixed(case))
        seconds = time.monotonic() - started
        for name, result in results.items():
            if name != CHECK and not result.passed:
                remedy = "Every case gets the checks of bench.toml. Use a bench whose checks suit this code."
                raise _check_error(
                    "tests-fail", f"The commit fails the bench's check {name!r}", result, remedy
                )
        result = results[CHECK]
        if result.timed_out:
            raise _check_error("too-slow", "The commit's tests do not end in time", result, _SETUP_REMEDY)
        if "passed" not in result.tests.values():
            raise _check_error("tests-fail", "No test passes on the commit itself", result, _SETUP_REMEDY)
        return result, seconds


def ready_case(runner: Runner, case: Case) -> Case:
    """Return a case in its environment, or raise Unfit."""
    runner.sandbox.prepare(case.image)
    try:
        return runner.environments.set_up(case, Caps().for_rubric(case.spec.limits))
    except SetupFailed as failure:
        raise setup_error(failure) from failure


def run_on(runner: Runner, case: Case, final: Tree) -> Mapping[str, CheckResult]:
    """Run the checks of a case that is ready on a workspace, with the limits that a run would give them."""
    limits = Caps().applied_to(case.spec.limits)
    return run_checks(runner.sandbox, case, limits, final, workspace.changes(case.input, final))


def setup_error(failure: SetupFailed) -> Unfit:
    """Make the error for an environment that could not be made."""
    output = failure.output.decode(errors="replace")
    return Unfit(
        "setup",
        "\n".join([f"The case's environment could not be made. {failure.problem}", *_last_lines(output)]),
        "Give it what it lacks with --wheels or --image, or give a command of your own with --setup.",
        _telling_line(output),
    )


def timeout_for(seconds: float) -> float:
    """Return the timeout of a check that took this long on the reference fix."""
    minutes = math.ceil(seconds * _TIMEOUT_FACTOR / 60)
    return max(_SHORTEST_TIMEOUT_S, minutes * 60)


def _require_difference(tests: SortedTests, on_the_commit: CheckResult) -> None:
    if tests.fail_to_pass:
        return
    facts = [f"{len(tests.pass_to_pass):,} pass on both"]
    left_out = {
        "fail on the commit": tests.failing,
        "are skipped": tests.skipped,
        "are flaky": tests.flaky,
        "live in source files, which an answer rewrites": tests.in_source,
    }
    for words, names in left_out.items():
        if names:
            facts.append(f"{len(names):,} {words} ({listed(names)})")
    cause = _telling_line(on_the_commit.stdout + on_the_commit.stderr)
    reason: Reason = "no-difference"
    if tests.failing and cause:
        reason = "tests-fail"
    raise Unfit(
        reason,
        f"No test tells the commit from its parent: {'; '.join(facts)}.",
        "A case needs a test that fails before the fix and passes after it. Check that --test-cmd runs the"
        " commit's tests, on the workspace's code and not on an installed copy. --test-path says which files"
        " are tests.",
        cause,
    )


def _check_error(reason: Reason, problem: str, result: CheckResult, remedy: str) -> Unfit:
    """Make an error that quotes the end of a check's output."""
    output = result.stdout + result.stderr
    lines = [f"{problem}: {result.reason}", *_last_lines(output)]
    return Unfit(reason, "\n".join(lines), remedy, _telling_line(output))


def _last_lines(output: str) -> list[str]:
    return [f"  | {line[:200]}" for line in output.strip().splitlines()[-_OUTPUT_LINES_SHOWN:]]


def _telling_line(output: str) -> str:
    """Return the words of an output that say what its environment lacks, if any do."""
    found = _TELLING_LINE.search(output)
    if found is None:
        return ""
    return found[0].replace("'", "")
