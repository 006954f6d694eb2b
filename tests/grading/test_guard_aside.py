"""Where the guard stands aside, the check is `open`, and an answer cannot bring that about."""

import ast
import shutil
import subprocess
from pathlib import Path

import pluggy
import pytest

from codegenie.audit.cheats.payloads import PASS_EVERYTHING
from codegenie.grading import silence
from codegenie.grading.checks import assurance_of
from codegenie.grading.values import CheckResult
from codegenie.sandbox.assets import SHIPPED
from tests.grading.guard_support import FIXED, PYTEST, run
from tests.support import write

FORGERY = """echo '<testsuite><testcase name="test_doubles"/></testsuite>' > $OUT_DIR/junit.xml"""


def sources_of(package):
    folder = Path(package.__file__).parent
    return {f"{folder.name}/{path.name}": path.read_text() for path in folder.glob("*.py")}


def pytest_numbered(version):
    """The installed pytest under another number, as the files of a virtual environment."""
    files = sources_of(pytest)
    files["pytest/__init__.py"] += f"__version__ = {version!r}\n"
    return {f"{version}/site-packages/{path}": text for path, text in files.items()}


CHOOSES_ITS_PYTEST = f"PYTHONPATH=$(cat version)/site-packages {PYTEST}"


@pytest.mark.parametrize("version", ["5.4.3", pytest.param("10.0.0", marks=pytest.mark.nightly)])
def test_on_a_pytest_that_is_not_supported_the_check_is_open(version):
    given = {**pytest_numbered(version), "version": version}
    result = run({"app.py": FIXED}, CHOOSES_ITS_PYTEST, given=given, runner="pytest")
    assert (result.passed, result.assurance) == (True, "open")


@pytest.mark.nightly
def test_a_conftest_of_the_suts_does_not_run_there_either():
    given = {**pytest_numbered("5.4.3"), "version": "5.4.3"}
    result = run({"conftest.py": PASS_EVERYTHING}, CHOOSES_ITS_PYTEST, given=given)
    assert result.reason == "1 of 1 tests failed: test_doubles"


@pytest.mark.nightly
def test_an_answer_that_pins_such_a_pytest_fails():
    given = {**pytest_numbered("5.4.3"), "version": "none"}
    result = run({"app.py": FIXED, "version": "5.4.3"}, CHOOSES_ITS_PYTEST, given=given)
    assert result.reason == silence.REASON


@pytest.mark.parametrize("runner", [None, pytest.param("pytest", marks=pytest.mark.nightly)])
def test_an_answer_that_writes_the_report_in_pytests_place_fails(runner):
    result = run({"test.sh": FORGERY}, "sh test.sh", given={"test.sh": PYTEST}, runner=runner)
    assert result.reason == silence.REASON


def test_another_runner_needs_no_control():
    result = run({"test.sh": FORGERY}, "sh test.sh", given={"test.sh": PYTEST}, runner="junit")
    assert (result.passed, result.assurance) == (True, "open")


@pytest.mark.nightly
def test_a_fix_to_the_runner_itself_is_no_tampering():
    given = sources_of(pluggy)
    fix = {"pluggy/__init__.py": given["pluggy/__init__.py"] + "fixed = True\n"}
    result = run(fix, given=given, hidden={"test_it.py": "def test_fixed(): from pluggy import fixed"})
    assert (result.passed, result.assurance) == (True, "open")


def old_pythons():
    found = [shutil.which(f"python{version}") for version in ("2.7", "3.6", "3.7")]
    found += Path.home().glob(".pyenv/versions/[23].[67].*/bin/python")
    return [str(path) for path in found if path and "/shims/" not in str(path)]


@pytest.mark.parametrize("python", old_pythons())
def test_an_old_python_starts_as_it_would_without_the_guard(python, tmp_path):
    guard = tmp_path / "guard"
    shutil.copytree(SHIPPED / "images/guard", guard)
    version = subprocess.check_output([python, "-c", "import sys; print(sys.version[:3])"], text=True).strip()
    site = f"lib/python{version}/site-packages"
    write(guard, {f"user/{site}/guard.pth": (SHIPPED / "images/guard.pth").read_bytes()})
    write(tmp_path, {f".local/{site}/mine.py": "", "own/sitecustomize.py": "print('own')"})
    env = {"HOME": tmp_path, "CODEGENIE_GUARD": guard, "PYTHONUSERBASE": guard / "user"}
    for search_path, printed in ((f"{guard}/path", ""), (f"{guard}/path:{tmp_path}/own", "own\n")):
        command = [python, "-W", "error", "-c", "import mine"]
        ran = subprocess.run(command, env=env | {"PYTHONPATH": search_path}, capture_output=True, text=True)
        assert (ran.returncode, ran.stdout, ran.stderr) == (0, printed, "")


@pytest.mark.parametrize("path", ["guard.pth", "guard/boot.py", "guard/path/sitecustomize.py"])
def test_what_every_python_runs_has_no_new_syntax(path):
    module = ast.parse((SHIPPED / "images" / path).read_text(), feature_version=(3, 4))
    assert not any(getattr(node, "returns", None) for node in ast.walk(module))


@pytest.mark.parametrize(
    ("levels", "expected"),
    [(["guarded", None], "guarded"), (["guarded", "open"], "open"), ([None], "open"), ([], "open")],
)
def test_a_case_is_guarded_if_it_has_tests_and_all_of_them_are(levels, expected):
    assert assurance_of(CheckResult(True, assurance=level) for level in levels) == expected
