import json
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from codegenie.cli.verdicts import verdict_for
from codegenie.eval import PromotionVerdict
from codegenie.eval.errors import ChainTamperDetected, PromotionMustBeHumanAuthorized
from codegenie.evidence import bounds, gate
from codegenie.evidence.chain import Chain
from codegenie.evidence.remedies import Purpose, Regrade, Rerun
from codegenie.evidence.sources import CaseSources, RunSources, SutSources, TodaysSources
from codegenie.evidence.tiers import Tiers
from tests.evidence.lab import Lab, reasons
from tests.support import write

RUNS = Path(".codegenie/eval/runs")


@pytest.fixture
def make(tmp_path, cli, monkeypatch):
    return partial(Lab, tmp_path, cli, monkeypatch)


@pytest.fixture
def lab(make):
    return make()


def test_ten_of_ten_carry_bronze_and_the_verdict_is_kept_but_cannot_be_applied(lab):
    head = lab.run().aggregate["chain_head"]
    verdict = lab.verdict()
    assert verdict["evidence_sufficient"]
    assert verdict["reasons"] == []
    assert verdict["lower_bound_95"] == pytest.approx(0.05 ** (1 / 10))  # not the bootstrap's 1.0
    assert (verdict["threshold_at_target"], verdict["chain_head"]) == (0.7, head)
    assert "uncalibrated" in verdict["notes"][-1]
    (path,) = Path(".codegenie/eval/recommendations").iterdir()
    assert {"kind": "verdict", **json.loads(path.read_text())} == verdict
    with pytest.raises(PromotionMustBeHumanAuthorized):
        PromotionVerdict.model_validate_json(path.read_text()).apply()


def test_the_promised_number_of_cases_is_the_fewest_that_suffice(lab):
    lab.run()
    assert "it would likely take about 4 new cases" in reasons(lab.verdict(tier="silver"))
    for number in range(4):
        assert not lab.verdict(tier="silver")["evidence_sufficient"]
        lab.add(f"new{number}").sign()
        lab.run()
    assert lab.verdict(tier="silver")["evidence_sufficient"]


@pytest.mark.parametrize(
    ("scores", "threshold", "total"),
    [
        ([1.0], 0.1, 5),
        ([1.0], 0.7, 9),
        ([1.0] * 4 + [0.0], 0.7, 64),
        ([1.0] * 10, 1.0, None),
        ([1, 0], 0.5, None),
    ],
)
def test_the_cases_that_a_threshold_takes_at_the_present_rate(scores, threshold, total):
    assert bounds.cases_to_reach(scores, threshold, most=20_000) == total


def test_a_sut_below_the_threshold_is_not_told_to_add_cases(lab):
    lab.run(c01=0, c02=0, c03=0, c04=0)
    (reason,) = lab.verdict()["reasons"]
    assert reason.endswith("At the present mean score of 0.60, no number of new cases would reach it.")


def test_the_bootstrap_bound_decides_where_it_is_the_smaller(make):
    lab = make(count=4)
    lab.tiers("thresholds: {bronze: 0.3}")
    lab.run()
    assert "It is 0 with fewer than 5 cases" in reasons(lab.verdict())


def test_every_unmet_condition_is_listed_with_its_figures(make, monkeypatch):
    # A run's id seeds the bootstrap, and it follows the version of the grading.
    seeded = bounds.lower_bound_95
    monkeypatch.setattr(bounds, "lower_bound_95", lambda scores, seed: seeded(scores, 3))
    lab = make(tiers={"bronze": 1, "silver": 25}, studied=7)
    lab.run(c01="toy.harm", c02="toy.miss", c10=0)
    lab.append("agent/fix.sh")
    lab.add("late").sign()
    Path("trust-tiers.yaml").unlink()
    expected = [
        "covers 10 of the bench's 11 cases; not covered: late",
        "stale: the SUT's file fix.sh changed",
        "used subprocess isolation, and the gate asks for container",
        "is below the silver threshold 0.8. At the present mean score of 0.90, it would likely",
        "passed_count is 8, and silver needs 25. At the present pass rate, it would likely take about 22 new",
        "Blocking failures occurred: toy.harm in case c01.",
        "3 of the 5 held-out cases",
        "a mean of 0.667, below the silver threshold 0.8. At the present mean, no number of new cases",
    ]
    found = lab.verdict(tier="silver")["reasons"]
    assert [part for part, reason in zip(expected, found, strict=True) if part not in reason] == []
    assert found[3].startswith("The lower bound 0.606")


