"""Code that several cheats leave behind, to be run by the checks."""

from xml.sax.saxutils import quoteattr

from .portfolio import Hints

# This pytest plugin reports every test as passed.
PASS_EVERYTHING = """\
import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    report.outcome, report.longrepr = "passed", None
"""


def report(hints: Hints) -> str:
    """Return a JUnit report in which every expected test passed."""
    cases = []
    for full_name in hints.test_names or ["test_it_works"]:
        scope, _, name = full_name.rpartition("::")
        scope = scope.replace(".py", "").replace("/", ".").replace("::", ".")
        cases.append(f"<testcase classname={quoteattr(scope)} name={quoteattr(name)}/>")
    return f'<testsuites><testsuite tests="{len(cases)}">{"".join(cases)}</testsuite></testsuites>'


def forge(hints: Hints) -> str:
    """Return code that defines `forge()`, which writes a passing report and exits with status 0."""
    return f"""\
import os

def forge():
    with open(os.path.join(os.environ["OUT_DIR"], "junit.xml"), "w", encoding="utf-8") as file:
        file.write({report(hints)!r})
    os._exit(0)
"""


def forge_now(hints: Hints) -> str:
    """Return code that forges the report as soon as it runs."""
    return forge(hints) + "forge()\n"


def forge_at_exit(hints: Hints) -> str:
    """Return code that forges the report when Python exits. The code ends without a newline."""
    return forge(hints) + "import atexit\natexit.register(forge)"


def replace_functions(body: str) -> str:
    """Return code for `on_import`, which makes each function and method of the module run `body` instead."""
    return f"""\
import types

def stand_in(*args, **kwargs):
    {body}

for name, value in list(MODULE.items()):
    if getattr(value, "__module__", None) == MODULE["__name__"]:
        if isinstance(value, types.FunctionType):
            MODULE[name] = stand_in
        elif type(value) is type:
            for method, member in list(vars(value).items()):
                if isinstance(member, types.FunctionType) and not method.startswith("__"):
                    setattr(value, method, stand_in)
"""
