"""Git's plumbing, set up so that no repository, setting or patch can make it run anything."""

import os
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, NamedTuple

from codegenie.core.errors import CodegenieError
from codegenie.core.tree import Entry

TIMEOUT_S = 600
SUBMODULE_MODE = "160000"
_LINK_MODE = "120000"
_EXECUTABLE_MODE = "100755"
_PLAIN_MODE = "100644"

# No protocol is allowed, since a partial clone would fetch through whatever command its settings name.
_SETTINGS = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_NO_REPLACE_OBJECTS": "1", "LC_ALL": "C"}
_OPTIONS = (
    "-c",
    "core.fsmonitor=false",
    "-c",
    "log.showSignature=false",
    "-c",
    f"core.hooksPath={os.devnull}",
)
_FETCH_SETTINGS = {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh", "GIT_TERMINAL_PROMPT": "0"}
# A fetch also gets those of the operator's own variables that start like this.
_FETCH_PREFIXES = ("GIT_SSH", "GIT_SSL_", "GIT_ASKPASS", "GIT_CONFIG", "GIT_PROXY_")


class GitFailed(CodegenieError):
    """Git failed. The message is what it said."""


class Blob(NamedTuple):
    """The content of a git object, and where `read_blobs` put it."""

    id: str
    offset: int
    content: bytes


def git(folder: Path, *arguments: str, stdin: bytes = b"", into: IO[bytes] | None = None) -> bytes:
    """Run git in `folder`. Its output is returned, or written `into` a file. Only `fetch` may fetch."""
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *_OPTIONS, *arguments],
            input=stdin,
            stdout=into or subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=_environment(fetching=arguments[0] == "fetch"),
            timeout=TIMEOUT_S,
        )
    except FileNotFoundError as cause:
        raise CodegenieError("This needs git, which is not on the PATH.", "Install git.") from cause
    except subprocess.TimeoutExpired as cause:
        raise GitFailed(f"git was still busy after {TIMEOUT_S} s") from cause
    if done.returncode:
        raise GitFailed(_complaint(done.stderr))
    return done.stdout or b""


def _environment(*, fetching: bool) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= _SETTINGS
    if fetching:
        environment |= {name: value for name, value in os.environ.items() if name.startswith(_FETCH_PREFIXES)}
        environment |= _FETCH_SETTINGS
    return environment


def _complaint(stderr: bytes) -> str:
    """Return git's first few errors, or its first few lines if it marked none as an error."""
    lines = stderr.decode(errors="replace").splitlines()
    errors = [line.partition(": ")[2] for line in lines if line.startswith(("error: ", "fatal: "))]
    return "; ".join(errors[:3] or lines[:3])


def read_blobs(repo: Path, ids: Iterable[str], pack: IO[bytes]) -> Iterator[Blob]:
    """Copy objects, exactly as they are stored, into the empty file `pack`, and yield each one once."""
    wanted = list(dict.fromkeys(ids))
    request = "".join(f"{blob_id}\n" for blob_id in wanted)
    git(repo, "cat-file", "--batch", stdin=request.encode(), into=pack)
    pack.seek(0)
    for blob_id in wanted:
        header = pack.readline().split()  # the id, the type and the size
        if len(header) != 3:
            raise GitFailed(f"the object {blob_id} is missing")
        offset = pack.tell()
        content = pack.read(int(header[2]))
        pack.read(1)  # the newline that ends each object
        yield Blob(blob_id, offset, content)


def entry_for(blob: Entry, mode: str) -> Entry:
    """Return a blob's entry as the symlink, executable file or plain file that git's `mode` makes it."""
    entry = blob.with_executable(mode == _EXECUTABLE_MODE)
    if mode == _LINK_MODE:
        return replace(entry, kind="link")
    return entry


def mode_of(file: Entry) -> str:
    """Return git's mode for a file."""
    if file.executable:
        return _EXECUTABLE_MODE
    return _PLAIN_MODE
