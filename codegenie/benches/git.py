"""Git's plumbing, set up so that no repository, setting or patch can make it run anything."""

import os
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from codegenie.core.errors import CodegenieError

TIMEOUT_S = 600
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
_FETCHING = {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh", "GIT_TERMINAL_PROMPT": "0"}
_FOR_FETCHING = ("GIT_SSH", "GIT_SSL_", "GIT_ASKPASS", "GIT_CONFIG", "GIT_PROXY_")


class GitFailed(CodegenieError):
    """What git said when it failed."""


def git(folder: Path, *arguments: str, stdin: bytes = b"", into: IO[bytes] | None = None) -> bytes:
    """Run git in `folder`. Its output is returned, or written `into` a file. Only `fetch` may fetch."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | _SETTINGS
    if arguments[0] == "fetch":
        env |= {
            name: value for name, value in os.environ.items() if name.startswith(_FOR_FETCHING)
        } | _FETCHING
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *_OPTIONS, *arguments],
            input=stdin,
            stdout=into or subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=env,
            timeout=TIMEOUT_S,
        )
    except FileNotFoundError as cause:
        raise CodegenieError("This needs git, which is not on the PATH.", "Install git.") from cause
    except subprocess.TimeoutExpired as cause:
        raise GitFailed(f"git was still busy after {TIMEOUT_S} s") from cause
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        said = [line.partition(": ")[2] for line in lines if line.startswith(("error: ", "fatal: "))]
        raise GitFailed("; ".join(said[:3] or lines[:3]))
    return done.stdout or b""


def read_blobs(repo: Path, ids: Iterable[str], pack: IO[bytes]) -> Iterator[tuple[str, int, bytes]]:
    """Copy objects, as stored, into the empty file `pack`. Yields each one's id, offset there and content."""
    wanted = list(dict.fromkeys(ids))
    git(repo, "cat-file", "--batch", stdin="".join(f"{name}\n" for name in wanted).encode(), into=pack)
    pack.seek(0)
    for name in wanted:
        header = pack.readline().split()
        if len(header) != 3:
            raise GitFailed(f"the object {name} is missing")
        offset = pack.tell()
        yield name, offset, pack.read(int(header[2]))
        pack.read(1)