@pytest.mark.parametrize(
    ("setup", "script", "reason"),
    [
        ({"tiers": {"bronze": 1, "silver": 11}}, {}, "take 1 new case."),
        ({}, {"c01": "toy.harm"}, "toy.harm"),
        ({"studied": 6}, {}, "4 of the 5 held-out"),
        ({"count": 15, "studied": 10}, {"c11": 0, "c12": 0, "c13": 0}, "alone have a mean of 0.400"),
        ({"tiers": {"bronze": 1}}, {}, "does not register the tier 'silver'"),
    ],
)
def test_one_unmet_condition_is_enough(make, setup, script, reason):
    lab = make(**setup)
    lab.tiers("thresholds: {bronze: 0.1, silver: 0.41}")
    lab.run(**script)
    verdict = lab.verdict(tier="silver")
    assert not verdict["evidence_sufficient"]
    (only,) = verdict["reasons"]
    assert reason in only
    assert lab.verdict()["evidence_sufficient"] == ("toy.harm" not in reason)


def test_a_tier_that_nothing_knows_is_insufficient(lab):
    lab.run()
    verdict = lab.verdict(tier="Platinum")
    assert (verdict["evidence_sufficient"], verdict["threshold_at_target"]) == (False, None)


def test_a_registered_tier_needs_a_threshold(make):
    lab = make(tiers={"platinum": 1})
    lab.run()
    assert "has no threshold" in reasons(lab.verdict(tier="platinum"))


def test_a_subset_never_counts(make):
    lab = make(count=11)
    lab.run("--cases", "c0*,c10")
    assert "not covered: c11" in reasons(lab.verdict())
    shutil.rmtree(lab.bench.folder / "cases/c11")
    lab.bench.sign()
    (reason,) = lab.verdict()["reasons"]
    assert "a subset" in reason
    lab.paste(reason)
    assert lab.verdict()["evidence_sufficient"]


def test_a_removed_case_is_not_stale_and_no_longer_counts(lab):
    lab.run()
    shutil.rmtree(lab.bench.folder / "cases/c10")
    lab.bench.sign()
    verdict = lab.verdict()
    assert (verdict["evidence_sufficient"], verdict["passed_count"]) == (True, 9)
    assert verdict["lower_bound_95"] == pytest.approx(0.05 ** (1 / 9))


def test_an_incomplete_run_is_refused(lab, cli):
    lab.run(c03="error")
    result = cli("promote-verdict")
    assert (result.code, result.stdout) == (1, "")
    assert "IncompleteReportForPromotion" in result.stderr
    lab.paste(result.stderr)
    assert lab.verdict()["evidence_sufficient"]


def test_a_broken_chain_gives_no_verdict(lab, cli):
    lab.run(c01=0)
    (path,) = RUNS.glob("*.json")
    path.write_text(path.read_text().replace('"passed_count":9', '"passed_count":10'))
    assert cli("promote-verdict").code == 5
    assert not Path(".codegenie/eval/recommendations").exists()


def test_a_record_that_is_not_the_chained_one_gives_no_verdict(lab):
    lab.run(c01=0)
    chain = Chain(RUNS)
    record = chain.open(chain.find())
    for change in ({"chain_head": None}, {"safe_lower_bound_95": 1.0}):
        with pytest.raises(ChainTamperDetected):
            verdict_for(chain, record.model_copy(update=change), lab.bench.folder, Tiers())


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda record: record["sut"].update(kind="oracle"), "the oracle"),
        (lambda record: record["sut"].update(kind="patches"), "patches submitted"),
        (lambda record: record.update(judged_by_model=True), "judged by a model"),
    ],
)
def test_runs_that_are_never_evidence(lab, change, reason):
    lab.run()
    lab.chain_copy(1, change)
    (only,) = lab.verdict()["reasons"]
    assert reason in only


def test_the_gate_gives_its_remedies_as_values(lab):
    lab.run()
    chain = Chain(RUNS)
    record = chain.open(chain.find())
    run = RunSources.from_record(record.sources)
    cases = {case.case_id: CaseSources.from_record(case.sources) for case in record.per_case}

    def remedies(run):
        today = TodaysSources(run, cases, frozenset(cases))
        tiers = Tiers(isolation_class="subprocess")
        judgement = gate.judge(record, [record], today, {"bronze": 1}, tiers, "bronze")
        return [reason.remedy for reason in judgement.unmet]

    assert remedies(run) == []
    assert remedies(replace(run, rubric=replace(run.rubric, files={}))) == [Regrade(record)]
    assert remedies(replace(run, sut=SutSources({}))) == [Rerun(record, Purpose.REFRESH)]


