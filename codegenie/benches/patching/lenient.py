"""Applying a patch that git refuses or would misread. GNU patch is not run, since it writes to a folder."""

from codegenie.benches.patching.exact import ExactPatcher, require_small
from codegenie.benches.patching.fuzz import Effort, apply_hunks
from codegenie.benches.patching.model import ADDED, BadPatch, FilePatch, Patch
from codegenie.core.tree import Entry, Tree, folders, printable

_MAX_PATH_LENGTH = 4096


class _Misfit(Exception):
    """What a patch says about a file is not true of the tree."""


class LenientPatcher:
    """Applies one patch to one tree, and adds to the patch's `leniency`."""

    def __init__(self, patch: Patch, tree: Tree, exact: ExactPatcher) -> None:
        self._patch = patch
        self._original = tree
        self._exact = exact
        self._files = dict(tree)
        self.misfits: list[str] = []  # the parts that were left out, each with its cause
        self._effort = Effort()
        self._written_bytes = 0

    def apply(self) -> Tree:
        """Return the tree after the parts of the patch that fit. The others are listed in `misfits`."""
        if not any(_changes_something(file) for file in self._patch.files):
            raise BadPatch("the patch does not apply: it holds no change")
        for file in self._patch.files:
            try:
                self._apply_to_file(file)
            except _Misfit as misfit:
                self.misfits.append(f"{file.name}: {misfit}")
        for_git = b"".join(file.for_git for file in self._patch.files if file.for_git)
        if for_git:
            for path, entry in self._exact.apply(for_git, self._files).items():
                self._files.pop(path, None)
                if entry is not None:
                    self._files[path] = entry
        clashes = sorted(folders(self._files) & self._files.keys())
        if clashes:
            raise _refusal(printable(clashes[0]), "it would be both a file and a folder")
        return self._files

    def _apply_to_file(self, file: FilePatch) -> None:
        for path in (file.old_path, file.new_path):
            if path is not None:
                _require_inside(path)
        if file.for_git:
            return
        if file.lacks_content:
            self._apply_without_content(file)
            return
        if not _changes_something(file):
            self._patch.leniency.append(f"the patch names {file.name}, and has no change for it")
            return
        source, target = self._source_and_target(file)
        old = self._content_before(file, source, target)
        new = old
        if file.hunks:
            new = Entry.of(self._patched(file, old)).with_executable(old.executable)
        if file.new_mode:
            new = new.with_executable(file.new_mode.endswith("755"))
        if target is None and new.size:
            raise _Misfit("the file holds more than the patch deletes")
        if source is not None and not file.is_copy:
            self._files.pop(source, None)
        if target is not None:
            self._files[target] = new

    def _apply_without_content(self, file: FilePatch) -> None:
        if file.new_path is None and file.old_path in self._files:
            del self._files[file.old_path]
            self._patch.leniency.append(f"the binary file {file.name} was deleted, whatever it held")
            return
        self._patch.leniency.append(f"the patch lacks the content of the binary file {file.name}")
        if file.is_rename and file.old_path in self._files and file.new_path:
            self._files[file.new_path] = self._files.pop(file.old_path)

    def _source_and_target(self, file: FilePatch) -> tuple[str | None, str | None]:
        """Two names that are no rename, as in `diff a.py.orig a.py`, mean the file that exists."""
        if file.is_rename or file.is_copy or file.old_path is None or file.new_path is None:
            return file.old_path, file.new_path
        for path in (file.new_path, file.old_path):
            if path in self._files:
                return path, path
        if file.hunks and not file.hunks[0].old_lines() and file.hunks[0].start == 0:
            return None, file.new_path
        return file.new_path, file.new_path

    def _content_before(self, file: FilePatch, source: str | None, target: str | None) -> Entry:
        if source is None:
            existing = self._files.get(target or "", Entry.of(b""))
            # GNU patch adds to a file that is there, unless the patch starts from nothing.
            if existing.size and not (file.hunks and file.hunks[0].old_lines()):
                raise _Misfit("it already exists")
            return existing
        files: Tree = self._files
        if file.is_copy:  # Git copies a file as it was before the patch.
            files = self._original
        if source not in files:
            raise _Misfit("there is no such file")
        if files[source].kind != "file":
            raise _Misfit("it is a symlink")
        return files[source]

    def _patched(self, file: FilePatch, old: Entry) -> bytes:
        added_bytes = sum(len(text) for hunk in file.hunks for mark, text in hunk.lines if mark == ADDED)
        self._written_bytes += old.size + added_bytes
        require_small(self._written_bytes)
        placed = apply_hunks(old.read(), file.hunks, self._effort)
        for number in placed.misfits:
            self.misfits.append(f"{file.name}: hunk {number} does not fit")
        for number, fuzz in placed.fuzz_by_hunk.items():
            self._patch.leniency.append(f"hunk {number} of {file.name} was placed with fuzz {fuzz}")
        return placed.content


def _changes_something(file: FilePatch) -> bool:
    is_added_or_deleted = (file.old_path is None) != (file.new_path is None)
    is_moved = file.is_rename or file.is_copy
    has_content = bool(file.hunks or file.for_git or file.lacks_content)
    return has_content or is_added_or_deleted or is_moved or file.new_mode is not None


def _require_inside(path: str) -> None:
    parts = path.split("/")
    if path.startswith("/") or ".." in parts:
        raise BadPatch(f"the patch names a path outside the workspace: {printable(path)}")
    has_invalid_part = any(part.lower() in ("", ".", ".git") for part in parts)
    if has_invalid_part or "\0" in path or len(path) > _MAX_PATH_LENGTH:
        raise _refusal(printable(path[:200]), "invalid path")


def _refusal(name: str, cause: str) -> BadPatch:
    return BadPatch(f"the patch does not apply in full: {name}: {cause}")
