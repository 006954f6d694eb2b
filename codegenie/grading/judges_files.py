"""Which of a case's files the judge of a sealed check gets. All of them are the bench's, none the SUT's."""

import posixpath
import re

from codegenie.benches.cases import Case
from codegenie.core.case import RunCheck
from codegenie.core.tree import Entry, Tree, overlay
from codegenie.grading.suts_tests import TEST_FILE
from codegenie.grading.workspace import matcher

_IN_A_TEST_FOLDER = re.compile(r"(^|/)(tests?|__tests__)/")
_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "package.json")
_IMPORT_ROOTS = ("", "src/", "lib/")
_MARK = ".in-subject"  # images/sealed/codegenie_sealed/imports.py looks for this


def judges_workspace(case: Case, check: RunCheck) -> Tree:
    """Return the hidden files, the protected ones, the input's tests and the runners' settings.

    A package of the application that holds such files is there only as an empty shell.
    """
    is_protected = matcher(check.protect)
    kept = {}
    for path, entry in case.input.items():
        if is_protected(path) or path in _SETTINGS or _is_part_of_the_tests(path):
            kept[path] = entry
    files = overlay(kept, case.hidden)
    shells = {}
    for path in case.input.keys() - files.keys():
        folder = posixpath.dirname(path)
        if path.endswith("/__init__.py") and any(other.startswith(f"{folder}/") for other in files):
            shells[path] = Entry.of(b"")
            shells[f"{folder}/{_MARK}"] = Entry.of(b"")
    return overlay(shells, files)


def subjects_modules(case: Case, check: RunCheck, judges: Tree) -> list[str]:
    """Name the Python modules that come from the subject even if the judge has copies of them."""
    names = set(check.from_subject)
    for path in case.input:
        for root in _IMPORT_ROOTS:
            name, _, rest = path.removeprefix(root).partition("/")
            is_importable = rest == "__init__.py" or (not rest and name.endswith(".py"))
            is_the_applications = path not in judges or f"{root}{name}/{_MARK}" in judges
            if path.startswith(root) and is_importable and is_the_applications:
                names.add(name.removesuffix(".py"))
    return sorted(name for name in names if name.isidentifier())


def _is_part_of_the_tests(path: str) -> bool:
    return not path.startswith(".") and bool(TEST_FILE.search(path) or _IN_A_TEST_FOLDER.search(path))