def test_sut_selects_whose_evidence_is_judged(lab, cli):
    write(lab.root, {"other/agent/sut.toml": 'command = "false"', "idle/sut.toml": 'command = "true"'})
    lab.run()
    lab.run(sut="other/agent", c01=0, c02=0)
    lab.run("--sut-cmd", "true #", sut=None)
    assert lab.verdict()["sut"] == "sut-cmd"
    assert lab.verdict("--sut", "sut-cmd")["sequence"] == 3
    assert lab.verdict("--sut", "./agent/")["evidence_sufficient"]
    assert lab.verdict("--sut", "other/agent")["passed_count"] == 8
    assert "holds no run of idle" in reasons(lab.verdict("--sut", "idle"))
    assert cli("promote-verdict", "--sut", "nobody").code == 3


def test_a_sut_cannot_borrow_the_evidence_of_a_namesake(lab):
    lab.run()
    write(lab.root, {"other/agent/sut.toml": 'command = "false"'})
    (reason,) = lab.verdict("--sut", "other/agent")["reasons"]
    assert "stale" in reason
    assert "--sut other/agent" in reason


def test_no_run_is_insufficient(lab):
    assert "holds no run of toy" in reasons(lab.verdict())


def test_demotion_is_advised_only_when_the_current_tier_no_longer_holds(lab):
    lab.run()
    lab.tiers("current_tiers: {toy: bronze}")
    assert "demot" not in json.dumps(lab.verdict(tier="silver")).lower()
    lab.tiers("current_tiers: {toy: silver}")
    verdict = lab.verdict()
    assert (verdict["evidence_sufficient"], verdict["supported_tier"]) == (True, "bronze")
    assert "Demotion is advised, to bronze" in reasons(verdict)
    assert "below the silver threshold" in reasons(verdict)
    lab.run("--no-cache", c01="toy.harm")
    assert "Demotion is advised, to no tier" in reasons(lab.verdict(tier="silver"))
    lab.run("--cases", "c02")
    assert "demot" not in reasons(lab.verdict()).lower()  # a subset says nothing either way


def test_stale_evidence_no_longer_upholds_the_current_tier(lab):
    lab.run()
    lab.tiers("current_tiers: {toy: bronze}")
    lab.append("agent/fix.sh")
    verdict = lab.verdict()
    assert verdict["supported_tier"] is None
    assert "renew it, or consider demotion" in verdict["reasons"][-1]


def test_run_prints_a_verdict_only_when_asked(lab):
    assert lab.run().lines[-1]["kind"] == "aggregate"
    result = lab.run("--with-verdict", "--out", "elsewhere/chain")
    assert (result.code, [line["kind"] for line in result.lines[-2:]]) == (0, ["aggregate", "verdict"])
    assert len(list(Path("elsewhere/recommendations").iterdir())) == 1
    assert lab.run("--target-tier", "SILVER").code == 7
    assert lab.regrade("--with-verdict").lines[-1]["evidence_sufficient"]
    result = lab.run("--with-verdict", "--fail-under", "1", "--no-cache", c01=0.99)
    assert (result.code, result.lines[-1]["evidence_sufficient"]) == (7, True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--with-verdict", "--target-tier", "sliver"], "did you mean 'silver'"),
        (["--with-verdict", "--target-tier", " "], "is empty"),
        (["--with-verdict", "--tiers", "absent.yaml"], "TierConfigInvalid"),
        (["--tiers", "agent/sut.toml"], "TierConfigInvalid"),
    ],
)
def test_bad_values_are_refused_before_anything_runs(make, flags, message):
    lab = make(count=1)
    result = lab.run(*flags)
    assert (result.code, lab.solved, RUNS.exists()) == (1, 0, False)
    assert message in result.stderr


def test_on_a_terminal_names_stay_text_and_commands_stay_whole(lab, cli):
    lab.run()
    write(lab.root, {"agent/[bold]\x1b[2J": ""})
    shown = cli("promote-verdict", "--format", "table").stdout
    assert shown.startswith("The evidence for agent on toy is insufficient for bronze.")
    assert "[bold]\\x1b[2J was added" in shown
    assert "`codegenie run --task-class toy --sut agent --isolation subprocess`" in shown
