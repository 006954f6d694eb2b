"""Applying a patch with `git apply`. Git does it in an index, so none of its paths touches the disk."""

import re
import tempfile
from bisect import bisect_left
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from codegenie.benches.git import SUBMODULE_MODE, GitFailed, entry_for, git, mode_of, read_blobs
from codegenie.benches.patching.model import BadPatch
from codegenie.core.tree import Entry, Tree, printable, raw

MAX_RESULT_BYTES = 256 * 2**20
# The time and the memory that git spends on a path grow with the square of its depth. Linux takes no path
# of half this depth, and one line of a header may name two paths.
MAX_SLASHES_IN_HEADER = 4096

_LINK_MODE = "120000"
# The operator's own settings must not change what a patch means.
_APPLY = ("-c", "apply.ignoreWhitespace=no", "-c", "core.ignoreCase=false", "apply", "--whitespace=nowarn")
# Git would quietly read /etc/x as etc/x, so absolute paths are looked for in the patch's own text.
_ABSOLUTE_PATH = re.compile(rb'^--- .*\n\+\+\+ "?(/(?!dev/null\s).*)\n@@ ', re.MULTILINE)
_GIT_HEADER = re.compile(
    rb"^diff --git .*\n(?:(?:---|\+\+\+|old|new|deleted|copy|rename|similarity|dissimilarity|index) .*\n)*",
    re.MULTILINE,
)
_PLAIN_HEADER = re.compile(rb"^--- .*\n\+\+\+ .*\n@@ -", re.MULTILINE)
_BINARY_SIZE = re.compile(rb"^(?:literal|delta) (\d{1,18})$", re.MULTILINE)


class _IndexRow(NamedTuple):
    mode: str
    blob_id: str


class ExactPatcher:
    """Applies patches, one at a time, with a scratch repository in the empty folder `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self._repo = scratch
        git(scratch, "init", "--quiet", "--bare", "--template=", "--object-format=sha1")

    def apply(self, patch: bytes, tree: Tree) -> dict[str, Entry | None]:
        """Return a patch's changes to `tree`; None deletes. Raise BadPatch unless all of it applies."""
        require_safe_for_git(patch)
        try:
            named = self._named_paths(patch)
            self._stage(tree, _involved_files(tree, named))
            before = self._read_index()
            git(self._repo, *_APPLY, "--cached", stdin=patch)
        except GitFailed as cause:
            raise BadPatch(f"the patch does not apply: {cause}") from cause
        after = self._read_index()
        deleted = dict.fromkeys(before.keys() - after.keys())
        changed = {path: row for path, row in after.items() if before.get(path) != row}
        return {**deleted, **self._entries(changed)}

    def is_applied_already(self, patch: bytes, tree: Tree) -> bool:
        """Tell whether `tree` is what the patch would make of some other tree."""
        require_safe_for_git(patch)
        try:
            self._stage(tree, _involved_files(tree, self._named_paths(patch)))
            git(self._repo, *_APPLY, "--cached", "--check", "--reverse", stdin=patch)
        except GitFailed:
            return False
        return True

    def _named_paths(self, patch: bytes) -> set[str]:
        """Return the paths that a patch names. Raise BadPatch if one lies outside the workspace."""
        listing = git(self._repo, *_APPLY, "--numstat", "-z", stdin=patch)
        # Only the reversed patch lists where a rename or a copy comes from.
        listing += git(self._repo, *_APPLY, "--numstat", "-z", "--reverse", stdin=patch)
        named = {line.split("\t", 2)[-1] for line in _lines(listing)}
        absolute = {path.decode(errors="surrogateescape") for path in _ABSOLUTE_PATH.findall(patch)}
        for path in sorted(named | absolute):
            if path.startswith("/") or ".." in path.split("/"):
                raise BadPatch(f"the patch names a path outside the workspace: {printable(path)}")
        return named

    def _stage(self, tree: Tree, paths: Iterable[str]) -> None:
        """Make the index hold exactly these files of the tree."""
        (self._repo / "index").unlink(missing_ok=True)
        rows = []
        for path in paths:
            entry = tree[path]
            mode = _LINK_MODE if entry.kind == "link" else mode_of(entry)
            blob_id = git(self._repo, "hash-object", "-w", "--stdin", stdin=entry.read()).decode().strip()
            rows.append(raw(f"{mode} {blob_id}\t{path}\0"))
        git(self._repo, "update-index", "-z", "--index-info", stdin=b"".join(rows))

    def _read_index(self) -> dict[str, _IndexRow]:
        rows = {}
        for line in _lines(git(self._repo, "ls-files", "-sz")):
            facts, path = line.split("\t", 1)
            mode, blob_id, _stage = facts.split()
            rows[path] = _IndexRow(mode, blob_id)
        return rows

    def _entries(self, rows: dict[str, _IndexRow]) -> dict[str, Entry]:
        for path, row in rows.items():
            if row.mode == SUBMODULE_MODE:
                raise BadPatch(f"the patch adds a submodule, which has no content: {printable(path)}")
        blob_ids = [row.blob_id for row in rows.values()]
        sizes = git(self._repo, "cat-file", "--batch-check=%(objectsize)", stdin="\n".join(blob_ids).encode())
        require_small(sum(map(int, sizes.split())))
        with tempfile.TemporaryFile(dir=self._repo) as pack:
            blobs = {blob.id: Entry.of(blob.content) for blob in read_blobs(self._repo, blob_ids, pack)}
        return {path: entry_for(blobs[row.blob_id], row.mode) for path, row in rows.items()}


def _involved_files(tree: Tree, named: set[str]) -> list[str]:
    """Return the files that a patch names, and those in the way of a name, so that git sees the clash."""
    sorted_names = sorted(named)
    untouched = sorted(tree.keys() - named)
    involved = {file for file in tree if file in named or _first_inside(file, sorted_names)}
    for name in named:
        # One file that the patch leaves alone is enough to show that the name is a folder.
        file = _first_inside(name, untouched)
        if file:
            involved.add(file)
    return sorted(involved)


def _first_inside(folder: str, sorted_paths: list[str]) -> str | None:
    """Return the first path that lies inside `folder`, if any does."""
    prefix = f"{folder}/"
    position = bisect_left(sorted_paths, prefix)
    if position < len(sorted_paths) and sorted_paths[position].startswith(prefix):
        return sorted_paths[position]
    return None


def _lines(listing: bytes) -> list[str]:
    """Split what git prints under -z."""
    return [line for line in listing.decode(errors="surrogateescape").split("\0") if line]


def require_safe_for_git(patch: bytes) -> None:
    """Refuse sizes and paths that would stall git, which stalls even when it only lists them."""
    require_small(sum(map(int, _BINARY_SIZE.findall(patch))))
    for header in _GIT_HEADER.findall(patch) + _PLAIN_HEADER.findall(patch):
        for line in header.split(b"\n"):
            slashes = line.count(b"/") + line.count(rb"\057")  # A quoted path may have them in octal.
            if slashes > MAX_SLASHES_IN_HEADER:
                raise BadPatch("the patch names a path that is nested too deep for any file system")


def require_small(written_bytes: int) -> None:
    """Refuse a patch that writes too much."""
    if written_bytes > MAX_RESULT_BYTES:
        raise BadPatch(f"the patch writes more than {MAX_RESULT_BYTES // 2**20} MiB")
