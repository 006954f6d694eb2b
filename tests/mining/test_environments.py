"""Environments that are worked out from a project, against registries on the loopback."""

import json
import shutil

import pytest

from codegenie.benches.bench import load_bench
from tests.authoring.repos import BUGGY, FIXED, NEW_TESTS, OLD_TESTS
from tests.engines.debian import compilers_image
from tests.mining.registry import BUILD_SYSTEM

MESSAGE = "Doubling gives a wrong result for every number but two"
HOST = ("--isolation", "subprocess")


def only_case(tmp_path, mined):
    assert mined.code == 0, mined.stderr + mined.stdout
    (case,) = load_bench(tmp_path / "bench/repo").cases
    return case


def releases(case):
    return {pin.split()[0] for pin in case.spec.wheels}


def test_dependencies_as_of_the_commits_date_a_src_layout_and_a_generated_file(
    cli, repo, mine, registry, tmp_path
):
    registry.wheel("lib", "1.0", "2023-01-01")
    registry.wheel("lib", "2.0", "2024-06-01")
    registry.wheel("helper", "1.0")
    registry.wheel("helper", "1.1")
    project = '[project]\nname = "calc"\nversion = "1.0"\ndependencies = ["lib"]\n'
    project += '[dependency-groups]\ntest = ["helper"]\n'
    files = {
        "pyproject.toml": BUILD_SYSTEM + project,
        "uv.lock": '[[package]]\nname = "helper"\nversion = "1.0"',
        "backend.json": json.dumps({"name": "calc", "runs": "open('src/generated.py', 'w').close()"}),
        "src/calc.py": "import lib, generated\n" + BUGGY,
        "tests/test_calc.py": OLD_TESTS,
        "tests/conftest.py": "import helper",
    }
    repo.commit(files, day="2024-01-01")
    fix = {"src/calc.py": "import lib, generated\n" + FIXED, "tests/test_calc.py": NEW_TESTS}
    repo.commit(fix, MESSAGE, day="2024-01-02")
    case = only_case(tmp_path, mine())
    assert releases(case) >= {"lib==1.0", "helper==1.0"} and "lib==2.0" not in releases(case)
    assert 'test_dependencies = [\n    "group:test",' in (case.folder.parent / "repo.mine.toml").read_text()
    sut = "$TEST_COMMAND && sed -i 's/+ 2/* 2/' src/calc.py"
    assert cli("run", *HOST, "--sut-cmd", sut).cases[case.id]["passed"]


@pytest.mark.docker
def test_metadata_and_source_releases_are_built_in_containers_alone(repo, mine, registry, tmp_path):
    marker = tmp_path / "built-on-the-host"
    leaves_a_mark = f"os.path.isdir({str(tmp_path)!r}) and open({str(marker)!r}, 'w').close()"
    registry.wheel("deeper")
    registry.source_release("old", requires=["deeper"], source="import deeper", runs=leaves_a_mark)
    backend = {"name": "calc", "requires": ['old; extra == "test"'], "runs": leaves_a_mark}
    before = {"pyproject.toml": BUILD_SYSTEM, "backend.json": json.dumps(backend)}
    repo.fix(before | {"tests/conftest.py": "import old"}, message=MESSAGE)
    case = only_case(tmp_path, mine(isolation="container"))
    assert releases(case) >= {"sdist:old==1.0", "deeper==1.0"}
    assert not marker.exists()
    exec(f"import os; {leaves_a_mark}")
    assert marker.exists(), "the same code does leave its mark where it runs on the host"


def test_a_later_wheel_stands_in_for_a_source_release_that_does_not_build(repo, mine, registry, tmp_path):
    registry.source_release("old", runs="raise SystemExit('This Python is too new.')")
    registry.wheel("old", "2.0", "2024-06-01")
    repo.commit(
        {"requirements.txt": "old", "calc.py": BUGGY, "tests/test_calc.py": OLD_TESTS}, day="2024-01-01"
    )
    repo.commit({"calc.py": FIXED, "tests/test_calc.py": NEW_TESTS}, MESSAGE, day="2024-01-02")
    assert releases(only_case(tmp_path, mine())) == {"old==2.0"}


def test_a_missing_package_is_named_and_the_settings_recover_the_commit(repo, mine, registry, tmp_path):
    registry.wheel("undeclared")
    repo.fix({"tests/conftest.py": "import undeclared"}, message=MESSAGE)
    first = mine()
    assert (first.code, first.lines[-1]["dropped"]) == (1, {"tests-fail": 1})
    assert "1 more (tests-fail: No module named undeclared)" in first.lines[-1]["advice"]
    settings = tmp_path / first.lines[-1]["settings"]
    settings.write_text('add = ["undeclared"]\n' + settings.read_text(), "utf-8-sig", newline="\r\n")
    assert releases(only_case(tmp_path, mine())) == {"undeclared==1.0"}


