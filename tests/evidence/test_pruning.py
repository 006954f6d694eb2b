"""`prune --artifacts-before`, and what is kept once."""

import json
import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from codegenie.evidence.chain import Chain
from codegenie.evidence.pending import start_journal
from tests.support import FIX, write_key

STATE = Path(".codegenie/eval")
OUT = STATE / "runs"
MB = 10**6
UNCONFINED = ("--isolation", "subprocess")


def size_of(folder, but_records=False):
    files = [path for path in folder.rglob("*") if not path.is_dir()]
    if but_records:
        files = [path for path in files if path.parent != OUT]
    return sum({path.lstat().st_ino: path.lstat().st_size for path in files}.values())


@pytest.fixture
def run(toy, cli, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", "unix://absent.sock")  # evidence can be pruned with no engine
    toy.case().sign()

    def call(name, *flags):
        return cli(
            "run", *UNCONFINED, "--sut-cmd", f"{FIX}; yes {name} | head -c {MB} > $OUT_DIR/trace", *flags
        )

    return call


def test_an_answer_lies_on_the_disk_once_and_reruns_and_regrades_add_nothing(run, cli):
    run("a")
    first = size_of(STATE, but_records=True)
    assert MB < first < 1.05 * MB
    assert run("a").cases["c1"]["cached"]
    assert size_of(STATE, but_records=True) == first
    assert [
        run("a", "--no-cache").code,
        run("a", "--out", STATE / "other").code,
        cli("regrade", *UNCONFINED).code,
    ] == [0] * 3
    assert size_of(STATE) < 1.05 * MB


def test_timing_and_the_execution_id_are_no_part_of_an_answer(toy, cli):
    toy.case().sign()
    runs = [cli("run", *UNCONFINED, "--no-cache", "--sut-cmd", FIX) for _ in range(2)]
    assert runs[0].aggregate["artifacts"] == runs[1].aggregate["artifacts"]
    assert len({run.cases["c1"]["attempts"][0]["execution_id"] for run in runs}) == 2


@pytest.mark.parametrize("keep_links", [True, False])
def test_a_copy_of_the_out_folder_is_all_the_evidence(run, cli, keep_links):
    first = run("a").cases["c1"]
    shutil.copytree(OUT, "copy", symlinks=keep_links)
    shutil.rmtree(".codegenie")
    assert "+good" in cli("show", "1", "c1", "--out", "copy").lines[1]["diff"]
    again = cli("regrade", *UNCONFINED, "--out", "copy").cases["c1"]
    assert (again["passed"], again["attempts"][0]["execution_id"]) == (
        True,
        first["attempts"][0]["execution_id"],
    )
    assert cli("verify", "--out", "copy").lines[0]["records"] == 2


def test_pruning_frees_space_and_is_chained_and_said(run, cli):
    for name in ("a", "b", "c", "b"):
        run(name)
    pruned = cli("prune", "--artifacts-before", 3).lines[0]
    assert (pruned["pruned_runs"], MB <= pruned["freed_bytes"] < 1.01 * MB) == (2, True)
    assert 2 * MB < size_of(STATE) < 2.1 * MB  # run 4 still needs the answer of run 2
    verified = cli("verify")
    assert (
        verified.lines[0].items()
        >= {"ok": True, "records": 5, "artifacts_pruned_before": 3, "pruned_runs": 2}.items()
    )
    assert "every run before run 3 were pruned (2 runs)" in verified.stderr
    assert [line["sequence"] for line in cli("runs").lines] == [1, 2, 3, 4]
    assert cli("show").aggregate["sequence"] == 4
    assert "is of a prune, not of a run" in cli("show", 5).stderr
    assert cli("regrade", 4, *UNCONFINED).aggregate.items() >= {"sequence": 6, "passed_count": 1}.items()
    assert [run("b").cases["c1"]["cached"], run("a").cases["c1"]["cached"], cli("verify").code] == [
        True,
        False,
        0,
    ]


def test_a_pruned_run_keeps_its_scores_and_says_what_it_lacks(run, cli, toy):
    run("a")
    cli("run", *UNCONFINED, "--sut", "oracle")
    cli("prune", "--artifacts-before", "latest")
    assert cli("show", 1).aggregate["passed_count"] == 1
    for shown in (("show", 1), ("show", 1, "c1")):
        assert "were pruned" in cli(*shown, "--format", "table").stdout
    assert (cli("report", 1).code, "were pruned" in Path("report.html").read_text()) == (0, True)
    refused = cli("regrade", 1, *UNCONFINED)
    assert (refused.code, "The answers of run 1 were pruned" in refused.stderr) == (1, True)
    toy.write({"helper.py": ""})
    (stale,) = [line for line in cli("lint").lines if line.get("rule") == "stale"]
    assert "`codegenie run " in stale["remedy"]


def test_pruning_excuses_nothing_else(run, cli):
    run("a")
    run("b")
    cli("prune", "--artifacts-before", 2)
    assert cli("prune", "--artifacts-before", 2).lines[0]["pruned_runs"] == 0
    fact = next(path for path in OUT.glob("*.json") if "record_of" in json.loads(path.read_bytes()))
    fact.rename("aside")
    assert cli("verify").code == 5
    Path("aside").rename(fact)
    assert cli("verify").lines[0]["records"] == 3
    max((OUT / "store").iterdir(), key=os.path.getsize).unlink()
    assert cli("verify").code == 5


def test_a_signed_chain_is_pruned_only_with_its_key(run, cli):
    write_key(".")
    run("a", "--sign-key", "key")
    run("b", "--sign-key", "key")
    refused = cli("prune", "--artifacts-before", 2)
    assert (refused.code, "--sign-key" in refused.stderr, size_of(OUT) > 2 * MB) == (1, True, True)
    assert cli("prune", "--artifacts-before", 2, "--sign-key", "key").code == 0
    assert cli("verify", "--public-key", "key.pub").lines[0]["pruned_runs"] == 1


def test_leftovers_go_but_not_while_a_run_could_need_them(run, cli):
    run("a")
    chain = Chain(OUT)
    unchained = chain.store.keep([b"of a run that is under way"]).digest
    for folder in ("20260101T000000Z-0123abcd", "my notes"):
        (OUT / "artifacts" / folder).mkdir()
    with closing(start_journal(chain, None)):
        assert "a run is under way" in cli("prune").stderr
        assert chain.store.holds(unchained)
    assert cli("prune").lines[0].items() >= {"unchained_folders": 1, "artifact_files": 1}.items()
    assert (chain.store.holds(unchained), (OUT / "artifacts/my notes").exists(), cli("verify").code) == (
        False,
        True,
        0,
    )
