"""Dividing a commit into a case's input, hidden tests and solution."""

import posixpath
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from codegenie.authoring.links import LinkFreeTree
from codegenie.authoring.parts import parts_of, rust_test_files
from codegenie.authoring.pytest_ini import pytest_ini
from codegenie.authoring.repository import Commit
from codegenie.authoring.unfit import Unfit
from codegenie.benches.parts import is_rust
from codegenie.core.errors import CodegenieError
from codegenie.core.tree import NEVER_SENT, Entry, Tree, folders, overlay, printable
from codegenie.evidence import lists
from codegenie.grading.workspace import Change, changes, matcher

_LFS_POINTER = b"version https://git-lfs."
_TEST_FOLDERS = ("test", "tests", "Tests", "__tests__", "__snapshots__", "__mocks__", "testdata")
_TEST_FILES = (
    "test_*.py",
    "tests.py",
    "conftest.py",
    "*_test.*",
    "*_spec.*",
    "*.test.*",
    "*.spec.*",
    "test.?s",
)
TEST_PATHS = (
    *(f"**/{name}/**" for name in _TEST_FOLDERS),
    # Deeper in a tree, these two are as often part of the product.
    "testing/**",
    "spec/**",
    *(f"**/{name}" for name in _TEST_FILES),
)
# These hold nothing but a runner's settings. They belong to the tests, whatever else does.
_SETTINGS_FILES = (
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", ".coveragerc"),
    *("jest.config.*", "jest.setup.*", "vitest.config.*", "vitest.setup.*", "ava.config.*", ".mocharc.*"),
    *("karma.conf.*", "nextest.toml", "phpunit.xml", "phpunit.xml.dist", ".rspec"),
)


@dataclass(frozen=True)
class Split:
    """The parts of a case. `notes` tell its author where it differs from the repository."""

    input: Tree
    hidden: Tree
    solution: Tree
    solution_removes: tuple[str, ...]
    removed_tests: tuple[str, ...]
    protect: tuple[str, ...]
    notes: tuple[str, ...]
    hidden_parts: Tree = field(default_factory=dict)


def split_commit(commit: Commit, test_paths: Sequence[str] = ()) -> Split:
    """Split a commit. Its changes to `test_paths` are the hidden tests, and all others are the solution."""
    parent = LinkFreeTree(commit.before)
    child = LinkFreeTree(commit.after)
    before = _as_loaded(parent.files)
    after = _as_loaded(child.files)
    globs = globs_of_tests(test_paths, before, after)
    is_test = matcher(globs)
    changed = changes(before, after)
    tests = [change for change in changed if is_test(change.path)]
    fix = [change for change in changed if not is_test(change.path)]
    parts = parts_of(_sources(before, is_test), _sources(after, is_test))
    notes = list(_notes(commit, after, parent.lost_links | child.lost_links, changed))
    if not fix:
        raise _no_fix_error(commit, tests, notes)
    if not before:
        raise CodegenieError(f"The parent of {commit.sha[:12]} holds no file.", "Name a later commit.")
    if parts.tied_tests:
        remark = "These tests use private items that the commit adds, which a right answer need not have"
        notes.append(f"{remark}, so they are left out: {listed(parts.tied_tests)}")
    if not tests and not any(is_rust(change.path) for change in fix):
        notes.append("The commit changes no test, so none is hidden. --test-path says which files are tests")
    deleted_tests = _deleted(tests)
    stand_ins = _stand_ins(deleted_tests, after)
    new_folders = folders(after)
    return Split(
        input=before,
        hidden=overlay(stand_ins, _written(tests)),
        solution=_written(fix),
        solution_removes=_deleted(fix),
        removed_tests=tuple(
            path for path in deleted_tests if path not in stand_ins and path not in new_folders
        ),
        protect=tuple(globs),
        notes=tuple(notes),
        hidden_parts=parts.files,
    )


def _stand_ins(deleted_tests: Sequence[str], after: Tree) -> dict[str, Entry]:
    """Return the files to lay over those that the commit deletes, and that hardening lets no command remove.

    `protect` brings every deleted test back, so the check's command must remove the others again.
    """
    stand_ins = {}
    for path in deleted_tests:
        folder, name = posixpath.split(path)
        if name in ("pytest.ini", ".pytest.ini"):  # Even an empty one would hide the settings' new place.
            stand_ins[path] = Entry.of(pytest_ini(after, folder).encode())
        elif name.endswith((".py", "pytest.toml")):
            stand_ins[path] = Entry.of(b"")
    return stand_ins


