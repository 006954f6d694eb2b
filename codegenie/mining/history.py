"""Finding the commits that could give a case: those that change both code and tests."""

import ast
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

from codegenie.authoring.repository import needing_objects_of, resolve
from codegenie.authoring.split import TEST_PATHS
from codegenie.authoring.unfit import Unfit
from codegenie.benches.fairness.edits import Edit, is_prose, parse_python
from codegenie.benches.git import GitFailed, git
from codegenie.grading.workspace import matcher
from codegenie.mining.settings import Settings

_CODE = re.compile(r"\.(pyi?|pyx|rs|go|[cm]?[jt]sx?|java|kt|rb|php|c|cc|cpp|h|cs|swift|sh)$")
_NOT_THE_PRODUCT = re.compile(r"^(\.|examples?/|bench(es|marks?)?/|scripts?/|setup\.py$|noxfile\.py$)")
_PULL_REQUEST = re.compile(r"\AMerge pull request|\AMerged (in|PR)|\A.*\(#\d+\)$|^See merge request", re.M)
_REVERT = re.compile(r"(?i)\Arevert\b")
_REVERTED = re.compile(r"This reverts commit ([0-9a-f]{40,64})")
_ADDS_A_RUST_TEST = re.compile(rb"(?m)^\+\s*(#\[(\w+::)?test\b|assert(_eq|_ne)?!)")
_AS_STORED = ("--no-ext-diff", "--no-textconv", "--no-renames", "--no-color")


@dataclass(frozen=True)
class Logged:
    """A commit as the log has it. Its changes are those against its first parent."""

    sha: str
    parents: tuple[str, ...]
    committed: datetime
    message: str

    @property
    def subject(self) -> str:
        """The first line of the message."""
        return self.message.partition("\n")[0]


@dataclass(frozen=True)
class Candidate:
    """A commit that changes code and tests. `unfit` says why it is left out without being tried."""

    commit: Logged
    unfit: Unfit | None = None


@dataclass(frozen=True)
class _Size:
    """The number of changed lines in each file of code, and whether any test changed."""

    code: dict[str, int]
    has_tests: bool

    @property
    def is_candidate(self) -> bool:
        return bool(self.code) and self.has_tests


