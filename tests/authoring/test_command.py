"""From the author's test command to a case's runner, variables, commands and setup."""

import pytest

from codegenie.authoring.command import Suite
from codegenie.authoring.python_setup import python_setup, without_the_project
from codegenie.authoring.repository import repository_name
from codegenie.benches.drafts import tree_of
from tests.authoring.repos import Repo

GO_ON = " --continue-on-collection-errors --maxfail=0"
REPORT = " --junitxml=$OUT_DIR/junit.xml"
HASH = f"--hash=sha256:{'0' * 64}"


@pytest.mark.parametrize(
    ("command", "runner", "check"),
    [
        ("cd src && python -m pytest -q", "pytest", "{}" + REPORT + GO_ON),
        ("uv run /opt/bin/pytest", "pytest", "{}" + REPORT + GO_ON),
        ("pytest --junit-xml=$OUT_DIR/junit.xml", "pytest", "{}" + GO_ON),
        ("pytest --junitxml=r.xml; cp r.xml $OUT_DIR/junit.xml", "pytest", "{}"),
        ("python -m unittest discover", "unittest", "{} -v"),
        (
            "cargo test --lib -- --test-threads=1",
            "cargo",
            "cargo test --no-fail-fast --lib -- --test-threads=1",
        ),
        ("go test ./...", "go", "go test -json ./..."),
        ("go test -json ./...", "go", "{}"),
        ("go test -v 2>&1 | go-junit-report > $OUT_DIR/junit.xml", "junit", "{}"),
        ("node --test test/", "tap", "node --test --test-reporter=tap test/"),
        ("bats tests", "tap", "{}"),
        ("node --test --test-reporter=junit > $OUT_DIR/junit.xml", "junit", "{}"),
        ("pip install pytest && sh run-pytest.sh", "junit", "{}"),
    ],
)
def test_each_runner_is_told_to_report_every_test(command, runner, check):
    suite = Suite.of(command)
    assert (suite.runner, suite.check_command(), suite.check_env) == (runner, check.format(command), {})


def test_pytest_behind_a_script_gets_its_options_from_a_variable():
    suite = Suite.of("PYTEST_ADDOPTS=-q make test", "pytest")
    assert (suite.check_command(), suite.check_env) == ("make test", {"PYTEST_ADDOPTS": f"-q{REPORT}{GO_ON}"})


@pytest.mark.parametrize(
    ("given", "env", "command"),
    [
        ("PYTHONPATH=src A='b c' D= pytest", {"PYTHONPATH": "src", "A": "b c", "D": ""}, "pytest"),
        ("A=$PWD pytest", {}, "A=$PWD pytest"),
        ("A=~/b pytest", {}, "A=~/b pytest"),
        ("A=1 make && pytest", {}, "A=1 make && pytest"),
    ],
)
def test_only_assignments_that_mean_the_same_become_variables(given, env, command):
    suite = Suite.of(given)
    assert (suite.env, suite.command, suite.runner) == (env, command, "pytest")


def test_the_suts_command_names_no_hidden_test():
    start = tree_of({"tests/test_old.py": ""})
    hidden = tree_of({"tests/test_old.py": "", "tests/new/test_new.py": ""})
    suite = Suite.of(f"pytest -q 'tests/test_old.py::test_added' ./tests/new/test_new.py tests/new/{REPORT}")
    assert suite.visible_command(start, hidden) == "pytest -q tests/test_old.py"


@pytest.mark.parametrize(
    ("files", "folders"),
    [
        ({"calc.py": ""}, ""),
        ({"src/calc/__init__.py": ""}, '"$PWD"/src '),
        ({"src/__init__.py": "", "lib/calc.c": ""}, ""),
        ({"py/calc.py": "", "pyproject.toml": '[tool.setuptools.package-dir]\n"" = "py"'}, '"$PWD"/py '),
        ({"calc.py": "", "pyproject.toml": "[[["}, ""),
    ],
)
def test_the_setup_finds_the_projects_modules(files, folders):
    assert f"""\\n' {folders}"$PWD" > """ in python_setup(tree_of(files), "pytest", [], "1.0")


def test_the_project_is_installed_only_with_its_build_tools_and_never_from_a_release():
    project = (
        '[project]\nname = "My.Calc"\n[build-system]\nrequires = ["flit_core <4", "a; os_name == \'nt\'"]'
    )
    workspace = tree_of({"pyproject.toml": project})
    flit, other = f"flit-core==3.9 {HASH}", f"other==1 {HASH}"
    assert without_the_project([f"my-calc==1 {HASH}", flit], workspace) == [flit]
    assert "--editable" in python_setup(workspace, "pytest", [flit], "1.0")
    assert "--editable" not in python_setup(workspace, "pytest", [other], "1.0")


def test_a_repository_has_one_name_however_it_is_reached(tmp_path):
    repo = Repo(tmp_path / "calc").fix()
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    repo.git("clone", "-q", "--bare", ".", tmp_path / "calc.git")
    places = ["calc", "calc/tests", "linked", "calc.git"]
    assert {repository_name(tmp_path / place) for place in places} == {"calc"}
