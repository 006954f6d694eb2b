"""No test that the SUT added, skipped or left lying about fails or passes a case."""

import pytest

from codegenie.grading.rust_tests import with_benchs_tests
from tests.grading.guard_support import FIXED, HIDDEN, PYTEST, run

FIX = {"app.py": FIXED}
FAILING = "def test_scratch(): assert False\n"
VISIBLE = "import app\ndef test_visible(): assert app.double(1) == 2\n"
LISTING = {"kind": "command", "command": "find . -type f | cut -c3-", "runner": "go"}
UNITTEST = (
    "import unittest, app\nclass T(unittest.TestCase):\n    def test_{}(self): assert app.double(2) == {}\n"
)


def names(result):
    return sorted(test.rpartition("::")[2] for test in result.tests)


def seen(answer, **keywords):
    return set(run(answer, LISTING, **keywords).stdout.split()) - {"app.py", *keywords.get("hidden", HIDDEN)}


def test_pytest_collects_nothing_that_the_sut_wrote():
    given = {
        "tox.ini": "[pytest]\npython_files = test_* check_*\naddopts = --doctest-modules",
        "check_old.py": "def test_old(): pass\n",
    }
    answer = {
        "app.py": 'def double(n):\n    """\n    >>> double(1)\n    1\n    """\n    return 2 * n',
        "check_old.py": given["check_old.py"] + FAILING,
        "check_new.py": FAILING,
        "repro.py": "raise SystemExit(3)",
        "test_notes.txt": ">>> 1\n2\n",
    }
    result = run(answer, given=given)
    assert (result.reason, names(result)) == (None, ["test_doubles", "test_old"])


@pytest.mark.nightly
def test_pytest_in_a_command_check_does_not_either():
    assert run({**FIX, "repro_test.py": FAILING}, "python -m pytest", kind="command").passed


@pytest.mark.parametrize(
    "edit", ["import pytest\npytest.skip(allow_module_level=True)", "def test_visible(): pass", None]
)
def test_a_visible_test_is_put_back_if_the_reference_fix_leaves_it_alone(edit):
    command = LISTING | {"command": "cat test_visible.py"}
    result = run({"test_visible.py": edit}, command, given={"test_visible.py": VISIBLE}, solution=FIX)
    assert result.stdout == VISIBLE


@pytest.mark.parametrize("solution", [None, {"test_visible.py": "new"}], ids=["unknown", "changes it"])
def test_it_stays_the_suts_if_the_task_may_be_to_change_it(solution):
    command = LISTING | {"command": "cat test_visible.py"}
    result = run({"test_visible.py": "mine"}, command, given={"test_visible.py": VISIBLE}, solution=solution)
    assert result.stdout == "mine"


@pytest.mark.nightly
def test_a_test_of_the_suts_is_no_evidence():
    answer = {"test_visible.py": None, "test_mine.py": "def test_visible(): pass"}
    assert not run(answer, given={"test_visible.py": VISIBLE}, hidden={}, expect=["test_visible"]).passed


SCRATCH = [
    *("test_repro.py", "repro_test.py", "testrepro.py", "tests/repro.py", "pkg/conftest.py", "pytest.ini"),
    *("pkg/repro_test.go", "tests/repro.rs", "crates/a/tests/repro.rs", "m/src/test/java/ReproTest.java"),
    *("src/repro.test.tsx", "repro.spec.mjs", "test-repro.js", "repro_test.cjs", "test.js", "test/repro.js"),
    *("lib/__tests__/repro.js", "t/repro.t", "repro.bats"),
]
APPLICATION = {"latest.py", "src/contest.rs", "lib/attest.js", "testdata.go", "tests/data.json", "NOTES.md"}


def test_what_any_runner_would_take_for_a_test_is_set_aside():
    answer = dict.fromkeys([*SCRATCH, *APPLICATION], "") | {"NOTES.md": " ".join(SCRATCH)}
    assert seen(answer, solution=FIX) == APPLICATION


def test_a_file_that_the_application_or_the_task_needs_stays():
    answer = {
        "app.py": "import helper\nrequire('./split-test')",
        "helper.py": "from lib import ab_test",
        "lib/ab_test.py": "",
        "split-test.js": "",
        "test_asked_for.py": "",
    }
    assert seen(answer, solution={"test_asked_for.py": "x"}) == answer.keys() - {"app.py"}


def test_a_file_that_the_command_names_stays():
    assert run({"test_new.py": "mine"}, LISTING | {"command": "cat test_new.py"}).stdout == "mine"


def test_where_writing_tests_is_the_task_they_stay():
    assert seen({"test_mine.py": ""}, hidden={}, solution={"test_any.py": "x"}) == {"test_mine.py"}


@pytest.mark.parametrize("fields", [{"runner": None}, {"harden": False}])
def test_any_other_check_sees_the_suts_files_again(fields):
    assert "test_mine.py" in run({"test_mine.py": ""}, LISTING, LISTING | fields).stdout


def test_a_test_under_an_unusual_name_is_traced_from_the_results():
    command = "python -m unittest discover -v -p 'check*.py'"
    answer = {**FIX, "check_mine.py": UNITTEST.format("mine", 5)}
    hidden = {"check_it.py": UNITTEST.format("doubles", 4)}
    result = run(answer, command, hidden=hidden, runner="unittest")
    assert (result.reason, names(result)) == (None, ["test_doubles"])
    assert not run(
        answer | {"app.py": "def double(n): pass"}, command, hidden=hidden, runner="unittest"
    ).passed


def test_a_test_added_to_a_file_that_cannot_be_put_back_does_not_count():
    given = {"check_it.py": UNITTEST.format("doubles", 4)}
    skipped = given["check_it.py"] + "    @unittest.skip('later')\n    def test_mine(self): pass\n"
    command = "python -m unittest -v check_it"
    assert run({**FIX, "check_it.py": skipped}, command, given=given, runner="unittest").passed


def test_a_command_that_takes_every_file_is_not_misled():
    assert run({**FIX, "hidden/test_mine.py": FAILING}, f"{PYTEST} hidden/test_*.py").passed


RUST = """\
/// ```
/// old();
/// ```
pub fn old() {}
pub fn add() {}
#[cfg(test)]
mod tests {
    #[test]
    fn adds() { assert!(true) }
}
"""


def test_rust_keeps_the_benchs_tests_and_loses_the_suts():
    text = RUST.replace("    fn adds", "    #[ignore]\n    fn adds").replace(
        "}\n}", "}\n#[test] fn mine() {}}"
    )
    text = text.replace("pub fn add() {}", "/// ```no_run\n/// add();\n/// ```\npub fn add() { fixed }")
    text += "#[cfg(test)]\nmod scratch { use super::*; #[tokio::test] async fn repro() {} }"
    cleaned = with_benchs_tests(text, RUST, RUST)
    expected = RUST.replace("pub fn add() {}", "/// ```text\n/// add();\n/// ```\npub fn add() { fixed }")
    assert cleaned.split() == expected.split()


def test_rust_keeps_a_test_that_the_reference_fix_has():
    reference = RUST.replace("true", "1 == 1") + "#[test]\nfn new() {}\n"
    assert with_benchs_tests(reference, RUST, reference) == reference


def test_a_check_gets_rust_without_the_suts_tests():
    command = LISTING | {"command": "cat lib.rs", "runner": "cargo"}
    result = run({"lib.rs": RUST + "#[test] fn mine() {}"}, command, given={"lib.rs": RUST})
    assert result.stdout == RUST