class History:
    """The commits that lead to a repository's HEAD."""

    def __init__(self, repo: Path, settings: Settings) -> None:
        self._repo = repo
        self._settings = settings
        self._is_test = matcher(settings.test_paths or TEST_PATHS)
        self._newest_with_change: dict[object, str] = {}

    def candidates(self, since: date | None) -> Iterator[Candidate]:
        """Yield the candidates, newest first. A merge that is one change stands for its branch's commits."""
        log = read_log(self._repo, resolve(self._repo, "HEAD"))
        reverted = {sha for commit in log for sha in _REVERTED.findall(commit.message)}
        within_a_merge: set[str] = set()
        for commit in log:
            is_too_old = since is not None and commit.committed.date() < since
            if is_too_old or not commit.parents or commit.sha in within_a_merge:
                continue
            size = self._size_of(commit)
            if not size.is_candidate:
                continue
            if len(commit.parents) > 1:
                branch = branch_of(self._repo, commit)
                if not self._is_one_change(commit, size, branch):
                    continue
                within_a_merge.update(each.sha for each in branch)
            yield Candidate(commit, self._objection(commit, size, reverted))

    def _is_one_change(self, merge: Logged, size: _Size, branch: Sequence[Logged]) -> bool:
        """A pull request is one change. So is a branch none of whose commits would do by itself."""
        if self._is_bulk(size) or any(_PULL_REQUEST.search(commit.message) for commit in branch):
            return False
        if _PULL_REQUEST.search(merge.message):
            return True
        return not any(commit.parents and self._size_of(commit).is_candidate for commit in branch)

    def _objection(self, commit: Logged, size: _Size, reverted: set[str]) -> Unfit | None:
        if _REVERT.match(commit.message) or _REVERTED.search(commit.message):
            return Unfit("revert", "It reverts another commit.")
        if commit.sha in reverted:
            return Unfit("revert", "A later commit reverts it.")
        if self._is_bulk(size):
            return Unfit(
                "bulk", f"It changes {sum(size.code.values()):,} lines in {len(size.code):,} files of code."
            )
        edits = [self._edit_of(commit, path) for path in size.code]
        if all(map(_is_only_reformatted, edits)):
            return Unfit("reformatting", "It changes only the layout or the comments of the code.")
        change = tuple(map(_changed_lines, edits))
        newest = self._newest_with_change.setdefault(change, commit.sha)
        if newest != commit.sha:
            return Unfit("copy", f"It repeats {newest[:12]}.")
        return None

    def _is_bulk(self, size: _Size) -> bool:
        return len(size.code) > self._settings.max_files or sum(size.code.values()) > self._settings.max_lines

    def _size_of(self, commit: Logged) -> _Size:
        code = {}
        has_tests = False
        for row in os.fsdecode(self._diff(commit, "--numstat", "-z")).split("\0")[:-1]:
            added, removed, path = row.split("\t", 2)
            if self._is_test(path):
                has_tests = True
            elif (
                added.isdigit()
                and _CODE.search(path)
                and not (is_prose(path) or _NOT_THE_PRODUCT.match(path))
            ):
                code[path] = int(added) + int(removed)
        if not has_tests and any(path.endswith(".rs") for path in code):
            has_tests = bool(_ADDS_A_RUST_TEST.search(self._diff(commit, "--unified=0")))
        return _Size(code, has_tests)

    def _diff(self, commit: Logged, *options: str) -> bytes:
        with needing_objects_of(self._repo, commit.sha):
            return git(self._repo, "diff-tree", "-r", *_AS_STORED, *options, commit.parents[0], commit.sha)

    def _edit_of(self, commit: Logged, path: str) -> Edit:
        return Edit(path, self._text_at(commit.parents[0], path), self._text_at(commit.sha, path))

    def _text_at(self, sha: str, path: str) -> str:
        try:
            return git(self._repo, "cat-file", "blob", f"{sha}:{path}").decode(errors="replace")
        except GitFailed:  # The commit adds the file, or deletes it.
            return ""


def read_log(repo: Path, *revisions: str) -> list[Logged]:
    """Return commits, newest first, and none before any of its children."""
    options = ("--date-order", "-z", "--no-notes", "--encoding=UTF-8", "--format=%H %ct %P%n%B")
    commits = []
    for record in git(repo, "log", *options, *revisions, "--").decode(errors="replace").split("\0")[:-1]:
        facts, _, message = record.partition("\n")
        sha, seconds, *parents = facts.split()
        commits.append(Logged(sha, tuple(parents), datetime.fromtimestamp(int(seconds), UTC), message))
    return commits


def branch_of(repo: Path, merge: Logged) -> list[Logged]:
    """Return the commits that a merge brings in. Any other commit brings in none."""
    if len(merge.parents) < 2:
        return []
    return read_log(repo, f"^{merge.parents[0]}", *merge.parents[1:])


def _changed_lines(edit: Edit) -> tuple[str, ...]:
    """A backport adds and removes the same lines, wherever they stand in its version of a file."""
    added = "\n".join(edit.added_lines.values())
    removed = "\n".join(edit.undone.added_lines.values())
    return edit.path, added, removed


def _is_only_reformatted(edit: Edit) -> bool:
    old = parse_python(edit.old)
    if edit.syntax and old:
        return _without_docstrings(old) == _without_docstrings(edit.syntax)
    return "".join(edit.old.split()) == "".join(edit.new.split())


def _without_docstrings(syntax: ast.Module) -> str:
    for node in ast.walk(syntax):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value = ast.Constant("")
    return ast.dump(syntax)
