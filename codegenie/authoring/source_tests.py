"""Finding the tests that a commit's source files supply, such as doctests.

An answer writes its own source files. It can pass, fail, rename or lack such a test and be right or wrong all
the same, so none of them can be required.
"""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from codegenie.benches import parts
from codegenie.benches.cases import Case
from codegenie.core.tree import Entry, Tree, overlay
from codegenie.grading.workspace import matcher

_PYTHON_NAME = re.compile(r"[\w./-]*")
_RUST_DOCTEST = re.compile(r"\.(rs|md) - ")
_FILE_NAME = re.compile(r"[\w.-]+")
_MAX_DEPTH = 20  # of the modules in a test's id

Report = Callable[[Case, Tree], Collection[str]]  # runs a case's tests on a workspace, and gives their ids


class SourceTests:
    """Tells a case's own tests from those of its reference fix. `fixed` is the workspace with that fix."""

    def __init__(self, case: Case, fixed: Tree, test_globs: Iterable[str]) -> None:
        self._case = case
        whole = overlay(fixed, case.hidden)
        is_protected = matcher(test_globs)
        self._tests = {path: whole[path] for path in whole if path in case.hidden or is_protected(path)}
        self._sources = {path: whole[path] for path in whole if path not in self._tests}

    def by_experiment(self, tests: Collection[str], report: Report) -> set[str]:
        """Return those of `tests` that are still reported once the case's own tests are taken away."""
        no_tests = _emptied(self._tests)
        rust_parts = [f"{parts.FOLDER}/{path}" for path in self._case.hidden_parts if parts.is_rust(path)]
        expected = overlay(self._case.expected, _emptied(rust_parts))
        case = replace(self._case, hidden=no_tests, expected=expected)
        reported = report(case, overlay(self._sources, no_tests))
        # Some runners report each test file as one test, even an empty file.
        file_names = _file_names(self._tests) - _file_names(self._sources)
        found = {test for test in reported if test in tests and not _is_named_after(test, file_names)}
        if found:
            # What outlasts the source files too is written in the command, or in the image.
            found -= set(report(case, overlay(_emptied(self._sources), no_tests)))
        return found

    def by_name(self, tests: Iterable[str], *, python: bool) -> set[str]:
        """Return the tests whose ids show where they live, even if a test file is what loads them."""
        is_source = dict.fromkeys(_python_modules(self._sources), True)
        is_source |= dict.fromkeys(_python_modules(self._tests), False)
        found = set()
        for test in tests:
            if python:
                modules = [name for name in _python_prefixes(test) if name in is_source]
                if modules and is_source[modules[-1]]:
                    found.add(test)
            elif _RUST_DOCTEST.search(test):
                found.add(test)
        return found


def _emptied(paths: Iterable[str]) -> dict[str, Entry]:
    return dict.fromkeys(paths, parts.EMPTY)


def _file_names(paths: Iterable[str]) -> set[str]:
    return {posixpath.basename(path) for path in paths}


def _is_named_after(test: str, file_names: set[str]) -> bool:
    if not file_names.isdisjoint(_FILE_NAME.findall(test)):
        return True
    last_name = test.rpartition("::")[2]
    return any(name.startswith(f"{last_name}.") for name in file_names)


def _python_modules(paths: Iterable[str]) -> set[str]:
    """Return each name by which a Python file may be imported, whichever folder is on the path."""
    modules = set()
    for path in paths:
        if path.endswith(".py"):
            names = path.removesuffix(".py").removesuffix("/__init__").split("/")[-_MAX_DEPTH:]
            modules |= {".".join(names[start:]) for start in range(len(names))}
    return modules


def _python_prefixes(test: str) -> list[str]:
    """Return the dotted names that a test's id starts with, from the shortest to the longest."""
    dotted = _PYTHON_NAME.match(test)
    assert dotted is not None  # the pattern matches empty text too
    names = re.split(r"[./]", dotted[0])[:_MAX_DEPTH]
    return [".".join(names[: end + 1]) for end in range(len(names))]
