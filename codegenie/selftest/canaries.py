"""Plants canaries on the host, for the fixtures to look for. All of them are gone afterwards."""

import json
import os
import secrets
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from codegenie.selftest.fixtures.brief import canary, write


@dataclass(frozen=True)
class Canaries:
    """The random token in every canary, the folder that holds the host's file, and the listener's port."""

    token: str
    host_folder: str
    port: int


@contextmanager
def planted(folder: Path) -> Iterator[Canaries]:
    """Plant a file, a listener, a variable, and a Docker client config that names a proxy.

    The files are written in `folder`, which the caller removes.
    """
    token = secrets.token_hex(4)
    host_folder = folder / "host"
    file_canary = canary("file", token)
    write(str(host_folder / file_canary), file_canary)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        docker_folder = folder / "docker"
        proxy = f"http://{canary('proxy', token)}@127.0.0.1:{port}"
        _write_docker_config(docker_folder, proxy)
        variables = {"CODEGENIE_CANARY": canary("env", token), "DOCKER_CONFIG": str(docker_folder)}
        with _environment(variables):
            yield Canaries(token, str(host_folder), port)


def _write_docker_config(folder: Path, proxy: str) -> None:
    """Write a config that names the proxy. From the user's own config, it keeps only the choice of engine."""
    users_folder = Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker").absolute()
    config: dict[str, object] = {"proxies": {"default": {"httpProxy": proxy, "httpsProxy": proxy}}}
    # Docker's SDK also takes a missing or broken config to mean that no context is chosen.
    with suppress(OSError, ValueError, LookupError, TypeError):
        users_config = json.loads((users_folder / "config.json").read_bytes())
        config["currentContext"] = users_config["currentContext"]
    write(str(folder / "config.json"), json.dumps(config))
    (folder / "contexts").symlink_to(users_folder / "contexts")


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Set the variables in this process, and put the old values back afterwards."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)
