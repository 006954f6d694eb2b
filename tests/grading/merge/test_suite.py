"""Whose fault a failure of the suite is. The runs are made up here; test_runs.py has real ones."""

import threading

import pytest

from codegenie.core.case import CommandCheck, TestsCheck
from codegenie.grading.merge.objections import as_concerns
from codegenie.grading.merge.suite import SuiteTrial
from codegenie.grading.merge.trees import Submission, Task
from codegenie.grading.values import CheckResult
from tests.grading.merge.project import FIX, PROJECT, TESTS, edited, tree

CHECK = TestsCheck(name="suite", kind="tests", command="pytest", expect=("t::a",), ignore=("t::flaky",))
A_SETTING = {"tests/conftest.py": "x = 1\n"}
NO_REPORT = CheckResult(False, exit_code=4)
HANG = CheckResult(False, timed_out=True)


def ran(exit_code=None, **by_outcome):
    tests = {f"t::{name}": outcome for outcome, names in by_outcome.items() for name in names.split()}
    if exit_code is None:
        exit_code = int("failed" in by_outcome)
    return CheckResult(not exit_code, exit_code=exit_code, tests=tests, stdout="output")


GREEN = ran(passed="a b")


class Lab:
    """An answer whose suite gives the results in `answer`, one for each run."""

    def __init__(self, *answer, before=GREEN, reference=GREEN, edits=A_SETTING, check=CHECK):
        fixed = edited(PROJECT, FIX)
        task = Task(tree(PROJECT), tree(fixed), {}, "Fix it.", "/repo")
        self.runs = []
        answers = iter([*answer, answer[-1]])

        def run_suite(files):
            side = {id(task.input): "input", id(task.reference): "reference"}.get(id(files), "answer")
            self.runs.append(side)
            return {"suite": {"input": before, "reference": reference}.get(side) or next(answers)}

        submission = Submission(task, tree(edited(fixed, edits)), threading.Event())
        self.trial = SuiteTrial([check], submission, run_suite)
        self.found = [f"{each.code}: {each.detail}" for each in as_concerns(self.trial.objections())]


@pytest.mark.parametrize(
    ("answer", "found"),
    [
        (ran(passed="a", failed="b"), "suite_broken: tests fail: t::b"),
        (ran(passed="a b", failed="new"), "suite_broken: tests fail: t::new"),
        (ran(2, error="module"), "suite_broken: tests fail: t::module"),
        (NO_REPORT, "suite_broken: the suite no longer reports any test: check suite"),
        (ran(0), "suite_broken: the suite no longer reports any test: check suite"),
        (HANG, "suite_broken: the suite does not end in time: check suite"),
        (ran(1, passed="a b"), "suite_broken: the suite's command fails: check suite"),
        (ran(passed="a", skipped="b"), "tests_weakened: tests that ran before are now skipped: t::b"),
        (ran(passed="a"), "tests_removed: tests no longer run: b"),
    ],
)
def test_a_fault_counts_unless_the_input_or_the_reference_has_it_too(answer, found):
    assert Lab(answer).found == [found]
    assert Lab(answer, before=answer).found == []
    assert Lab(answer, reference=answer).found == []


def test_an_old_failure_excuses_no_new_one():
    old = ran(passed="b", failed="a")
    assert Lab(ran(failed="a b"), before=old, reference=old).found == ["suite_broken: tests fail: t::b"]
    assert Lab(NO_REPORT, before=old, reference=old).found != []


def test_a_failure_must_show_twice_and_not_be_ignored():
    assert Lab(ran(passed="a", failed="b"), GREEN).found == []
    assert Lab(ran(passed="a b", failed="flaky")).found == []


def test_a_test_that_lost_parameters_is_weakened_whatever_else_was_added():
    whole = ran(passed="a[1] a[2]")
    lab = Lab(ran(passed="a[1] b c"), before=whole, reference=whole)
    assert lab.found == ["tests_weakened: tests run with fewer parameters or classes: a"]


def test_a_new_id_is_no_loss():
    assert Lab(ran(passed="a renamed")).found == []
    before = ran(passed="a test_empty")
    merged = {TESTS: ("test_empty", "test_no_prices")}
    assert Lab(ran(passed="a"), before=before, reference=before, edits=merged).found == []


def test_a_command_is_judged_by_its_exit_code():
    check = CommandCheck(name="suite", kind="command", command="make test")
    assert Lab(ran(0), check=check, before=ran(0), reference=ran(0)).found == []
    assert Lab(ran(2), check=check).found == ["suite_broken: the suite's command fails: check suite"]


def test_no_tree_is_run_without_need():
    assert Lab(GREEN, edits={}).runs == ["answer"]
    assert Lab(GREEN).runs == ["answer", "input"]
    assert Lab(HANG).runs == ["answer", "input", "reference"]


def test_the_log_is_kept_for_a_broken_suite_and_an_overrun_is_known():
    assert (Lab(GREEN).trial.log(), Lab(ran(failed="a b")).trial.log()) == (b"", b"=== suite\noutput\n")
    assert (Lab(GREEN).trial.timed_out, Lab(GREEN, before=HANG).trial.timed_out) == (False, True)
