"""What a run has finished reaches the chain, whatever happens to the process or to its output."""

import fcntl
import json
import os
import pty
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from codegenie.evidence import journal, pending
from codegenie.evidence.chain import Chain
from tests.gateway.support import COST, Scripted, agent
from tests.support import FIX, finish, start, write, write_key

OUT = Path(".codegenie/eval/runs")
UNCONFINED = ("--isolation", "subprocess", "--concurrency", 1)
linux_only = pytest.mark.skipif(
    sys.platform != "linux", reason="needs /dev/full, or a pipe whose size can be set"
)


@pytest.fixture
def unlucky(toy, tmp_path):
    """The flags of a SUT that fails case a and hangs on case b, until the file `lucky` exists."""
    toy.case("a").case("b", files={"input/slow": ""}).sign()
    write(
        tmp_path,
        {"trust-tiers.yaml": "schema_version: 1\nisolation_class: subprocess\nthresholds: {bronze: 0}"},
    )
    sut = f"test -e {tmp_path}/lucky || {{ test -e slow && sleep 600; exit 3; }}; {FIX}"
    return ("run", *UNCONFINED, "--no-cache", "--sut-cmd", sut)


@pytest.fixture
def key(tmp_path):
    return write_key(tmp_path)


def kill_after_first_line(tmp_path, *flags):
    process = start(*flags, cwd=tmp_path)
    line = json.loads(process.stdout.readline())
    process.kill()
    process.communicate()
    del line["kind"]
    return line


def the_journal():
    (path,) = OUT.glob("pending/*")
    return path


def spawn(flags, tmp_path, **streams):
    return subprocess.Popen([sys.executable, "-m", "codegenie", *map(str, flags)], cwd=tmp_path, **streams)


@pytest.mark.parametrize("command", ["show", "runs", "verify", "lint", "promote-verdict", "report", "prune"])
def test_after_kill_9_the_next_command_chains_what_was_printed(unlucky, tmp_path, cli, command):
    printed = kill_after_first_line(tmp_path, *unlucky)
    assert "What it had finished is now run 1" in cli(command).stderr
    record = cli("show").aggregate
    assert (record["per_case"][0], record["complete"]) == (printed, False)
    assert record["per_case"][1]["reason"] == "error: the run was interrupted"
    assert (cli("verify").lines[0]["records"], list(OUT.glob("pending/*"))) == (1, [])


def test_a_failure_that_was_seen_before_a_kill_still_counts_after_a_lucky_rerun(unlucky, tmp_path, cli):
    kill_after_first_line(tmp_path, *unlucky)
    Path("lucky").touch()
    rerun = cli(*unlucky, "--with-verdict")
    assert (rerun.aggregate["passed_count"], rerun.aggregate["sequence"], rerun.code) == (2, 2, 7)
    assert "sut.exception in case a" in " ".join(rerun.lines[-1]["reasons"])


def test_a_run_that_is_under_way_is_left_alone(unlucky, tmp_path, cli):
    process = start(*unlucky, cwd=tmp_path)
    process.stdout.readline()
    assert cli("runs").lines == []
    process.terminate()
    assert finish(process).aggregate["sequence"] == 1


def test_what_an_unfinished_attempt_had_spent_survives_a_kill(toy, tmp_path, cli, until):
    toy.case().sign()
    upstream = Scripted()
    sut = agent(tmp_path)
    with open(sut / "agent.py", "a") as program:
        program.write("\nimport time; time.sleep(600)\n")
    process = start("run", *UNCONFINED, "--sut", sut, "--upstream", upstream.url, cwd=tmp_path)
    until(lambda: any(b"models_called" in path.read_bytes() for path in OUT.glob("pending/*")))
    process.kill()
    process.communicate()
    upstream.stop()
    record = cli("show").aggregate
    assert (record["total_cost_usd"], record["per_case"][0]["input_tokens"]) == (pytest.approx(COST), 1000)


def test_a_journal_is_chained_once_even_if_it_comes_back(unlucky, tmp_path, cli):
    kill_after_first_line(tmp_path, *unlucky)
    path = the_journal()
    content = path.read_bytes()
    for _ in range(2):
        path.write_bytes(content + b"a line that the crash tore")
        assert (cli("verify").lines[0]["records"], path.exists()) == (1, False)


@pytest.mark.parametrize(
    "alter",
    [
        lambda path: path.write_bytes(path.read_bytes().replace(b'"passed":false', b'"passed":true')),
        lambda path: shutil.rmtree(OUT / "store"),
    ],
)
def test_an_altered_journal_is_never_chained(unlucky, tmp_path, cli, alter):
    kill_after_first_line(tmp_path, *unlucky)
    alter(the_journal())
    refused = cli("runs")
    assert (refused.code, the_journal().name in refused.stderr, list(OUT.glob("*.json"))) == (5, True, [])


