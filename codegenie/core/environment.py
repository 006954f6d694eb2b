"""The values that describe a case's environment: the folder of its workspace, and its variables."""

import posixpath
import re
from typing import Annotated

from pydantic import AfterValidator, Field

DEFAULT_WORKDIR = "/repo"
ENV_DIR = "/environment"
SOLVE_SCRIPT = "solve.sh"  # in expected/: the reference fix as a script
SOLUTION_PATCH = "solution.patch"  # in expected/: the reference fix as a diff against the workspace
HIDDEN_PATCH = "hidden.patch"  # in expected/: the hidden files as such a diff
UPSTREAM_LIST = "upstream.toml"  # in expected/: the files of that folder that come from source releases

# The workspace is mounted over its folder, so it would hide any of these, or be hidden by it.
_BOX_FOLDERS = ("/out", "/sut", "/task", "/tmp", "/home/sandbox", "/.codegenie", ENV_DIR)
_KERNEL_FOLDERS = ("/proc", "/sys", "/dev", "/run", "/var/run", "/etc")
_PROGRAM_FOLDERS = tuple(
    f"{prefix}/{name}"
    for prefix in ("", "/usr", "/usr/local")
    for name in ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
)
_OUR_VARIABLES = ("ENV_DIR", "OUT_DIR", "SUT_DIR", "TASK_FILE", "WHEELHOUSE")
_PLAIN_FOLDER = re.compile(r"(/[\w.+@-]{1,100}){1,20}")


def is_in_image(path: str, *mounted: str) -> bool:
    """Tell whether a path plainly names a file of the image, and not one of a box or of the kernel."""
    if not _PLAIN_FOLDER.fullmatch(path) or posixpath.normpath(path) != path:
        return False
    return not any(overlap(path, taken) for taken in (*_BOX_FOLDERS, *_KERNEL_FOLDERS, *mounted))


def overlap(one: str, other: str) -> bool:
    """Tell whether one of two absolute paths is the other, or lies inside it."""
    return posixpath.commonpath([one, other]) in (one, other)


def _usable_workdir(path: str) -> str:
    folder = path.removesuffix("/")
    if not _PLAIN_FOLDER.fullmatch(folder) or posixpath.normpath(folder) != folder:
        raise ValueError("write an absolute folder such as /testbed, with letters, digits and _.+@- alone")
    for taken in (*_BOX_FOLDERS, *_KERNEL_FOLDERS, *_PROGRAM_FOLDERS):
        if overlap(folder, taken):
            raise ValueError(f"choose a folder that is clear of {taken}, which the container needs")
    return folder


def _no_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("a value cannot hold a NUL character")
    return text


def _none_of_ours(variables: dict[str, str]) -> dict[str, str]:
    for name in _OUR_VARIABLES:
        if name in variables:
            raise ValueError(f"remove {name}, which codegenie sets itself")
    return variables


Workdir = Annotated[str, AfterValidator(_usable_workdir)]
SearchFolder = Annotated[str, Field(pattern=r"^/[^:\x00]*$")]
VariableName = Annotated[str, Field(pattern=r"^[^=\x00]+$")]
VariableValue = Annotated[str, AfterValidator(_no_nul)]
Variables = Annotated[dict[VariableName, VariableValue], AfterValidator(_none_of_ours)]
