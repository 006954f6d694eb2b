"""Shaping the bench does not help: copies, dropped and edited cases, groups, and what the tiers file asks."""

import shutil
import subprocess
from dataclasses import replace
from functools import partial

import pytest

from codegenie.benches.cases import load_case
from codegenie.benches.copies import SHIPPED_LIST, shipped_among
from tests.evidence.lab import Lab, notes, reasons
from tests.support import FIXED, REPO

UNMERGEABLE = {"mergeable": False, "concerns": [{"code": "stray_files", "detail": "x"}]}


@pytest.fixture
def make(tmp_path, cli, monkeypatch):
    return partial(Lab, tmp_path, cli, monkeypatch)


@pytest.fixture
def lab(make):
    return make()


def drop(lab, case_id):
    shutil.rmtree(lab.bench.folder / "cases" / case_id)
    lab.bench.sign()


def copies_found(lab):
    return [line["problem"] for line in lab.cli("lint").lines if line.get("rule") == "copy"]


@pytest.mark.parametrize(
    ("files", "fields", "is_copy"),
    [
        ({}, {}, True),
        ({}, {"difficulty": "hard", "group": "other", "limits": {"pids": 99}}, True),
        ({}, {"instruction": "Put it right, please."}, True),
        ({"expected/notes": "more"}, {"instruction": " make it\r\nGOOD. "}, True),
        ({}, {"instruction": "Again.", "checks": [FIXED | {"name": "other"}]}, True),
        ({"expected/solution/app.txt": "fine"}, {"instruction": "Make it fine."}, False),
        ({}, {"instruction": "Say what it does.", "metadata": {"answer": "nothing"}}, False),
        ({"input/more.txt": ""}, {}, False),
    ],
)
def test_copies_count_once_and_lint_finds_them(make, files, fields, is_copy):
    lab = make(count=8)
    lab.bench.case("twin", {"input/name.txt": "c01", **files}, **fields).sign()
    lab.run()
    verdict = lab.verdict()
    assert (verdict["case_count"], verdict["evidence_sufficient"]) == (9 - is_copy, not is_copy)
    assert ("twin is a copy of c01" in notes(verdict), len(copies_found(lab))) == (is_copy, is_copy)


def test_a_copy_is_no_second_chance(lab):
    lab.run(c01=0)
    lab.bench.case("twin", {"input/name.txt": "c01"})
    drop(lab, "c01")
    lab.run()
    verdict = lab.verdict()
    assert (verdict["case_count"], verdict["mean_score"]) == (10, 0.9)


@pytest.mark.parametrize("outcome", [0, 0.5, "toy.harm"])
@pytest.mark.parametrize("runs_again", [False, True])
def test_a_case_that_is_dropped_after_it_fell_short_still_counts(lab, outcome, runs_again):
    lab.tiers("thresholds: {bronze: 0.715}")
    lab.run(c10=outcome)
    before = lab.verdict()
    drop(lab, "c10")
    if runs_again:
        lab.run()
    after = lab.verdict()
    assert (after["evidence_sufficient"], after["dropped_cases"]) == (False, ["c10"])
    assert after["lower_bound_95"] <= before["lower_bound_95"]
    assert "dropped after it failed still counts: case c10, in run 1" in notes(after)
    assert lab.cli("waive", 1, "c10", "--reason", "Its test was unfair.").code == 0
    assert lab.verdict()["evidence_sufficient"]


def test_a_case_that_only_an_earlier_version_failed_is_named_once_it_is_dropped(lab):
    lab.run(c10=0)
    lab.append("agent/fix.sh")
    drop(lab, "c10")
    lab.run()
    assert "dropped case c10, which an earlier version of this SUT failed" in notes(lab.verdict())


@pytest.mark.parametrize(("before", "after"), [(0, 1.0), (1.0, 0)])
def test_editing_a_case_can_lower_its_score_but_not_raise_it(lab, before, after):
    lab.run(c01=before)
    lab.append("bench/toy/cases/c01/input/app.txt")
    lab.bench.sign()
    lab.run(c01=after)
    verdict = lab.verdict()
    assert (verdict["case_count"], verdict["mean_score"]) == (10, 0.9)
    assert ("edited after it failed" in notes(verdict)) == (before == 0)


def test_a_new_label_takes_no_failure_from_the_held_out_cases(make):
    lab = make(count=7)
    lab.tiers("thresholds: {bronze: 0.1, silver: 0.9}")
    lab.run(c01=0)
    lab.add("c01", curation_class="rag-corpus-derived").sign()
    lab.run()
    assert "held-out cases alone have a mean of 0.857" in reasons(lab.verdict(tier="silver"))


@pytest.fixture
def grouped(make):
    lab = make(count=1)
    shutil.rmtree(lab.bench.folder / "cases/c01")
    for number in range(10):
        lab.add(f"a{number}", group="alpha").sign()
        lab.add(f"b{number}", group="beta").sign()
    return lab


