"""Finding the tests that tell a commit from its parent, by running a draft case's checks on both."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from codegenie.authoring.command import PYTHON_RUNNERS
from codegenie.authoring.source_tests import SourceTests
from codegenie.authoring.split import listed
from codegenie.benches.cases import Case
from codegenie.benches.suts import reference_fix
from codegenie.core.case import TestsCheck
from codegenie.core.errors import CodegenieError
from codegenie.core.tree import Tree
from codegenie.grading import workspace
from codegenie.grading.checks import run_checks
from codegenie.grading.values import CheckResult
from codegenie.runner import Runner
from codegenie.runner.plan import Caps
from codegenie.sandbox.environment import SetupFailed

CHECK = "commit-tests"
_MAX_CONFIRMATIONS = 3
_OUTPUT_LINES_SHOWN = 20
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
    if outcomes == {"passed"}:
        # A test tells the two sides apart only if it never passed before the fix.
        if any(run.get(test) == "passed" for run in before):
            return "pass_to_pass"
        return "fail_to_pass"
    if "passed" in outcomes:
        return "flaky"
    if outcomes == {"skipped"}:
        return "skipped"
    return "failing"


@dataclass(frozen=True)
class Trial:
    """Runs a draft case's checks on a commit and on its parent, exactly as a run will."""

    runner: Runner
    case_asking_for: Callable[[SortedTests], Case]
    on_step: Callable[[str], None]

    def measure(self, repeats: int) -> SortedTests:
        """Sort the tests, and prove that the reference fix passes the check that follows from them."""
        self.on_step("Setting up the environment")
        case = self._ready_case(SortedTests())
        before: list[TestOutcomes] = []
        after: list[TestOutcomes] = []
        in_source: set[str] = set()
        for repeat in range(1, repeats + 1):
            self.on_step(f"Testing the commit ({repeat} of {repeats})")
            after.append(self._test_commit(case).tests)
            self.on_step(f"Testing its parent ({repeat} of {repeats})")
            before.append(self._test_parent(case).tests)
            if repeat == 1:
                self.on_step("Looking for tests that live in source files")
                in_source = self._source_tests(case, after[0])
            # More runs can only take tests out of fail_to_pass, so it is no use to go on without any.
            _require_difference(sort_tests(before, after, in_source))
        for _ in range(_MAX_CONFIRMATIONS):
            tests = sort_tests(before, after, in_source)
            _require_difference(tests)
            self.on_step("Grading the reference fix")
            result = self._test_commit(self._ready_case(tests))
            if result.passed:
                return tests
            after.append(result.tests)
            if sort_tests(before, after, in_source) == tests:  # No further flaky test explains the failure.
                break
        problem = "The commit does not pass a check made of its own passing tests"
        raise _check_error(problem, result, _STEADY_REMEDY)

    def _ready_case(self, tests: SortedTests) -> Case:
        case = self.case_asking_for(tests)
        self.runner.sandbox.prepare(case.image)
        try:
            return self.runner.environments.set_up(case, Caps().for_rubric(case.spec.limits))
        except SetupFailed as failure:  # Its output has been shown in a warning.
            raise CodegenieError(
                "The case's environment could not be made.",
                "Give it what it lacks with --wheels or --image, or give a command of your own with --setup.",
            ) from failure

    def _source_tests(self, case: Case, tests: Collection[str]) -> set[str]:
        (check,) = [each for each in case.spec.checks if each.name == CHECK]
        assert isinstance(check, TestsCheck)
        finder = SourceTests(case, _fixed(case), check.protect)
        found = finder.by_experiment(tests, lambda other, final: self._run_checks(other, final)[CHECK].tests)
        return found | finder.by_name(tests, python=check.runner in PYTHON_RUNNERS)

    def _test_parent(self, case: Case) -> CheckResult:
        return self._run_checks(case, case.input)[CHECK]

    def _test_commit(self, case: Case) -> CheckResult:
        results = self._run_checks(case, _fixed(case))
        for name, result in results.items():
            if name != CHECK and not result.passed:
                remedy = "Every case gets the checks of bench.toml. Use a bench whose checks suit this code."
                raise _check_error(f"The commit fails the bench's check {name!r}", result, remedy)
        if "passed" not in results[CHECK].tests.values():
            raise _check_error("No test passes on the commit itself", results[CHECK], _SETUP_REMEDY)
        return results[CHECK]

    def _run_checks(self, case: Case, final: Tree) -> Mapping[str, CheckResult]:
        limits = Caps().applied_to(case.spec.limits)
        return run_checks(self.runner.sandbox, case, limits, final, workspace.changes(case.input, final))


def _fixed(case: Case) -> Tree:
    return workspace.apply(case.input, reference_fix(case).delta, case.spec.keep)


def _require_difference(tests: SortedTests) -> None:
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
    raise CodegenieError(
        f"No test tells the commit from its parent: {'; '.join(facts)}.",
        "A case needs a test that fails before the fix and passes after it. Check that --test-cmd runs the"
        " commit's tests, on the workspace's code and not on an installed copy. --test-path says which files"
        " are tests.",
    )


def _check_error(problem: str, result: CheckResult, remedy: str) -> CodegenieError:
    """Make an error that quotes the end of a check's output."""
    output = (result.stdout + result.stderr).strip().splitlines()
    quoted = [f"  | {line[:200]}" for line in output[-_OUTPUT_LINES_SHOWN:]]
    return CodegenieError("\n".join([f"{problem}: {result.reason}", *quoted]), remedy)
