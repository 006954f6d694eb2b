"""Telling a fix from the other changes of the release that holds it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from codegenie.benches.fairness.edits import MAX_FILE_BYTES, is_prose
from codegenie.benches.hunks import Hunk, hunks_between
from codegenie.benches.upstream import Taken
from codegenie.core.tree import Entry, Tree, overlay
from codegenie.importing.osv.releases import Release
from codegenie.importing.source import Skip

MAX_CHANGES = 400
MAX_TRIALS = 80
_PACKAGING = ("PKG-INFO", "setup.py", "setup.cfg", "pyproject.toml", "MANIFEST.in", "tox.ini")


@dataclass(frozen=True)
class Change:
    """One hunk of a release's changes, or with none, a whole file."""

    path: str
    hunk: Hunk | None = None


@dataclass(frozen=True)
class Changes:
    """Some of the changes by which a later release differs from a case's input."""

    release: Release
    chosen: tuple[Change, ...]

    @classmethod
    def to_the_code(cls, start: Tree, release: Release, is_test: Callable[[str], bool]) -> "Changes":
        """Return all that a release changes, but for its tests, its prose and its packaging."""
        chosen = []
        for path, entry in release.files.items():
            is_packaging = path in _PACKAGING or ".egg-info/" in path or path.startswith(".")
            if entry != start.get(path) and not (is_packaging or is_prose(path) or is_test(path)):
                chosen += _changes_to(path, start.get(path), entry)
        if not chosen:
            raise Skip(f"{release.version} changes no code")
        return cls(release, tuple(chosen))

    @classmethod
    def named(cls, release: Release, hunks: Mapping[str, Sequence[str]]) -> "Changes":
        """Return the hunks that an author names, by file."""
        chosen = []
        for path, headers in hunks.items():
            chosen += [Change(path, Hunk.parse(header)) for header in headers] or [Change(path)]
        return cls(release, tuple(chosen))

    def taken_into(self, folder: str) -> list[Taken]:
        """Return the pointers by which a folder of expected/ gets these changes."""
        headers: dict[str, list[str]] = {change.path: [] for change in self.chosen}
        for change in self.chosen:
            if change.hunk:
                headers[change.path].append(str(change.hunk))
        pin = self.release.pin
        return [
            Taken(into=folder, release=pin, path=path, hunks=tuple(each)) for path, each in headers.items()
        ]

    def files_for(self, start: Tree) -> dict[str, Entry]:
        """Return the files that these changes write."""
        files = {}
        for taken in self.taken_into("solution"):
            try:
                files[taken.path] = taken.made_from(start)
            except ValueError as cause:
                raise Skip(f"{taken.path}: {cause}") from cause
        return files

    def laid_over(self, workspace: Tree, start: Tree) -> Tree:
        """Return a workspace with these changes. It was made of the input `start`."""
        return overlay(workspace, self.files_for(start))

    def fewest(self, is_enough: Callable[["Changes"], bool]) -> "Changes":
        """Leave out changes for as long as the rest is enough: first in halves, and last one by one.

        All of them must be enough, and none of them not. In the result, each one is needed.
        """
        if len(self.chosen) > MAX_CHANGES:
            raise Skip(f"{self.release.version} makes more than {MAX_CHANGES} changes to the code")
        verdicts: dict[tuple[Change, ...], bool] = {(): False}

        def will_do(chosen: tuple[Change, ...]) -> bool:
            if chosen not in verdicts:
                if len(verdicts) > MAX_TRIALS:
                    raise Skip(f"{MAX_TRIALS} trials did not tell the fix from the release's other changes")
                verdicts[chosen] = is_enough(Changes(self.release, chosen))
            return verdicts[chosen]

        kept = self.chosen
        size = len(kept)
        while True:
            size = (min(size, len(kept)) + 1) // 2
            fewer = _without_spare_runs(kept, size, will_do)
            if size == 1 and fewer == kept:
                return Changes(self.release, kept)
            kept = fewer


def _without_spare_runs(
    changes: tuple[Change, ...], size: int, will_do: Callable[[tuple[Change, ...]], bool]
) -> tuple[Change, ...]:
    """Try to leave out each run of `size` changes."""
    start = 0
    while start < len(changes):
        without = changes[:start] + changes[start + size :]
        if will_do(without):
            changes = without
        else:
            start += size
    return changes


def _changes_to(path: str, old: Entry | None, new: Entry) -> list[Change]:
    if old is None or max(old.size, new.size) > MAX_FILE_BYTES or b"\0" in new.read():
        return [Change(path)]
    return [Change(path, hunk) for hunk in hunks_between(old.read(), new.read())]
