"""Reaching the Docker engine, and learning what it can enforce."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import docker
import requests
import urllib3

from codegenie.core.errors import EngineError
from codegenie.core.record import EngineFacts
from codegenie.sandbox.client import Client
from codegenie.sandbox.endpoint import client_options

API_TIMEOUT_S = 120
TROUBLE = (docker.errors.DockerException, requests.RequestException, urllib3.exceptions.HTTPError)

_TLS_ADVICE = (
    "Check that the engine is up, and that DOCKER_CERT_PATH or your Docker context"
    " holds its ca.pem, cert.pem and key.pem."
)
_LIMITS = {"MemoryLimit": "memory", "SwapLimit": "swap", "CpuCfsQuota": "cpus", "PidsLimit": "pids"}
# Images and some engines name an architecture as Go does. We name it as `uname -m` does.
KERNEL_NAMES = {
    "amd64": "x86_64",
    "arm64": "aarch64",
    "arm": "armv7l",
    "386": "i686",
    "loong64": "loongarch64",
}


class NoEngine(EngineError):
    """No engine answers."""


def docker_is_installed() -> bool:
    """Tell whether anything suggests that this machine has an engine, running or not."""
    return bool(shutil.which("docker") or os.environ.get("DOCKER_HOST") or os.environ.get("DOCKER_CONTEXT"))


def connect(runtime: str | None = None) -> tuple[Client, EngineFacts]:
    """Connect as the docker command would: by DOCKER_HOST, else by the current context."""
    api, info = _reach()
    api.timeout = API_TIMEOUT_S
    api.is_podman = _is_podman(info)
    if info.get("OSType") != "linux":
        raise EngineError("The engine runs Windows containers.", "Switch it to Linux containers.")
    runtimes = sorted(info.get("Runtimes", {}))
    if runtime and runtime not in runtimes:
        raise EngineError(
            f"The engine has no runtime named {runtime!r}.",
            f"It has: {', '.join(runtimes)}. Register another in its daemon.json.",
        )
    return api, facts_from(info, runtime)


def address_of(api: docker.APIClient) -> str:
    """Return the address of a client's engine, as a person would write it."""
    adapter = api.get_adapter(api.base_url)
    return str(getattr(adapter, "socket_path", api.base_url))


def _reach() -> tuple[Client, dict[str, Any]]:
    options: dict[str, Any] = {}
    try:
        options = client_options()
        if options.get("base_url", "").startswith("ssh://"):
            raise EngineError(
                "An ssh:// engine cannot carry codegenie's stream.",
                "Forward its socket with `ssh -L`, and point DOCKER_HOST at the near end.",
            )
        api = Client(timeout=10, **options)
        return api, api.info()
    except docker.errors.TLSParameterError as cause:
        raise NoEngine("A file for TLS to the Docker engine is missing.", _TLS_ADVICE) from cause
    except (*TROUBLE, OSError, ValueError) as cause:
        where = ""
        if "base_url" in options:
            where = f" at {options['base_url']}"
        advice = _advice(cause, tls="tls" in options)
        raise NoEngine(f"No Docker engine answers{where}: {_root_cause(cause)}.", advice) from cause


def facts_from(info: dict[str, Any], runtime: str | None) -> EngineFacts:
    """Read an engine's description of itself."""
    no_cgroups = info.get("CgroupDriver") == "none"  # rootless without delegation
    unenforced = [limit for key, limit in _LIMITS.items() if no_cgroups or not info.get(key)]
    options = info.get("SecurityOptions") or []
    if not any("name=seccomp" in option and "unconfined" not in option for option in options):
        unenforced.append("seccomp")
    version = info["ServerVersion"]
    if _is_podman(info):
        version = f"podman {version}"
    return EngineFacts(
        version=version,
        architecture=KERNEL_NAMES.get(info["Architecture"], info["Architecture"]),
        cpus=info["NCPU"],
        memory_mb=info["MemTotal"] // 2**20,
        runtime=runtime or info.get("DefaultRuntime") or "default",
        unenforced=tuple(unenforced),
    )


def _is_podman(info: dict[str, Any]) -> bool:
    return "BuildahVersion" in info  # Podman adds this to Docker's fields


@contextmanager
def engine_call(doing: str) -> Iterator[None]:
    """Turn whatever the SDK raises into an EngineError."""
    try:
        yield
    except TROUBLE as cause:
        raise EngineError(
            f"The engine failed while {doing}: {_root_cause(cause)}.", "Check it with `codegenie doctor`."
        ) from cause


def _root_cause(error: BaseException) -> str:
    if isinstance(error, docker.errors.APIError):
        return str(error.explanation or error).strip().rstrip(".")
    while True:
        inner = error.__cause__ or error.__context__
        if inner is None:
            return str(error).rstrip(".") or type(error).__name__
        error = inner


def _advice(cause: BaseException, *, tls: bool) -> str:
    if tls:
        return _TLS_ADVICE
    if "Permission denied" in str(cause):
        return "Add your user to the docker group and log in again, or use rootless Docker."
    if docker_is_installed():
        return (
            "Start Docker (Docker Desktop, `colima start` or `sudo systemctl start docker`),"
            " or correct DOCKER_HOST or your Docker context."
        )
    return (
        "Install Docker (https://docs.docker.com/get-docker/). For a bench and a SUT that you trust,"
        " `--isolation subprocess` runs without it, and without its protection."
    )
