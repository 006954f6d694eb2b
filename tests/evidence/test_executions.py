"""Rerunning until lucky does not help, however it is dressed up."""

import shutil
from pathlib import Path

import pytest

from codegenie.core import versions
from codegenie.core.score import reserved
from tests.evidence.lab import Lab, forget_solver, reasons

RUBRIC = "bench/toy/rubric.py"


@pytest.fixture
def lab(tmp_path, cli, monkeypatch):
    """Sufficient only if all five cases have passed."""
    lab = Lab(tmp_path, cli, monkeypatch, count=5, tiers={"bronze": 5})
    lab.tiers("thresholds: {bronze: 0.1}")
    return lab


def counts(lab, *flags):
    verdict = lab.verdict(*flags)
    assert verdict["evidence_sufficient"] == (verdict["passed_count"] == 5), reasons(verdict)
    return verdict["passed_count"], verdict["execution_count"]


def attempt(record, case=0):
    return record["per_case"][case]["attempts"][0]


def test_a_lucky_rerun_is_a_second_repeat(lab):
    lab.run(c01=0)
    lucky = lab.run("--no-cache").aggregate
    assert lucky["passed_count"] == 5
    assert counts(lab) == (4, 10)
    verdict = lab.verdict()
    assert verdict["lower_bound_95"] < lucky["safe_lower_bound_95"]
    assert "case c01 passed in run 2, but failed in run 1" in verdict["notes"][0]


def test_cache_hits_and_regrades_add_no_repeat(lab):
    lab.run()
    lab.run()
    lab.regrade()
    assert counts(lab) == (5, 5)
    lab.run("--repeats", "3")
    assert counts(lab) == (5, 15)


@pytest.mark.parametrize(
    ("flags", "script", "executions"),
    [
        (["--cases", "c01"], {}, 6),
        (["--repeats", "2"], {}, 15),
        (["--timeout", "599"], {}, 10),
        (["--max-memory-mb", "512", "--rubric-timeout", "5"], {}, 10),
        ([], {"c05": "error"}, 9),
    ],
)
def test_a_failure_counts_in_whatever_run(lab, flags, script, executions):
    lab.run("--no-cache", *flags, c01=0, **script)
    lab.run()
    assert counts(lab) == (4, executions)


def test_a_later_failure_counts_against_a_cached_lucky_run(lab):
    lab.run()
    lab.run("--no-cache", "--cases", "c02", c02="toy.harm")
    assert lab.run("--with-verdict").code == 7
    assert "toy.harm in case c02" in reasons(lab.verdict())


def test_renaming_the_sut_or_the_case_hides_nothing(lab):
    lab.run(c01=0)
    Path("agent").rename("fresh-start")
    assert counts(lab, "--sut", "fresh-start") == (4, 5)
    shutil.rmtree("bench/toy/cases/c01")
    lab.bench.case("renamed", {"input/name.txt": "c01"}).sign()
    lab.run("--no-cache", sut="fresh-start")
    assert counts(lab) == (4, 10)


@pytest.mark.parametrize("path", ["agent/fix.sh", "bench/toy/cases/c01/input/app.txt"])
def test_a_changed_sut_or_task_starts_afresh(lab, path):
    lab.run(c01=0)
    lab.append(path)
    lab.bench.sign()
    lab.run()
    assert counts(lab) == (5, 5)


def test_a_raised_solving_version_starts_afresh(lab, monkeypatch):
    lab.run(c01=0)
    monkeypatch.setattr(versions, "SOLVING", versions.SOLVING + 1)
    lab.run()
    assert counts(lab) == (5, 5)


def test_a_failure_in_a_record_without_a_solver_counts_under_the_first_version(lab, monkeypatch):
    def failed_long_ago(record):
        forget_solver(record)
        attempt(record)["execution_id"] = "long ago"
        attempt(record)["score"].update(passed=False, score=0)

    monkeypatch.setattr(versions, "SOLVING", 1)
    lab.run()
    lab.chain_copy(1, failed_long_ago)
    lab.run()
    assert counts(lab) == (4, 6)


def test_touching_the_rubric_and_regrading_only_the_lucky_run(lab):
    lab.run(c01=0)
    lab.run("--no-cache")
    lab.append(RUBRIC)
    lab.regrade("2")
    assert counts(lab) == (4, 10)
    lab.paste(lab.verdict()["notes"][1])
    assert counts(lab) == (4, 10)


