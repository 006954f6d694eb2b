"""`import osv` on advisories alone."""

import pytest

from codegenie.benches.bench import load_bench
from tests.gateway.support import Scripted, failing
from tests.importing import shelf
from tests.importing.shelf import advisory, publish, release, write_advisories
from tests.support import write

TRUSTED = ("--isolation", "subprocess")
IMPORT = ("import", "osv", "advisories", "--task-class", "repairs", *TRUSTED)


def test_from_an_advisory_to_a_case_that_asks_for_the_fix_alone(cli, registry, tmp_path):
    publish(registry)
    write_advisories(tmp_path, advisory(database_specific={"cwe_ids": ["CWE-22"]}))
    write(tmp_path, {"LICENSE": "Attribution 4.0\n\n=====\n\nIts text.\n"})
    result = cli(*IMPORT, "--pairs", "pairs.toml")
    assert [line["kind"] for line in result.lines] == ["case", "import"]
    assert (result.code, result.lines[-1]["imported"], result.lines[-1]["skipped"]) == (0, 1, {})

    bench = tmp_path / "bench/repairs"
    (case,) = load_bench(bench).cases
    assert case.spec.instruction.endswith("\n\nShelf allows path traversal through the name of a book.\n")
    facts = [case.spec.metadata[key] for key in ("version", "fixed_in", "licence", "fail_to_pass")]
    assert facts == ["1.0.1", "1.0.2", "MIT", ["tests.test_shelf::test_traversal_refused"]]
    assert str(case.spec.committed_at) == "2024-05-06"
    assert "`Attribution 4.0 (LICENSE)`" in (bench / "README.md").read_text()
    assert not any(b"is_inside" in path.read_bytes() for path in bench.rglob("*") if path.is_file())
    assert [line["rule"] for line in cli("lint").lines if line["kind"] == "finding"] == ["fairness"]

    assert cli("run", "--sut", "oracle", *TRUSTED).cases["OSV-1"]["passed"]
    assert ".title()" not in cli("show", "1", "OSV-1").lines[-1]["diff"]
    another_fix = """sed -i 's|not name.startswith("..")|"../" not in name|' shelf.py"""
    assert cli("run", "--sut-cmd", another_fix, *TRUSTED).cases["OSV-1"]["passed"]

    (pair,) = cli("pairs", "harvest", "pairs.toml").lines
    assert (pair["function"], pair["unchanged"]) == ("is_inside", False)
    assert "already exists" in cli(*IMPORT, "--pairs", "pairs.toml").stderr

    again = cli(*IMPORT)
    assert again.cases["OSV-1"] == result.cases["OSV-1"] | {"new": False}
    write_advisories(tmp_path, advisory(summary="Corrected."))
    assert "Remove that folder" in cli(*IMPORT).lines[-1]["skipped"]["OSV-1"]


def test_each_advisory_that_gives_no_case_has_its_reason(cli, registry, tmp_path):
    publish(registry)
    write_advisories(
        tmp_path,
        advisory("withdrawn", withdrawn="2024-01-01T00:00:00Z"),
        advisory("npm", ecosystem="npm"),
        advisory("open", fixed=None),
        advisory("no-source", fixed="3.0"),
        advisory("odd-name", package="../shelf"),
        advisory("untested", fixed="1.0.1", aliases=["CVE-1"]),
        advisory("untested-too", fixed="1.0.1", aliases=["CVE-1"]),
    )
    write(
        tmp_path, {"advisories/cut.json": "{", "advisories/other.yaml": "a: b", "advisories/.git/a.json": ""}
    )
    result = cli(*IMPORT)
    words = {
        "withdrawn": "withdrawn",
        "npm": "no package of PyPI",
        "open": "no fixed release",
        "no-source": "lacks a source release of shelf",
        "odd-name": "not the name of a package",
        "untested": "has the same flaw",
        "untested-too": "changes no test",
        "cut": "cut.json is not valid JSON",
        "other": "'id' is missing",
    }
    skipped = result.lines[-1]["skipped"]
    assert skipped.keys() == words.keys()
    assert {name: reason for name, reason in skipped.items() if words[name] not in reason} == {}
    assert result.code == 1 and not (tmp_path / "bench").exists()
    assert list(cli(*IMPORT, "--cases", "CVE-*").lines[-1]["skipped"]) == ["untested-too", "untested"]


def test_a_test_of_something_else_is_never_taken_for_the_flaws(cli, registry, tmp_path):
    publish(registry, release(shelf.FIXED, shelf.NEW_TITLE, tests=shelf.OLD_TESTS + shelf.FEATURE_TEST))
    write_advisories(tmp_path, advisory())
    assert "nothing shows which" in cli(*IMPORT).lines[-1]["skipped"]["OSV-1"]


def test_half_of_a_change_that_breaks_the_suite_is_no_reference(cli, registry, tmp_path):
    renames = f"{shelf.FIXED}\n\n\ndef _same(name):\n    return name"
    old = release(
        f"{shelf.HALF_FIXED}\n\n\ndef _kept(name):\n    return name",
        "def title(name):\n    return _kept(name)",
    )
    registry.source_tree("shelf", "1.0.1", old)
    new = release(
        renames, "def title(name):\n    return _same(name)", tests=shelf.OLD_TESTS + shelf.FLAW_TEST
    )
    registry.source_tree("shelf", "1.0.2", new)
    write_advisories(tmp_path, advisory())
    assert "break others" in cli(*IMPORT).lines[-1]["skipped"]["OSV-1"]


def test_a_model_may_write_the_report_and_its_failure_stops_the_import(cli, registry, tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    publish(registry)
    write_advisories(tmp_path, advisory())
    server = Scripted()
    rewriting = (*IMPORT, "--upstream", server.url, "--model", "writer")
    try:
        server.script = lambda seen: failing(500)
        stopped = cli(*rewriting)
        server.script = lambda seen: seen.say("A book's name led out of my shelf.")
        assert cli(*rewriting).code == 0
    finally:
        server.stop()
    assert (stopped.code, stopped.lines) == (1, []) and "status 500" in stopped.stderr
    (case,) = load_bench(tmp_path / "bench/repairs").cases
    assert case.spec.instruction.endswith("A book's name led out of my shelf.\n")
    assert case.spec.metadata["instruction"] == "model-written, by writer"


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("gone", "gone does not exist"),
        ("empty", "holds no .json"),
        ("list.json", "list.json: input should be"),
    ],
)
def test_a_path_without_advisories_is_named(cli, tmp_path, path, words):
    write(tmp_path, {"empty/notes.txt": "", "list.json": "[]"})
    result = cli("import", "osv", path, *TRUSTED)
    assert result.code == 1 and words in result.stderr and "OSV format" in result.stderr


def test_a_bench_with_a_rubric_takes_no_such_case(cli, toy, tmp_path):
    toy.case().sign()
    write_advisories(tmp_path, advisory())
    assert "Name a new bench" in cli("import", "osv", "advisories", "--task-class", "toy", *TRUSTED).stderr
