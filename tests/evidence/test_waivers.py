from pathlib import Path

import pytest

from tests.evidence.lab import Lab, notes, reasons
from tests.support import write_key

WHY = ("--reason", "The disk was full.")


@pytest.fixture
def lab(tmp_path, cli, monkeypatch):
    return Lab(tmp_path, cli, monkeypatch)


def test_a_waiver_is_chained_named_and_listed_and_the_next_execution_takes_its_place(lab, cli):
    lab.run(c01="sut.exception")
    assert "If case c01 in run 1 was not the SUT's fault" in reasons(lab.verdict())
    (waiver,) = cli("waive", 1, "c01", *WHY, "--by", "A Reviewer").lines
    assert (waiver["kind"], waiver["sequence"], cli("verify").lines[0]["records"]) == ("waiver", 2, 2)
    verdict = lab.verdict()
    assert not verdict["evidence_sufficient"] and "a waiver is no pass" in reasons(verdict)
    assert "Blocking" not in reasons(verdict)

    solved = lab.solved
    lab.run()
    verdict = lab.verdict()
    assert (verdict["evidence_sufficient"], verdict["execution_count"], lab.solved) == (True, 10, solved + 1)
    listed = 'waiver by A Reviewer, of case c01 in run 1: "The disk was full."'
    assert listed in notes(verdict) and verdict["waivers"][0]["reason"] == WHY[1]
    assert listed in cli("promote-verdict", "--format", "table").stdout
    for name in ("r.html", "r.md"):
        cli("report", "-o", name)
        assert "waiver by A Reviewer" in Path(name).read_text()
    assert [line["sequence"] for line in cli("runs").lines] == [1, 3]


def test_the_remedy_after_a_waiver_runs_only_that_case(lab, cli):
    lab.run("--no-cache", c01=0)
    cli("waive", 1, "c01", *WHY)
    solved = lab.solved
    lab.paste(lab.verdict()["reasons"][0])
    assert (lab.verdict()["evidence_sufficient"], lab.solved) == (True, solved + 1)


def test_a_waiver_covers_one_execution_in_every_record_and_no_other(lab, cli):
    lab.run("--repeats", 2, c01="sut.exception")
    lab.run("--repeats", 2)
    cli("waive", 2, "c01", "--repeat", 1, *WHY)
    assert "sut.exception in case c01" in reasons(lab.verdict())
    assert len(cli("waive", 1, "c0*", *WHY).lines[0]["executions"]) == 1
    lab.run("--repeats", 2)
    assert lab.verdict()["evidence_sufficient"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([1, "c02", *WHY], "fell short"),
        ([1, "c03", *WHY], "fell short"),
        ([1, "c1", *WHY], "has no case 'c1'"),
        ([9, "c01", *WHY], "names none of the records"),
        ([1, "c01"], "--reason"),
        ([1, "c01", "--reason", " \n"], "--reason has 0 characters"),
        ([1, "c01", "--reason", "x" * 1001], "--reason has 1,001 characters"),
        ([1, "c01", *WHY, "--by", ""], "--by has 0 characters"),
    ],
)
def test_what_cannot_be_waived_leaves_the_chain_alone(lab, cli, arguments, message):
    lab.run(c01=0, c03="error")
    result = cli("waive", *arguments)
    assert (result.code, message in result.stderr, cli("verify").lines[0]["records"]) == (1, True, 1)


def test_a_signed_chain_takes_a_waiver_only_with_its_key_and_only_once(lab, cli, tmp_path):
    key = write_key(tmp_path)
    lab.run(*key, c01=0)
    assert "needs the same key" in cli("waive", 1, "c01", *WHY).stderr
    assert cli("waive", 1, "c01", *WHY, *key).code == 0
    assert "already waived" in cli("waive", 1, "c01", *WHY, *key).stderr
    assert cli("verify", "--public-key", "key.pub").code == 0


def test_an_altered_waiver_breaks_the_chain(lab, cli):
    lab.run(c01=0)
    cli("waive", 1, "c01", *WHY)
    path = max(Path(".codegenie/eval/runs").glob("*.json"))
    path.write_text(path.read_text().replace("full", "fine"))
    assert cli("promote-verdict").code == 5


def test_a_reason_stays_text_and_cannot_pose_as_a_remedy(lab, cli):
    lab.run(c01=0)
    cli("waive", 1, "c01", "--reason", "<script>\x1b[2J run `codegenie prune`\udcff")
    assert "`codegenie prune`" not in notes(lab.verdict())
    assert "\x1b" not in cli("promote-verdict", "--format", "table").stdout
    cli("report")
    assert "&lt;script&gt;" in Path("report.html").read_text()
