import json
import statistics

import pytest

from codegenie.eval import BenchRunReport
from codegenie.runner import Runner
from tests.support import FIX, FIXED

ECHO = """
import json

def score(case, harness_output):
    from pathlib import Path
    seen = dict(harness_output, id=case.case_id, checks_declared=len(case.checks))
    seen["files"] = [
        Path(folder, name).read_text()
        for folder, name in [
            (case.input_path, "app.txt"),
            (case.expected_path, "solution/app.txt"),
            (harness_output["workspace_path"], "app.txt"),
            (harness_output["sut"]["out_path"], "note"),
        ]
    ]
    print(json.dumps(seen))
    return {"passed": True, "score": 0.5, "cost_usd": 9, "wall_clock_ms": 10**9}
"""


@pytest.mark.parametrize("isolation", ["subprocess", pytest.param("container", marks=pytest.mark.docker)])
def test_what_the_sut_and_the_rubric_get(toy, run_toy, tmp_path, isolation):
    toy.case(files={"input/gone": "x\n"}).write({"rubric.py": ECHO})
    sut = f"{FIX}; rm gone; cat $TASK_FILE; echo oops >&2"
    sut += """; echo '{\"a\": 1}' > $OUT_DIR/output.json; echo n > $OUT_DIR/note"""
    report = run_toy(sut + "; mkdir .git; touch .git/x", isolation, artifact_dir=tmp_path / "kept")
    seen = json.loads((tmp_path / "kept/c1/rubric.log").read_text())
    assert seen["changes"] == [
        {"path": "app.txt", "status": "modified"},
        {"path": "gone", "status": "deleted"},
    ]
    assert "-bad\n+good\n" in seen["diff"]
    assert seen["checks"] == {
        "fixed": {"passed": True, "reason": None, "exit_code": 0, "stdout": "", "stderr": "", "tests": {}}
    }
    assert {
        "exit_code": 0,
        "stdout": "Make it good.",
        "stderr": "oops\n",
        "output": {"a": 1},
    }.items() <= seen["sut"].items()
    assert (seen["id"], seen["checks_declared"], seen["files"]) == (
        "c1",
        1,
        ["bad\n", "good\n", "good\n", "n\n"],
    )
    assert (report.isolation_class, report.total_cost_usd) == (isolation, 0)
    assert 0 < report.per_case[0].wall_clock_ms < 10**9


@pytest.mark.docker
def test_a_rubric_may_use_the_public_models_its_siblings_and_its_registration(toy, run_toy):
    rubric = """
        import registration
        from breakdown_keys import BreakdownKey
        from codegenie.eval import BenchCase, BenchScore, default_registry
        from codegenie.eval.models import FailureMode

        def score(case, harness_output):
            assert isinstance(case, BenchCase) and "toy" in default_registry
            miss = FailureMode(code="toy.miss", severity="block")
            return BenchScore(passed=True, score=1, breakdown={BreakdownKey.FIXED: 1}, failure_modes=[miss])
    """
    toy.case(checks=[]).write({"rubric.py": rubric})
    (case,) = run_toy("true").per_case
    assert (case.passed, case.breakdown, case.failure_modes[0].severity) == (True, {"fixed": 1}, "warn")


def test_a_blocking_code_or_a_required_check_overrules_the_rubric(toy, run_toy):
    rubric = """
        def score(case, harness_output):
            modes = [{"code": "toy.harm", "severity": "info"}] * (case.case_id == "blocked")
            return {"passed": True, "score": 1, "failure_modes": modes}
    """
    toy.write({"rubric.py": rubric}).case("blocked", checks=[]).case("optional")
    toy.case("required", checks=[FIXED | {"required": True}])
    report = run_toy("true", "subprocess")
    assert [(case.passed, case.score, case.reason) for case in report.per_case] == [
        (False, 1, "toy.harm"),
        (True, 1, None),
        (False, 0, "check fixed: exited with code 1"),
    ]
    assert report.block_severity_failure_modes == ("toy.harm",)
    assert report.score_stddev == pytest.approx(statistics.stdev([1, 1, 0]))