def test_a_signed_run_waits_for_its_key_and_holds_up_the_verdict_until_then(unlucky, tmp_path, cli, key):
    Path("lucky").touch()
    cli(*unlucky, *key)
    assert cli("promote-verdict").code == 0
    Path("lucky").unlink()
    kill_after_first_line(tmp_path, *unlucky, *key)
    refused = cli("promote-verdict")
    assert (refused.code, "give the same --sign-key" in refused.stderr) == (1, True)
    assert cli("verify", "--public-key", "key.pub").lines[0]["records"] == 1
    cli("prune", *key)
    assert cli("verify", "--public-key", "key.pub").lines[0]["records"] == 2


def test_a_key_signs_no_journal_that_it_did_not_write(unlucky, tmp_path, cli, key):
    kill_after_first_line(tmp_path, *unlucky)
    cli("prune", *key)
    assert cli("show").aggregate["signed_by"] is None

    kill_after_first_line(tmp_path, *unlucky, *key)
    path, checksum, forged = the_journal(), "", []
    for line in path.read_bytes().replace(b'"passed":false', b'"passed":true').splitlines():
        _, signature, text = line.split(b" ", 2)
        checksum = journal._checksum(checksum, text)
        forged.append(b" ".join([checksum.encode(), signature, text]) + b"\n")
    path.write_bytes(b"".join(forged))
    refused = cli("prune", *key)
    assert (refused.code, "its signature is not valid" in refused.stderr) == (5, True)


def test_a_noted_head_is_checked_against_the_chain_as_it_was_handed_over(unlucky, tmp_path, cli):
    head = cli("run", *UNCONFINED, "--sut", "noop").aggregate["chain_head"]
    kill_after_first_line(tmp_path, *unlucky)
    verified = cli("verify", "--expect-head", head)
    assert (verified.code, "not yet in the chain" in verified.stderr) == (0, True)


@pytest.mark.parametrize("step", ["report_of", "Chain.append_record", "Path.unlink"])
def test_a_signal_while_the_record_is_written_loses_nothing(toy, cli, monkeypatch, step):
    toy.case().sign()
    owner = {"report_of": pending, "Chain.append_record": Chain, "Path.unlink": Path}[step]
    name = step.rpartition(".")[2]
    real = getattr(owner, name)

    def interrupted_once(first, *rest, **named):
        if step == "Path.unlink" and first.suffix != journal.SUFFIX:
            return real(first, *rest, **named)
        monkeypatch.setattr(owner, name, real)
        raise KeyboardInterrupt

    monkeypatch.setattr(owner, name, interrupted_once)
    result = cli("run", *UNCONFINED, "--sut-cmd", FIX)
    assert (result.code, "What had finished is run 1" in result.stderr) == (1, True)
    assert [(line["passed_count"], line["complete"]) for line in cli("runs").lines] == [(1, True)]


def test_nothing_is_printed_that_the_journal_did_not_take(toy, cli, monkeypatch):
    toy.case().sign()
    real = journal.DurableJournal._save

    def refusing_results(self, events):
        if any(event.event == "attempt_ended" for event in events):
            raise OSError(28, "No space left on device")
        real(self, events)

    monkeypatch.setattr(journal.DurableJournal, "_save", refusing_results)
    result = cli("run", *UNCONFINED, "--sut-cmd", "exit 3", "-v")
    assert (result.code, result.stdout, "sut.exception" in result.stderr) == (1, "", False)


@linux_only
@pytest.mark.parametrize("form", ["jsonl", "table"])
def test_a_full_stdout_stops_nothing(toy, tmp_path, cli, form):
    toy.case("a").case("b").sign()
    with open("/dev/full", "w") as full:
        flags = ("run", *UNCONFINED, "--sut-cmd", FIX, "--format", form)
        process = spawn(flags, tmp_path, stdout=full, stderr=subprocess.PIPE, text=True)
    _, stderr = process.communicate()
    assert (process.returncode, "No space left" in stderr, "Traceback" in stderr) == (1, True, False)
    assert cli("show").aggregate["passed_count"] == 2


@linux_only
def test_a_reader_that_never_reads_holds_up_neither_the_record_nor_a_signal(toy, tmp_path, cli, until):
    for number in range(6):
        toy.case(f"c{number}")
    toy.without_rubric().sign()
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    process = spawn(
        ("run", *UNCONFINED, "--sut-cmd", FIX), tmp_path, stdout=writer, stderr=subprocess.DEVNULL
    )
    until(lambda: list(OUT.glob("*.json")))
    assert process.poll() is None
    process.terminate()
    assert (process.wait(120), cli("show").aggregate["passed_count"]) == (1, 6)
    os.close(reader)
    os.close(writer)


def test_a_closed_terminal_chains_what_had_finished(unlucky, tmp_path, cli, until):
    terminal, its_end = pty.openpty()
    process = spawn(unlucky, tmp_path, stdout=its_end, stderr=its_end)
    os.close(its_end)
    until(lambda: any(b"attempt_ended" in path.read_bytes() for path in OUT.glob("pending/*")))
    os.close(terminal)
    process.send_signal(signal.SIGHUP)
    assert (process.wait(120), len(list(OUT.glob("*.json")))) == (1, 1)
    assert cli("show").aggregate["block_severity_failure_modes"] == ["sut.exception"]
