"""Deciding whether the tests that a runner reported are positive evidence for a check."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from codegenie.core.case import TestsCheck
from codegenie.grading import naming
from codegenie.grading.outcomes import FAILURES, SUITE_ITSELF, ReportedTest

# The worst comes first, since only one of them is reported.
_WORDS_FOR_OUTCOME = {"error": "had an error", "failed": "failed", "skipped": "skipped or expected to fail"}
_NAMES_SHOWN = 3

IsSuts = Callable[[ReportedTest], bool]  # tells whether only the SUT wrote a test


def none_is_suts(test: ReportedTest) -> bool:
    """Take every test for the bench's."""
    return False


class Expectations:
    """What a check's `expect`, `ignore` and `only_expected` make of the tests of one run.

    A test that only the SUT wrote counts neither for the answer nor against it.
    """

    def __init__(
        self, check: TestsCheck, reported: Sequence[ReportedTest], is_suts: IsSuts = none_is_suts
    ) -> None:
        tests = [test for test in reported if not is_suts(test)]
        self._check = check
        self._reported = reported
        self._tests = tests  # From here on, a test is known by its place in this list.
        by_own_id = naming.tests_named(check.expect, tests, naming.own_ids)
        singled_out = _places_in(by_own_id.values())
        ignored_by_entry = naming.tests_named(check.ignore, tests, naming.whole_names)
        self._idle_ignores = [entry for entry in check.ignore if entry not in ignored_by_entry]
        self._ignored = _places_in(ignored_by_entry.values()) - singled_out
        self._expected = by_own_id | self._named_loosely(by_own_id, singled_out)
        self._counted = self._counted_places()

    @property
    def excuses_a_failure(self) -> bool:
        """Whether a test failed that does not count, so that the command may exit with any code."""
        if not self._check.expect:  # Nothing would show that the runner went on after the failure.
            return False
        all_failures = sum(test.outcome in FAILURES for test in self._reported)
        counted_failures = sum(self._tests[place].outcome in FAILURES for place in self._counted)
        return all_failures > counted_failures

    def shortfall(self) -> str | None:
        """Say why the tests are not positive evidence, or return None if they are."""
        counted = [self._tests[place] for place in sorted(self._counted)]
        for outcome, words in _WORDS_FOR_OUTCOME.items():
            faulty = [test for test in counted if test.outcome == outcome]
            if faulty:
                summary = f"{len(faulty)} of {len(counted)} tests {words}: {self._listed(faulty)}"
                return summary + self._note_on_ignore(faulty)
        if not self._reported:
            return "the report holds no test"
        if not self._tests:
            return "the report holds only tests that the SUT wrote"
        missing = [entry for entry in self._check.expect if not self._expected.get(entry)]
        if missing:
            return self._explain_missing(missing)
        return None

    def _named_loosely(self, by_own_id: dict[str, list[int]], singled_out: set[int]) -> dict[str, list[int]]:
        """Find the tests for the entries of `expect` that are no test's id."""
        entries = [entry for entry in self._check.expect if entry not in by_own_id]
        found = {}
        for entry, places in naming.tests_named(entries, self._tests, naming.any_names).items():
            # A test with an entry of its own must not stand in for a namesake that is missing.
            others = [place for place in places if place in singled_out and self._is_namesake(place, entry)]
            found[entry] = list(set(places) - self._ignored - set(others))
        return found

    def _is_namesake(self, place: int, entry: str) -> bool:
        test = self._tests[place]
        return bool(test.suites) and entry == test.short_id

    def _counted_places(self) -> set[int]:
        not_ignored = set(range(len(self._tests))) - self._ignored
        if not self._check.only_expected:
            return not_ignored
        expected = _places_in(self._expected.values())
        # A suite that broke around an expected test, as in a teardown or a crash, counts with it.
        around = _suites_around(self._tests[place] for place in expected)
        for place in not_ignored:
            test = self._tests[place]
            is_fault = test.name == SUITE_ITSELF and test.outcome in FAILURES
            if is_fault and _path_of(test) in around:
                expected.add(place)
        return expected

    def _listed(self, tests: Sequence[ReportedTest]) -> str:
        """Name the first few tests, each by its name alone if no other test has that name."""
        names = []
        for test in tests[:_NAMES_SHOWN]:
            namesakes = sum(other.name == test.name for other in self._tests)
            if test.name and test.name != SUITE_ITSELF and namesakes == 1:
                names.append(test.name)
            elif test.cause:
                names.append(f"{test.id}: {test.cause}")
            else:
                names.append(test.id)
        return ", ".join(names)

    def _note_on_ignore(self, faulty: Sequence[ReportedTest]) -> str:
        """Name an entry of `ignore` that was meant for one of these tests, and misses it by its form."""
        near_misses = naming.tests_named(self._idle_ignores, faulty, naming.any_names)
        for entry, places in sorted(near_misses.items()):
            return f" (ignore needs the whole id, such as {faulty[places[0]].id!r} for {entry!r})"
        return ""

    def _explain_missing(self, missing: Sequence[str]) -> str:
        entry = missing[0]
        if entry in self._expected:
            return f"expected tests did not run: {entry} (ignore, or another entry, takes what it names)"
        taken = _places_in(self._expected.values()) | self._ignored
        free_tests = [test for place, test in enumerate(self._tests) if place not in taken]
        nearest = naming.nearest(entry, free_tests)
        if nearest:
            return f"expect has {entry!r}, which is not the id of any test; the nearest: {', '.join(nearest)}"
        return f"expected tests did not run: {', '.join(missing[:_NAMES_SHOWN])}"


def _places_in(groups: Iterable[Iterable[int]]) -> set[int]:
    return set(chain.from_iterable(groups))


def _path_of(test: ReportedTest) -> tuple[str, ...]:
    if test.group:
        return (*test.suites, test.group)
    return test.suites


def _suites_around(tests: Iterable[ReportedTest]) -> set[tuple[str, ...]]:
    """Return the path of each suite, class and module around the tests. The whole run's is empty."""
    paths: set[tuple[str, ...]] = {()}
    for test in tests:
        paths.add((*test.suites, test.group.rpartition(".")[0]))
        path = _path_of(test)
        while path not in paths:
            paths.add(path)
            path = path[:-1]
    return paths
