"""The files that a commit would leave out, so that they have no bearing on a merge."""

import re
from collections.abc import Sequence
from contextlib import suppress

from pathspec import GitIgnoreSpec

from codegenie.core.tree import Tree
from codegenie.grading.merge import paths
from codegenie.grading.workspace import is_kept

_MAX_RULES_BYTES = 64 * 1024
# A SUT chooses its paths, and some rules take long to match a long one. Such a path is not ignored.
_MAX_DEPTH = 20
_MAX_PATH_LENGTH = 400


class Ignored:
    """Applies the input's .gitignore files. The answer's own do not count, or it could hide anything."""

    def __init__(self, start: Tree, keep: Sequence[str]) -> None:
        self._keep = [path for path in keep if path != "."]
        self._rules_by_folder: dict[str, GitIgnoreSpec] = {}
        self._verdicts: dict[str, bool] = {}
        for path, entry in start.items():
            if paths.name_of(path) == ".gitignore" and entry.size <= _MAX_RULES_BYTES:
                lines = entry.read().decode("utf-8-sig", errors="replace").splitlines()
                with suppress(re.error, ValueError):
                    self._rules_by_folder[path.removesuffix(".gitignore")] = GitIgnoreSpec.from_lines(lines)

    def __call__(self, path: str) -> bool:
        """Whether git would ignore a file, or the case keeps it only for the sake of its checks."""
        if is_kept(path, self._keep):
            return True
        folders = [""]
        for name in path.split("/", _MAX_DEPTH)[:-1]:
            folder = f"{folders[-1]}{name}/"
            if folder not in self._verdicts:
                self._verdicts[folder] = self._matches(folder, folders)
            if self._verdicts[folder]:
                return True
            folders.append(folder)
        # A backup or a rejected hunk tells of unfinished work, even in a project whose rules hide it.
        return not paths.is_backup(path) and self._matches(path, folders)

    def _matches(self, path: str, folders_above: list[str]) -> bool:
        """Ask the rules of each folder above a path. The nearest that has a say decides."""
        if len(path) > _MAX_PATH_LENGTH or len(folders_above) > _MAX_DEPTH:
            return False
        for folder in reversed(folders_above):
            if folder in self._rules_by_folder:
                is_ignored = self._rules_by_folder[folder].check_file(path.removeprefix(folder)).include
                if is_ignored is not None:
                    return is_ignored
        return False
