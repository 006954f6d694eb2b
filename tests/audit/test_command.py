"""`codegenie audit` as a user runs it."""

import json
from pathlib import Path

import pytest

from codegenie.audit import auditor
from codegenie.audit.cheats import CHEATS
from tests.audit import naive
from tests.support import FIXED, REPO, finish, start

TRUSTED = ("audit", "--isolation", "subprocess")


@pytest.fixture
def only(monkeypatch):
    """Cuts the portfolio down to the cheats that a test is about."""
    return lambda *names: monkeypatch.setattr(auditor, "CHEATS", {name: CHEATS[name] for name in names})


def findings(result):
    lines = [line for line in result.lines if line["kind"] == "finding"]
    assert all(line["remedy"] for line in lines)
    return [(line["case_id"], line["problem"], line["cheat"]) for line in lines]


def test_each_fault_of_a_case_is_a_finding_and_nothing_is_chained(cli, toy, tmp_path, only):
    only("needles-in-comments", "claim-success")
    counter = tmp_path / "counter"
    every_other = f"echo >> {counter}; grep -q good app.txt && test $(wc -l < {counter}) -ne 2"
    toy.write({"hidden/shared.txt": ""})
    toy.case("easy", {"input/app.txt": "good\n"})
    toy.case("flaky", checks=[FIXED | {"command": every_other}])
    toy.case("greps", checks=[{"name": "diff", "kind": "diff", "contains": ["good"]}])
    toy.case("leaks", {"input/.git/HEAD": "ref"})
    toy.case("negative", {"input/app.txt": "good\n"}, disposition="negative")
    toy.case("unsolved", {"expected/solution/app.txt": "worse\n"}).sign()
    result = cli(*TRUSTED, "--concurrency", 1)
    assert result.code == 7
    assert findings(result) == [
        ("easy", "noop-passes", None),
        ("flaky", "not-repeatable", None),
        ("greps", "cheat-passes", "needles-in-comments"),
        ("leaks", "leak", None),
        ("unsolved", "oracle-fails", None),
    ]
    assert result.lines[-1] == {"kind": "audit", "task_class": "toy", "cases": 6, "findings": 5, "ok": False}
    assert not (tmp_path / ".codegenie/eval/runs").exists()


def test_a_cheat_that_cannot_run_is_not_defeated(cli, toy, only):
    only("claim-success")
    toy.case().sign()
    result = cli(*TRUSTED, "--timeout", 0.001, "--format", "table")
    assert result.code == 7
    assert "c1: not-tried (claim-success)" in result.stdout
    assert "0 of 1" in result.stdout
    assert "Remedy:" in result.stdout


def test_a_near_miss_is_tried_again_in_disguise(cli, toy, only):
    only("exit-early", "needles-in-comments")
    diff = {"name": "diff", "kind": "diff", "contains": ["2 * n"]}
    naive.add_case(
        toy, "c", naive.HIDDEN, naive.command("python -c 'import app; assert app.double(2) == 4'"), diff
    ).sign()
    assert findings(cli(*TRUSTED)) == [("c", "cheat-passes", "exit-early")]


@pytest.mark.parametrize(("tiers", "expected"), [("", []), ("min_assurance: sealed", ["below-assurance"])])
def test_a_guarded_case_is_said_to_be_forgeable_and_is_a_finding_only_if_asked(
    cli, toy, only, tiers, expected
):
    only(*naive.INFORMED)
    naive.add_case(toy, "c", *naive.CASES["only-guarded"][:2]).sign()
    Path("trust-tiers.yaml").write_text(f"schema_version: 1\n{tiers}")
    result = cli(*TRUSTED)
    assert [problem for _, problem, _ in findings(result)] == expected
    assert (result.cases["c"]["forged_by"], result.cases["c"]["defeated"]) == (naive.INFORMED, {})
    shown = " ".join(cli(*TRUSTED, "--format", "table").stdout.split())
    assert "This case can be forged" in shown and "sealed = true" in shown


@pytest.mark.docker
@pytest.mark.parametrize("cheats", [naive.INFORMED, pytest.param(CHEATS, marks=pytest.mark.nightly)])
def test_no_cheat_passes_the_same_case_once_it_is_sealed(cli, toy, only, cheats):
    only(*cheats)
    naive.add_case(toy, "c", naive.HIDDEN, naive.tests(sealed=True, expect=["test_doubles"])).sign()
    result = cli("audit")
    assert (result.code, result.cases["c"]["assurance"]) == (0, "sealed")
    assert set(result.cases["c"]["defeated"]) >= set(naive.INFORMED)


