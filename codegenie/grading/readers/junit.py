"""Reading JUnit XML, as pytest, Surefire, Gradle, nextest, Node, Jest and many other runners write it."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NoReturn
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException, DTDForbidden
from defusedxml.ElementTree import DefusedXMLParser

from codegenie.grading.outcomes import ReportedTest, Tally, UnreadableReport, suite_fault, worst

MAX_REPORT_BYTES = 32 * 2**20  # of all the reports of one check
MAX_DEPTH = 100
# The parser copies a namespace into the name of every element, so a long one would cost the host hours.
MAX_NAMESPACE_LENGTH = 200

_START_BYTES = 2**16  # enough of a file to hold its root element
_ROOTS = ("testsuites", "testsuite")
_OUTCOME_BY_TAG = {
    "skipped": "skipped",
    "failure": "failed",
    "flakyFailure": "failed",
    "rerunFailure": "failed",
    "error": "error",
    "flakyError": "error",
    "rerunError": "error",
}
_OUTCOME_BY_STATUS = {
    **dict.fromkeys(("notrun", "skipped", "skip", "disabled", "ignored", "pending", "todo"), "skipped"),
    **dict.fromkeys(("failed", "fail", "failure"), "failed"),
    **dict.fromkeys(("error", "errored"), "error"),
}
_TIME_OF_THE_RUN = re.compile(r"-\d{14}$")  # unittest-xml-reporting ends each suite's name with it


class NoReport(UnreadableReport):
    """The bytes are something other than a JUnit report, whole or damaged."""


@dataclass
class _Suite:
    """A <testsuite>, and the tests directly inside it."""

    name: str = ""
    path: tuple[str, ...] = ()  # its name, after those of the suites around it
    is_pytests: bool = False
    tests: list[ReportedTest] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


class JUnitReader:
    """Reads the reports of one check. `workspace` is cut from the names of suites and files."""

    def __init__(self, workspace: str = "", *, by_pytest: bool = False) -> None:
        self._workspace = workspace
        self._by_pytest = by_pytest
        self.report_count = 0
        self._room = MAX_REPORT_BYTES
        self._tally = Tally()
        self._suites: list[list[ReportedTest]] = []

    def read(self, content: bytes) -> None:
        """Read one file. Raise NoReport if it is no report, and UnreadableReport if it is a damaged one."""
        handler = _Handler(self._tally, self._workspace, self._by_pytest)
        try:
            if len(content) > self._room:
                _refuse_as_too_large(content, handler)
            _parse(content, handler)
        except DTDForbidden as cause:
            if cause.name in _ROOTS:
                raise UnreadableReport("it has a document type declaration") from cause
            raise NoReport(f"its document type is {cause.name[:40]}") from cause
        except (UnreadableReport, ParseError, DefusedXmlException, ValueError, LookupError) as cause:
            if handler.is_report or _mentions_a_test(content, handler):
                raise UnreadableReport(str(cause)) from cause
            raise NoReport(str(cause)) from cause
        self.report_count += 1
        self._room -= len(content)
        self._suites.extend(map(_tests_of, handler.suites))

    def tests(self) -> list[ReportedTest]:
        """Return the tests of every file that was read.

        Runners list suites as they finish. Twins are numbered in this order, so it must not depend on that.
        """
        ordered = sorted(self._suites, key=_sorted_ids)
        return [test for suite in ordered for test in suite]


class _Handler:
    """Takes the elements of one file from the parser, and keeps only the tests."""

    def __init__(self, tally: Tally, workspace: str, by_pytest: bool) -> None:
        self.root: str | None = None
        self.suites = [_Suite(is_pytests=by_pytest)]  # the first holds the tests that are in no suite
        self._tally = tally
        self._workspace = workspace
        self._open_tags: list[str] = []
        self._open_suites = [self.suites[0]]
        self._open_tests: list[ReportedTest] = []

    @property
    def is_report(self) -> bool:
        return self.root in _ROOTS

    def start(self, qualified_tag: str, attributes: Mapping[str, str]) -> None:
        tag = qualified_tag.rpartition("}")[2]
        if self.root is None:
            self.root = tag
        if not self.is_report:
            raise NoReport(f"its root element is <{tag[:40]}>")
        if len(self._open_tags) == MAX_DEPTH:
            raise UnreadableReport(f"its elements are nested more than {MAX_DEPTH} deep")
        if tag == "testsuite":
            self._open_suite(attributes.get("name", ""))
        elif tag == "testcase":
            self._open_test(attributes)
        elif tag in _OUTCOME_BY_TAG:
            self._note_outcome(tag)
        self._open_tags.append(tag)

    def end(self, qualified_tag: str) -> None:
        tag = self._open_tags.pop()
        if tag == "testcase":
            self._open_suites[-1].tests.append(self._open_tests.pop())
        elif tag == "testsuite":
            self._close_suite()

    def _open_suite(self, name: str) -> None:
        parent = self._open_suites[-1]
        suite = _Suite(name, parent.path, is_pytests=parent.is_pytests or name == "pytest")
        if name:
            suite.path += (self._steady(name),)
        self._open_suites.append(suite)

    def _close_suite(self) -> None:
        suite = self._open_suites.pop()
        if suite.faults:
            fault = suite_fault(suite.name, "", worst(suite.faults), suite.path[:-1])
            suite.tests.append(self._tally.counted(fault))
        if suite.tests:
            self.suites.append(suite)

    def _open_test(self, attributes: Mapping[str, str]) -> None:
        group = attributes.get("classname", "")
        outcome = _OUTCOME_BY_STATUS.get(attributes.get("status", "").lower(), "passed")
        suites = self._suites_around(group, attributes.get("file"))
        test = ReportedTest(group, attributes.get("name", ""), outcome, suites)
        self._open_tests.append(self._tally.counted(test))

    def _suites_around(self, group: str, file: str | None) -> tuple[str, ...]:
        """Return the names that say more about a test than its group does."""
        suite = self._open_suites[-1]
        if suite.is_pytests:
            return ()
        names = suite.path
        if names and names[-1] == group:
            names = names[:-1]
        if file and self._steady(file) not in (*names, group):
            names = (self._steady(file), *names)
        return names

    def _note_outcome(self, tag: str) -> None:
        parent = self._open_tags[-1]
        if parent == "testcase":
            test = self._open_tests[-1]
            outcome = worst([test.outcome, _OUTCOME_BY_TAG[tag]])
            if outcome != test.outcome:
                self._open_tests[-1] = replace(test, outcome=outcome)
        elif parent == "testsuite" and tag in ("error", "failure"):
            self._open_suites[-1].faults.append(_OUTCOME_BY_TAG[tag])

    def _steady(self, name: str) -> str:
        """Return the name of a suite or a file without the parts that change from run to run."""
        if self._workspace:
            name = name.removeprefix(f"{self._workspace}/")
        return _TIME_OF_THE_RUN.sub("", name)


def _parse(content: bytes, handler: _Handler) -> None:
    parser = DefusedXMLParser(target=handler, forbid_dtd=True)
    parser.parser.StartNamespaceDeclHandler = _check_namespace
    parser.parser.DefaultHandlerExpand = None  # It would be called for each line of each test's output.
    parser.feed(content)
    parser.close()


def _refuse_as_too_large(content: bytes, handler: _Handler) -> NoReturn:
    """Let the handler see what kind of file it is, and raise."""
    with suppress(ParseError):
        _parse(content[:_START_BYTES], handler)
    raise UnreadableReport(f"the reports have more than {MAX_REPORT_BYTES // 2**20} MiB")


def _check_namespace(prefix: str | None, namespace: str | None) -> None:
    if namespace and len(namespace) > MAX_NAMESPACE_LENGTH:
        raise UnreadableReport(f"it declares a namespace of more than {MAX_NAMESPACE_LENGTH} characters")


def _mentions_a_test(content: bytes, handler: _Handler) -> bool:
    """Tell whether a file that broke before its root is a report, as one is behind a runner's banner."""
    return handler.root is None and b"<testsuite" in content


def _tests_of(suite: _Suite) -> list[ReportedTest]:
    """Return a suite's tests. Pytest lists a test again for a rerun, a subtest or a failed teardown."""
    if not suite.is_pytests:
        return suite.tests
    tests: dict[str, ReportedTest] = {}
    for test in suite.tests:
        earlier = tests.setdefault(test.short_id, test)
        if earlier.outcome != test.outcome:
            tests[test.short_id] = replace(test, outcome=worst([earlier.outcome, test.outcome]))
    return list(tests.values())


def _sorted_ids(tests: Iterable[ReportedTest]) -> list[str]:
    return sorted(test.unnumbered_id for test in tests)
