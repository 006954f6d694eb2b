"""What the gate makes of real runs that were stopped, and how the program itself stops."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import FIX, finish, start, write

HERE = ("--isolation", "subprocess")


@pytest.fixture
def hanging(toy, tmp_path, until):
    """A run whose SUT hangs, and the command that runs that SUT again, which then passes at once."""
    toy.case().sign()
    write(
        tmp_path,
        {"trust-tiers.yaml": "schema_version: 1\nisolation_class: subprocess\nthresholds: {bronze: 0}"},
    )
    sut = f"[ -e {tmp_path}/seen ] || {{ touch {tmp_path}/seen; sleep 100; }}; {FIX}"
    command = ("run", *HERE, "--sut-cmd", sut)
    process = start(*command, cwd=tmp_path)
    pending = tmp_path / ".codegenie/eval/runs/pending"
    until(lambda: any(path.read_text().count("attempt_progressed") > 5 for path in pending.glob("*")))
    yield process, command
    process.kill()
    process.communicate()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_stopping_a_hang_does_not_hide_it(hanging, how, cli):
    process, command = hanging
    process.send_signal(how)
    process.wait()
    assert cli(*command).aggregate["passed_count"] == 1
    (verdict,) = cli("promote-verdict").lines
    assert (verdict["passed_count"], "Run 1 stopped the SUT on case c1" in verdict["notes"][0]) == (0, True)
    cli("waive", 1, "c1", "--reason", "I had to leave.")
    assert cli("promote-verdict").code == 0


def test_a_run_that_is_left_under_way_is_not_overtaken(hanging, cli):
    cli(*hanging[1])
    result = cli("promote-verdict")
    assert (result.code, "is still under way" in result.stderr) == (1, True)


def test_a_verdict_needs_no_place_to_write(toy, cli):
    toy.case().sign()
    cli("run", *HERE, "--sut-cmd", FIX)
    Path(".codegenie/eval/recommendations").touch()
    result = cli("promote-verdict")
    assert (result.code, result.lines[0]["passed_count"], "was not saved" in result.stderr) == (7, 1, True)


@pytest.mark.parametrize("format", ["table", "jsonl"])
def test_a_stdout_whose_reader_has_gone_keeps_the_verdicts_exit_code(toy, cli, format):
    toy.case().sign()
    cli("run", *HERE, "--sut-cmd", FIX)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "codegenie", "promote-verdict", "--format", format]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, "Traceback" in done.stderr, "Error" in done.stderr) == (7, False, False)


@pytest.mark.parametrize("module", ["signal", "typer", "codegenie.cli.output", "pydantic"])
def test_ctrl_c_during_start_up(module, tmp_path):
    interrupt = f"""
        import _signal, os, sys
        _signal.signal(2, _signal.default_int_handler)  # A shell's background job starts with it ignored.
        def hook(event, arguments):
            if event == "import" and arguments[0] == {module!r}:
                os.kill(os.getpid(), 2)
        sys.addaudithook(hook)
    """
    write(tmp_path, {"site/sitecustomize.py": interrupt})
    result = finish(start("promote-verdict", cwd=tmp_path, env={"PYTHONPATH": str(tmp_path / "site")}))
    assert (result.code, result.stderr.strip()) == (1, "Interrupted.")
