"""Reading what `python -m unittest -v` prints, from Python 2.7 on. Django's runner prints the same.

A run prints a line for each test, then the details of each failure, then a summary. A test can print anything
between its name and its status, so the lines must add up to the summary.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from codegenie.grading.outcomes import (
    ReportedTest,
    Tally,
    UnreadableReport,
    require_few_enough,
    suite_fault,
    worst,
)

_MAX_REREAD_CHARACTERS = 2**22  # A summary that a test printed costs a reading of the lines before it.
_LINE_COST = 50  # in characters
_MAX_TITLE = 1000
_DOTS = " ... "
_DOCTEST = "Doctest: "
# The place is a class in a module, except after a module's fixture and a test that is a plain function.
_TITLE = re.compile(r"([^\s()]+) \(((?:(?<=Module \()|(?<=TestCase \()|(?=\w+\.))[^\s()]+)\)")
_RAN = re.compile(r"Ran (\d{1,9}) tests? in [\d.]+s")
_VERDICT = re.compile(r"(?:OK|FAILED|NO TESTS RAN)(?: \((.{1,200})\))?")
_COUNT = re.compile(r"(\w[a-z ]*)=(\d{1,9})")
_OUTCOME_BY_HEADING = {"FAIL": "failed", "ERROR": "error"}
_FIXTURES = ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule")
_OUTCOME_BY_STATUS = {
    "ok": "passed",
    "skipped": "skipped",
    "expected failure": "skipped",
    "unexpected success": "failed",
    "FAIL": "failed",
    "ERROR": "error",
}
# The summary counts these statuses, which the details do not list.
_COUNTED_AS = {
    "skipped": "skipped",
    "expected failure": "expected failures",
    "unexpected success": "unexpected successes",
}


@dataclass(frozen=True)
class _Title:
    """How a test is introduced: `name (module.Class)`, or from Python 3.11 `name (module.Class.name)`."""

    group: str
    name: str
    is_new_style: bool = field(default=False, compare=False)
    printed: tuple[str, ...] = field(default=(), compare=False)


@dataclass
class _Entry:
    """A test in the list, and each status at the end of a line before the next test."""

    title: _Title
    statuses: list[str] = field(default_factory=list)
    has_ended: bool = False


@dataclass(frozen=True)
class _Summary:
    ran: int
    counts: Counter[str]


@dataclass
class _Details:
    """The failures that are described between the list and the summary."""

    start: int
    outcomes: dict[_Title, str] = field(default_factory=dict)
    in_subtests: set[_Title] = field(default_factory=set)
    count: int = 0
    are_complete: bool = False  # whether the run got as far as its summary


def read(lines: Sequence[str]) -> list[ReportedTest]:
    """Return the tests of every run. A test has the worst outcome of its subtests."""
    tally = Tally()
    start = 0
    reread = 0
    has_false_summary = False
    for end, summary in _summaries(lines):
        tests = _finished_run(lines[start:end], summary)
        has_false_summary = tests is None
        if tests is None:
            reread += sum(len(line) + _LINE_COST for line in lines[start:end])
            if reread > _MAX_REREAD_CHARACTERS:
                break
            continue
        for test in tests:
            tally.add(test)
        start = end + 4
    rest = lines[start:]
    details = _details(rest)
    entries = _entries(rest, details)
    for entry in entries:
        outcomes = [_OUTCOME_BY_STATUS[status] for status in entry.statuses[-1:]] or ["error"]
        tally.add(_reported(entry.title, details.outcomes.get(entry.title, outcomes[0])))
    if has_false_summary and not entries:
        raise UnreadableReport(
            "it does not name its tests: run unittest with -v, or Django's runner with -v 2"
        )
    if has_false_summary:
        tally.add(suite_fault("", "its result lines do not add up to its summary"))
    elif entries:
        tally.add(suite_fault("", "it stopped before its summary"))
    return tally.tests


def _summaries(lines: Sequence[str]) -> Iterator[tuple[int, _Summary]]:
    """Yield each group of four lines that has the form of a summary, after the place where it starts."""
    for number in range(len(lines) - 3):
        ran = _RAN.fullmatch(lines[number + 1])
        if ran is None or not lines[number].endswith("-" * 70):
            continue
        verdict = _VERDICT.match(lines[number + 3])
        if verdict:
            counts = {name: int(count) for name, count in _COUNT.findall(verdict[1] or "")}
            yield number, _Summary(int(ran[1]), Counter(counts))


def _finished_run(lines: Sequence[str], summary: _Summary) -> list[ReportedTest] | None:
    """Return the tests of a run, or None if its lines do not add up to this summary."""
    failure_count = summary.counts["failures"] + summary.counts["errors"]
    details = _Details(len(lines))
    if failure_count:
        details = _details(lines)
    details.are_complete = True
    entries = _entries(lines, details)
    if details.count < failure_count or not _adds_up(entries, summary):
        return None
    tests = []
    for entry in entries:
        tests += _tests_of(entry, details, summary)
    listed = {entry.title for entry in entries}
    for title, outcome in details.outcomes.items():
        if title not in listed:
            tests.append(_reported(title, outcome))
    return tests


def _adds_up(entries: Sequence[_Entry], summary: _Summary) -> bool:
    statuses = Counter(status for entry in entries for status in entry.statuses)
    for status, counted_as in _COUNTED_AS.items():
        if summary.counts[counted_as] not in (0, statuses[status]):
            return False
    tests = [entry for entry in entries if entry.title.name not in _FIXTURES]
    skipped_count = min(statuses["skipped"], summary.counts["skipped"])
    if any(entry.title.is_new_style for entry in tests):  # Python 3.12.1 does not count most skipped tests.
        return len(tests) - skipped_count <= summary.ran <= len(tests)
    return summary.ran == len(tests)


def _tests_of(entry: _Entry, details: _Details, summary: _Summary) -> list[ReportedTest]:
    """Return an entry's test. Before Python 3.11, a class that is skipped after it has no title."""
    outcomes = []
    if entry.title in details.outcomes:
        outcomes.append(details.outcomes[entry.title])
    untitled = []
    has_ended = False
    for status in entry.statuses:
        is_counted = status in _COUNTED_AS and summary.counts[_COUNTED_AS[status]] > 0
        if status == "skipped" and is_counted and has_ended and not entry.title.is_new_style:
            untitled.append(suite_fault("", "", "skipped"))
        elif status == "ok" or is_counted:
            outcomes.append(_OUTCOME_BY_STATUS[status])
            has_ended = True
    return [_reported(entry.title, worst(outcomes or ["error"])), *untitled]


