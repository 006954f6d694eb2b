"""What codegenie does differently on Podman. None of this starts a container on Podman itself."""

import pytest

from codegenie.core.case import Limits
from codegenie.sandbox import hardening
from codegenie.sandbox.base import DEFAULT_IMAGE
from codegenie.sandbox.containers import ContainerSandbox
from codegenie.sandbox.engine import facts_from
from codegenie.sandbox.images import Image
from tests.sandbox.test_engine import INFO

# These are the options that Podman's pkg/util/mount_opts.go takes for a tmpfs, as far as we use them.
PODMAN_TAKES = {"rw", "exec", "noexec", "nosuid", "nodev", "mode", "size", "U", "notmpcopyup"}
PROBE = """
import ctypes, os, subprocess, threading

libc = ctypes.CDLL(None, use_errno=True)
clone, keyctl = {"x86_64": (56, 250), "aarch64": (220, 219)}[os.uname().machine]
NEW_USER = 0x10000000
calls = {
    "unshare": lambda: libc.unshare(NEW_USER),
    "clone": lambda: libc.syscall(clone, NEW_USER | 17, 0, 0, 0, 0),
    "clone3": lambda: libc.syscall(435, (ctypes.c_uint64 * 8)(NEW_USER, 0, 0, 0, 17), 64),
    "keyctl": lambda: libc.syscall(keyctl, 0, -2, 1),  # makes a keyring that ends with the process
}
for name, call in calls.items():
    child = os.fork()
    if child == 0:
        os._exit(call() < 0)
    if os.waitpid(child, 0)[1] == 0:
        print(name, flush=True)
thread = threading.Thread(target=subprocess.run, args=(["echo", "threads and children work"],))
thread.start()
"""


def test_podman_is_named_and_gets_only_options_that_it_takes():
    facts = facts_from(INFO | {"BuildahVersion": "1.28.2"}, None)
    assert facts.version == "podman 1"
    config = hardening.container_config(Image("id", (), {}, ("/data", "/run")), Limits(), 0, facts)
    writable = set(config["HostConfig"]["Tmpfs"])
    hardening.adapt_to_podman(config)
    mounts = {folder: options.split(",") for folder, options in config["HostConfig"]["Tmpfs"].items()}
    assert {folder for folder, options in mounts.items() if "U" in options} == writable
    assert set(mounts) - writable == {"/var/tmp"}
    for options in mounts.values():
        assert {"notmpcopyup", "size"} <= {option.partition("=")[0] for option in options} <= PODMAN_TAKES


@pytest.mark.docker
@pytest.mark.parametrize(
    ("as_on_podman", "allowed"), [(True, ""), (False, "unshare\nclone\nclone3\nkeyctl\n")]
)
def test_the_filter_refuses_what_the_engine_allows(monkeypatch, as_on_podman, allowed):
    usual = hardening.container_config

    def without_the_profile_of_docker(*arguments):
        config = usual(*arguments)
        tmpfs = dict(config["HostConfig"]["Tmpfs"])
        if as_on_podman:
            hardening.adapt_to_podman(config)
        config["HostConfig"] |= {"Tmpfs": tmpfs, "SecurityOpt": ["no-new-privileges", "seccomp=unconfined"]}
        return config

    monkeypatch.setattr(hardening, "container_config", without_the_profile_of_docker)
    with ContainerSandbox() as sandbox, sandbox.box(DEFAULT_IMAGE, Limits(), 0) as box:
        outcome = box.run(("python3", "-c", PROBE), {}, 60)
    assert outcome.stdout.decode() == f"{allowed}threads and children work\n", outcome.stderr
