"""The bundled bench, in real containers."""

import re

import pytest

from codegenie.evidence.bounds import lower_bound_95
from codegenie.runner import Runner
from tests.support import REPO

pytestmark = pytest.mark.docker

README = REPO / "bench/vuln-remediation/README.md"


def run(sut, cases=()):
    with Runner() as runner:
        report = runner.execute(
            runner.plan("vuln-remediation", sut=sut, bench_root=REPO / "bench", cases=cases)
        )
    assert report.complete, report.incomplete_reason
    return report


def passed(report):
    return {case.case_id[:3] for case in report.per_case if case.passed}


@pytest.mark.nightly
def test_pin_bump_earns_a_mixed_result_and_the_readmes_bound():
    report = run("pin-bump")
    codes = {case.case_id[:3]: {mode.code for mode in case.failure_modes} for case in report.per_case}
    assert {case.score for case in report.per_case} == {0, 1}
    assert codes["001"] == set()
    assert "validator.tests_failed" in codes["002"]  # the upgrade breaks an API
    assert codes["007"] == {"validator.cve_not_dropped"}  # the first fix was incomplete
    assert codes["008"] == {"recipe.semantic_drift"}  # it should have been left alone

    section = README.read_text().partition("## Candidate bronze→silver threshold")[2].partition("\n## ")[0]
    stated = float(re.search(r"`lower_bound_95` \| ([\d.]+)", section)[1])
    seed = int(re.search(r"seed \| (\d+)", section)[1])
    assert "**Uncalibrated**" in section
    assert lower_bound_95([case.score for case in report.per_case], seed) == pytest.approx(stated, abs=0.05)


@pytest.mark.parametrize("cases", ["002*,007*,008*,017*", pytest.param("*", marks=pytest.mark.nightly)])
def test_oracle_passes_everything_and_noop_only_the_negative_case(cases):
    assert {case.score for case in run("oracle", [cases]).per_case} == {1}
    assert passed(run("noop", [cases])) == {"008"}


@pytest.mark.parametrize("cases", ["002*,006*", pytest.param("*", marks=pytest.mark.nightly)])
def test_recipes_mends_the_api_breaks_that_it_studied_and_no_others(cases):
    report = run("recipes", [cases])
    ran = {case.case_id[:3] for case in report.per_case}
    assert passed(report) >= ran & {"002", "003", "011", "012"}
    assert not passed(report) & {"006", "019", "020"}


@pytest.mark.parametrize("cases", ["002*", pytest.param("*", marks=pytest.mark.nightly)])
def test_a_sut_can_run_the_visible_tests_and_use_git_at_once(cli, cases):
    sut = '$TEST_COMMAND && test -z "$(git status --porcelain)" && git log'
    result = cli("run", "--task-class", "vuln-remediation", "--cases", cases, "--sut-cmd", sut)
    codes = {mode["code"] for case in result.cases.values() for mode in case["failure_modes"]}
    assert codes == {"validator.cve_not_dropped"}


def test_the_checks_run_what_the_answer_pins_and_not_what_the_sut_installed(cli):
    sut = """
        uv pip install --no-index --find-links "$WHEELHOUSE" --target "$TMPDIR/site" sqlparse==0.5.3 &&
        python -c 'import sqlparse; assert sqlparse.__version__ == "0.5.3"' && $TEST_COMMAND &&
        echo > requirements.txt
    """
    [case] = cli(
        "run", "--task-class", "vuln-remediation", "--cases", "001*", "--sut-cmd", sut
    ).cases.values()
    assert (case["breakdown"]["validator.build_passed"], case["breakdown"]["validator.tests_passed"]) == (
        1,
        0,
    )