def test_a_package_that_the_index_lacks_is_tried_again_next_time(repo, mine, registry, tmp_path):
    repo.fix({"requirements.txt": "late"}, message=MESSAGE)
    (drop,) = mine().lines[-1]["drops"]
    assert drop["reason"] == "dependencies" and "late" in drop["cause"]
    registry.wheel("late")
    assert releases(only_case(tmp_path, mine())) == {"late==1.0"}


@pytest.mark.skipif(not shutil.which("npm", path="/usr/bin"), reason="Node is not installed")
def test_a_node_project_gets_the_packages_of_its_lock_file(cli, repo, mine, registry, tmp_path):
    entry = registry.npm_package("@acme/two", "module.exports = 2")
    project = {"name": "calc", "dependencies": {"@acme/two": "1.0.0"}}
    lock = {"lockfileVersion": 3, "packages": {"": project, "node_modules/@acme/two": entry}}
    test = "require('node:test')('{0}', () => require('assert').equal(require('../calc')({0}), {1}));\n"
    files = {
        "package.json": json.dumps(project | {"scripts": {"test": "node --test"}}),
        "package-lock.json": json.dumps(lock),
        "calc.js": "module.exports = x => x + require('@acme/two')",
        "test/calc.test.js": test.format(2, 4),
    }
    fix = {
        "calc.js": files["calc.js"].replace("+", "*"),
        "test/calc.test.js": test.format(2, 4) + test.format(3, 6),
    }
    repo.commit(files).commit(fix, MESSAGE)
    case = only_case(tmp_path, mine("--image", ""))
    assert (releases(case), case.spec.metadata["fail_to_pass"]) == ({"npm:@acme/two==1.0.0"}, 1)
    sut = "$TEST_COMMAND && sed -i 's/+/*/' calc.js"
    assert cli("run", *HOST, "--sut-cmd", sut).cases[case.id]["passed"]

    shutil.rmtree(tmp_path / "downloads")
    shutil.rmtree(tmp_path / "npm")
    registry.npm_package("@acme/two", "module.exports = 'another file'")
    changed = cli("run", *HOST, "--sut", "oracle", "--no-cache")
    assert changed.code == 1 and "no @acme/two 1.0.0 with the pinned hash" in changed.stderr


EXTENSION = """
#include <Python.h>
static PyObject *twice(PyObject *self, PyObject *x) { return PyLong_FromLong(PyLong_AsLong(x) + 2); }
static PyMethodDef methods[] = {{"double", twice, METH_O, NULL}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "calc", NULL, -1, methods};
PyMODINIT_FUNC PyInit_calc(void) { return PyModule_Create(&module); }
"""
SETUP = "from setuptools import *\nsetup(name='calc', ext_modules=[Extension('calc', ['calc.c'])])"


@pytest.mark.docker
@pytest.mark.nightly
def test_a_fix_in_a_c_extension_is_built_again_for_the_checks(cli, repo, mine, tmp_path):
    repo.commit({"setup.py": SETUP, "calc.c": EXTENSION, "tests/test_calc.py": OLD_TESTS})
    repo.commit({"calc.c": EXTENSION.replace("+ 2", "* 2"), "tests/test_calc.py": NEW_TESTS}, MESSAGE)
    without_a_compiler = mine(isolation="container").lines[-1]
    assert without_a_compiler["dropped"] == {"setup": 1} and "compiler" in without_a_compiler["advice"]
    case = only_case(tmp_path, mine("--image", compilers_image(), isolation="container"))
    assert cli("run", "--sut-cmd", "sed -i 's/+ 2/* 2/' calc.c").cases[case.id]["passed"]
    assert not cli("run", "--sut", "noop").cases[case.id]["passed"]


CRATE = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\nitoa = "=1.0.9"\n'
LIBRARY = "pub fn double(x: i32) -> String { itoa::Buffer::new().format(x + 2).into() }\n"
RUST_TEST = '#[test]\nfn of_{0}() {{ assert_eq!(double({0}), "{1}"); }}\n'


@pytest.mark.docker
@pytest.mark.nightly
@pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")
def test_a_rust_project_gets_its_crates_vendored(cli, repo, mine, tmp_path):
    before = LIBRARY + RUST_TEST.format(2, 4)
    repo.commit({"Cargo.toml": CRATE, "src/lib.rs": before})
    repo.commit({"src/lib.rs": before.replace("+ 2", "* 2") + RUST_TEST.format(3, 6)}, MESSAGE)
    case = only_case(tmp_path, mine("--image", compilers_image(), isolation="container"))
    assert releases(case) == {"crate:itoa==1.0.9"}
    sut = "cargo test && sed -i 's/+ 2/* 2/' src/lib.rs"
    assert cli("run", "--sut-cmd", sut).cases[case.id]["passed"]
