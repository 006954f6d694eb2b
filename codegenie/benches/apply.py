"""Applying an untrusted patch to a tree. Git does it in an index, so none of its paths touches the disk."""

import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from codegenie.benches.git import GitFailed, git, read_blobs
from codegenie.core.tree import Entry, Tree, folders, parents, printable, raw

MAX_RESULT_BYTES = 256 * 2**20

# The operator's own settings must not change what a patch means.
_APPLY = ("-c", "apply.ignoreWhitespace=no", "-c", "core.ignoreCase=false", "apply", "--whitespace=nowarn")
# Git would quietly read /etc/x as etc/x.
_ABSOLUTE = re.compile(rb'^--- .*\n\+\+\+ "?(/(?!dev/null\s).*)\n@@ ', re.MULTILINE)
_BINARY_SIZE = re.compile(rb"^(?:literal|delta) (\d{1,18})$", re.MULTILINE)


class BadPatch(Exception):
    """Why a patch gives no answer."""


class Patcher:
    """Applies patches, one at a time, with a scratch repository in the empty folder `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self._repo = scratch
        git(scratch, "init", "--quiet", "--bare", "--template=", "--object-format=sha1")

    def apply(self, patch: bytes, tree: Tree) -> dict[str, Entry | None]:
        """What the patch changes in `tree`; None deletes. Raises BadPatch unless all of it applies."""
        patch = patch if patch.endswith(b"\n") else patch + b"\n"
        if sum(map(int, _BINARY_SIZE.findall(patch))) > MAX_RESULT_BYTES:
            raise _too_large()
        try:
            named = self._named_paths(patch)
            before = self._stage(tree, _involved(tree, named))
            git(self._repo, *_APPLY, "--cached", stdin=patch)
        except GitFailed as cause:
            raise BadPatch(f"the patch does not apply: {cause}") from cause
        after = self._index()
        changed = {path: row for path, row in after.items() if before.get(path) != row}
        return {**dict.fromkeys(before.keys() - after.keys()), **self._entries(changed)}

    def _named_paths(self, patch: bytes) -> set[str]:
        # Only the reversed patch lists where a rename or a copy comes from.
        listing = b"".join(
            git(self._repo, *_APPLY, "--numstat", "-z", *way, stdin=patch) for way in ([], ["--reverse"])
        )
        named = {_path(line.split(b"\t", 2)[-1]) for line in listing.split(b"\0") if line}
        for path in sorted(named | set(map(_path, _ABSOLUTE.findall(patch)))):
            if path.startswith("/") or ".." in path.split("/"):
                raise BadPatch(f"the patch names a path outside the workspace: {printable(path)}")
        return named

    def _stage(self, tree: Tree, paths: Iterable[str]) -> dict[str, tuple[str, str]]:
        (self._repo / "index").unlink(missing_ok=True)
        rows = []
        for path in paths:
            blob = git(self._repo, "hash-object", "-w", "--stdin", stdin=tree[path].read()).decode().strip()
            rows.append(raw(f"{'100755' if tree[path].executable else '100644'} {blob}\t{path}\0"))
        git(self._repo, "update-index", "-z", "--index-info", stdin=b"".join(rows))
        return self._index()

    def _index(self) -> dict[str, tuple[str, str]]:
        rows = (_path(row).split("\t", 1) for row in git(self._repo, "ls-files", "-sz").split(b"\0") if row)
        return {path: (facts.split()[0], facts.split()[1]) for facts, path in rows}

    def _entries(self, rows: dict[str, tuple[str, str]]) -> dict[str, Entry]:
        if submodules := [path for path, (mode, _) in rows.items() if mode == "160000"]:
            raise BadPatch(f"the patch adds a submodule, which has no content: {printable(submodules[0])}")
        blobs = [blob for _, blob in rows.values()]
        sizes = git(self._repo, "cat-file", "--batch-check=%(objectsize)", stdin="\n".join(blobs).encode())
        if sum(map(int, sizes.split())) > MAX_RESULT_BYTES:
            raise _too_large()
        with tempfile.TemporaryFile(dir=self._repo) as pack:
            contents = {blob: content for blob, _, content in read_blobs(self._repo, blobs, pack)}
        return {
            path: Entry.of(contents[blob], "link" if mode == "120000" else "file").with_executable(
                mode == "100755"
            )
            for path, (mode, blob) in rows.items()
        }


def _involved(tree: Tree, named: set[str]) -> list[str]:
    """The named files, and one that stands in the way of each, so that git sees the clash."""
    above = folders(named)
    involved = {path: path for path in tree if path in named or path in above}
    for path in tree.keys() - named:
        involved |= {folder: path for folder in parents(path) if folder in named}
    return sorted(set(involved.values()))


def _path(name: bytes) -> str:
    return name.decode(errors="surrogateescape")


def _too_large() -> BadPatch:
    return BadPatch(f"the patch writes more than {MAX_RESULT_BYTES // 2**20} MiB")
