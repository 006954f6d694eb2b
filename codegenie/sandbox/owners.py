"""Labels that name a container's owner, so that we remove our own leftovers and never a live run's."""

import hashlib
import os
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

import docker

from codegenie.core.log import event
from codegenie.sandbox.engine import engine_call

OWNER = "codegenie.owner"
PROCESS = "codegenie.process"


def owner() -> str:
    """Name this user within this set of process ids, in which a labelled process can be looked up."""
    namespace = ""
    if os.path.exists("/proc/self/ns/pid"):
        namespace = os.readlink("/proc/self/ns/pid")
    description = f"{socket.gethostname()} {os.getuid()} {namespace}"
    return hashlib.sha256(description.encode()).hexdigest()[:16]


def new_labels() -> dict[str, str]:
    """Make the labels for the containers of one sandbox."""
    return {OWNER: owner(), PROCESS: f"{os.getpid()} {time.time()}"}


@contextmanager
def never_started(api: docker.APIClient, image: str) -> Iterator[str]:
    """Create a container from which an image's files can be read, and yield its id. Nothing in it runs."""
    config = {
        "Image": image,
        "Entrypoint": ["/never-started"],
        "Labels": new_labels(),
        "NetworkDisabled": True,
    }
    container = api.create_container_from_config(config)["Id"]
    try:
        yield container
    finally:
        remove(api, container)


def leftovers(api: docker.APIClient) -> list[str]:
    """List this owner's containers whose process has died."""
    with engine_call("looking for leftover containers"):
        ours = api.containers(all=True, filters={"label": f"{OWNER}={owner()}"})
    return [container["Id"] for container in ours if not _alive(container["Labels"])]


def reap(api: docker.APIClient) -> int:
    """Remove the leftovers, and count them."""
    dead = leftovers(api)
    for container in dead:
        with engine_call("removing a leftover container"):
            remove(api, container)
        event("container.reaped", container=container[:12])
    return len(dead)


def remove(api: docker.APIClient, container: str) -> None:
    """Remove a container, running or not, unless it is gone or already being removed."""
    try:
        api.remove_container(container, v=True, force=True)
    except docker.errors.APIError as error:
        if error.status_code not in (404, 409):
            raise


def _alive(labels: Mapping[str, str]) -> bool:
    import psutil

    with suppress(psutil.NoSuchProcess, KeyError, ValueError):
        pid, seen_at = labels[PROCESS].split()
        process = psutil.Process(int(pid))
        # A process that began after the label was written has only inherited the number.
        is_the_same = process.create_time() <= float(seen_at) + 60
        return is_the_same and process.status() != psutil.STATUS_ZOMBIE
    return False
