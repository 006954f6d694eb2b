"""The check by which a library's own suite must keep passing, beside hidden tests that an author wrote."""

from collections.abc import Iterable
from dataclasses import replace

from codegenie.authoring.split import listed
from codegenie.authoring.trial import SortedTests, sort_tests
from codegenie.benches.cases import Case
from codegenie.core.case import TestsCheck
from codegenie.core.tree import Tree
from codegenie.grading.reference import fixed
from codegenie.importing.osv.library import Library, failure
from codegenie.importing.source import Skip
from codegenie.mining.python.functions import by_function

HIDDEN_FOLDER = "hidden_tests"
_TIMEOUT_S = 600


def open_check(library: Library) -> TestsCheck:
    """Return the check before it is known which tests count."""
    suite = library.suite
    if not suite.takes_pytest_options:
        raise Skip("its test_command must end in pytest")
    own_tests = replace(suite, command=f"{suite.command} --ignore={HIDDEN_FOLDER}")
    return TestsCheck(
        name="suite",
        kind="tests",
        runner="pytest",
        required=True,
        command=own_tests.check_command(),
        timeout_s=_TIMEOUT_S,
        protect=library.protect,
    )


def measured_check(library: Library, case: Case, fixed_release: Tree) -> tuple[TestsCheck, SortedTests]:
    """Return the check that asks for each test which passes both before and after the reference fix."""
    check = open_check(library)
    before = library.result_of(case, check, case.input)
    if before.timed_out or "passed" not in before.tests.values():
        raise failure("its suite does not run", before)
    # Such a module is reported as one test, however much of the suite it holds.
    lost_modules = [test for test, outcome in before.tests.items() if outcome == "error" and "::" not in test]
    if lost_modules:
        problem = (
            f"pytest cannot load {listed(lost_modules)}. Add what it needs, or ignore it in test_command"
        )
        raise failure(problem, before)
    after = before
    if fixed(case) != case.input:
        after = library.result_of(case, check, fixed(case))
    tests = sort_tests([before.tests], [before.tests, after.tests])
    passed_before = [test for test, outcome in before.tests.items() if outcome == "passed"]
    broken = [test for test in passed_before if after.tests.get(test) != "passed"]
    require_upstream_changed(broken, library.release.files, fixed_release)
    if not tests.pass_to_pass:
        raise failure("the fix breaks its suite", after)
    # Every test that is not ignored must pass. One of each module is named, to show that the module ran.
    first_of_modules = {
        test.partition("::")[0]: test for test in sorted(tests.pass_to_pass, key=len, reverse=True)
    }
    keys: dict[str, object] = {"expect": tuple(sorted(first_of_modules.values()))}
    if tests.left_out:
        keys["ignore"] = tests.left_out
    return check.model_copy(update=keys), tests


def require_upstream_changed(broken: Iterable[str], start: Tree, fixed_release: Tree) -> None:
    """A fix may break a test only if its release changes that test's file. Otherwise it lacks a part."""
    functions = by_function(broken, start)
    unexplained = [each.node for each in functions if start[each.path] == fixed_release.get(each.path)]
    if unexplained:
        raise Skip(f"the fix breaks tests that its release leaves as they are: {listed(unexplained)}")
