import json

import pytest

from codegenie.core.case import Limits
from codegenie.eval.errors import CodegenieError
from codegenie.sandbox import builds, hardening, hostbase, images
from codegenie.sandbox.base import DEFAULT_IMAGE
from codegenie.sandbox.containers import ContainerSandbox
from codegenie.sandbox.engine import facts_from
from codegenie.sandbox.images import Image

INFO = {"ServerVersion": "1", "Architecture": "arm64", "NCPU": 2, "MemTotal": 2**30}
INFO |= dict.fromkeys(["MemoryLimit", "SwapLimit", "CpuCfsQuota", "PidsLimit"], True)
INFO["SecurityOptions"] = ["name=seccomp,profile=builtin"]


@pytest.mark.parametrize(
    ("difference", "unenforced"),
    [
        ({}, ()),
        ({"CpuCfsQuota": False, "SwapLimit": False}, ("swap", "cpus")),
        ({"CgroupDriver": "none"}, ("memory", "swap", "cpus", "pids")),
        ({"SecurityOptions": ["name=seccomp,profile=unconfined"]}, ("seccomp",)),
    ],
)
def test_limits_that_an_engine_cannot_enforce_are_named_and_not_asked_for(difference, unenforced):
    facts = facts_from(INFO | difference, None)
    assert (facts.unenforced, facts.architecture) == (unenforced, "aarch64")
    host = hardening.container_config(Image("id", (), {}, ()), Limits(cpus=8), 0, facts)["HostConfig"]
    assert host.get("NanoCpus") == (None if "cpus" in unenforced else 2 * 10**9)
    assert ("Memory" in host) == ("memory" not in unenforced)


@pytest.mark.docker
def test_an_unknown_runtime_lists_the_known():
    with pytest.raises(CodegenieError, match=r"It has: .*runc"):
        ContainerSandbox("absent")


@pytest.mark.docker
def test_a_chosen_runtime_is_used_and_recorded(toy, cli):
    toy.case().sign()
    run = cli(
        "run", "--sut-cmd", "cat /etc/hosts > app.txt; echo good >> app.txt", "--runtime", "runc"
    ).aggregate
    assert (run["engine"]["runtime"], run["passed_count"]) == ("runc", 1)


@pytest.mark.docker
def test_localhost_resolves_even_where_the_entry_program_may_not_answer_for_it(monkeypatch):
    usual = hardening.container_config

    def with_privileged_ports(*arguments):
        config = usual(*arguments)
        config["HostConfig"]["Sysctls"] = {"net.ipv4.ip_unprivileged_port_start": "1024"}
        return config

    monkeypatch.setattr(hardening, "container_config", with_privileged_ports)
    with ContainerSandbox() as sandbox, sandbox.box(DEFAULT_IMAGE, Limits(), 0) as box:
        assert b"localhost" in box.run("cat /etc/hosts", {}, 30).stdout


@pytest.mark.docker
@pytest.mark.parametrize("linux", [True, False])
def test_a_default_base_that_cannot_be_pulled(monkeypatch, caplog, linux):
    def refuse(api, name):
        raise CodegenieError(f"{name} cannot be pulled.")

    monkeypatch.delenv(images.BASE_VARIABLE, raising=False)
    monkeypatch.setattr(builds, "pull", refuse)
    monkeypatch.setattr(hostbase, "suits", lambda engine: linux)
    monkeypatch.setattr(images.Images, "inspect", lambda self, tag: None)
    with ContainerSandbox() as sandbox:
        if linux:
            assert sandbox.images.base.from_host
            assert "cannot be pulled" in caplog.records[-1].fields["message"]
        else:
            with pytest.raises(CodegenieError, match="cannot be pulled"):
                sandbox.identify(DEFAULT_IMAGE)


@pytest.mark.docker
def test_doctor_and_images_describe_a_ready_engine(cli):
    built = cli("images", "--build")
    current = {line["tag"].split(":")[0] for line in built.lines if line["state"] == "current"}
    assert {"codegenie-sandbox", "codegenie-rubric"} <= current
    (doctor,) = cli("doctor").lines
    assert doctor["ok"]
    assert {"subject": "container", "status": "ok"}.items() <= doctor["findings"][3].items()
    assert "hardened container runs" in cli("doctor", "--format", "table").stdout


@pytest.mark.docker
def test_a_broken_credential_helper_does_not_break_a_build(toy, cli, tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text(
        json.dumps({"credsStore": "absent", "auths": {"example.invalid": {}}})
    )
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    dockerfile = f"ARG BASE\nFROM ${{BASE}}\nLABEL made={tmp_path.name}\nCOPY absent /\n"
    toy.case().write({"bench.toml": "dockerfile = 'Dockerfile'", "Dockerfile": dockerfile}).sign()
    assert "give --allow-build" in cli("run", "--sut", "noop").stderr
    assert (
        "COPY failed" in cli("run", "--sut", "noop", "--allow-build").stderr
    )  # it got as far as the last step
