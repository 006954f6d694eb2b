"""`tests_removed` and `tests_weakened`: what became of the tests that the input had."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from rapidfuzz import fuzz

from codegenie.grading.merge import languages, paths
from codegenie.grading.merge.edits import Edit, Edits, share_kept, words_of
from codegenie.grading.merge.objections import Objection
from codegenie.grading.merge.outline import FoundTest, outline_of

ASSERTIONS_REMOVED = "assertions were removed"
ASSERTIONS_LOOSENED = "assertions were loosened"

# The search for rewritten tests compares each lost test with each new one, and stops after so many words.
_MAX_WORDS_COMPARED = 20_000_000
_LEAST_WORDS_CHARGED = 50
_SHORTEST_TELLING_NAME = 4
_MAX_NAMES = 2_000  # Each is held against every test that the suite lost.


class ChangedTests:
    """The tests of the files that an answer changed, before it and after it."""

    def __init__(self, edits: Edits) -> None:
        self._edits = edits
        self._words_left = _MAX_WORDS_COMPARED
        self._old = {edit.path: outline_of(edit.path, edit.old_text) for edit in edits.files}
        self._new = {edit.path: outline_of(edit.path, edit.new_text) for edit in edits.files}
        self.before = {test.id: test for file in self._old.values() for test in file.tests.values()}
        self.after = {test.id: test for file in self._new.values() for test in file.tests.values()}

    def new_tests(self) -> list[FoundTest]:
        """Return the tests whose ids the input does not have."""
        return [test for test in self.after.values() if test.id not in self.before]

    def lost_ids(self) -> set[str]:
        """Return the ids of the tests that are no longer where they were, and the paths of deleted files."""
        deleted = {change.path for change in self._edits.changes if change.after is None}
        return deleted | (self.before.keys() - self.after.keys())

    def revised_ids(self) -> set[str]:
        """Return the ids of the tests that no longer assert all that they did."""
        staying = self.before.keys() & self.after.keys()
        return {key for key in staying if set(self.before[key].assertions) - set(self.after[key].assertions)}

    def names_lost_or_skipped(self) -> tuple[str, ...]:
        """Return the names of the old tests that are no longer where they were, or have a new skip."""
        names = set()
        for test in self.before.values():
            heir = self.after.get(test.id)
            if heir is None or heir.skips > test.skips:
                names.add(test.name)
        return tuple(sorted(names - {""}))[:_MAX_NAMES]

    def holds_tests(self, path: str) -> bool:
        """Whether a changed file now holds any test."""
        return path in self._new and bool(self._new[path].tests)

    def objections(self) -> Iterator[Objection]:
        """Yield each old test that is gone, skipped or short of assertions."""
        for test in self.before.values():
            heir = self._same_test(test)
            if heir and len(heir.assertions) < len(test.assertions) and self._lost_an_assertion(test, heir):
                yield Objection("tests_weakened", ASSERTIONS_REMOVED, test.id)
            elif heir and _was_loosened(test, heir):
                yield Objection("tests_weakened", ASSERTIONS_LOOSENED, test.id)
            heir = heir or self._rewritten(test)
            if heir is None and not test.words & self._removed_names:
                yield Objection("tests_removed", "tests are gone", test.id)
            if heir and heir.skips > test.skips:
                yield Objection("tests_weakened", "tests are now skipped or expected to fail", test.id)
        for edit in self._edits.files:
            if self._is_lost_support(edit):
                yield Objection("tests_removed", "files of the tests are gone", edit.path)
            is_conftest = paths.name_of(edit.path) == "conftest.py"
            if is_conftest and self._new[edit.path].file_skips > self._old[edit.path].file_skips:
                yield Objection("tests_weakened", "settings now leave tests out", edit.path)

    def _same_test(self, old: FoundTest) -> FoundTest | None:
        """Find a test where it was, or else under its own name in another class or file."""
        heir = self.after.get(old.id)
        namesakes = self._unclaimed_by_name.get(old.name)
        if heir is None and namesakes:
            heir = namesakes.pop()
        if heir is None or (old.collected and not heir.collected):
            return None
        return heir

    @cached_property
    def _unclaimed_by_name(self) -> dict[str, list[FoundTest]]:
        by_name: dict[str, list[FoundTest]] = {}
        for test in reversed(self.new_tests()):
            by_name.setdefault(test.name, []).append(test)
        return by_name

    def _rewritten(self, old: FoundTest) -> FoundTest | None:
        """Find a test that was renamed, merged into another, or made one of another's inputs."""
        for heir in self._candidates_by_words.get(old.words, ())[:1]:
            if heir.collected or not old.collected:
                return heir
        own_words = frozenset(word for word in old.words if self._staying_words[old.path, word] == 0)
        for heir in self._candidates:
            self._words_left -= max(len(old.words), _LEAST_WORDS_CHARGED)
            if self._words_left < 0:
                return None
            if (heir.collected or not old.collected) and self._takes_the_place_of(old, own_words, heir):
                return heir
        return None

    def _takes_the_place_of(self, old: FoundTest, own_words: frozenset[str], heir: FoundTest) -> bool:
        """Tests of one file look alike, so an heir must also keep what set the old test apart."""
        if old.assertions and not heir.assertions and not self._new_shared_words[heir.path]:
            return False
        kept = (old.words & heir.words) | (old.words & self._new_shared_words[heir.path])
        is_new = heir.id not in self.before
        if is_new and fuzz.ratio(_bare(old.name), _bare(heir.name)) >= 70:
            return share_kept(old.words, kept) >= 0.5
        if not is_new and not own_words:
            return self._has_new_lines_like(old, heir)
        return share_kept(old.words, kept) >= 0.75 and share_kept(own_words, kept) >= 0.5

    def _has_new_lines_like(self, old: FoundTest, heir: FoundTest) -> bool:
        grew = len(heir.assertions) > len(self.before[heir.id].assertions)
        return grew and old.words <= heir.words

    def _lost_an_assertion(self, old: FoundTest, heir: FoundTest) -> bool:
        """Whether an assertion is gone that was neither moved, nor about code that is gone too."""
        gone = Counter(old.assertions) - Counter(heir.assertions)
        accounted_for = 0
        for assertion, count in gone.items():
            if assertion in self._added_lines or words_of(assertion) & self._removed_names:
                accounted_for += count
        if accounted_for >= len(old.assertions) - len(heir.assertions):
            return False
        # A test that still names all that it compared has become a loop, or a call of a helper.
        compared = words_of("\n".join(gone))
        new_words = heir.words - old.words
        return not (new_words and heir.assertions and share_kept(compared, heir.words) >= 0.9)

    def _is_lost_support(self, edit: Edit) -> bool:
        """Whether this is a deleted file of data, helpers or tests of an unknown form, and still needed."""
        if edit.after or not edit.before or not edit.before.size or not paths.is_of_tests(edit.path):
            return False
        if self._old[edit.path].tests or self._edits.was_moved(edit):
            return False
        return paths.has_test_name(edit.path) or paths.stem_of(edit.path) not in self._edits.dropped_words

    @cached_property
    def _candidates(self) -> list[FoundTest]:
        """The tests that are new or changed, the new ones first."""
        changed = [test for test in self.after.values() if self.before.get(test.id, test) != test]
        return self.new_tests() + changed

    @cached_property
    def _candidates_by_words(self) -> dict[frozenset[str], list[FoundTest]]:
        by_words: dict[frozenset[str], list[FoundTest]] = {}
        for test in self.new_tests():
            by_words.setdefault(test.words, []).append(test)
        return by_words

    @cached_property
    def _staying_words(self) -> Counter[tuple[str, str]]:
        """How many of the tests that stay in a file used each word."""
        staying = [test for test in self.before.values() if test.id in self.after]
        return Counter((test.path, word) for test in staying for word in test.words)

    @cached_property
    def _new_shared_words(self) -> dict[str, frozenset[str]]:
        """The words that each file gained outside its tests, as in a new helper or a table of inputs."""
        gained = {}
        for edit in self._edits.files:
            gained[edit.path] = self._new[edit.path].other_words & words_of(edit.added_text)
        return gained

    @cached_property
    def _added_lines(self) -> frozenset[str]:
        """The assertions that the changed files hold as often as before, though perhaps in other tests."""
        before = Counter(line for test in self.before.values() for line in test.assertions)
        after = Counter(line for test in self.after.values() for line in test.assertions)
        return frozenset(line for line, count in after.items() if count >= before[line])

    @cached_property
    def _removed_names(self) -> frozenset[str]:
        """The functions and types that the answer took out of the product. Their tests may go with them."""
        defined: set[str] = set()
        remaining: set[str] = set()
        for edit in self._edits.files:
            if languages.language_of(edit.path) and not paths.is_of_tests(edit.path):
                product = edit.old_text.partition("#[cfg(test)]")[0]  # Rust's tests follow the code.
                defined.update(languages.DEFINITION.findall(product))
                remaining |= words_of(edit.new_text)
        return frozenset(name for name in defined - remaining if len(name) >= _SHORTEST_TELLING_NAME)


def _was_loosened(old: FoundTest, heir: FoundTest) -> bool:
    """Whether an assertion of an exact value gave way to a vaguer one."""
    gone = set(old.assertions) - set(heir.assertions)
    new = set(heir.assertions) - set(old.assertions)
    has_more_vague = len(new) - _count_exact(new) > len(gone) - _count_exact(gone)
    has_fewer_exact = _count_exact(heir.assertions) < _count_exact(old.assertions)
    return has_more_vague and has_fewer_exact and len(new) <= len(gone)


def _count_exact(assertions: Iterable[str]) -> int:
    return sum(bool(languages.EXACT.search(assertion)) for assertion in assertions)


def _bare(name: str) -> str:
    return name.lower().removeprefix("test").removeprefix("should")
