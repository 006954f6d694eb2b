"""Every setting that confines a container, in one place."""

from typing import Any

from codegenie.core.case import Limits
from codegenie.core.record import EngineFacts
from codegenie.sandbox.accounts import UID
from codegenie.sandbox.box import USUAL_PLACES, Places
from codegenie.sandbox.images import Image

MIB = 2**20
SHM_BYTES = 64 * MIB
_OURS = f"uid={UID},gid={UID}"


def container_config(
    image: Image, limits: Limits, laid_bytes: int, engine: EngineFacts, places: Places = USUAL_PLACES
) -> dict[str, Any]:
    """Write the body of the engine's create call by hand, so that the SDK adds nothing, such as proxies."""
    disk = limits.disk_mb * MIB + laid_bytes
    tmpfs = f"rw,exec,nosuid,nodev,{_OURS},mode=0755,size={disk}"
    writable_folders = (*image.volumes, *places.folders)
    memory = limits.memory_mb * MIB + laid_bytes  # files in a tmpfs count as memory
    enforceable = {
        "memory": {"Memory": memory},
        "swap": {"MemorySwap": memory},
        "cpus": {"NanoCpus": int(min(limits.cpus, engine.cpus) * 1e9)},
        "pids": {"PidsLimit": limits.pids},
    }
    host: dict[str, Any] = {
        "NetworkMode": "none",
        "ReadonlyRootfs": True,
        "Tmpfs": dict.fromkeys(writable_folders, tmpfs),
        "CapDrop": ["ALL"],
        "SecurityOpt": ["no-new-privileges"],
        "IpcMode": "private",
        "ShmSize": SHM_BYTES,
        "Ulimits": [{"Name": "core", "Soft": 0, "Hard": 0}, {"Name": "nofile", "Soft": 8192, "Hard": 8192}],
        "Init": False,  # our entry program must be PID 1
        "LogConfig": {"Type": "none"},
    }
    for limit, settings in enforceable.items():
        if limit not in engine.unenforced:
            host |= settings
    return {
        "Image": image.id,
        "Entrypoint": list(image.entrypoint),
        "Cmd": [],
        "User": f"{UID}:{UID}",
        "WorkingDir": "/",
        "Hostname": "localhost",
        "Env": ["LD_PRELOAD=", "LD_LIBRARY_PATH="],  # for PID 1 only; commands get the image's values
        "NetworkDisabled": True,  # see images/entry/localhost.py
        "Healthcheck": {"Test": ["NONE"]},
        "OpenStdin": True,
        "StdinOnce": True,  # if the host dies, the entry program sees the end of its input and exits
        "AttachStdin": True,
        "HostConfig": host,
    }


def adapt_to_podman(config: dict[str, Any]) -> None:
    """Change the body of a create call, so that Podman confines the container as Docker would."""
    tmpfs = config["HostConfig"]["Tmpfs"]
    for folder, options in tmpfs.items():
        # U gives a tmpfs to the container's user. By default Podman would fill it with the image's files.
        tmpfs[folder] = options.replace(_OURS, "U,notmpcopyup")
    for folder in ("/run", "/var/tmp"):
        # Podman puts a tmpfs of no set size there, unless we put one. Ours belongs to root.
        tmpfs.setdefault(folder, f"rw,noexec,nosuid,nodev,notmpcopyup,mode=0755,size={MIB}")
    config["Env"].append("CODEGENIE_FILTER_SYSCALLS=1")  # see images/entry/syscalls.py