def _reported(title: _Title, outcome: str) -> ReportedTest:
    if title.name in _FIXTURES:
        return suite_fault(title.group, f"in {title.name}", outcome)
    return ReportedTest(title.group, title.name, outcome, printed=title.printed)


def _details(lines: Sequence[str]) -> _Details:
    details = _Details(len(lines))
    for number in range(1, len(lines)):
        if lines[number - 1] != "=" * 70:
            continue
        heading, _, text = lines[number].partition(": ")
        if heading not in _OUTCOME_BY_HEADING:
            continue
        found = _TITLE.match(text[:_MAX_TITLE])
        following = "".join(lines[number + 1 : number + 2])
        if following.startswith(_DOCTEST):
            title = _doctest_title(text, following)
        elif found:
            title = _title(found)
            if found.end() < len(text):
                details.in_subtests.add(title)
        else:
            title = _Title("", text)
        details.start = min(details.start, number - 1)
        details.outcomes[title] = worst([details.outcomes.get(title, "passed"), _OUTCOME_BY_HEADING[heading]])
        details.count += 1
    return details


def _entries(lines: Sequence[str], details: _Details) -> list[_Entry]:
    """Read the list of tests. A title that comes before the last test has ended was printed by that test."""
    entries = [_Entry(_Title("", "setUpModule"), has_ended=True)]  # takes a status that precedes all titles
    for titles, status in _titles_and_statuses(lines[: details.start]):
        is_imitation = False
        for title in titles:
            is_imitation = not entries[-1].has_ended
            if not is_imitation:
                # A test whose subtest failed gets no status of its own.
                entries.append(_Entry(title, has_ended=title in details.in_subtests))
        if status and not is_imitation:
            entry = entries[-1]
            entry.statuses.append(status)
            may_have_failed = entry.title in details.outcomes or not details.are_complete
            if status not in _OUTCOME_BY_HEADING or may_have_failed:
                entry.has_ended = True
    if "skipped" in entries[0].statuses:
        return entries
    return entries[1:]


def _titles_and_statuses(lines: Sequence[str]) -> Iterator[tuple[list[_Title], str | None]]:
    """Yield the titles on each line, and the status that ends it."""
    above = ""  # the end of the line above, where the title of a test with a docstring stands
    dots_count = 0
    for line in lines:
        dots_count += line.count(_DOTS)
        require_few_enough(dots_count)
        *before_dots, end = line.split(_DOTS)
        titles = []
        for place, text in enumerate(before_dots):
            title = _title_before_dots(text, above if place == 0 else "", line)
            if title:
                titles.append(title)
        above = end
        yield titles, _status(end)


def _title_before_dots(text: str, above: str, line: str) -> _Title | None:
    if text.startswith(_DOCTEST):
        return _doctest_title(above, text)
    is_a_title = _TITLE.fullmatch(text[:_MAX_TITLE]) is not None
    found = _TITLE.fullmatch(above[:_MAX_TITLE])
    if found and not is_a_title:
        return _title(found, docstring=line.rpartition(_DOTS)[0])
    if _is_subtest(text) or (_is_subtest(above) and not is_a_title):
        return None
    # What a fixture printed without a line end stands before the title.
    last_words = " ".join(text[-_MAX_TITLE:].split(" ")[-2:])
    found = _TITLE.fullmatch(last_words)
    if found:
        return _title(found)
    return None


def _is_subtest(text: str) -> bool:
    return text.startswith("  ") and _TITLE.match(text[2:_MAX_TITLE]) is not None


def _title(found: re.Match[str], docstring: str = "") -> _Title:
    name, place = found.groups()
    printed = (docstring,) if docstring else ()
    group, _, last_part = place.rpartition(".")
    if place.endswith(f".{name}") and "." in place.removesuffix(f".{name}"):
        return _Title(place.removesuffix(f".{name}"), name, True, printed)
    if last_part.startswith("test") and name.endswith(last_part):
        return _Title(group, last_part, True, printed)
    return _Title(place, name, False, printed)


def _doctest_title(first_line: str, second_line: str) -> _Title:
    return _Title("Doctest", second_line.removeprefix(_DOCTEST), printed=(first_line, second_line))


def _status(text: str) -> str | None:
    """Return the status that ends a line, perhaps after something that the test printed."""
    if text.endswith(("'", '"')) and any(f"skipped {quote}" in text for quote in ("'", '"', "u'", 'u"')):
        return "skipped"
    for status in _OUTCOME_BY_STATUS:
        if status != "skipped" and text.endswith(status):
            return status
    return None
