"""`stray_files`: new files that are no part of the change."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property

from codegenie.core.tree import Entry, folders, parents
from codegenie.grading.merge import paths
from codegenie.grading.merge.edits import Edits, words_of
from codegenie.grading.merge.objections import Objection

LARGE_BYTES = 2**20
_TOOL_OUTPUT = re.compile(
    r"\.(?:log|out|pyc|pyo|o|obj|a|so|dylib|dll|exe|class|whl|egg|prof|pid|gcda|gcno)$"
    r"|^(?:core(?:\.\d+)?|coverage\.xml|junit\.xml|lcov\.info|\.coverage\..*|\.aider.*)$"
)
_OUTPUT_FOLDER = re.compile(
    r"build|_build|dist|target|node_modules|htmlcov|coverage|\.nyc_output|\.gradle|\.?venv|site-packages|\.eggs"
    r"|\.cache|\.aider.*|.*\.egg-info|.*\.dist-info"
)
_SCRIPTS = frozenset({"py", "sh", "bash", "js", "mjs", "cjs", "ts", "rb", "pl", "php", "ipynb"})
_NOTES = frozenset({"", "txt", "md", "patch", "diff"})
_DATA = frozenset(
    {"json", "csv", "xml", "html", "db", "sqlite", "sqlite3", "pkl", "bin", "dat", "zip", "gz", "tgz"}
)
_THROWAWAY_WORDS = frozenset(
    {"repro", "reproduce", "reproducer", "reproduction", "scratch", "untitled", "junk"}
)
# A product's own module may have one of these in its name. They count only where its use would show.
_SCRATCH_WORDS = _THROWAWAY_WORDS | {"debug", "tmp", "temp", "backup", "bak", "orig", "old", "copy", "notes"}
_NAME_PART = re.compile(r"[a-z]+")
_FILE_NAME = re.compile(r"[\w.-]+")
_USE = re.compile(r"\b(?:import|require|require_relative|include|from|source|load)\b|\w[.:]\w++['\"]")
_MAX_SEARCHES_OF_THE_INPUT = 20


def is_by_product(path: str) -> bool:
    """Whether a file's name, or that of a folder above it, is one that tools give to their output."""
    in_output_folder = any(_OUTPUT_FOLDER.fullmatch(folder) for folder in path.split("/")[:-1])
    return in_output_folder or bool(_TOOL_OUTPUT.search(paths.name_of(path)))