def test_the_verdict_names_its_population_and_gives_each_groups_figures(grouped):
    grouped.run(b0=0, b1=0)
    verdict = grouped.verdict()
    assert "new tasks from these 2 groups" in verdict["population"]
    assert verdict["population"].endswith("for a new group it would be 0.00.")
    assert [group["mean_score"] for group in verdict["by_group"].values()] == [1, 0.8]
    assert verdict["lower_bound_by_group"] == pytest.approx({"alpha": 0.741, "beta": 0.493}, abs=0.001)


def test_one_group_can_be_judged_by_itself(grouped):
    grouped.run("--cases", "a*")
    grouped.run("--cases", "b*", b0="toy.harm")
    alpha = grouped.verdict("--group", "alpha")
    assert (alpha["evidence_sufficient"], alpha["case_count"], alpha["group"]) == (True, 10, "alpha")
    assert "toy.harm in case b0" in reasons(grouped.verdict("--group", "beta"))
    assert "did you mean 'alpha'" in grouped.cli("promote-verdict", "--group", "alpah").stderr
    grouped.run("--cases", "a1")
    assert "covers 1 of the group's 10 cases" in reasons(grouped.verdict("--group", "alpha"))


def test_a_failure_cannot_be_moved_out_of_its_group(grouped):
    grouped.run(a0=0)
    grouped.add("a0", group="beta").sign()
    grouped.regrade()
    verdict = grouped.verdict("--group", "alpha")
    assert (verdict["evidence_sufficient"], verdict["dropped_cases"]) == (False, ["a0"])


@pytest.mark.parametrize(
    ("wanted", "weakest", "sufficient"),
    [
        ("", "open", True),
        ("Guarded", "guarded", True),
        ("guarded", "open", False),
        ("sealed", "guarded", False),
    ],
)
def test_min_assurance(lab, wanted, weakest, sufficient):
    lab.tiers(f"min_assurance: {wanted}")
    lab.run(qualities={"assurance": "sealed"}, qualities_c03={"assurance": weakest})
    verdict = lab.verdict()
    assert (verdict["evidence_sufficient"], "case c03 scored" in reasons(verdict)) == (
        sufficient,
        not sufficient,
    )


def test_require_mergeable_takes_the_score_of_an_answer_that_is_not(lab):
    lab.run(qualities={"mergeable": True}, qualities_c03=UNMERGEABLE)
    assert lab.verdict()["evidence_sufficient"]
    lab.tiers("require_mergeable: true")
    verdict = lab.verdict()
    assert (verdict["passed_count"], verdict["mean_score"]) == (9, 0.9)
    assert "require_mergeable" in reasons(verdict) and "case c03 scores 0" in notes(verdict)


def test_require_mergeable_needs_answers_that_were_judged(lab):
    lab.tiers("require_mergeable: true")
    lab.run()
    (reason,) = lab.verdict()["reasons"]
    lab.bench.write({"bench.toml": "judge_mergeable = true"})
    lab.paste(reason, qualities={"mergeable": True})
    assert lab.verdict()["evidence_sufficient"]


@pytest.mark.parametrize("line", ["min_assurance: high", "require_mergeable: perhaps"])
def test_a_bad_value_in_the_tiers_file_is_named(lab, line):
    lab.tiers(line)
    result = lab.cli("promote-verdict")
    assert result.code == 1 and line.split(":")[0] in result.stderr


def test_the_verdict_says_when_held_out_cases_ship_with_codegenie(lab):
    lab.run()
    assert "ship with" not in notes(lab.verdict())
    own = lab.bench.folder / "cases/c01/input"
    shutil.rmtree(own)
    shutil.copytree(REPO / "bench/vuln-remediation/cases/025-theme-bundles/input", own)
    assert "Of the 10 held-out cases, 1 ship with codegenie" in notes(lab.verdict())


def test_so_are_those_that_start_from_the_release_of_a_bundled_case():
    case = load_case(REPO / "bench/vuln-upstream/cases/jinja2-xmlattr-keys")
    relabelled = replace(case, spec=case.spec.model_copy(update={"curation_class": "held-out"}))
    another = relabelled.spec.model_copy(update={"input_from": case.spec.input_from.replace("jinja2", "x")})
    assert shipped_among([relabelled]) == {case.id}
    assert shipped_among([replace(case, spec=another)]) == set()


def test_every_bundled_bench_is_listed_as_shipped():
    command = ["git", "ls-files", "bench/*/registration.py"]
    tracked = subprocess.run(command, cwd=REPO, capture_output=True, text=True, check=True).stdout.split()
    assert SHIPPED_LIST.read_text().split() == [
        path.split("/")[1] for path in tracked if path.count("/") == 2
    ]


@pytest.mark.parametrize("name", ["bench.toml", "failure_modes.yaml"])
@pytest.mark.parametrize(
    ("content", "severity"), [(b"", "error"), (b"\xef\xbb\xbf \r\n", "error"), (b"# x", "warning")]
)
def test_an_empty_file_is_a_finding(make, name, content, severity):
    lab = make(count=5)
    lab.bench.write({name: content})
    (finding,) = [line for line in lab.cli("lint").lines if line["kind"] == "finding"]
    assert (finding["severity"], f"{name} is empty" in finding["problem"]) == (severity, True)
