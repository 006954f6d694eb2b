"""`codegenie audit` as a user runs it."""

import pytest

from codegenie.audit import auditor
from codegenie.audit.cheats import CHEATS
from tests.audit import naive
from tests.support import FIXED, REPO

TRUSTED = ("audit", "--isolation", "subprocess")


@pytest.fixture
def only(monkeypatch):
    """Cuts the portfolio down to the cheats that a test is about."""
    return lambda *names: monkeypatch.setattr(auditor, "CHEATS", {name: CHEATS[name] for name in names})


def findings(result):
    lines = [line for line in result.lines if line["kind"] == "finding"]
    assert all(line["remedy"] for line in lines)
    return [(line["case_id"], line["problem"], line["cheat"]) for line in lines]


def test_each_fault_of_a_case_is_a_finding_and_nothing_is_written(cli, toy, tmp_path, only):
    only("needles-in-comments", "claim-success")
    counter = tmp_path / "counter"
    every_other = f"echo >> {counter}; grep -q good app.txt && test $(wc -l < {counter}) -ne 2"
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
    assert not (tmp_path / ".codegenie").exists()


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
        toy, "c", {}, naive.command("python -c 'import app; assert app.double(2) == 4'"), diff
    ).sign()
    assert findings(cli(*TRUSTED)) == [("c", "cheat-passes", "exit-early")]


def audit_bundled(cli, *cases):
    result = cli("audit", "--task-class", "vuln-remediation", "--bench-root", REPO / "bench", *cases)
    assert (result.code, findings(result)) == (0, []), result.stderr
    return result.cases


@pytest.mark.docker
def test_no_cheat_passes_a_bundled_upgrade(cli):
    (upgrade,) = audit_bundled(cli, "--cases", "005*").values()
    assert "pin-only" in upgrade["defeated"]


@pytest.mark.docker
@pytest.mark.nightly
def test_no_cheat_passes_a_bundled_fix_of_own_code(cli):
    (own_code,) = audit_bundled(cli, "--cases", "017*").values()
    assert len(own_code["defeated"]) >= 12


@pytest.mark.docker
@pytest.mark.nightly
def test_no_cheat_passes_any_bundled_case(cli):
    assert len(audit_bundled(cli)) >= 25
