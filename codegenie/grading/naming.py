"""Finding the tests that the entries of `expect` and `ignore` name, in the forms that runners print."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from codegenie.grading.outcomes import ReportedTest, full_name

Names = Callable[[ReportedTest], Iterable[str]]

# What stands between a group and a name: for JUnit, Java and Python, Surefire, Gradle and Node, nextest.
_JOINTS = ("::", ".", "#", " > ", " ")
_JESTS_JOINT = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "
# Marks a name that a node id may match. A path means one module, and not each that ends like it.
_FOR_NODE_IDS = "\0"
_LINE_OF_DOC_TEST = re.compile(r" \(line \d+\)$")
_WORD = re.compile(r"[^\W_]+")
_COMPARED_LENGTH = 300
_NEAREST_SHOWN = 3


def tests_named(
    entries: Collection[str], tests: Sequence[ReportedTest], names: Names
) -> dict[str, list[int]]:
    """Map each entry to the places in `tests` of those that answer to it. Other entries are left out."""
    if not entries:
        return {}
    entries_by_reading = defaultdict(list)
    for entry in set(entries):
        for reading in _readings(entry, loosely=names is any_names):
            entries_by_reading[reading].append(entry)
    places = defaultdict(list)
    for place, test in enumerate(tests):
        for name in entries_by_reading.keys() & names(test):
            for entry in entries_by_reading[name]:
                places[entry].append(place)
    return dict(places)


def own_ids(test: ReportedTest) -> list[str]:
    """Return a test's id. One that has no twin is also the first of its name."""
    if test.twin:
        return [test.id]
    return [test.id, f"{test.id} #1"]


def whole_names(test: ReportedTest) -> Iterator[str]:
    """Yield each name of a test that has its group or its suites, and all its parameters."""
    yield from own_ids(test)
    yield test.unnumbered_id
    yield test.short_id
    yield _FOR_NODE_IDS + test.short_id
    yield from test.printed
    yield from _qualified(test, test.name)
    if test.group == test.name:  # Jest repeats the name as the class, with a space where it has no suite.
        yield test.name.strip()


def any_names(test: ReportedTest) -> Iterator[str]:
    """Yield each name of a test, even those without its group or its parameters."""
    yield from whole_names(test)
    yield test.name
    yield test.name.strip()
    yield f"{test.name} (line)"
    for bare_name in _without_parameters(test.name):
        yield bare_name
        yield _FOR_NODE_IDS + full_name(test.group, bare_name)
        yield from _qualified(test, bare_name)
    # A short id may also be cut at its first "::", wherever the report ended the group.
    group, separator, name = test.short_id.partition("::")
    if not separator:
        yield test.short_id.partition("[")[0]
    elif group != test.group:
        yield from _names_in_group(group, name)


def nearest(entry: str, tests: Iterable[ReportedTest]) -> list[str]:
    """Return the ids of the tests that an entry seems to mean, although it names none. The best is first."""
    from rapidfuzz import fuzz  # Few checks get this far.

    wanted = _words(entry)
    wanted_text = " ".join(wanted)
    wanted_set = set(wanted)
    likeness = {}
    for test in tests:
        found = _words(test.id)
        name = _words(test.name.partition("[")[0])
        ratio = fuzz.ratio(wanted_text, " ".join(found))
        holds_the_name = bool(name) and wanted_set.issuperset(name)
        is_part_of_the_id = bool(wanted) and wanted_set.issubset(found)
        if holds_the_name or is_part_of_the_id:
            likeness[test.id] = ratio
    return sorted(likeness, key=likeness.__getitem__, reverse=True)[:_NEAREST_SHOWN]


def _readings(entry: str, *, loosely: bool) -> set[str]:
    """Return an entry, and the names that it stands for if it has a form that reports do not show.

    A loose reading drops a part of the entry, so it may fit more tests than were meant.
    """
    readings = {entry, _from_node_id(entry), entry.replace(_JESTS_JOINT, " ")}
    if not loosely:
        return readings
    readings.add(_LINE_OF_DOC_TEST.sub(" (line)", entry))  # An edit above a Rust doc test moves it.
    # Gradle prints the method of a test with parameters, and leaves it out of its report.
    parts = entry.split(" > ")
    if len(parts) > 2 and parts[-1].startswith("["):
        readings.add(" > ".join([*parts[:-2], parts[-1]]))
    return readings


def _from_node_id(entry: str) -> str:
    """Return the id that pytest's report gives to a node id, such as tests/test_a.py::TestB::test_c[d]."""
    address, bracket, parameters = entry.partition("[")
    path, *inner_names = address.split("::")
    if "." not in path.rpartition("/")[2]:  # A node id starts with a file.
        return entry
    module = path.removeprefix("./").replace("/", ".").removesuffix(".py")
    *scope, name = [module, *inner_names]
    return _FOR_NODE_IDS + full_name(".".join(scope), name + bracket + parameters)


def _without_parameters(name: str) -> set[str]:
    """Return a name without its [parameters], and then without the (types) of a Java method."""
    without_values = name.partition("[")[0]
    bare_names = {without_values}
    method = without_values.partition("(")[0].partition("{")[0]
    if method.isidentifier():
        bare_names.add(method)
    return bare_names - {name}


def _qualified(test: ReportedTest, name: str) -> Iterator[str]:
    """Yield a name after the test's group or its suites, as the runners join them."""
    if test.suites:
        yield " > ".join((*test.suites, name))
    if len(test.suites) > 1:  # The first may be a file, which runners print on a line of its own.
        yield " > ".join((*test.suites[1:], name))
    if not test.group:
        return
    short_group = test.group.rpartition(".")[2]
    for group in {test.group, short_group} - {""}:
        for joint in _JOINTS:
            yield f"{group}{joint}{name}"
    if "$" in short_group:  # Gradle prints a nested class as a suite.
        yield " > ".join((*short_group.split("$"), name))
    yield f"{name}({test.group})"  # JUnit 4
    yield f"{name} ({test.group})"  # unittest, up to Python 3.10
    yield f"{name} ({test.group}.{name})"


def _names_in_group(group: str, name: str) -> Iterator[str]:
    for bare_name in {name, name.partition("[")[0]}:
        yield bare_name
        yield from _qualified(ReportedTest(group, name, "passed"), bare_name)


def _words(text: str) -> list[str]:
    return _WORD.findall(text[-_COMPARED_LENGTH:].casefold())
