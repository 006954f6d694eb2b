"""compose.yaml and the runner's image, as far as they can be checked with no registry."""

import tomllib

import pytest
import yaml

from codegenie.core.tree import Entry
from codegenie.sandbox.foreign import without_ignored
from codegenie.sandbox.images import DEFAULT_BASE
from tests.support import REPO

SERVICES = yaml.safe_load((REPO / "compose.yaml").read_text())["services"]


def test_both_images_are_pinned_and_the_runner_stands_on_the_default_base():
    assert "@sha256:" in SERVICES["engine"]["image"]
    assert f"ARG CODEGENIE_RUNNER_BASE={DEFAULT_BASE}\n" in (REPO / "Dockerfile.runner").read_text()


@pytest.mark.parametrize("service", SERVICES.values(), ids=SERVICES)
def test_no_service_publishes_a_port_or_gets_the_socket_of_the_host(service):
    assert not {"ports", "network_mode"} & set(service)
    assert not [volume for volume in service["volumes"] if volume.startswith("/")]


def test_the_runner_verifies_the_name_that_the_engine_certifies():
    engine, runner = (SERVICES[name]["environment"] for name in ("engine", "runner"))
    assert runner["DOCKER_HOST"] == f"tcp://{engine['DOCKER_TLS_SAN'].removeprefix('DNS:')}:2376"
    assert (runner["DOCKER_TLS_VERIFY"], SERVICES["runner"].get("privileged")) == ("1", None)


def test_the_build_context_holds_the_package_and_no_state():
    project = tomllib.loads((REPO / "pyproject.toml").read_text())
    shipped = project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]
    needed = {f"{name}/x" if (REPO / name).is_dir() else name for name in shipped}
    needed |= {".dockerignore", "pyproject.toml", project["project"]["readme"], "requirements/run.txt"}
    context = dict.fromkeys(
        [*needed, ".env", ".git/config", ".codegenie/x"], Entry.at(REPO / ".dockerignore")
    )
    assert set(without_ignored(context, "Dockerfile.runner")) == needed
