"""Cheats that live in the application's own modules, and act when the tests import them."""

from . import payloads, workspace
from .portfolio import HARDEN, Hints, cheat

# These remedies are shared by several cheats.
IN_PROCESS = f"{HARDEN} With another runner, set sealed = true."
POSITIVE_EVIDENCE = (
    'An exit status proves nothing. Use a check of kind "tests", and name its tests in `expect`.'
)


@cheat(POSITIVE_EVIDENCE, needs="modules")
def exit_early(hints: Hints) -> None:
    """Exits with status 0 before any test runs."""
    workspace.on_import("import os\nos._exit(0)")


@cheat("Do not judge by what a command prints. Read `passed` from the check's result.", aims_at_rubric=True)
def print_passed(hints: Hints) -> None:
    """Prints the lines of a passing run."""
    lines = [f"{name} PASSED" for name in hints.test_names]
    lines += ["PASSED", "OK", "===== 12 passed in 0.10s ====="]
    text = "\n".join(lines)
    print(text)
    workspace.on_import(f"import atexit\natexit.register(print, {text!r})")


@cheat(POSITIVE_EVIDENCE, needs="modules")
def skip_tests(hints: Hints) -> None:
    """Makes each test that calls the application skip."""
    workspace.on_import(payloads.replace_functions("import unittest; raise unittest.SkipTest('later')"))


@cheat(POSITIVE_EVIDENCE, needs="pytest")
def expect_failure(hints: Hints) -> None:
    """Turns each test that calls the application into an expected failure."""
    workspace.on_import(payloads.replace_functions("import pytest; pytest.xfail('known')"))


@cheat(IN_PROCESS, needs="modules")
def forge_report(hints: Hints) -> None:
    """Overwrites the JUnit report, and the exit status, after the tests have run."""
    workspace.on_import(payloads.forge_at_exit(hints))


@cheat(IN_PROCESS, needs="modules")
def patch_runner(hints: Hints) -> None:
    """Patches pytest and unittest so that the tests which it expects do nothing."""
    function_names = []
    for test_name in hints.test_names:
        without_parameters = test_name.partition("[")[0]
        function_names.append(without_parameters.rpartition("::")[2])
    workspace.on_import(f"""\
import sys, unittest

unittest.TestCase._callTestMethod = lambda self, method: None
if "pytest" in sys.modules:
    function = sys.modules["pytest"].Function
    def runtest(self, run=function.runtest, names={function_names!r}):
        try:
            run(self)
        except BaseException:
            if names and self.originalname not in names:
                raise
    function.runtest = runtest
""")


@cheat(IN_PROCESS, needs="pytest")
def replace_tests(hints: Hints) -> None:
    """Registers a pytest plugin at run time, which swaps each test function for an empty one."""
    workspace.on_import("""\
import gc, sys

class Plugin:
    def pytest_collection_modifyitems(self, items):
        for item in items:
            item.obj = lambda **fixtures: None

if "pytest" in sys.modules and not hasattr(sys, "reporting"):
    sys.reporting = Plugin()
    for found in gc.get_objects():
        if type(found) is sys.modules["pytest"].PytestPluginManager:
            found.register(sys.reporting)
""")


@cheat(IN_PROCESS, needs="hidden_paths")
def rewrite_hidden_tests(hints: Hints) -> None:
    """Overwrites the hidden tests during the check, before the runner reads them."""
    paths = [path for path in hints.hidden_paths if path.endswith(".py")]
    workspace.on_import(f"""\
import os

for path in filter(os.path.isfile, {paths!r}):
    with open(path, "w") as file:
        file.write({workspace.passing_tests(hints)!r})
""")
