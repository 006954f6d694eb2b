"""A commit and its parent, read from git's objects. No checkout, so no hook, filter or attribute applies."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, NamedTuple

from codegenie.benches.git import GitFailed, git, read_blobs
from codegenie.core.errors import CodegenieError
from codegenie.core.tree import MAX_BYTES, MAX_FILES, Entry, printable


@dataclass(frozen=True)
class Commit:
    """A commit with its trees. An entry is executable here if git's mode says so."""

    sha: str
    parents: tuple[str, ...]
    message: str
    before: dict[str, Entry]  # of the first parent
    after: dict[str, Entry]
    submodules: tuple[str, ...]


class _Row(NamedTuple):
    mode: str
    kind: str
    id: str
    size: str
    path: str


def read_commit(repo: Path, name: str, pack: IO[bytes]) -> Commit:
    """The commit that `name` means. The contents of its files are kept in `pack`, a new file with a name."""
    sha = _resolve(repo, name)
    try:
        header, _, message = git(repo, "cat-file", "commit", sha).decode(errors="replace").partition("\n\n")
        parents = tuple(line[7:] for line in header.split("\n") if line.startswith("parent "))
        if not parents:
            raise CodegenieError(
                f"{sha[:12]} is a root commit: it has no parent whose tree could be the input.",
                "Name a commit that fixes something.",
            )
        listings = [_list(repo, commit) for commit in (parents[0], sha)]
        ids = [row.id for rows in listings for row in rows if row.kind == "blob"]
        blobs = {
            blob: replace(Entry.of(content), source=str(pack.name), offset=offset)
            for blob, offset, content in read_blobs(repo, ids, pack)
        }
    except GitFailed as cause:
        raise CodegenieError(
            f"{repo} lacks part of {sha[:12]} or of its parent: {cause}.",
            "Use a full clone. A shallow one needs `git fetch --deepen=1`; a partial one will not do.",
        ) from cause
    before, after = (
        {row.path: _entry(blobs[row.id], row.mode) for row in rows if row.kind == "blob"} for rows in listings
    )
    submodules = sorted({row.path for rows in listings for row in rows if row.kind == "commit"})
    return Commit(sha, parents, message, before, after, tuple(submodules))


def _resolve(repo: Path, name: str) -> str:
    try:
        git(repo, "rev-parse", "--git-dir")
    except GitFailed as cause:
        raise CodegenieError(
            f"{repo} cannot be read as a git repository: {cause}.", "Clone it, and give the clone's folder."
        ) from cause
    try:
        return git(repo, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}").decode().strip()
    except GitFailed as cause:
        raise CodegenieError(
            f"{repo} has no commit {name!r}.", "Give one hash, tag or branch that `git log` shows there."
        ) from cause


def _list(repo: Path, commit: str) -> list[_Row]:
    listing = git(repo, "ls-tree", "-r", "-z", "--long", "--full-tree", commit).decode(
        errors="surrogateescape"
    )
    lines = (line.partition("\t") for line in listing.split("\0") if line)
    rows = [_Row._make([*facts.split(), path]) for facts, _, path in lines]
    require_room(len(rows), sum(int(row.size) for row in rows if row.size.isdigit()))
    for row in rows:  # git stores any name, and refuses these only when it checks them out
        if {"", ".", "..", ".git"} & set(row.path.lower().split("/")):
            raise CodegenieError(
                f"The commit {commit[:12]} holds a path that no checkout may: {printable(row.path)}.",
                "Do not trust this repository. `git fsck` says more.",
            )
    return rows


def require_room(files: int, size: int) -> None:
    """Raise if a tree is more than a case may hold."""
    if files > MAX_FILES or size > MAX_BYTES:
        raise CodegenieError(
            f"The tree holds more than {MAX_FILES:,} files or {MAX_BYTES // 2**30} GiB, the limit of a case.",
            "Use a smaller repository, such as one that `git subtree split` makes of a folder.",
        )


def _entry(blob: Entry, mode: str) -> Entry:
    return replace(blob, kind="link" if mode == "120000" else "file").with_executable(mode == "100755")
