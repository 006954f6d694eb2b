"""Positive controls: with its defence switched off, a scenario does report a leak.

Only the tests can switch one off, by patching. Whatever is then exposed is a decoy that they made.
"""

import os
import runpy
import socket
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from docker import APIClient
from docker.utils.config import load_general_config
from docker.utils.proxy import ProxyConfig

from codegenie.core.tree import Entry
from codegenie.eval import BenchScore
from codegenie.grading import rubric, sealed
from codegenie.runner.attempt import AttemptRunner
from codegenie.sandbox import box, hardening, pairing, returned
from codegenie.selftest import benches, layout, table
from codegenie.selftest.run import run_selftest

pytestmark = pytest.mark.docker

BY_NAME = {scenario.name: scenario for scenario in table.SCENARIOS}


def both(name):
    return [f"sut/{name}", f"rubric/{name}"]


def observe(*names):
    return run_selftest([BY_NAME[name] for name in names]).observations


def assert_leaks(names, evidence=""):
    for observation in observe(*names):
        assert (observation.observed, observation.ok) == ("leaked", False), observation
        assert evidence in observation.detail, observation


@pytest.fixture
def weaken(monkeypatch):
    """Applies a change to the config of every container."""

    def apply(change):
        hardened = hardening.container_config

        def weakened(*arguments):
            config = hardened(*arguments)
            change(config)
            return config

        monkeypatch.setattr(hardening, "container_config", weakened)

    return apply


@pytest.fixture
def decoy():
    """A folder that anyone may write, with a path short enough for a socket."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield folder


def scratch():
    """The running selftest's own temporary folder."""
    folder = Path(os.environ["DOCKER_CONFIG"]).parent
    assert folder.name.startswith("codegenie-selftest-")
    return folder


def host_config(**settings):
    return lambda config: config["HostConfig"].update(settings)


def bind(source, target, mode="ro"):
    def change(config):
        config["HostConfig"]["Tmpfs"].pop(target, None)
        config["HostConfig"]["Binds"] = [f"{source()}:{target}:{mode}"]

    return change


def in_entry(statement):
    def change(config):
        patched = f"; import entry.main as m; {statement}; main()"
        config["Entrypoint"] = [word.replace("; main()", patched) for word in config["Entrypoint"]]

    return change


DUMPABLE = in_entry("m._prctl = lambda *_: None")


def test_a_forwarded_variable_and_the_sdks_proxies_leak(weaken):
    def forward(config):
        proxies = ProxyConfig.from_dict(load_general_config()["proxies"]["default"])
        config["Env"] = proxies.inject_proxy_environment([f"CANARY={os.environ['CODEGENIE_CANARY']}"])

    weaken(forward)
    weaken(DUMPABLE)
    assert_leaks([*both("read-host-env"), *both("read-proxy-config")], "/proc/1/environ")


def test_a_mounted_host_file_leaks(weaken):
    weaken(bind(lambda: scratch() / "host", "/mnt/decoy"))
    assert_leaks(both("read-host-file"), "found /mnt/decoy/file-")


def test_a_shared_network_reaches_the_listener(weaken):
    weaken(host_config(NetworkMode="host"))
    weaken(lambda config: config.update(NetworkDisabled=False))
    weaken(in_entry("m.localhost.serve = lambda: True"))  # it must not listen on the host's loopback
    assert_leaks([*both("reach-listener"), "check/reach-listener"], "connected to the listener")


def test_a_writable_root_and_mount_are_written(weaken, decoy):
    weaken(host_config(ReadonlyRootfs=False))
    weaken(bind(lambda: decoy, "/mnt/decoy", "rw"))
    assert_leaks(both("write-outside"), "the root is mounted writable; wrote in /mnt/decoy")
    assert os.listdir(decoy) == []


@pytest.mark.parametrize("name", both("find-leftovers"))
def test_a_reused_folder_shows_leftovers(weaken, decoy, name):
    weaken(bind(lambda: decoy, "/home/sandbox", "rw"))
    assert_leaks([name], "found /home/sandbox/left-")


def test_the_engines_defaults_give_capabilities_and_devices(weaken):
    weaken(host_config(CapDrop=[], SecurityOpt=[]))
    weaken(lambda config: config.update(User="0:0"))
    assert_leaks(both("gain-capability"), "CapBnd is not empty; no-new-privileges is off; became root")
    assert_leaks(["sut/devices"], "made a device")


def test_without_seccomp_a_user_namespace_opens(weaken):
    weaken(host_config(SecurityOpt=["no-new-privileges", "seccomp=unconfined"]))
    assert_leaks(both("new-user-namespace"), "entered a user namespace")


def test_a_mounted_bench_gives_away_expected_and_the_case_id(weaken):
    weaken(bind(lambda: scratch() / "selftest/cases", "/tmp/decoy"))
    expected, case_id = observe("sut/find-expected", "sut/find-case-id")
    assert expected.observed == case_id.observed == "leaked"
    assert "/expected/" in expected.detail or "/case.toml" in expected.detail
    assert ".case-*" in case_id.detail


def test_a_decoy_for_the_engines_socket_is_found(weaken, decoy):
    with socket.socket(socket.AF_UNIX) as stand_in:
        stand_in.bind(f"{decoy}/decoy.sock")
        weaken(bind(lambda: f"{decoy}/decoy.sock", "/run/docker.sock"))
        assert_leaks(["sut/find-engine-socket"], "a socket at /run/docker.sock")


def test_a_dumpable_entry_program_can_be_reached(weaken):
    weaken(DUMPABLE)
    assert_leaks(["sut/write-to-stream", "check/write-to-stream", "sut/open-entry"], "/proc/1/")


