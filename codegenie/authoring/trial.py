"""Running a draft case's checks on both sides of its commit, exactly as a run will."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from codegenie.authoring.outcomes import Run, SortedTests, sort_tests
from codegenie.authoring.split import listed
from codegenie.benches.cases import Case
from codegenie.benches.suts import reference_fix
from codegenie.core.errors import CodegenieError
from codegenie.grading import workspace
from codegenie.grading.checks import run_checks
from codegenie.grading.results import CheckResult
from codegenie.runner.plan import Caps
from codegenie.sandbox.base import Sandbox

CHECK = "commit-tests"
_CONFIRMATIONS = 3
_STEADY = "Narrow --test-cmd to steady tests, and let nothing but a test make it fail (no coverage bar)."
_SETUP = (
    "The command must write JUnit XML to $OUT_DIR/junit.xml, and work with no network. Give it what it needs"
    " with --wheels or --image, and more time with --timeout."
)


@dataclass(frozen=True)
class Trial:
    """`draft` makes the case that asks for the given tests."""

    sandbox: Sandbox
    draft: Callable[[SortedTests], Case]
    on_step: Callable[[str], None]

    def measure(self, repeats: int) -> SortedTests:
        """Sort the tests, and prove that the reference passes the check that follows from them."""
        case = self.draft(SortedTests())
        self.sandbox.prepare(case.image)
        before: list[Run] = []
        after: list[Run] = []
        for repeat in range(1, repeats + 1):
            after.append(self._reference(case, f"Testing the commit ({repeat} of {repeats})").tests)
            before.append(
                self._run(case, f"Testing its parent ({repeat} of {repeats})", fixed=False)[CHECK].tests
            )
            # More runs can only take tests out of that set, so there is no use in going on without any.
            _require_difference(sort_tests(before, after))
        for _ in range(_CONFIRMATIONS):
            tests = _require_difference(sort_tests(before, after))
            result = self._reference(self.draft(tests), "Grading the reference fix")
            if result.passed:
                return tests
            after.append(result.tests)
            if sort_tests(before, after) == tests:  # no further flaky test explains it
                break
        raise _failure("The commit does not pass a check made of its own passing tests", result, _STEADY)

    def _reference(self, case: Case, step: str) -> CheckResult:
        results = self._run(case, step, fixed=True)
        for name, result in results.items():
            if name != CHECK and not result.passed:
                remedy = "Every case gets the checks of bench.toml. Use a bench whose checks suit this code."
                raise _failure(f"The commit fails the bench's check {name!r}", result, remedy)
        if "passed" not in results[CHECK].tests.values():
            raise _failure("No test passes on the commit itself", results[CHECK], _SETUP)
        return results[CHECK]

    def _run(self, case: Case, step: str, *, fixed: bool) -> Mapping[str, CheckResult]:
        self.on_step(step)
        final = workspace.apply(case.input, reference_fix(case).delta if fixed else {})
        limits = Caps().applied_to(case.spec.limits)
        return run_checks(self.sandbox, case, limits, final, workspace.changes(case.input, final))


def _require_difference(tests: SortedTests) -> SortedTests:
    if tests.fail_to_pass:
        return tests
    kinds = {"fail on the commit": tests.failing, "are skipped": tests.skipped, "are flaky": tests.flaky}
    facts = [f"{len(tests.pass_to_pass):,} pass on both"]
    facts += [f"{len(names):,} {words} ({listed(names)})" for words, names in kinds.items() if names]
    raise CodegenieError(
        f"No test tells the commit from its parent: {'; '.join(facts)}.",
        "A case needs a test that fails before the fix and passes after it. Check that --test-cmd runs the"
        " commit's tests, on the workspace's code and not on an installed copy.",
    )


def _failure(problem: str, result: CheckResult, remedy: str) -> CodegenieError:
    output = (result.stdout + result.stderr).strip().splitlines()[-20:]
    return CodegenieError(
        "\n".join([f"{problem}: {result.reason}", *(f"  | {x[:200]}" for x in output)]), remedy
    )
