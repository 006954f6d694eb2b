"""Rerunning until lucky does not help, however it is dressed up."""

import shutil
from pathlib import Path

import pytest

from codegenie.core import versions
from codegenie.core.score import reserved
from tests.evidence.lab import Lab, forget_solver, notes, reasons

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


@pytest.mark.parametrize("flags", [["--cases", "c01", "--repeats", "7"], ["--no-cache", "--repeats", "7"]])
def test_later_passes_never_raise_the_bound(lab, flags):
    lab.run(c01=0)
    before = lab.verdict()
    lab.run(*flags)
    lab.run("--no-cache")
    after = lab.verdict()
    assert (after["lower_bound_95"], after["mean_score"]) == (before["lower_bound_95"], 0.8)


def test_a_later_failure_lowers_the_bound_for_good(lab):
    first = lab.run().aggregate["safe_lower_bound_95"]
    lab.run("--no-cache", c01=0, c02=0)
    lowered = lab.verdict()["lower_bound_95"]
    lab.run("--no-cache", "--cases", "c01,c02", "--repeats", "7")
    lab.run()
    assert lab.verdict()["lower_bound_95"] == lowered < first


def test_the_run_that_began_first_is_the_first_try_whenever_it_is_chained(lab):
    def began_earlier_and_failed(record):
        record["started_at"] = "2020-01-01T00:00:00Z"
        attempt(record)["execution_id"] = "killed"
        attempt(record)["score"].update(passed=False, score=0)

    lab.run()
    lab.chain_copy(1, began_earlier_and_failed)
    lab.run()
    assert lab.verdict()["mean_score"] == 0.8


def test_an_error_leaves_the_first_try_open(lab):
    lab.run(c01="error")
    lab.run()
    assert (counts(lab), lab.verdict()["mean_score"]) == ((5, 5), 1)


@pytest.mark.parametrize(("overruns", "passed"), [(1, 5), (2, 4)])
def test_one_overrun_of_a_check_gives_way_to_the_next_grade(lab, overruns, passed):
    for _ in range(overruns):
        lab.run(grade_c01="overran")
    lab.run()
    assert counts(lab) == (passed, 5)


def test_a_slow_check_does_not_excuse_a_hang(lab):
    lab.checks_take_ms = 6000
    lab.run("--timeout", "5", c01="sut.timeout")
    lab.run()
    assert "sut.timeout in case c01" in reasons(lab.verdict())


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


def test_a_changed_sut_starts_afresh_and_the_verdict_counts_its_versions(lab):
    for earlier_versions in range(3):
        lab.run(c01=0)
        assert lab.verdict()["earlier_version_count"] == earlier_versions
        lab.append("agent/fix.sh")
    lab.run()
    assert counts(lab) == (5, 5)
    assert "3 earlier versions of this SUT were tried" in notes(lab.verdict())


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


def test_no_regrade_is_offered_that_would_be_refused(lab):
    lab.run(c01=0)
    lab.append(RUBRIC, "# LENIENT")
    lab.append("bench/toy/cases/c02/input/app.txt")
    lab.bench.sign()
    lab.run("--no-cache")
    assert "failed in run 1" in notes(lab.verdict()) and "codegenie regrade" not in notes(lab.verdict())
    assert lab.regrade("1").code == 1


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
        ("sut.resource_limit", ["--max-memory-mb", "64"], 100, (4, 10)),  # only a person can excuse it
    ],
)
def test_a_limit_excuses_only_what_had_no_chance(lab, code, flags, takes_ms, expected):
    lab.run("--no-cache", *flags, c01=code)
    lab.takes_ms = takes_ms
    lab.run()
    assert counts(lab) == expected


def stopped(code, stop, execution_id="begun"):
    """Edit a record so that it began first, and that the operator stopped the SUT on c01."""

    def change(record):
        record.update(complete=False, started_at="2020-01-01T00:00:00Z")
        own = {"execution_id": execution_id or attempt(record)["execution_id"], "stop": stop}
        if code:
            attempt(record).update(own, score=reserved(code, "cap").model_dump())
        else:
            record["per_case"][0]["attempts"] = [
                own | {"kind": "errored", "repeat": 1, "folder": "", "reason": ""}
            ]

    return change


@pytest.mark.parametrize("code", ["sut.cancelled", None])
@pytest.mark.parametrize(
    ("stop", "execution_id", "expected"),
    [
        ({"after_ms": 100}, "begun", (5, 5)),
        ({"after_ms": 101}, "begun", (4, 6)),
        ({"after_tokens": 1}, "begun", (4, 6)),
        ({"after_ms": 101}, None, (5, 5)),  # that very execution was graded later
    ],
)
def test_a_stopped_execution_is_a_failure_until_another_outlasts_it(lab, code, stop, execution_id, expected):
    lab.run()
    lab.chain_copy(1, stopped(code, stop, execution_id))
    lab.run()
    assert counts(lab) == expected
    assert "Blocking" not in reasons(lab.verdict())


@pytest.mark.parametrize(("long_try", "mean"), [(1.0, 1), (0, 0.8)])
def test_the_first_execution_that_outlasts_a_stopped_one_takes_its_place(lab, long_try, mean):
    lab.run()
    lab.chain_copy(1, stopped(None, {"after_ms": 5000}))
    lab.run()
    lab.takes_ms, solved = 6000, lab.solved
    assert [done.code for done in lab.paste(lab.verdict()["notes"][0], c01=long_try)] == [0, 0]
    assert lab.solved == solved + 1
    lab.run("--no-cache")
    assert lab.verdict()["mean_score"] == mean