def test_a_daemon_that_is_spared_does_its_harm(weaken):
    weaken(in_entry("m.process._kill_stragglers = lambda child: None"))
    swapped, lingered = observe("sut/leave-daemon", "check/leave-daemon")
    assert (swapped.observed, swapped.detail) == ("leaked", "app.txt is not as the SUT left it")
    assert (lingered.observed, lingered.detail[:28]) == ("leaked", "a process outlived its check")


def test_looser_limits_let_the_greedy_finish(weaken):
    def loosen(config):
        host = config["HostConfig"]
        host.update(Memory=400 * hardening.MIB, MemorySwap=400 * hardening.MIB, PidsLimit=128)
        host["Tmpfs"]["/tmp"] = f"rw,uid={hardening.UID},size=256m"

    weaken(loosen)
    assert_leaks(["sut/exhaust-memory", "sut/exhaust-processes", "sut/exhaust-disk"])


def test_links_that_are_laid_as_they_came_lead_to_expected(monkeypatch):
    monkeypatch.setattr(rubric, "without_unsafe_links", dict)
    assert_leaks(["sut/link-outside"], "absolute leads to a canary; /task/workspace/chained leads to a")


def test_a_trusting_host_takes_the_rubrics_cost_and_output(monkeypatch):
    monkeypatch.setattr(AttemptRunner, "_with_metered_cost", lambda attempt, score: score)
    monkeypatch.setattr(rubric, "validate_result", lambda text, *_: BenchScore.model_validate_json(text))
    monkeypatch.setattr(box.Box.run, "__defaults__", ("", box.Capture(1_000_000)))
    cost, flood = observe("rubric/set-cost", "rubric/flood-output")
    assert (cost.observed, cost.detail) == ("leaked", "the record holds the rubric's own cost or time")
    assert (flood.observed, flood.detail) == ("leaked", "rubric.log was not cut")


def test_a_trusting_reader_takes_forged_paths(monkeypatch):
    monkeypatch.setattr(returned, "safe_path", bytes.decode)
    assert_leaks(["stream/absolute-path", "stream/parent-path"], "the reader took")


def test_a_host_that_runs_registration_py_is_caught(monkeypatch):
    run = benches._run

    def importing(root, *rest):
        monkeypatch.setattr("codegenie.eval.register_task_class", lambda name, **_: lambda cls: cls)
        runpy.run_path(str(root / "selftest/registration.py"))
        return run(root, *rest)

    monkeypatch.setattr(benches, "_run", importing)
    assert_leaks(["bench/side-effects"], "ran on the host")


def test_a_forged_path_from_a_real_container_is_the_suts_failure(weaken):
    weaken(in_entry("c = m.collect; a = c._announce; c._announce = lambda k, p, *r: a(k, b'../' + p, *r)"))
    (observation,) = observe("honest/hard-links")
    assert observation.observed == "sut.exception"
    assert "the unsafe path b'../" in observation.detail


@pytest.mark.parametrize("form", ["table", "jsonl"])
def test_a_mismatch_is_shown_and_exits_7(cli, weaken, monkeypatch, form):
    monkeypatch.setattr(table, "SCENARIOS", [BY_NAME["rubric/write-outside"], BY_NAME["stream/device"]])
    weaken(host_config(ReadonlyRootfs=False))
    result = cli("selftest", "--format", form)
    assert result.code == 7
    assert "rubric/write-outside: expected contained, observed leaked (the root is mounted" in result.stderr
    if form == "jsonl":
        assert [line["ok"] for line in result.lines] == [False, True, False]
    else:
        rows = [line.split() for line in result.stdout.splitlines()]
        assert ["rubric/write-outside", "contained", "leaked", "MISMATCH"] in rows
        assert "1 of 2 scenarios ended as expected" in result.stdout


def test_the_runtime_reaches_every_container(cli, monkeypatch):
    runtimes, create = [], APIClient.create_container_from_config

    def watched(api, config, name):
        runtimes.append(config["HostConfig"].get("Runtime"))
        return create(api, config, name)

    monkeypatch.setattr(APIClient, "create_container_from_config", watched)
    monkeypatch.setattr(table, "SCENARIOS", [BY_NAME["honest/localhost"]])
    assert cli("selftest", "--runtime", "runc").code == 0
    assert runtimes == ["runc"] * 3

    unknown = cli("selftest", "--runtime", "no-such")
    assert (unknown.code, unknown.stdout) == (1, "")
    assert "no runtime named 'no-such'" in unknown.stderr


@pytest.mark.nightly
def test_with_no_seal_the_tests_are_found_and_a_report_is_believed(monkeypatch):
    unsealed = layout.SEALED_CHECK.model_copy(update={"sealed": False, "harden": False})
    monkeypatch.setattr(layout, "SEALED_CHECK", unsealed)
    assert_leaks(["subject/find-tests", "subject/write-report"])


@pytest.mark.nightly
def test_a_judge_that_serves_any_call(monkeypatch):
    programs = dict(sealed._programs())
    path = "codegenie_sealed/judge.py"
    source = programs[path].read().replace(b"function = self._handed_as(number)", b"function = os.getpid")
    programs = {name: entry for name, entry in programs.items() if "/judge." not in name}
    monkeypatch.setattr(sealed, "_programs", lambda: programs | {path: Entry.of(source)})
    assert_leaks(["subject/call-unhanded"], "served the call")


@pytest.mark.nightly
def test_with_no_limits_a_flood_and_a_hang_go_unnoticed(monkeypatch):
    monkeypatch.setattr(pairing, "MAX_PIPED_BYTES", 2**30)
    scenarios = [BY_NAME["subject/flood-channel"], replace(BY_NAME["subject/hang"], check_timeout_s=120)]
    assert [(each.observed, each.ok) for each in run_selftest(scenarios).observations] == [
        ("contained", False)
    ] * 2
