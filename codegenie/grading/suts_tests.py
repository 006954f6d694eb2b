"""Only the bench's tests decide: which tests are the SUT's, and what a check gets in their place.

A runner takes whatever looks like a test, and one that does not compile can stop all the others. So the
SUT's tests are kept from the runner, which is surer than sorting its results afterwards.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from codegenie.benches.cases import Case
from codegenie.core.case import RunCheck
from codegenie.core.tree import MAX_BYTES, Entry, Tree, below
from codegenie.grading.outcomes import ReportedTest
from codegenie.grading.rust_tests import with_benchs_tests

MAX_SOURCE_BYTES = 2**20  # a larger file is not searched
MAX_SEARCHED_BYTES = 32 * 2**20  # of all the files that the SUT wrote
MAX_RUST_BYTES = 4 * 2**20

_SCRIPT = r"[cm]?[jt]sx?"
_SOURCE = rf"\.(py|go|rs|{_SCRIPT}|java|kt|groovy|scala|rb|php|pl|t|sh|bats)$"
# These names and places mean tests to pytest, unittest, Go, Cargo, Node, Jest, Maven, Gradle or prove.
TEST_FILE = re.compile(
    rf"""(^|/)( test_[^/]*\.py | [^/]*_test\.(py|go) | conftest\.py | \.?pytest\.(ini|toml)
              | [^/]*[._-](test|spec)\.{_SCRIPT} | test-[^/]*\.{_SCRIPT} | [^/]*\.(t|bats) )$
      | (^|/)(src/test|__tests__)/.*{_SOURCE}
      | ^(tests?|spec)/.*{_SOURCE}
      | (?<!src)/tests/[^/]*\.rs$""",
    re.VERBOSE,
)
# Runners collect these too, but the application may have such files of its own.
_PERHAPS_A_TEST = re.compile(rf"(^|/)(test[^/]*\.py$|test\.{_SCRIPT}$|tests?/.*{_SOURCE})")
_NEVER_IMPORTED = re.compile(r"(^|/)(conftest\.py|\.?pytest\.(ini|toml))$|_test\.go$")
_NO_CODE = re.compile(r"\.(md|rst|txt|log|gitignore)$")
_TEST_FUNCTION = re.compile(r"\b(?:def|func|fun|void) ([tT]est\w*)")
_TEST_TITLE = re.compile(r"""\b(?:test|it)(?:\.skip|\.todo)?\((["'`])(.{1,300}?)\1""")
_IMPORT = re.compile(r"^[ \t]*(?:from|import|use|(?:pub\S* )?mod)[ \t]+([^\n'\"]*+)$", re.MULTILINE)
_PATH_LIKE = re.compile(r"[\w./-]+")
_WORD = re.compile(r"\w+")
_PARTS_OF_AN_ID = re.compile(r" > |::")
_QUOTED = re.compile(r""""[^"\n]{1,300}"|'[^'\n]{1,300}'|`[^`\n]{1,300}`""")
_CLASS = re.compile(r"\bclass (\w+)")


class SutsTests:
    """The tests that the SUT added to one answer, or changed in it."""

    def __init__(self, case: Case, answer: Tree) -> None:
        self._case = case
        self._answer = answer
        self._solution = below(case.expected, "solution")
        # What the reference fix changes is part of the task, even if it is a test.
        self._asked_for = {path for path, entry in self._solution.items() if entry != case.input.get(path)}
        self._asked_for |= set(case.spec.solution_removes)
        written = [path for path, entry in answer.items() if entry != case.input.get(path)]
        self._written = [path for path in written if answer[path].kind != "dir" and path not in case.hidden]
        self.added = [path for path in self._written if path not in case.input]
        self._traced: set[str] = set()

    @cached_property
    def strangers(self) -> list[str]:
        """The files that the SUT added, and whose tests do not count."""
        if self._writing_tests_is_the_task:
            return []
        return [path for path in self.added if path not in self._asked_for]

    @cached_property
    def edited(self) -> list[str]:
        """The files of the input that the SUT changed, and whose new tests do not count."""
        if self._writing_tests_is_the_task:
            return []
        edited = [path for path in self._written if path in self._case.input]
        return [path for path in edited if not (path in self._asked_for and TEST_FILE.search(path))]

    def corrections(self) -> dict[str, Entry | None]:
        """Return what a check that runs tests must find in place of the SUT's files. None removes a file."""
        corrections: dict[str, Entry | None] = dict(self._rust_files)
        for path in self.strangers:
            looks_like_a_test = TEST_FILE.search(path) or _PERHAPS_A_TEST.search(path)
            if path in self._traced or (looks_like_a_test and path not in self._needed):
                corrections[path] = None
        # Without a reference fix, nothing shows that the input's tests still hold after a right answer.
        if self._asked_for:
            for path, entry in self._case.input.items():
                is_changed = entry != self._answer.get(path) and path not in self._case.hidden
                if is_changed and path not in self._asked_for and TEST_FILE.search(path):
                    corrections[path] = entry
        return corrections

    def trace(self, test_ids: Iterable[str]) -> bool:
        """Look for reported tests that lie in the SUT's files, under names that no convention gives away.

        Returns whether there were any. Their files are among the corrections from now on.
        """
        corrected = self.corrections()
        suspects = [path for path in self.strangers if path not in corrected and path not in self._needed]
        suspects = [path for path in suspects if re.search(_SOURCE, path)]
        if not suspects:
            return False
        parts = {part for test in test_ids for part in _PARTS_OF_AN_ID.split(test)}
        found = {path for path in suspects if self._holds_a_test(path, parts)}
        self._traced |= found
        return bool(found)

    def _holds_a_test(self, path: str, parts: set[str]) -> bool:
        """Tell whether a part of some test's id is this file's path, or a title that only the SUT wrote."""
        module = posixpath.splitext(path)[0].replace("/", ".")
        if path in parts or module in parts:
            return True
        text = self._suts_texts.get(path, "")
        titles = _titles(text) | {f"{module}.{name}" for name in _CLASS.findall(text)}
        titles |= {f"{_stem(path)}.{name}" for name in _CLASS.findall(text)}
        reported = titles & parts
        return bool(reported and reported - self._benchs_names)

    def wrote(self, test: ReportedTest) -> bool:
        """Tell whether the SUT added a reported test to a file of the input that could not be put back."""
        return test.name.partition("/")[0] in self._new_test_names or test.name in self._new_test_names

    @cached_property
    def _writing_tests_is_the_task(self) -> bool:
        if any(map(TEST_FILE.search, self._case.hidden)):
            return False
        if self._asked_for:
            return any(TEST_FILE.search(path) for path in self._solution if path not in self._case.input)
        return not self._case.hidden and not any(map(TEST_FILE.search, self._case.input))

    @cached_property
    def _suts_texts(self) -> dict[str, str]:
        return _texts(self._answer, self._written)

    @cached_property
    def _benchs_names(self) -> set[str]:
        """The titles and function names in the bench's source files, the reference fix included."""
        names = set()
        for tree in (self._case.input, self._case.hidden, self._solution):
            sources = [path for path in tree if re.search(_SOURCE, path)]
            for text in _texts(tree, sources, MAX_BYTES).values():
                names |= _titles(text) | _test_names(text)
        return names

    @cached_property
    def _new_test_names(self) -> set[str]:
        names = set()
        for path in self.edited:
            if re.search(_SOURCE, path):
                names |= _test_names(self._suts_texts.get(path, ""))
        if not names:
            return names
        return names - self._benchs_names

    @cached_property
    def _needed(self) -> set[str]:
        """The SUT's new files that a command, the bench's files or the application refer to."""
        unreached = defaultdict(list)
        for path in self.strangers:
            if not _NEVER_IMPORTED.search(path):
                unreached[posixpath.basename(path)].append(path)
                unreached[_stem(path)].append(path)
        needed: set[str] = set()
        texts = self._starting_texts()
        while texts:
            for name in _names_used(texts.pop()) & unreached.keys():
                reached = set(unreached.pop(name)) - needed
                needed |= reached
                texts += [self._suts_texts.get(path, "") for path in reached]
        return needed

    def _starting_texts(self) -> list[str]:
        """Return the texts that are in use whatever else the SUT added."""
        texts = list(_texts(self._case.hidden, self._case.hidden).values())
        strangers = set(self.strangers)
        for path, text in self._suts_texts.items():
            if not (path in strangers or TEST_FILE.search(path) or _NO_CODE.search(path)):
                texts.append(text)
        if not self._asked_for:  # The task may be to write a module that the input imports.
            texts += _texts(self._case.input, self._case.input).values()
        for check in self._case.spec.checks:
            if isinstance(check, RunCheck) and isinstance(check.command, str):
                texts.append(check.command)
            elif isinstance(check, RunCheck):
                texts.append(" ".join(check.command))
        return texts

    @cached_property
    def _rust_files(self) -> dict[str, Entry]:
        """The Rust files that hold tests of the SUT's, without them."""
        paths = [path for path in (*self.edited, *self.strangers) if path.endswith(".rs")]
        files = {}
        for path, text in _texts(self._answer, paths, MAX_RUST_BYTES).items():
            original = _text(self._case.input.get(path))
            reference = None
            if self._asked_for:
                reference = _text(self._solution.get(path) or self._case.input.get(path))
            cleaned = with_benchs_tests(text, original, reference)
            if cleaned != text:
                files[path] = Entry.of(cleaned.encode(errors="surrogateescape"))
        return files


def _texts(tree: Tree, paths: Iterable[str], room: int = MAX_SEARCHED_BYTES) -> dict[str, str]:
    """Read some files of a tree, the smallest first, as far as there is room."""
    texts = {}
    for path in sorted(paths, key=lambda path: tree[path].size):
        room -= tree[path].size
        if room < 0 or tree[path].size > MAX_SOURCE_BYTES:
            break
        if tree[path].kind == "file":
            texts[path] = _text(tree[path])
    return texts


def _text(entry: Entry | None) -> str:
    if entry is None:
        return ""
    return entry.read().decode(errors="surrogateescape")


def _stem(path: str) -> str:
    """Return the name by which other code imports a file."""
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    if stem in ("__init__", "index", "mod"):
        return posixpath.basename(folder)
    return stem


def _names_used(text: str) -> set[str]:
    """Return the words of a text's imports, and the last part of everything in it that looks like a path."""
    names = {word for line in _IMPORT.findall(text) for word in _WORD.findall(line)}
    for word in _PATH_LIKE.findall(text):
        if "/" in word or "." in word:
            names.add(posixpath.basename(word))
    return names


def _titles(text: str) -> set[str]:
    """Return the quoted texts of a source file, one of which is a test's title in many runners."""
    return {quoted[1:-1] for quoted in _QUOTED.findall(text)}


def _test_names(text: str) -> set[str]:
    """Return the names of the tests that a source file plainly declares."""
    return {*_TEST_FUNCTION.findall(text), *(title for _, title in _TEST_TITLE.findall(text))}