class Strays:
    """Judges the files that an answer adds."""

    def __init__(self, edits: Edits, instruction: str, holds_tests: Callable[[str], bool]) -> None:
        self._edits = edits
        self._asked_for = _file_names(instruction)
        self._holds_tests = holds_tests
        self._added = {each.path: each.after for each in edits.changes if each.after and not each.before}
        self._old_folders = folders(edits.before)
        self._old_kinds = {(paths.folder_of(path), paths.suffix_of(path)) for path in edits.before}

    def objections(self) -> Iterator[Objection]:
        """Yield each new file that is a backup, a tool's output, or something that nothing uses."""
        unused = {}
        output_folders = set()
        for path, entry in self._added.items():
            output_folder = self._output_folder_above(path)
            if output_folder:
                output_folders.add(output_folder)
            elif paths.name_of(path) in self._asked_for or self._is_test_data(path):
                continue
            elif paths.is_backup(path):
                yield Objection("stray_files", "backups or rejected hunks were left", path)
            elif self._is_tool_output(path, entry):
                yield Objection("stray_files", "logs or build output were left", path)
            elif entry.size > LARGE_BYTES and not paths.is_settings(path):
                unused[path] = "large files that nothing uses were left"
            elif self._looks_like_scratch(path):
                unused[path] = "scratch files that nothing uses were left"
        for folder in output_folders:
            yield Objection("stray_files", "logs or build output were left", f"{folder}/")
        for path in self._not_referred_to(list(unused)):
            yield Objection("stray_files", unused[path], path)

    def _output_folder_above(self, path: str) -> str | None:
        """Return the outermost new folder of build output or of installed packages that holds a file."""
        parts = path.split("/")[:-1]
        for depth, name in enumerate(parts, start=1):
            if not _OUTPUT_FOLDER.fullmatch(name):
                continue
            folder = "/".join(parts[:depth])
            if folder in self._old_folders:
                return None
            # Deeper in a tree, `build` or `target` may as well be a new package, or a test's data.
            may_be_source = (
                depth > 1 and name.isalpha() and (paths.is_of_tests(path) or name in self._used_words)
            )
            if may_be_source:
                return None
            return folder
        return None

    def _is_tool_output(self, path: str, entry: Entry) -> bool:
        if _TOOL_OUTPUT.search(paths.name_of(path)):
            return True
        return entry.executable and next(entry.chunks(), b"").startswith(b"\x7fELF")

    def _is_test_data(self, path: str) -> bool:
        """Whether a file among the tests lies beside its like, or a new line names it or its folder."""
        if not paths.is_of_tests(path) or paths.suffix_of(path) in _SCRIPTS:
            return False
        folder = paths.folder_of(path)
        if (folder, paths.suffix_of(path)) in self._old_kinds or paths.name_of(path) in self._named_files:
            return True
        return folder not in self._old_folders and paths.name_of(folder) in self._named_files

    def _looks_like_scratch(self, path: str) -> bool:
        suffix = paths.suffix_of(path)
        if paths.is_upkeep(path):
            return False
        if self._holds_tests(path):
            return not paths.folder_of(path) and self._keeps_tests_in_folders(suffix)
        telling_words = _THROWAWAY_WORDS
        if suffix in _SCRIPTS | _NOTES | _DATA:
            telling_words = _SCRATCH_WORDS
            if not paths.folder_of(path):
                return True
        if paths.is_of_tests(path) and (suffix not in _SCRIPTS or path.count("/") > 1):
            return False
        new_folders = [folder for folder in parents(path) if folder not in self._old_folders][:5]
        names = " ".join(paths.name_of(each) for each in [path, *new_folders])
        return not telling_words.isdisjoint(_NAME_PART.findall(names.lower()))

    def _keeps_tests_in_folders(self, suffix: str) -> bool:
        """Whether the input has tests of some language, and none of them at its root."""
        test_folders = self._test_folders_by_suffix.get(suffix)
        return test_folders is not None and "" not in test_folders

    @cached_property
    def _test_folders_by_suffix(self) -> dict[str, set[str]]:
        by_suffix: dict[str, set[str]] = {}
        for path in filter(paths.has_test_name, self._edits.before):
            by_suffix.setdefault(paths.suffix_of(path), set()).add(paths.folder_of(path))
        return by_suffix

    def _not_referred_to(self, suspects: list[str]) -> list[str]:
        """Keep the files that no other file names or imports. One suspect does not vouch for another."""
        suspect_paths = set(suspects)
        added_text = "\n".join(
            edit.added_text for edit in self._edits.files if edit.path not in suspect_paths
        )
        named = _file_names(added_text)
        imported = _imported_words(added_text)
        unnamed = []
        for path in suspects:
            is_imported = paths.suffix_of(path) in _SCRIPTS and paths.stem_of(path) in imported
            if paths.name_of(path) not in named and not is_imported:
                unnamed.append(path)
        # The fix may be to supply a module that the input already imports.
        modules = [path for path in unnamed if path.endswith(".py")][:_MAX_SEARCHES_OF_THE_INPUT]
        imports = {line: path for path in modules for line in _imports_of(paths.stem_of(path))}
        awaited = {imports[line] for line in self._edits.in_the_input(imports)}
        return [path for path in unnamed if path not in awaited]

    @cached_property
    def _named_files(self) -> frozenset[str]:
        return _file_names("\n".join(edit.added_text for edit in self._edits.files))

    @cached_property
    def _used_words(self) -> frozenset[str]:
        return _imported_words("\n".join(edit.added_text for edit in self._edits.files if edit.before))


def _file_names(text: str) -> frozenset[str]:
    return frozenset(name.rstrip(".") for name in _FILE_NAME.findall(text))


def _imported_words(text: str) -> frozenset[str]:
    return words_of("\n".join(line for line in text.split("\n") if _USE.search(line)))


def _imports_of(module: str) -> list[str]:
    return [f"import {module}\n", f"from {module} import", f".{module} import"]
