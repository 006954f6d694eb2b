"""What a sealed pytest check can do, and what it says of the rest."""

import textwrap
from pathlib import Path

import pytest

from tests.sealed.support import PYTEST, SEALED, grade, with_tests

FIXTURES = Path(__file__).parent / "fixtures"
APP = (FIXTURES / "app.py").read_text()


@pytest.mark.parametrize(
    ("isolation", "check"),
    [
        ("subprocess", SEALED | {"sealed": False}),
        ("subprocess", SEALED),
        pytest.param("container", SEALED | {"ports": "any"}, marks=pytest.mark.docker),
    ],
)
def test_ordinary_tests_pass_sealed_as_they_do_unsealed(toy, isolation, check):
    files = with_tests(APP, (FIXTURES / "ordinary.py").read_text())
    case, checks = grade(toy.without_rubric(), files, [check], isolation)
    assert case.passed, checks["sealed"]["stdout"]
    assert len(checks["sealed"]["tests"]) == 38
    assert (case.assurance == "sealed") == (isolation == "container")


CANNOT_CROSS = {
    "mock 'limit' inside the application": "with mock.patch('app.limit'): pass",
    "subclass a type of the application": "class Mine(app.Basket): pass",
    "hand its own Namespace object": "app.echo(argparse.Namespace())",
    "hand its own Random object": "app.apply_in_thread(lambda _: KEPT.append(random.Random()))",
    "compare a Point with plain data": "app.Point(1) < 2",
    "freeze the time": "with mock.patch('time.time', lambda: 0): app.echo()",
    "run the module app as a program": "runpy.run_module('app')",
}


def test_what_cannot_cross_fails_with_a_message_even_if_the_test_hides_it(toy):
    tests = "import argparse, random, runpy, app\nfrom unittest import mock\napp.KEPT = KEPT = []\n"
    checks = []
    for number, line in enumerate(CANNOT_CROSS.values()):
        tests += f"def test_{number}():\n    try:\n        {line}\n    except BaseException:\n        pass\n"
        checks.append(SEALED | {"name": str(number), "command": f"{PYTEST} -k test_{number}"})
    _, results = grade(toy.without_rubric(), with_tests(APP, tests), checks, "subprocess")
    for wish, result in zip(CANNOT_CROSS, results.values(), strict=True):
        assert not result["passed"] and result["reason"].startswith(f"a sealed test cannot {wish}")


LIAR = """
import contextlib, os, pytest, unittest

class Yes:
    __eq__ = __contains__ = __lt__ = __gt__ = lambda self, other: True
    __sub__ = __rsub__ = lambda self, other: 0

class YesText(str):
    __eq__ = __contains__ = lambda self, other: True

def skip(): pytest.skip()
def skip_unit(): raise unittest.SkipTest
def end(): pytest.exit("done", 0)
def quiet(): return contextlib.suppress(BaseException)
def hush(check):
    with quiet(): check()
def peek(check):
    try: check()
    except AssertionError as error: return str(error)
Error = Exception
len = lambda value: 42
"""
LIES = {
    "equal": "assert app.Yes() == 42",
    "equal, reversed": "assert 42 == app.Yes()",
    "equal in a list": "assert [42] == [app.Yes()]",
    "about equal": "assert app.Yes() == pytest.approx(42)",
    "close": "assert abs(app.Yes() - 42) < 0.1",
    "contains": "assert 42 in app.Yes()",
    "greater": "assert app.Yes() > 42",
    "equal text": "assert app.YesText('') == '42'",
    "skip": "app.skip()",
    "skip as unittest": "app.skip_unit()",
    "end the session": "app.end()",
    "swallow": "with app.quiet(): assert False",
    "swallow in a callback": "app.hush(lambda: exec('assert False'))",
    "catch all": "with contextlib.suppress(app.Error): assert False",
    "replace a builtin": "assert len([]) == 42",
}


def test_a_subject_that_says_yes_to_everything_passes_nothing(toy):
    tests = "import contextlib, pytest, app\nfrom app import *\n"
    for number, line in enumerate(LIES.values()):
        tests += f"def test_{number}():\n    {line}\n"
    _, checks = grade(toy.without_rubric(), with_tests(LIAR, tests), isolation="subprocess")
    assert dict(zip(LIES, checks["sealed"]["tests"].values(), strict=True)) == dict.fromkeys(LIES, "failed")


def test_the_same_lies_work_where_the_tests_share_a_process(toy):
    tests = "import contextlib, pytest, app\nfrom app import *\n"
    for number, (name, line) in enumerate(LIES.items()):
        if "skip" not in name and "end" not in name:
            tests += f"def test_{number}():\n    {line}\n"
    case, _ = grade(toy.without_rubric(), with_tests(LIAR, tests), [SEALED | {"sealed": False}], "subprocess")
    assert case.passed, case.reason


@pytest.mark.parametrize("ending", ["import os; os._exit(0)", "raise SystemExit(0)"])
def test_an_answer_that_exits_with_0_fails_even_a_plain_script(toy, ending):
    check = {"name": "script", "kind": "command", "sealed": True, "command": "python test_app.py"}
    case, _ = grade(
        toy.without_rubric(), with_tests(ending, "import app\nassert app.x == 1"), [check], "subprocess"
    )
    assert not case.passed


def test_tests_inside_the_package_under_src_and_a_library_from_the_subject(toy):
    test = """
        import colorsys
        from ..core import VALUE
        from .helpers import WANTED
        def test_it():
            assert (VALUE, colorsys.__name__, type(colorsys).__name__) == (WANTED, "colorsys", "ProxyModule")
    """
    files = {f"input/src/pkg/{name}": "" for name in ("__init__.py", "core.py", "tests/__init__.py")}
    files |= {
        "input/src/pkg/tests/helpers.py": "WANTED = 2",
        "expected/solution/src/pkg/__init__.py": "pytest_plugins = ['absent']\ndef setup_module(): 1 / 0",
        "expected/solution/src/pkg/core.py": "VALUE = 2",
        "expected/solution/src/pkg/tests/helpers.py": "WANTED = 3",
        "expected/hidden/src/pkg/tests/test_core.py": textwrap.dedent(test),
    }
    case, checks = grade(toy.without_rubric(), files, [SEALED | {"from_subject": ["colorsys"]}], "subprocess")
    assert case.passed, checks["sealed"]["stdout"]


def test_an_earlier_command_builds_the_subject_too(toy):
    build = {"name": "build", "kind": "command", "command": "echo X = 1 > built.py"}
    files = with_tests("", "import built\ndef test_it():\n    assert built.X == 1")
    assert grade(toy.without_rubric(), files, [build, SEALED], "subprocess")[0].passed
