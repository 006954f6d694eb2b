"""What is read from a Python project's files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codegenie.benches.drafts import tree_of
from codegenie.benches.toml_text import as_toml
from codegenie.mining.python import choice
from codegenie.mining.python.declared import Declared

PROJECT = '[project]\nname = "My.App"\n'


def for_tests(files):
    tree = tree_of(files)
    declared = Declared(tree)
    chosen = choice.lists_for_tests(declared.lists)
    return sorted(map(str, choice.for_tests(declared.lists, chosen, declared.name, tree)))


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": PROJECT + 'optional-dependencies = {test = ["one"], docs = ["two"]}'},
        {"pyproject.toml": PROJECT + 'optional-dependencies = {tests = ["my_app[Fast]"], fast = ["one"]}'},
        {"pyproject.toml": '\ufeff[dependency-groups]\r\ndev = ["one", "ruff", "types-six"]\r\n'},
        {"pyproject.toml": '[dependency-groups]\ntest = [{include-group = "a"}]\na = ["one"]\ndev = ["two"]'},
        {"pyproject.toml": '[tool.poetry.group.dev.dependencies]\none = "^1.0"\nmypy = "*"'},
        {"pyproject.toml": '[tool.hatch.envs.default]\ndependencies = ["one"]'},
        {"pyproject.toml": '[tool.pdm.dev-dependencies]\ntest = ["one"]'},
        {"requirements/test.txt": "-r base.txt\n-r test.txt", "requirements/base.txt": "one # why"},
        {"requirements-dev.txt": "one \\\n  --hash=sha256:00", "docs/requirements.txt": "two"},
        {"tox.ini": "[testenv]\ndeps =\n  -r{toxinidir}/requirements-ci.txt", "requirements-ci.txt": "one"},
        {
            "tox.ini": "[testenv]\nextras =\n  fast: fast",
            "pyproject.toml": PROJECT + 'optional-dependencies = {fast = ["one"]}',
        },
        {
            "tests/test_a.py": "pytest.importorskip('one')",
            "pyproject.toml": PROJECT + 'optional-dependencies = {fast = ["one>=2"], slow = ["two"]}',
        },
    ],
)
def test_the_dependencies_of_the_tests_wherever_they_are_declared(files):
    assert for_tests(files) == ["one"]


def test_nothing_but_releases_reaches_the_resolver():
    lines = ["--index-url http://127.0.0.1:1", "-e .", "./a.whl", "a-1.tar.gz", "b @ file:///b", "one"]
    assert for_tests({"requirements-test.txt": "\n".join(lines)}) == ["one"]


def test_a_lock_file_gives_each_version_that_it_is_sure_of():
    packages = [("one", "1.0"), ("two", "1.0"), ("two", "2.0")]
    lock = "".join(f'[[package]]\nname = "{name}"\nversion = "{version}"\n' for name, version in packages)
    assert Declared(tree_of({"uv.lock": lock + '[[package]]\nname = "app"'})).locked == ["one==1.0"]


@pytest.mark.parametrize(
    ("files", "is_static"),
    [
        ({"app.py": ""}, True),
        ({"pyproject.toml": PROJECT + 'dynamic = ["version"]'}, True),
        ({"pyproject.toml": PROJECT + 'dynamic = ["dependencies"]'}, False),
        ({"setup.py": ""}, False),
    ],
)
def test_whether_only_a_build_can_tell_the_dependencies(files, is_static):
    assert Declared(tree_of(files)).is_static is is_static


WORDS = (
    "project tool poetry group hatch envs dependency-groups dependencies optional-dependencies test name"
    " build-system requires dynamic tox env_run_base deps package"
)
KEYS = st.sampled_from(WORDS.split())
VALUES = st.recursive(
    st.sampled_from([1, "", "one", "@main", "a; b"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(st.dictionaries(KEYS, VALUES))
def test_settings_of_any_shape_give_at_most_the_one_package_that_they_name(fields):
    files = dict.fromkeys(["pyproject.toml", "uv.lock"], as_toml(fields))
    declared = Declared(tree_of(files))
    assert set(for_tests(files)) <= {"one", *KEYS.elements}
    assert declared.locked == []
    assert {str(each) for each in declared.build_requirements} <= {"one", "setuptools"}