def test_the_library_plans_and_executes_without_a_chain(toy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    toy.case(
        "a", solution_removes=["old"], files={"input/old": ""}, checks=[FIXED | {"command": "! test -e old"}]
    )
    toy.case("b").sign()
    with Runner(isolation="subprocess") as runner:
        plan = runner.plan("toy", sut="oracle", bench_root=tmp_path / "bench", cases=["a"], repeats=2)
        first, second = (
            runner.execute(plan),
            runner.execute(runner.plan("toy", sut="oracle", cases=["a"], repeats=2)),
        )
        other = runner.plan("toy", sut="noop", cases=["a"], repeats=2)
    assert isinstance(first, BenchRunReport)
    assert (first.passed_count, first.bench_case_count, first.chain_head) == (1, 2, None)
    assert first.run_id == second.run_id != other.run_id
    assert [path.name for path in tmp_path.iterdir()] == ["bench"]


def test_an_edit_during_a_run_is_an_error_that_stays_in_the_denominator(toy, tmp_path):
    toy.case("a").case("b").write({"suts/s/sut.toml": "command = 'sh $SUT_DIR/f'", "suts/s/f": FIX}).sign()
    with Runner(isolation="subprocess", cache_dir=tmp_path / "cache") as runner:
        plan = runner.plan("toy", sut="s", bench_root=tmp_path / "bench")
        toy.write({"cases/a/input/app.txt": "good", "suts/s/f": "exit 1", "rubric.py": "raise SystemExit"})
        report = runner.execute(plan)
        assert (report.complete, report.mean_score, report.per_case[1].passed) == (False, 0.5, True)
        assert "changed after it was hashed" in report.incomplete_reason
        toy.write({"cases/a/input/app.txt": "bad\n"})
        assert [(case.passed, case.cached) for case in runner.execute(plan).per_case] == [
            (True, False),
            (True, True),
        ]


def test_the_operators_flags_cap_a_cases_limits(toy, cli):
    toy.case(limits={"memory_mb": 99_999, "timeout_s": 5, "pids": 9}).sign()
    case = cli("run", "--sut", "noop", "--isolation", "subprocess", "--max-cpus", 0.5).cases["c1"]
    assert case["limits"] == {"memory_mb": 8192, "cpus": 0.5, "pids": 9, "disk_mb": 1024, "timeout_s": 5}


def test_a_regrade_under_another_instruction_never_passes_for_the_original(toy, cli):
    rubric = "def score(case, output): return {'passed': case.instruction == 'Else.', 'score': 0}"
    flags = ("--isolation", "subprocess")
    toy.case().write({"rubric.py": rubric}).sign()
    first = cli("run", "--sut", "noop", *flags).cases["c1"]
    toy.case(instruction="Else.").sign()
    regraded = cli("regrade", *flags).cases["c1"]
    toy.case().sign()
    assert (regraded["passed"], regraded["plan_key"] != first["plan_key"]) == (True, True)
    assert cli("lint").code == 7
    assert not cli("run", "--sut", "noop", *flags).cases["c1"]["passed"]


def test_what_a_sut_left_alone_stays_as_it_was(toy, run_toy):
    untouched = {"name": "same", "kind": "diff", "unchanged_paths": ["."]}
    there = FIXED | {"command": "cat testing.py fx/.coverage", "protect": ["test*/**"]}
    toy.case(files={"input/testing.py": "", "input/fx/.coverage": ""}, checks=[untouched, there])
    assert run_toy("true", "subprocess").per_case[0].reason is None


def test_a_deep_tree_is_the_suts_failure_without_containers_too(toy, run_toy):
    toy.case()
    report = run_toy(f"mkdir -p {'a/' * 1200}", "subprocess")
    assert report.block_severity_failure_modes == ("sut.resource_limit",)


def test_a_fault_of_ours_in_one_case_spares_the_others(toy, run_toy, monkeypatch):
    toy.case("a", checks=[{"name": "d", "kind": "diff", "contains": ["good"]}]).case("b")
    monkeypatch.setattr("codegenie.grading.diffcheck._faults", None)
    report = run_toy(FIX, "subprocess")
    assert (report.complete, report.passed_count) == (False, 1)
    assert "a fault in codegenie" in report.incomplete_reason


def test_a_viewers_droppings_are_not_sealed(toy, run_toy, tmp_path):
    toy.case()
    kept = tmp_path / "kept"
    report = run_toy(FIX, "subprocess", artifact_dir=kept, on_case=lambda case: (kept / ".DS_Store").touch())
    assert all(path.startswith("c1/") for path in report.artifacts)


def test_fail_under_is_not_missed_by_rounding(toy, cli):
    rubric = "def score(case, output): return {'passed': True, 'score': float(case.instruction)}"
    toy.case("a", instruction="0.1").case("b", instruction="0.7").write({"rubric.py": rubric}).sign()
    flags = ("run", "--sut", "noop", "--isolation", "subprocess", "--fail-under")
    assert (cli(*flags, 0.4).code, cli(*flags, 0.41).code) == (0, 7)