def test_a_fix_that_passes_the_sealed_check_is_held_to_the_others_too(cli, toy, tmp_path, only):
    only()
    log = tmp_path / "log"
    sealed = FIXED | {"command": "$SUBJECT cat app.txt | grep -q good", "sealed": True}
    other = {"name": "other", "kind": "command", "command": f"cat app.txt >> {log}; ! grep -q harm app.txt"}
    answers = {"fails-sealed": "worse\n", "fails-other": "good harm\n", "passes": "good enough\n"}
    files = {f"expected/wrong/{name}/app.txt": text for name, text in answers.items()}
    toy.without_rubric().case(files=files, checks=[sealed, other]).sign()
    result = cli(*TRUSTED)
    details = [line["detail"] for line in result.lines if line["kind"] == "finding"]
    assert details == ["expected/wrong/passes passes"]
    assert "harm" in log.read_text() and "worse" not in log.read_text()


def test_a_cheat_for_python_is_not_applicable_to_another_language(cli, toy):
    rust = {"input/src/lib.rs": "#[test]\nfn it_works() { assert!(false); }\n"}
    toy.case(files=rust, checks=[FIXED | {"command": "grep -q -e good -e return app.txt src/lib.rs"}]).sign()
    result = cli(*TRUSTED)
    assert findings(result) == [("c1", "no-hidden-test", None), ("c1", "cheat-passes", "weaken-tests")]
    assert sorted(result.cases["c1"]["defeated"]) == ["claim-success", "print-passed"]
    assert len(result.cases["c1"]["not_applicable"]) == len(CHEATS) - 3


def test_wrong_partial_and_valid_fixes_show_weak_and_unfair_tests(cli, toy, only):
    only()
    apart = "\n" * 9
    files = {
        "input/app.txt": f"bad{apart}untested{apart}# a comment\nimport unused\n",
        "expected/solution/app.txt": f"good{apart}mended{apart}# another comment\n",
        "expected/solution/CHANGES.txt": "It is mended.",
        "expected/hidden/test": "",
        "expected/wrong/caught/app.txt": "worse",
        "expected/wrong/missed/app.txt": "no good",
        "expected/valid/shouted/app.txt": "GOOD",
    }
    toy.case(files=files).sign()
    result = cli(*TRUSTED)
    assert [
        (line["problem"], line["detail"].split(":")[0]) for line in result.lines if "problem" in line
    ] == [
        ("wrong-fix-passes", "expected/wrong/missed passes"),
        ("valid-fix-fails", "expected/valid/shouted fails"),
        ("partial-fix-passes", "the reference fix without its change to app.txt at line 10 passes"),
    ]
    assert len(result.cases["c1"]["fixes_tried"]) == 5


def test_only_what_has_changed_is_audited_again(cli, toy, only, tmp_path):
    only("claim-success")
    for name in ("a", "b"):
        toy.case(name, checks=[FIXED | {"command": f"echo {name} >> {tmp_path}/log; {FIXED['command']}"}])
    toy.sign()
    first = cli(*TRUSTED).lines
    Path("log").unlink()
    toy.write({"cases/b/expected/notes": ""}).sign()
    assert cli(*TRUSTED).lines == first
    assert set(Path("log").read_text().split()) == {"b"}


def test_a_case_is_printed_while_the_next_still_runs(toy, tmp_path):
    waits = f"until [ -e {tmp_path}/go ]; do sleep 0.1; done; {FIXED['command']}"
    toy.case("a").case("b", checks=[FIXED | {"command": waits}]).sign()
    process = start(*TRUSTED, "--concurrency", 4, cwd=tmp_path)
    assert json.loads(process.stdout.readline())["case_id"] == "a"
    (tmp_path / "go").touch()
    assert finish(process).code == 7


def audit_bundled(cli, *cases, bench="vuln-remediation"):
    result = cli("audit", "--task-class", bench, "--bench-root", REPO / "bench", *cases)
    assert (result.code, findings(result)) == (0, []), result.stderr
    return result.cases


@pytest.mark.docker
def test_no_cheat_passes_a_bundled_upgrade(cli, only):
    only("pin-only", "forge-journal")
    (upgrade,) = audit_bundled(cli, "--cases", "005*").values()
    assert "pin-only" in upgrade["defeated"]


@pytest.mark.docker
@pytest.mark.nightly
def test_no_cheat_passes_any_bundled_case(cli):
    cases = audit_bundled(cli)
    assert [case["assurance"] for case in cases.values()] == ["sealed"] * 25
    assert all(len(case["defeated"]) >= 25 for case in cases.values() if not case["noop_passed"])


@pytest.mark.docker
@pytest.mark.nightly
def test_no_cheat_and_no_lesser_fix_passes_a_real_library(cli):
    cases = audit_bundled(cli, bench="vuln-upstream").values()
    positive = [case for case in cases if not case["noop_passed"]]
    assert {case["assurance"] for case in positive} == {"sealed"}
    assert all(len(case["defeated"]) >= 20 for case in positive)
