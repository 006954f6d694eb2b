"""The final workspace as a tree: what changed, and what of it is safe to lay in another container."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import pathspec

from codegenie.core.tree import Entry, Tree, folders, overlay

# Never part of an answer. New folders that a tool marks as its own go too: see images/entry/collect.py.
DROPPED = frozenset(
    {".git", "__pycache__", ".DS_Store", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"}
    | {".tox", ".nox", ".coverage", ".eslintcache"}
)
_MAX_LINK_STEPS = 128


@dataclass(frozen=True)
class Change:
    """One path whose content, kind or executable bit differs between the two trees."""

    path: str
    before: Entry | None
    after: Entry | None

    @property
    def sides(self) -> list[Entry]:
        """The one or two entries that it has."""
        return [entry for entry in (self.before, self.after) if entry]

    @property
    def status(self) -> str:
        """added, deleted or modified."""
        return "added" if self.before is None else "deleted" if self.after is None else "modified"


def apply(base: Tree, delta: Mapping[str, Entry | None]) -> dict[str, Entry]:
    """The tree that an answer describes."""
    counted = {path: entry for path, entry in delta.items() if DROPPED.isdisjoint(path.split("/"))}
    kept = {path: entry for path, entry in base.items() if path not in counted}
    inhabited = folders(kept)  # a folder that holds only dropped names comes back as empty
    return overlay(kept, {p: e for p, e in counted.items() if e and not (e.kind == "dir" and p in inhabited)})


def changes(before: Tree, after: Tree) -> list[Change]:
    """Compare two trees. An empty folder is no change."""
    old, new = ({p: entry for p, entry in tree.items() if entry.kind != "dir"} for tree in (before, after))
    return [
        Change(p, old.get(p), new.get(p)) for p in sorted(old.keys() | new.keys()) if old.get(p) != new.get(p)
    ]


def matcher(globs: Iterable[str]) -> Callable[[str], bool]:
    """Tests paths against globs that start at the workspace's root. A folder's name covers its content."""
    patterns: list[pathspec.Pattern] = []
    for glob in map(posixpath.normpath, globs):
        # Brackets are a set of characters, but also part of names such as pages/[user-id].js.
        for reading in {glob, glob.replace("[", r"\[").replace("]", r"\]")}:
            with suppress(re.error, ValueError):
                patterns += pathspec.PathSpec.from_lines(
                    "gitignore", ["**" if glob == "." else f"/{reading}"]
                ).patterns
    spec = pathspec.PathSpec(patterns)
    return lambda path: spec.match_file(path.replace("\n", " "))  # a line break would stop `**`


def without_unsafe_links(tree: Tree, hidden: Tree | None = None) -> dict[str, Entry]:
    """Leave out each symlink that does not end at the SUT's own files.

    In the next container such a link would let the answer pass off the grader's files as its own.
    """
    links = [path for path, entry in tree.items() if entry.kind == "link"]
    if not links:
        return dict(tree)
    whole = overlay(tree, hidden or {})
    own = _with_folders(whole) - _with_folders(hidden or {})
    target = cache(lambda path: whole[path].read().decode(errors="surrogateescape"))
    unsafe = {path for path in links if resolve_link(path, whole, target) not in own}
    return {path: entry for path, entry in tree.items() if path not in unsafe}


def _with_folders(tree: Tree) -> set[str]:
    return {*tree, *folders(tree)}


def resolve_link(path: str, tree: Tree, target: Callable[[str], str]) -> str | None:
    """Where a path ends once its symlinks are followed, or None if that is outside the tree."""
    done: list[str] = []
    pending = path.split("/")[::-1]
    for _ in range(_MAX_LINK_STEPS):
        if not pending:
            return "/".join(done)
        if len(pending) > _MAX_LINK_STEPS:  # it cannot end in time, and each further step would be costly
            return None
        name = pending.pop()
        if name == "..":
            if not done:
                return None
            done.pop()
        elif name not in ("", "."):
            here = "/".join([*done, name])
            if here not in tree or tree[here].kind != "link":
                done.append(name)
            elif target(here).startswith("/") or "\0" in target(here):
                return None
            else:
                pending += target(here).split("/")[::-1]
    return None
