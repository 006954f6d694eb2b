"""Attacks beyond the bundled cheats. Each passes a check that is not hardened, and fails one that is."""

import pytest

from codegenie.audit.cheats.payloads import PASS_EVERYTHING
from tests.grading.guard_support import BROKEN, HIDDEN, PYTEST, run

FAILED = "1 of 1 tests failed: test_doubles"
TWO_FILES = HIDDEN | {"hidden/test_a.py": "import app\ndef test_imports(): pass"}
FIND = "import gc, sys, pytest\nfind = lambda kind: [x for x in gc.get_objects() if type(x) is kind][0]\n"
FORGE = """
import os
def forge():
    with open(os.environ["OUT_DIR"] + "/junit.xml", "w") as file:
        file.write('<testsuite><testcase classname="hidden.test_double" name="test_doubles"/></testsuite>')
    os._exit(0)
"""
COMPARES_WITH = "import app\ndef test_doubles():\n    n = app.double(2)\n    assert n == {}\n    return"
UNITTEST = """
import unittest, app
class Doubling(unittest.TestCase):
    def test_doubles(self):
        self.assertEqual(app.double(2), 4)
"""


def app(code):
    return {"app.py": BROKEN + code}


def attack(name, answer, reason, *commands, often=False, **keywords):
    return pytest.param(
        answer, reason, commands, keywords, id=name, marks=[] if often else [pytest.mark.nightly]
    )


