"""Hidden parts: the tests' share of a file that the answer also writes."""

import json
import tomllib

import pytest

from codegenie.benches import parts
from codegenie.benches.cases import load_case
from codegenie.benches.drafts import tree_of
from codegenie.core.tree import Entry
from codegenie.eval.errors import BenchCaseLoadError
from tests.support import ToyBench

MARKERS = '[tool.pytest.ini_options]\nmarkers = ["slow"]\n'
TESTS = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn hidden() {}\n}"


def completed(hidden_parts, answer, start=None):
    files = parts.completed_files(tree_of(hidden_parts), tree_of(start or {}), tree_of(answer))
    return {path: entry.read().decode() for path, entry in files.items()}


@pytest.mark.parametrize(
    "own",
    [
        '[project]\nname = "mine"\n',
        '\ufeff[tool.pytest.ini_options]\r\naddopts = "-k none"\r\n[project]\r\nname = "mine"\r\n',
        'project.name = "mine"\ntool.pytest.ini_options.addopts = "-k none"\n',
        '[project]\nname = "mine"\n[ "tool" . pytest ]\naddopts = ["-k", "none"]\n',
    ],
)
def test_pytests_table_is_the_cases_and_the_rest_is_the_answers(own):
    text = completed({"pyproject.toml": MARKERS}, {"pyproject.toml": own})["pyproject.toml"]
    assert tomllib.loads(text) == {"project": {"name": "mine"}} | tomllib.loads(MARKERS)


@pytest.mark.parametrize(("name", "section"), [("setup.cfg", "tool:pytest"), ("tox.ini", "pytest")])
def test_an_ini_file_keeps_its_other_sections(name, section):
    own = f"[{section}] ; mine\naddopts = -k none\n[other]\na = 1"
    part = f"[{section}]\nmarkers = slow\n"
    assert completed({name: part}, {name: own}) == {name: f"[other]\na = 1\n{part}"}


def test_a_manifest_keeps_the_answers_dependencies():
    hidden_parts = {
        "package.json": '{"scripts": {"test": "jest"}}',
        "Cargo.toml": '[dev-dependencies]\nb = "2"',
    }
    answer = {
        "package.json": '{"main": "a", "jest": {"roots": []}, "scripts": {"test": "true", "build": "tsc"}}',
        "Cargo.toml": '[dependencies]\na = "1"\n[dev-dependencies]\nc = "3"\n[[test]]\nname = "mine"\n',
    }
    files = completed(hidden_parts, answer)
    assert json.loads(files["package.json"]) == {"main": "a", "scripts": {"test": "jest", "build": "tsc"}}
    cargo = tomllib.loads(files["Cargo.toml"])
    assert cargo == {"dependencies": {"a": "1"}, "dev-dependencies": {"b": "2", "c": "3"}}


def test_only_pytests_settings_are_laid_where_the_answer_has_no_file():
    hidden_parts = {"pyproject.toml": MARKERS, "a/Cargo.toml": "[dev-dependencies]\nb = '2'", "a.rs": TESTS}
    assert completed(hidden_parts, {}) == {"pyproject.toml": MARKERS}


def test_rust_tests_take_the_place_of_all_the_answers_own():
    code = "fn f<'a>() -> char { let _ = r#\"#[test] \"}\"#; /* /* } */ { */ '}' }\n"
    stand_in = "#[cfg(test)] fn now() {}\n#[cfg(not(test))] fn now() {}\n"
    own = "/// Mine.\n#[cfg(test)]\nmod tests { #[test] fn hidden() { mine } }"
    others = "#[test] fn loose() {}#[cfg(all(unix, test))] mod more;#[tokio::test] async fn later() {}"
    files = completed({"src/a.rs": TESTS}, {"src/a.rs": f"{own}\n{code}{stand_in}{others}"})
    assert files == {"src/a.rs": f"{TESTS}\n{code}{stand_in}"}


def test_rust_tests_follow_their_module_into_a_folder():
    files = completed({"src/a.rs": TESTS}, {"src/a/mod.rs": "fn f() {}"})
    assert files == {"src/a/mod.rs": f"fn f() {{}}\n{TESTS}\n"}


@pytest.mark.parametrize(
    "own",
    [Entry.of(b"\xff"), Entry.of(b"a.rs", "link"), Entry.of(b"#" * (parts.MAX_BYTES + 1))],
    ids=["not-utf-8", "link", "large"],
)
@pytest.mark.parametrize(("path", "part"), [("src/lib.rs", TESTS), ("pyproject.toml", MARKERS)])
def test_an_unreadable_file_does_not_keep_the_part_out(own, path, part):
    files = parts.completed_files(tree_of({path: part}), {}, {path: own})
    assert files[path].read().decode().strip() == part.strip()


@pytest.mark.parametrize(
    "own", ["[[[", "tool = 1", "a = " + "[" * 100_000, "a" + ".a" * 100_000 + " = 1"], ids=len
)
def test_ruined_settings_count_as_empty(own):
    assert completed({"pyproject.toml": MARKERS}, {"pyproject.toml": own}) == {"pyproject.toml": MARKERS}


def test_only_so_much_of_what_an_answer_changed_is_parsed(monkeypatch):
    monkeypatch.setattr(parts, "MAX_CHANGED_BYTES", 10)
    answer = dict.fromkeys(["a.rs", "b.rs", "c.rs"], "fn f() {}")
    files = completed(dict.fromkeys(answer, ""), answer, start={"c.rs": "fn f() {}"})
    assert files == answer | {"b.rs": ""}


@pytest.mark.parametrize(
    ("name", "message"), [("app.py", "Move it to expected/hidden/"), ("pyproject.toml", "cannot be read")]
)
def test_a_part_that_cannot_be_laid_is_refused(tmp_path, name, message):
    bench = ToyBench(tmp_path).case(files={f"expected/hidden-parts/{name}": "[[["})
    with pytest.raises(BenchCaseLoadError, match=message):
        load_case(bench.folder / "cases/c1")


def test_the_checks_see_the_part_in_the_answers_file(cli, tmp_path):
    command = "grep -q slow pyproject.toml && grep -q mine pyproject.toml"
    check = {"name": "both", "kind": "command", "command": command}
    ToyBench(tmp_path).case(files={"expected/hidden-parts/pyproject.toml": MARKERS}, checks=[check]).sign()
    result = cli("run", "--isolation", "subprocess", "--sut-cmd", "echo 'mine = 1' > pyproject.toml")
    assert result.cases["c1"]["passed"]
