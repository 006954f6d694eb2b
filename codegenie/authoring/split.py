"""Dividing a commit into a case's input, hidden tests and solution."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from codegenie.authoring.links import without_links
from codegenie.authoring.repository import Commit
from codegenie.core.errors import CodegenieError
from codegenie.core.tree import NEVER_SENT, Entry, Tree, folders, overlay, printable
from codegenie.evidence import lists
from codegenie.grading.workspace import Change, changes, matcher

_LFS = b"version https://git-lfs."
_FOLDERS = ("test", "tests", "Tests", "__tests__", "__snapshots__", "__mocks__", "testdata")
_FILES = ("test_*.py", "tests.py", "conftest.py", "*_test.*", "*_spec.*", "*.test.*", "*.spec.*", "test.?s")
# Below the root, `testing` and `spec` are as often part of the product.
TEST_PATHS = (*(f"**/{name}/**" for name in _FOLDERS), "testing/**", "spec/**", *(f"**/{f}" for f in _FILES))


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


def split_commit(commit: Commit, test_paths: Sequence[str] = ()) -> Split:
    """Changes to what `test_paths` match are the hidden tests; all others are the solution."""
    (before, lost), (after, lost_after) = without_links(commit.before), without_links(commit.after)
    before, after = _as_loaded(before), _as_loaded(after)
    globs = [glob.removeprefix("./") for glob in test_paths]
    globs = globs or [glob for glob in TEST_PATHS if any(map(matcher([glob]), {*before, *after}))]
    is_test, changed = matcher(globs), changes(before, after)
    tests = [change for change in changed if is_test(change.path)]
    fix = [change for change in changed if not is_test(change.path)]
    notes = tuple(_notes(commit, after, lost | lost_after, changed))
    if not fix:
        what = f"only tests ({listed([c.path for c in tests])})" if tests else "no file that a case can hold"
        raise CodegenieError(
            "\n".join([f"{commit.sha[:12]} changes {what}, so there is no fix to ask for.", *notes]),
            "Name a commit that changes code. If that is code, say what the tests are with --test-path.",
        )
    if not before:
        raise CodegenieError(f"The parent of {commit.sha[:12]} holds no file.", "Name a later commit.")
    if not tests:
        notes += ("The commit changes no test, so none is hidden. --test-path says which files are tests",)
    # `protect` brings a deleted test back, and hardening forbids removing a Python one, so that is emptied.
    gone = [change.path for change in tests if not change.after]
    emptied = {path: Entry.of(b"") for path in gone if path.endswith(".py")}
    above = folders(after)
    return Split(
        input=before,
        hidden=overlay(emptied, {change.path: change.after for change in tests if change.after}),
        solution={change.path: change.after for change in fix if change.after},
        solution_removes=tuple(change.path for change in fix if not change.after),
        removed_tests=tuple(path for path in gone if path not in emptied and path not in above),
        protect=tuple(globs),
        notes=notes,
    )


def listed(names: Collection[str]) -> str:
    """The first few of some names."""
    return lists.listed([printable(name) for name in sorted(names)], most=3)


def _as_loaded(tree: Tree) -> dict[str, Entry]:
    """The tree as the loader will find it on disk, where content alone makes a file executable."""
    return {
        path: entry.with_executable(Entry.of(_head(entry)).executable)
        for path, entry in tree.items()
        if NEVER_SENT.isdisjoint(path.split("/"))
    }


def _head(entry: Entry) -> bytes:
    return next(entry.chunks(), b"")[:64]


def _notes(commit: Commit, plain: Tree, lost: set[str], changed: Sequence[Change]) -> Iterator[str]:
    if len(commit.parents) > 1:
        yield f"{commit.sha[:12]} is a merge: the input is its first parent, {commit.parents[0][:12]}"
    links = {p for tree in (commit.before, commit.after) for p, entry in tree.items() if entry.kind == "link"}
    files = {path: entry for path, entry in commit.after.items() if entry.kind == "file" and path in plain}
    remarks = {
        "Submodules are left out": commit.submodules,
        "Symlinks became copies of what they point to": links - lost,
        "Symlinks that leave the tree, dangle or loop are left out": lost,
        "The commit changes these copies too, so tests that use them will miss a SUT's fix to the original": [
            change.path for change in changed if change.before and change.after and change.path not in files
        ],
        "Without a #! line, these files are no longer executable": [
            path for path, entry in files.items() if entry.executable and not plain[path].executable
        ],
        "Git LFS files hold only their pointers": [
            p for p, entry in files.items() if entry.size < 1024 and _head(entry).startswith(_LFS)
        ],
    }
    yield from (f"{remark}: {listed(paths)}" for remark, paths in remarks.items() if paths)
