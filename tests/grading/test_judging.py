"""From a finished command to a check's result, under subprocess isolation."""

import pytest
from pydantic import ValidationError

from codegenie.core.case import TestsCheck
from tests.grading.guard_support import FIXED, run


def test_a_checks_variables_are_literal_and_reach_no_other_check():
    first = {"kind": "command", "command": 'echo "$MODE"', "env": {"MODE": "$HOME `a`"}}
    assert run({}, first).stdout == "$HOME `a`\n"
    assert run({}, first, {"kind": "command", "command": 'echo "$MODE"'}).stdout == "\n"


def test_a_checks_search_path_holds_under_the_guard():
    answer = {"app.py": None, "src/app.py": FIXED}
    assert run(answer, runner="pytest", env={"PYTHONPATH": "src"}).passed
    assert not run(answer, runner="pytest").passed


def test_a_runner_is_one_of_a_list_in_any_letter_case():
    fields = {"name": "a", "kind": "tests", "command": "true"}
    assert TestsCheck(**fields, runner="JUnit").runner == "junit"
    with pytest.raises(ValidationError, match="pytest"):
        TestsCheck(**fields, runner="nose")
