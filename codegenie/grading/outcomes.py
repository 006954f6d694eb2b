"""The tests that a runner reported: how each one ended, and the id that keeps it apart from the others."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

OUTCOMES = ("passed", "skipped", "failed", "error")  # from best to worst
FAILURES = ("failed", "error")
SUITE_ITSELF = "(the suite itself)"  # stands for a fault that belongs to no single test, such as a crash

MAX_TESTS = 250_000
# An id repeats the names of its suites, so a small report could otherwise fill the host's memory.
MAX_ID_CHARACTERS = 64 * 2**20


class UnreadableReport(Exception):
    """What a runner wrote cannot be read as the results of tests. The message says why."""


@dataclass(frozen=True, slots=True)
class ReportedTest:
    """One test, as a runner reported it."""

    group: str  # its class, module, package or target, if it has one
    name: str
    outcome: str
    suites: tuple[str, ...] = ()  # the file and the suites around it, from the outermost
    printed: tuple[str, ...] = ()  # what the runner prints for exactly this test, in a form of its own
    cause: str = ""  # what is known of a fault of the suite itself
    twin: int = 0  # its place, from 1, among the tests that agree with it in suites, group and name

    @classmethod
    def with_short_id(cls, short_id: str, outcome: str) -> "ReportedTest":
        """Make a test of which nothing is known but its `group::name`."""
        group, separator, name = short_id.partition("::")
        if not separator:
            return cls("", short_id, outcome)
        return cls(group, name, outcome)

    @property
    def short_id(self) -> str:
        """The test's group and name, which tests in other suites may share."""
        return full_name(self.group, self.name)

    @property
    def unnumbered_id(self) -> str:
        """The test's suites, group and name, which only its twins share."""
        return " > ".join((*self.suites, self.short_id))

    @property
    def id(self) -> str:
        """The id that no other test of the same run has."""
        if self.twin:
            return f"{self.unnumbered_id} #{self.twin}"
        return self.unnumbered_id


class Tally:
    """Gathers the tests of one check, and refuses more than the host should hold."""

    def __init__(self) -> None:
        self.tests: list[ReportedTest] = []
        self._count = 0
        self._characters = 0

    def add(self, test: ReportedTest) -> None:
        """Keep a test."""
        self.tests.append(self.counted(test))

    def counted(self, test: ReportedTest) -> ReportedTest:
        """Count a test against the limits, and return it. A reader may then keep it later."""
        self._count += 1
        self._characters += len(test.unnumbered_id)
        require_few_enough(self._count)
        if self._characters > MAX_ID_CHARACTERS:
            raise UnreadableReport(f"the ids of its tests have more than {MAX_ID_CHARACTERS:,} characters")
        return test


@dataclass(frozen=True)
class Outcomes:
    """The tests of one run of a command, or the reason why its results could not be read."""

    reported: tuple[ReportedTest, ...] = ()
    problem: str | None = None

    @classmethod
    def of(cls, tests: Sequence[ReportedTest]) -> "Outcomes":
        """Number the tests that would otherwise share an id, in the order in which they are given."""
        uses = Counter(test.unnumbered_id for test in tests)
        last_numbers: Counter[str] = Counter()
        numbered = []
        for test in tests:
            shared_id = test.unnumbered_id
            if uses[shared_id] == 1:
                numbered.append(test)
                continue
            last_numbers[shared_id] += 1
            while f"{shared_id} #{last_numbers[shared_id]}" in uses:  # Another test is really named so.
                last_numbers[shared_id] += 1
            numbered.append(replace(test, twin=last_numbers[shared_id]))
        return cls(tuple(numbered))

    @cached_property
    def tests(self) -> dict[str, str]:
        """Each test's outcome, by its id."""
        return {test.id: test.outcome for test in self.reported}

    def short_ids(self) -> dict[str, str]:
        """Map the id of each test to its `group::name`, where that differs and names no other test."""
        uses = Counter(test.short_id for test in self.reported)
        shortened = {}
        for test in self.reported:
            if uses[test.short_id] == 1 and test.short_id not in self.tests:
                shortened[test.id] = test.short_id
        return shortened


def require_few_enough(test_count: int) -> None:
    """Refuse results with too many tests. A reader asks as it goes, so that it gives up early."""
    if test_count > MAX_TESTS:
        raise UnreadableReport(f"it holds more than {MAX_TESTS:,} tests")


def suite_fault(group: str, cause: str, outcome: str = "error", suites: tuple[str, ...] = ()) -> ReportedTest:
    """Return the entry that stands for what happened to a suite outside its tests."""
    return ReportedTest(group, SUITE_ITSELF, outcome, suites, cause=cause)


def full_name(group: str, name: str) -> str:
    """Name a test as `group::name`, or by whichever of the two it has."""
    if group and name:
        return f"{group}::{name}"
    return group or name


def worst(outcomes: Iterable[str]) -> str:
    """Return the outcome that counts among several."""
    return max(outcomes, key=OUTCOMES.index)
