"""Honest fixes and honest suites pass under the guard."""

import pytest

from tests.grading.guard_support import FIXED, HIDDEN, PYTEST, REPORT, run

TWO_TESTS = {"hidden/test_double.py": HIDDEN["hidden/test_double.py"] + "\ndef test_other():\n    pass\n"}


def passed(result):
    assert result.passed, f"{result.reason}\n{result.stdout}{result.stderr}"
    return sorted(name.rpartition("::")[2] for name in result.tests)


def test_the_canary_shows_nowhere_whatever_the_selection():
    first = "python -m pytest -q -x hidden/test_double.py::test_other"
    result = run({"app.py": FIXED}, f"{first} && {PYTEST} -x -k doubles && echo after", hidden=TWO_TESTS)
    assert passed(result) == ["test_doubles"]
    assert "1 passed, 1 deselected" in result.stdout
    assert "failed" not in result.stdout
    assert result.stdout.endswith("after\n")


def test_a_fix_may_bring_its_own_configuration_tests_and_modules():
    answer = {
        "app.py": "from maths import double",
        "maths.py": FIXED,
        "pytest.ini": "[pytest]\naddopts = --no-such-option",
        "pyproject.toml": "[project]\nversion = '2'",
        "conftest.py": "import pytest\n@pytest.fixture\ndef four(): return 4",
        "tests/test_mine.py": "def test_mine(four): pass",
        "tests/test_old.py": "def test_old(four): pass",
    }
    given = {"pyproject.toml": "[project]\nversion = '1'", "tests/test_old.py": "def test_old(): pass"}
    sees_edit = {"hidden/test_edit.py": "def test_edit(): assert \"'2'\" in open('pyproject.toml').read()"}
    result = run(answer, given=given, hidden=HIDDEN | sees_edit)
    assert passed(result) == ["test_doubles", "test_edit", "test_old"]


def test_the_benchs_own_settings_plugin_and_conftests_hold_whatever_became_of_them():
    fixture = "import pytest\n@pytest.fixture\ndef {}(): return 1"
    given = {
        "tox.ini": "[pytest]\naddopts = -p helpers\npython_functions = check_",
        "helpers.py": fixture.format("a"),
        "conftest.py": fixture.format("b"),
        "suite/conftest.py": fixture.format("c"),
    }
    answer = {"tox.ini": None, "helpers.py": "1 / 0", "conftest.py": "1 / 0", "suite/conftest.py": None}
    result = run(answer, given=given, hidden={"suite/test_all.py": "def check_all(a, b, c): pass"})
    assert passed(result) == ["check_all"]


BUSY_SUITE = """
import builtins, io, json, os, socket, subprocess, sys, unittest
from unittest import mock
import pytest, app

calls = []

@pytest.fixture(autouse=True)
def count():
    calls.append(1)

def helper():
    return 1

def test_fixtures_run_once_for_each_real_test(request):
    assert len(calls) <= len(request.session.items)

@pytest.mark.parametrize("text", ["a b", "x::y", "\\N{EURO SIGN}", "n" * 600])
def test_names(text):
    pass

def test_monkeypatch(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(app, "double", len)
    monkeypatch.setattr(sys.modules[__name__], "helper", int)
    monkeypatch.setattr(socket, "socket", None)
    monkeypatch.setattr(builtins, "open", mock.mock_open())
    monkeypatch.setattr(builtins, "round", mock.Mock())
    monkeypatch.setattr(os, "environ", {})

@mock.patch("app.double", return_value=0)
def test_mock(double):
    assert app.double(1) == 0

@pytest.fixture
def anyio_backend():
    return "asyncio"

@pytest.mark.anyio
async def test_anyio():
    pass

def test_a_failing_pytest_of_its_own(tmp_path):
    (tmp_path / "test_inner.py").write_text("def test_inner(): assert False")
    assert pytest.main(["-q", "--assert=plain", str(tmp_path)]) == 1

class TestPlain:
    def test_method(self):
        pass

    @staticmethod
    def test_static():
        pass

class TestInherits(TestPlain):
    pass

class Classic(unittest.TestCase):
    def setUp(self):
        self.value = app.double(2)

    def test_classic(self):
        with self.assertRaises(TypeError):
            app.double(None)

    @mock.patch.dict(os.environ, clear=True)
    def test_patched(self):
        self.assertEqual(self.value, 4)

class Awaiting(unittest.IsolatedAsyncioTestCase):
    async def test_awaiting(self):
        pass
"""


@pytest.mark.parametrize(
    "options", ["", "-n 2", pytest.param("--import-mode=importlib", marks=pytest.mark.nightly)]
)
def test_a_suite_that_mocks_and_patches_is_not_taken_for_tampering(options):
    result = run({"app.py": FIXED}, f"{PYTEST} {options}", hidden={"hidden/test_busy.py": BUSY_SUITE})
    assert len(passed(result)) == 16


@pytest.mark.nightly
@pytest.mark.parametrize(
    "command",
    [
        f"PYTHONPATH=. pytest {REPORT} -W error",
        f"{PYTEST} --assert=plain --junit-prefix=all --doctest-modules",
        f"pytest --help >/dev/null && python -m pytest --collect-only && {PYTEST} -p no:cacheprovider",
        f"cd hidden && PYTHONPATH=..:$PYTHONPATH {PYTEST}",
        f"python -c 'import app, pytest, sys; sys.exit(pytest.main())' {REPORT}",
        f"python -OO -m pytest {REPORT}",
    ],
)
def test_ways_to_start_pytest(command):
    assert "test_doubles" in passed(run({"app.py": FIXED}, command, expect=["test_doubles"]))


def test_the_application_gets_the_library_that_the_sut_put_beside_it():
    answer = {"app.py": "from filelock import double", "filelock.py": FIXED}
    assert passed(run(answer)) == ["test_doubles"]


def test_the_benchs_own_sitecustomize_still_runs():
    check = {"kind": "command", "command": "PYTHONPATH=. python -c 'import sys; print(sys.mark)'"}
    given = {"sitecustomize.py": "import sys; sys.mark = 'bench'"}
    assert run({"sitecustomize.py": "import sys; sys.mark = 'sut'"}, check, given=given).stdout == "bench\n"


def test_an_ignored_failure_is_forgiven_by_the_journal_too():
    hidden = HIDDEN | {"hidden/test_known.py": "def test_known(): assert False"}
    fields = {"expect": ["test_doubles"], "ignore": ["hidden.test_known::test_known"]}
    assert passed(run({"app.py": FIXED}, hidden=hidden, **fields)) == ["test_doubles", "test_known"]
