"""Only the command's own time counts against its timeout."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest

from codegenie.core.case import Limits
from codegenie.core.errors import EngineError
from codegenie.sandbox import box as box_module
from codegenie.sandbox.base import DEFAULT_IMAGE
from codegenie.sandbox.channel import ABSENCE_S
from codegenie.sandbox.choice import open_sandbox
from codegenie.sandbox.relay import Head
from tests.support import FIX, FIXED, finish, start

WORK = ["python", "-S", "-c", "import time\nwhile time.process_time() < 1.5: pass"]
SPIN = "while :; do :; done"
CALL = "import os, urllib.request as r; r.urlopen(os.environ['OPENAI_BASE_URL'])"
HERE = ("--isolation", "subprocess")


@pytest.fixture
def sandbox():
    with open_sandbox("container") as opened:
        yield opened


def container_of(sandbox):
    (name,) = sandbox._unremoved
    return name


@contextmanager
def crowded(sandbox):
    """Put the container on one CPU, with a small share of it, beside two busy processes of the host."""
    cpu = min(os.sched_getaffinity(0))
    sandbox.api.update_container(container_of(sandbox), cpuset_cpus=str(cpu), cpu_shares=512)
    program = f"import os; os.sched_setaffinity(0, [{cpu}])\nwhile True: pass"
    neighbours = [subprocess.Popen([sys.executable, "-c", program], start_new_session=True) for _ in "ab"]
    try:
        yield
    finally:
        for neighbour in neighbours:
            neighbour.kill()
            neighbour.wait()


@pytest.mark.docker
def test_a_busy_neighbour_takes_none_of_a_commands_time(sandbox):
    with sandbox.box(DEFAULT_IMAGE, Limits(), 0) as box, crowded(sandbox):
        assert box.run(WORK, {}, 3).exit_code == 0
        assert box.run("sleep 60", {}, 1).timed_out


@pytest.mark.docker
def test_a_machine_that_is_too_busy_is_an_error(sandbox, monkeypatch):
    monkeypatch.setattr(box_module, "MAX_LOST_S", 0)
    monkeypatch.setattr(box_module, "MAX_LOST_TIMEOUTS", 0.1)
    with (
        sandbox.box(DEFAULT_IMAGE, Limits(), 0) as box,
        crowded(sandbox),
        pytest.raises(EngineError, match="too busy"),
    ):
        box.run(SPIN, {}, 2)


@pytest.mark.docker
def test_a_command_cannot_win_time_by_crowding_itself(sandbox, monkeypatch):
    monkeypatch.setattr(box_module, "MAX_LOST_S", 0)
    with sandbox.box(DEFAULT_IMAGE, Limits(cpus=0.1), 0) as box:
        assert box.run(f"for n in 1 2 3 4 5 6; do {SPIN} & done; wait", {}, 2).timed_out


@pytest.mark.docker
def test_a_paused_container_keeps_its_time(sandbox):
    def pause():
        sandbox.api.pause(container_of(sandbox))
        time.sleep(4)
        sandbox.api.unpause(container_of(sandbox))

    with sandbox.box(DEFAULT_IMAGE, Limits(), 0) as box:
        threading.Timer(0.3, pause).start()
        assert box.run(WORK, {}, 3).exit_code == 0


@pytest.mark.docker
def test_a_silent_container_is_an_error(sandbox, monkeypatch):
    monkeypatch.setattr(box_module, "GRACE_S", -29)
    with (
        sandbox.box(DEFAULT_IMAGE, Limits(), 0) as box,
        pytest.raises(EngineError, match="stopped answering"),
    ):
        box.run("sleep 60", {}, 30)


@pytest.mark.parametrize(("suspended", "status"), [(True, 500), (True, 200), (False, 500)])
def test_a_failure_is_an_error_if_a_call_waited_for_a_suspended_host(suspended, status):
    def answer(request):
        if suspended:
            with box._channel._looking:  # nobody can look at the clock meanwhile
                time.sleep(ABSENCE_S + 0.2)
        yield Head(status, {})

    errors = []
    with open_sandbox("subprocess") as sandbox, sandbox.box(DEFAULT_IMAGE, Limits(), 0) as box:
        try:
            with box.serving(answer) as env:
                box.run(["python", "-c", CALL], env, 60)
        except EngineError as error:
            errors.append(error.problem)
    assert bool(errors) == (suspended and status == 500)


@pytest.mark.nightly
def test_a_suspended_host_causes_no_timeout(toy, tmp_path):
    toy.case().sign()
    began = tmp_path / "began"
    process = start("run", *HERE, "--timeout", 3, "--sut-cmd", f"touch {began}; sleep 1; {FIX}", cwd=tmp_path)
    while not began.exists():
        time.sleep(0.05)
    process.send_signal(signal.SIGSTOP)
    time.sleep(box_module.GRACE_S + 5)
    process.send_signal(signal.SIGCONT)
    assert finish(process).cases["c1"]["passed"]


@pytest.mark.parametrize(("overruns", "passed"), [(1, True), (2, False)])
def test_a_check_that_overruns_is_run_once_more(overruns, passed, toy, run_toy, tmp_path):
    command = f"echo >> {tmp_path}/tries; [ $(wc -l < {tmp_path}/tries) -gt {overruns} ] || sleep 60"
    toy.case(checks=[FIXED | {"command": command, "timeout_s": 1}])
    (case,) = run_toy(FIX, "subprocess").per_case
    assert (case.passed, (tmp_path / "tries").read_text()) == (passed, "\n\n")