def _sources(tree: Tree, is_test: Callable[[str], bool]) -> dict[str, Entry]:
    return {path: entry for path, entry in tree.items() if not is_test(path)}


def globs_of_tests(given: Sequence[str], before: Tree, after: Tree) -> list[str]:
    """Return the globs of the files that belong to the tests as a whole.

    They are the author's globs, or else the usual ones that match something in this repository. The files
    that hold only a runner's settings, and Rust's test modules, are added to either.
    """
    paths = {*before, *after}
    globs = [glob.removeprefix("./") for glob in given] or _matching(TEST_PATHS, paths)
    is_test = matcher(globs)
    others = [path for path in paths if not is_test(path)]
    globs += _matching([f"**/{name}" for name in _SETTINGS_FILES], others)
    modules = rust_test_files(before) | rust_test_files(after)
    return globs + sorted(path for path in modules if not is_test(path))


def _matching(globs: Sequence[str], paths: Collection[str]) -> list[str]:
    return [glob for glob in globs if any(map(matcher([glob]), paths))]


def _written(changed: Sequence[Change]) -> dict[str, Entry]:
    return {change.path: change.after for change in changed if change.after}


def _deleted(changed: Sequence[Change]) -> tuple[str, ...]:
    return tuple(change.path for change in changed if not change.after)


def _no_fix_error(commit: Commit, tests: Sequence[Change], notes: Sequence[str]) -> CodegenieError:
    what = "no file that a case can hold"
    if tests:
        what = f"only tests ({listed([change.path for change in tests])})"
    return Unfit(
        "no-difference",
        "\n".join([f"{commit.sha[:12]} changes {what}, so there is no fix to ask for.", *notes]),
        "Name a commit that changes code. If this one does, say which files are tests with --test-path.",
    )


def listed(names: Collection[str]) -> str:
    """Join the first three names, and count the rest."""
    return lists.listed([printable(name) for name in sorted(names)], most=3)


def _as_loaded(tree: Tree) -> dict[str, Entry]:
    """Return the tree as the loader will find it on disk, where content alone makes a file executable."""
    loaded = {}
    for path, entry in tree.items():
        if NEVER_SENT.isdisjoint(path.split("/")):
            is_program = Entry.of(_first_bytes(entry)).executable
            loaded[path] = entry.with_executable(is_program)
    return loaded


def _first_bytes(entry: Entry) -> bytes:
    return next(entry.chunks(), b"")[:64]


def _notes(commit: Commit, after: Tree, lost_links: set[str], changed: Sequence[Change]) -> Iterator[str]:
    """Yield a sentence for each way in which the case differs from the repository."""
    if len(commit.parents) > 1:
        yield f"{commit.sha[:12]} is a merge: the input is its first parent, {commit.parents[0][:12]}"
    links = _links_in(commit.before) | _links_in(commit.after)
    files = {path: entry for path, entry in commit.after.items() if entry.kind == "file" and path in after}
    modified = [change.path for change in changed if change.before and change.after]
    modified_copies = [path for path in modified if path not in files]
    executables = [path for path, entry in files.items() if entry.executable]
    no_longer_executable = [path for path in executables if not after[path].executable]
    lfs_pointers = [path for path, entry in files.items() if _is_lfs_pointer(entry)]
    remarks = {
        "Submodules are left out": commit.submodules,
        "Symlinks became copies of what they point to": links - lost_links,
        "Symlinks that leave the tree, dangle or loop are left out": lost_links,
        "The commit changes these copies too, so tests that use them will miss a SUT's fix to the original": (
            modified_copies
        ),
        "Without a #! line, these files are no longer executable": no_longer_executable,
        "Git LFS files hold only their pointers": lfs_pointers,
    }
    for remark, paths in remarks.items():
        if paths:
            yield f"{remark}: {listed(paths)}"


def _links_in(tree: Tree) -> set[str]:
    return {path for path, entry in tree.items() if entry.kind == "link"}


def _is_lfs_pointer(entry: Entry) -> bool:
    return entry.size < 1024 and _first_bytes(entry).startswith(_LFS_POINTER)
