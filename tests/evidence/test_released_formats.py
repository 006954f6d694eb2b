"""What earlier releases stored still opens. The fixtures were written by real runs: never regenerate them.

format-1/ holds a bench, a SUT with its cassettes, and a chain of two runs. chain-v2/ is that chain, extended
in format 2 by a regrade, a run and a prune of the first run.
"""

import shutil

import pytest

from tests.support import REPO

FIXTURES = REPO / "tests/fixtures"
FORMAT_2_HEAD = "f16a71e948067f6c4608cd0b2fc7e2e36c4d531aaa620164ebf891280281ab3f"
UNCONFINED = ("--isolation", "subprocess", "--out", "runs")


@pytest.fixture
def project(tmp_path):
    shutil.copytree(FIXTURES / "format-1", tmp_path, dirs_exist_ok=True)


def grades(result):
    return {
        name: [(each["score"]["passed"], each["reason"], each["execution_id"]) for each in case["attempts"]]
        for name, case in result.cases.items()
    }


def test_the_bench_keeps_its_digests(project, cli):
    assert cli("sign", "--check").code == 0


@pytest.mark.parametrize("run", [1, 2])
def test_a_run_of_format_1_is_regraded_into_the_same_chain(project, cli, run):
    before, after = cli("show", run, "--out", "runs"), cli("regrade", run, *UNCONFINED)
    assert (before.aggregate["format_version"], after.aggregate["format_version"]) == (1, 2)
    assert (grades(after), after.aggregate["sequence"]) == (grades(before), 3)
    for name, digest in before.aggregate["artifacts"].items():
        if name.endswith((".diff", ".log", ".jsonl")):
            assert after.aggregate["artifacts"][name] == digest
    assert grades(cli("regrade", 3, *UNCONFINED)) == grades(before)
    assert cli("compare", run, 4, "--out", "runs", "--fail-on-regression").code == 0
    assert cli("verify", "--out", "runs").lines[0]["records"] == 4


def test_the_cassettes_replay(project, cli):
    replayed = cli("run", "--sut", "agent", "--gateway", "replay", *UNCONFINED)
    assert (replayed.code, replayed.aggregate["passed_count"]) == (0, 2)
    assert replayed.aggregate["sut_digest"] == cli("show", 2, "--out", "runs").aggregate["sut_digest"]


def test_a_run_of_format_1_can_be_pruned(project, cli, tmp_path):
    assert cli("prune", "--artifacts-before", 2, "--out", "runs").lines[0]["freed_bytes"] > 0
    assert (len(list(tmp_path.glob("runs/artifacts/*"))), cli("verify", "--out", "runs").code) == (1, 0)


def test_a_chain_of_format_2_verifies_opens_and_regrades(project, cli, tmp_path):
    shutil.rmtree(tmp_path / "runs")
    shutil.copytree(FIXTURES / "chain-v2", tmp_path / "runs", symlinks=True)
    verified = cli("verify", "--out", "runs", "--expect-head", FORMAT_2_HEAD).lines[0]
    assert (verified["records"], verified["pruned_runs"]) == (5, 1)
    assert [line["passed_count"] for line in cli("runs", "--out", "runs").lines] == [1, 2, 1, 1]
    assert "+good" in cli("show", 4, "a", "--out", "runs").lines[1]["diff"]
    assert cli("report", 4, "--out", "runs").code == 0
    assert grades(cli("regrade", 4, *UNCONFINED)) == grades(cli("show", 4, "--out", "runs"))