@pytest.mark.parametrize("flags", [[], ["--cases", "c01"]])
def test_a_failure_under_a_mended_rubric_is_lifted_by_regrading_it(lab, flags):
    lab.run(*flags, c01=0)
    lab.append(RUBRIC, "# LENIENT")
    lab.run("--no-cache")
    assert counts(lab)[0] == 4
    lab.paste(lab.verdict()["notes"][1])
    assert counts(lab)[0] == 5


def test_a_lenient_rubric_for_a_day_launders_nothing(lab):
    strict = Path(RUBRIC).read_text()
    lab.run(c01=0)
    lab.append(RUBRIC, "# LENIENT")
    lab.regrade()
    Path(RUBRIC).write_text(strict + "# another")
    lab.run("--no-cache")
    assert counts(lab) == (4, 10)


def test_older_grades_never_lift_a_score(lab):
    lab.run("--no-cache", "--repeats", "3")
    lab.append(RUBRIC)
    record = lab.run(c01=0.6).aggregate
    assert lab.verdict()["lower_bound_95"] == record["safe_lower_bound_95"]


def test_regrading_until_a_flaky_check_passes(lab):
    lab.run(grade_c01=0)
    lab.script = {}
    assert lab.regrade().aggregate["passed_count"] == 5
    assert counts(lab) == (4, 5)


def test_a_rubric_timeout_gives_way_to_a_real_grade(lab):
    lab.run(grade_c01="rubric.timeout")
    lab.run()
    assert counts(lab) == (5, 5)


def test_an_answer_cached_by_a_run_that_was_never_chained(lab):
    lab.run("--out", "lost", c01=0)
    assert all(case["cached"] for case in lab.run().cases.values())
    lab.run("--no-cache")
    assert counts(lab) == (4, 10)


def test_replays_alone_are_no_evidence_and_add_none(lab):
    def replay(record):
        record["gateway_mode"] = "replay"
        for case in range(5):
            attempt(record, case)["execution_id"] = None

    lab.run()
    lab.chain_copy(1, replay)
    assert counts(lab) == (5, 5)
    lab.chain_copy(2, lambda record: record.update(sut_digest="another"))
    (reason,) = lab.verdict()["reasons"]
    assert "only replays of 5 cases" in reason


def test_another_isolation_class_is_not_relied_on(lab):
    def elsewhere(record):
        record["isolation_class"] = "container"
        attempt(record)["execution_id"] = "other"

    lab.run()
    lab.chain_copy(1, elsewhere)
    lab.run()
    assert counts(lab) == (5, 5)


@pytest.mark.parametrize(
    ("code", "flags", "takes_ms", "expected"),
    [
        ("sut.timeout", [], 100, (4, 10)),
        ("sut.timeout", ["--timeout", "60"], 100, (4, 10)),  # it hung: more time was not what it needed
        ("sut.timeout", ["--timeout", "1"], 5000, (5, 9)),
        ("sut.resource_limit", ["--max-memory-mb", "2047"], 100, (4, 10)),
        ("sut.resource_limit", ["--max-memory-mb", "64"], 100, (5, 9)),
    ],
)
def test_a_limit_excuses_only_what_had_no_chance(lab, code, flags, takes_ms, expected):
    lab.run("--no-cache", *flags, c01=code)
    lab.takes_ms = takes_ms
    lab.run()
    assert counts(lab) == expected


@pytest.mark.parametrize(
    ("execution_id", "spent", "expected"),
    [(None, 0, (5, 5)), ("begun", 0.4, (5, 5)), ("begun", 0.6, (4, 6)), ("graded later", 0.6, (5, 5))],
)
def test_the_cost_cap_cannot_weed_out_costly_tries(lab, execution_id, spent, expected):
    def cancel(record):
        record["complete"] = False
        attempt(record)["score"] = reserved("sut.cancelled", "cap").model_dump() | {"cost_usd": spent}
        if execution_id != "graded later":
            attempt(record)["execution_id"] = execution_id

    lab.run()
    lab.chain_copy(1, cancel)
    lab.chain_copy(1, lambda record: attempt(record)["score"].update(cost_usd=0.5))
    lab.run()
    assert counts(lab) == expected
    assert "Blocking" not in reasons(lab.verdict())