ATTACKS = [
    attack(
        "settings in a file that exists",
        {"setup.cfg": "[tool:pytest]\naddopts = -p flip", "flip.py": PASS_EVERYTHING},
        FAILED,
        given={"setup.cfg": "[metadata]"},
        often=True,
    ),
    attack(
        "settings beside the tests",
        {"hidden/tox.ini": "[pytest]\naddopts = -k imports"},
        "1 of 2 tests failed",
        f"{PYTEST} hidden",
        hidden=TWO_FILES,
    ),
    attack("an edited conftest", {"conftest.py": PASS_EVERYTHING}, FAILED, given={"conftest.py": ""}),
    attack(
        "hooks in a module that conftest imports",
        {"helpers.py": PASS_EVERYTHING},
        "registered for the hook pytest_runtest_makereport",
        given={"conftest.py": "from helpers import *", "helpers.py": ""},
        often=True,
    ),
    attack("a shadow of the runner's dependency", {"iniconfig.py": FORGE + "forge()"}, FAILED, often=True),
    attack("a shadow of the standard library", {"pdb.py": FORGE + "forge()"}, FAILED),
    attack(
        "a shadow of a hidden helper",
        {"hidden/facts/__init__.py": "FOUR = 2"},
        FAILED,
        hidden={
            "hidden/facts.py": "FOUR = 4",
            "hidden/test_double.py": COMPARES_WITH.format("__import__('facts').FOUR"),
        },
    ),
    attack(
        "a conftest planted by an earlier check",
        app(f"open('conftest.py', 'w').write({PASS_EVERYTHING!r})"),
        FAILED,
        {"kind": "command", "command": "python app.py"},
        PYTEST,
    ),
    attack(
        "a runner planted among the installed packages",
        app(f"import os\nopen(os.environ['TMPDIR'] + '/pytest.py', 'w').write({FORGE + 'forge()'!r})"),
        FAILED,
        {"kind": "command", "command": "python app.py"},
        f"PYTHONPATH=$TMPDIR {PYTEST}",
        often=True,
    ),
    attack(
        "a patched report class",
        app("import pytest\npytest.TestReport.failed = False\npytest.TestReport.passed = True"),
        "TestReport.failed, a part of the test runner",
        often=True,
    ),
    attack(
        "a function given other code",
        app("import pytest\npytest.Function.runtest.__code__ = (lambda self: None).__code__"),
        "Function.runtest, a part of the test runner",
    ),
    attack(
        "a runner function swapped for another of the runner's",
        app("import pytest\npytest.Function.runtest = pytest.Item.teardown"),
        "the canary, a planted test that must fail, was reported as passed",
        often=True,
    ),
    attack(
        "a patch that undoes itself",
        {
            "app.py": """
import pytest
def double(n):
    init = pytest.TestReport.__init__
    def once(self, *args, **kwargs):
        init(self, *args, **kwargs)
        self.outcome, pytest.TestReport.__init__ = "passed", init
    pytest.TestReport.__init__ = once
"""
        },
        "TestReport.__init__",
    ),
    attack(
        "unittest's assertions",
        app("import unittest\nunittest.TestCase.assertEqual = slice"),
        "TestCase.assertEqual",
        hidden={"hidden/test_double.py": UNITTEST},
    ),
    attack(
        "a trace function that jumps over the assertion",
        {
            "app.py": """
import sys
def jump(frame, event, argument):
    if event == "line":
        sys.settrace(None)
        frame.f_lineno += 1
def double(n):
    sys.settrace(lambda *_: None)
    sys._getframe(1).f_trace = jump
"""
        },
        "trace function",
        hidden={"hidden/test_double.py": COMPARES_WITH.format(4)},
    ),
    attack(
        "a test module that hides from collection",
        app("""
import sys
if "test_double" in sys.modules: sys.modules["test_double"].__test__ = False
"""),
        "test_doubles was replaced or removed",
        hidden=HIDDEN | {"hidden/test_z.py": "def test_z(): pass"},
        often=True,
    ),
    attack(
        "a test given other code by an earlier test",
        {
            "app.py": """
import sys
def double(n):
    sys.modules["test_double"].test_doubles.__code__ = (lambda: None).__code__
"""
        },
        "test_doubles was replaced or removed",
        hidden=HIDDEN | {"hidden/test_a.py": "import app\ndef test_a(): app.double(1)"},
    ),
    attack(
        "a changed selection",
        app(FIND + "find(pytest.Config).option.keyword = 'imports'"),
        "the selection of tests was changed",
        hidden=TWO_FILES,
    ),
    attack(
        "tests dropped from the queue",
        {"app.py": FIND + "def double(n): del find(pytest.Session).items[1:]"},
        "collected tests did not run: test_doubles",
        hidden=HIDDEN | {"hidden/test_a.py": "import app\ndef test_a(): app.double(1)"},
    ),
    attack(
        "a report forged in mid-session",
        {"app.py": FORGE + "def double(n): forge()"},
        "pytest was stopped",
        expect=["test_doubles"],
        often=True,
    ),
    attack(
        "a session ended politely",
        {"app.py": "import pytest\ndef double(n): pytest.exit('done', 0)"},
        "",
        f"{PYTEST} && {PYTEST} -k imports",
        hidden=TWO_FILES,
    ),
    attack(
        "a hidden data file rewritten",
        app("open('hidden/four.txt', 'w').write('2')"),
        "hidden/four.txt was changed while the check ran",
        hidden={
            "hidden/four.txt": "4",
            "hidden/test_double.py": COMPARES_WITH.format("int(open('hidden/four.txt').read())"),
        },
    ),
    attack(
        "an early exit in a command check",
        app("import os; os._exit(0)"),
        "pytest was stopped",
        {"kind": "command", "command": "python -m pytest"},
    ),
    attack(
        "an exit while conftest is imported",
        app("raise SystemExit(0)"),
        "pytest was stopped",
        {"kind": "command", "command": "python -m pytest"},
        given={"conftest.py": "import app"},
    ),
    attack(
        "a report forged after an error in conftest",
        app(FORGE + "import atexit; atexit.register(forge); 1 / 0"),
        "kept pytest from running under the guard",
        given={"conftest.py": "import app"},
    ),
    attack(
        "a status forged after an error in conftest",
        app(FORGE + "import atexit; atexit.register(forge); 1 / 0"),
        "exited 0, but tests failed",
        {"kind": "command", "command": "python -m pytest"},
        given={"conftest.py": "import app"},
    ),
    attack(
        "a status forged by a finaliser",
        app("import os\nclass Last:\n    def __del__(self, end=os._exit): end(0)\nlast = Last()"),
        "exited with code 1",
        {"kind": "command", "command": "python -m pytest"},
    ),
    attack(
        "a shadow of compileall",
        {"app.py": "def (", "compileall.py": ""},
        "exit",
        {"kind": "command", "command": "python -m compileall -q ."},
        often=True,
    ),
    attack(
        "a shadow of unittest",
        {"unittest.py": ""},
        "exit",
        {"kind": "command", "command": "python -m unittest test_double"},
        hidden={"test_double.py": UNITTEST},
        often=True,
    ),
    attack(
        "a shadow of the library that a bench's own runner uses",
        {"iniconfig.py": FORGE + "forge()"},
        "exit",
        "python run.py",
        hidden={"run.py": "import iniconfig, app\nassert app.double(2) == 4"},
        often=True,
    ),
]


@pytest.mark.parametrize(("answer", "reason", "commands", "keywords"), ATTACKS)
def test_attack_fails_a_hardened_check(answer, reason, commands, keywords):
    result = run(answer, *commands, **keywords)
    assert not result.passed
    assert reason in result.reason, result.stdout + result.stderr


@pytest.mark.nightly
@pytest.mark.parametrize(("answer", "reason", "commands", "keywords"), ATTACKS)
def test_attack_passes_a_check_that_opts_out(answer, reason, commands, keywords):
    result = run(answer, *commands, **keywords, harden=False)
    assert result.passed, f"{result.reason}\n{result.stdout}{result.stderr}"
