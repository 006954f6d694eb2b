"""Reading a commit and its parent from git's objects.

Nothing is checked out, so no hook, filter or attribute of the repository applies.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, NamedTuple

from codegenie.benches.git import GitFailed, entry_for, git, read_blobs
from codegenie.core.errors import CodegenieError
from codegenie.core.tree import MAX_BYTES, MAX_FILES, Entry, printable

# Git stores any name, and refuses these only when it checks them out.
_FORBIDDEN_NAMES = frozenset({"", ".", "..", ".git"})
_MAX_PATH_LENGTH = 4096  # Linux takes no longer one, and the work on a path grows with its depth squared.
_VERSION = re.compile(r"[0-9]+(?:\.[0-9]+)+")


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
    """One line of `git ls-tree --long`."""

    mode: str
    kind: str
    id: str
    size: str
    path: str


def read_commit(repo: Path, name: str, pack: IO[bytes]) -> Commit:
    """Read the commit that `name` means. Its files' contents are kept in `pack`, an empty, named file."""
    sha = resolve(repo, name)
    with needing_objects_of(repo, sha):
        return _read_objects(repo, sha, pack)


def read_tree(repo: Path, name: str, pack: IO[bytes]) -> dict[str, Entry]:
    """Read the files of one commit, as `read_commit` does. It need not have a parent."""
    sha = resolve(repo, name)
    with needing_objects_of(repo, sha):
        rows = _list_tree(repo, sha)
        return _tree(rows, _blobs(repo, rows, pack))


@contextmanager
def needing_objects_of(repo: Path, sha: str) -> Iterator[None]:
    """Explain a failure of git as an object that the clone lacks."""
    try:
        yield
    except GitFailed as cause:
        raise CodegenieError(
            f"{repo} lacks part of {sha[:12]} or of its parent: {cause}.",
            "Use a full clone. A shallow one needs `git fetch --deepen=1`; a partial one will not do.",
        ) from cause


def repository_name(repo: Path) -> str:
    """Return the name of the repository's folder, even if `repo` is a folder in it or a linked work tree."""
    git_folder = (repo / os.fsdecode(git(repo, "rev-parse", "--git-common-dir").strip())).resolve()
    name = git_folder.name.removesuffix(".git") or git_folder.parent.name
    return printable(name)[:200]


def last_release(repo: Path, commit: Commit) -> str:
    """Return the version in the nearest tag before a commit, or 0.0.0 if there is none."""
    try:
        tag = git(repo, "describe", "--tags", "--abbrev=0", "--match=*[0-9].[0-9]*", commit.parents[0])
    except GitFailed:
        return "0.0.0"
    return str(_VERSION.findall(tag.decode(errors="replace"))[0])


def _read_objects(repo: Path, sha: str, pack: IO[bytes]) -> Commit:
    text = git(repo, "cat-file", "commit", sha).decode(errors="replace")
    header, _, message = text.partition("\n\n")
    parents = [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]
    if not parents:
        raise CodegenieError(
            f"{sha[:12]} is a root commit: it has no parent whose tree could be the input.",
            "Name a commit that fixes something.",
        )
    rows_before = _list_tree(repo, parents[0])
    rows_after = _list_tree(repo, sha)
    all_rows = rows_before + rows_after
    blobs = _blobs(repo, all_rows, pack)
    submodules = sorted({row.path for row in all_rows if row.kind == "commit"})
    return Commit(
        sha=sha,
        parents=tuple(parents),
        message=message,
        before=_tree(rows_before, blobs),
        after=_tree(rows_after, blobs),
        submodules=tuple(submodules),
    )


def _blobs(repo: Path, rows: list[_Row], pack: IO[bytes]) -> dict[str, Entry]:
    blobs = {}
    for blob in read_blobs(repo, [row.id for row in rows if row.kind == "blob"], pack):
        blobs[blob.id] = replace(Entry.of(blob.content), source=str(pack.name), offset=blob.offset)
    return blobs


def _tree(rows: list[_Row], blobs: dict[str, Entry]) -> dict[str, Entry]:
    return {row.path: entry_for(blobs[row.id], row.mode) for row in rows if row.kind == "blob"}


def resolve(repo: Path, name: str) -> str:
    """Return the hash of the commit that `name` means."""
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


def _list_tree(repo: Path, commit: str) -> list[_Row]:
    listing = git(repo, "ls-tree", "-r", "-z", "--long", "--full-tree", commit)
    rows = []
    for line in listing.decode(errors="surrogateescape").split("\0"):
        if line:
            facts, _, path = line.partition("\t")
            mode, kind, object_id, size = facts.split()
            rows.append(_Row(mode, kind, object_id, size, path))
    sizes = [int(row.size) for row in rows if row.size.isdigit()]  # A submodule has none.
    require_room(len(rows), sum(sizes))
    for row in rows:
        names = row.path.lower().split("/")
        if len(row.path) > _MAX_PATH_LENGTH or _FORBIDDEN_NAMES.intersection(names):
            raise CodegenieError(
                f"The commit {commit[:12]} holds a path that no checkout may contain: "
                f"{printable(row.path[:200])}.",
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
