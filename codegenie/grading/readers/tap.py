"""Reading TAP, versions 12 to 14, with subtests. Several streams may follow one another, as under `prove -v`.

A test can print anything, so the test points of each stream must add up to its plan.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from codegenie.grading.outcomes import (
    FAILURES,
    ReportedTest,
    Tally,
    UnreadableReport,
    require_few_enough,
    suite_fault,
)

MAX_DEPTH = 100

_INDENT = 4  # of a subtest. A block of YAML is indented by half as much.
_POINT = re.compile(r"(not )?ok(?: +(\d{1,9}))?(?: +(.*))?")
_PLAN = re.compile(r"1\.\.(\d{1,9})(?: *#.*)?")
_PROVES_HEADING = re.compile(r"([^\s#]\S*) \.{2,}(?: (skipped: .*|))?")
_DIRECTIVE = re.compile(r"(?:^|\s)#\s?\s?(?:(skip|todo\b)|time=)", re.IGNORECASE)
_ESCAPE = re.compile(r"\\([\\#])")


@dataclass
class _Stream:
    """The test points of one program, or the subtests of one test."""

    points: list["_Point"] = field(default_factory=list)
    plan: int | None = None
    plan_came_last: bool = False
    bailed_out: bool = False

    def flaw(self) -> str | None:
        """Say why the points are not all that the program had to report."""
        if self.bailed_out:
            return "it bailed out"
        if self.plan is None:
            return "it stopped before its plan"
        if self.plan != len(self.points):
            return f"it planned {self.plan} tests and reported {len(self.points)}"
        return None


@dataclass
class _Point:
    name: str
    outcome: str
    subtests: _Stream | None = None
    is_suite: bool = False  # Node says so of a `describe`, which is no test of its own


def read(lines: Sequence[str]) -> list[ReportedTest]:
    """Return the tests of every stream."""
    reader = _Reader()
    for line in lines:
        reader.take(line)
    reader.end_stream()
    return reader.tally.tests


class _Reader:
    def __init__(self) -> None:
        self.tally = Tally()
        self._part_count = 0  # of test points and streams of subtests
        self._file = ""
        self._open = [_Stream()]  # the program's stream, then those of the subtests that have not ended
        self._has_begun = False
        self._last_point: _Point | None = None  # only while a block of YAML may follow it
        self._yaml_indent: int | None = None

    def take(self, line: str) -> None:
        text = line.lstrip(" ")
        indent = len(line) - len(text)
        text = text.rstrip()
        if not text or self._is_yaml(text, indent):
            return
        self._last_point = None
        depth, remainder = divmod(indent, _INDENT)
        if remainder:
            return
        point = _POINT.fullmatch(text)
        plan = _PLAN.fullmatch(text)
        if point:
            self._take_point(point, depth)
        elif plan:
            self._take_plan(int(plan[1]), depth)
        elif text.lower().startswith("bail out!"):
            self._open[0].bailed_out = True
            self._has_begun = True
        elif depth == 0:
            self._take_heading(text)

    def end_stream(self) -> None:
        """Keep the tests of the program whose output has ended."""
        if self._has_begun:
            self._adopt_orphans(0)
            self._add(self._open[0], (self._file,) if self._file else ())
        self._open = [_Stream()]
        self._has_begun = False

    def _is_yaml(self, text: str, indent: int) -> bool:
        if self._yaml_indent is None:
            if text == "---" and self._last_point and indent:
                self._yaml_indent = indent
            return self._yaml_indent is not None
        if indent < self._yaml_indent:
            self._yaml_indent = None
            return False
        if indent == self._yaml_indent and text == "...":
            self._yaml_indent = None
        elif indent == self._yaml_indent and text == "type: 'suite'" and self._last_point:
            self._last_point.is_suite = True
        return True

    def _take_heading(self, text: str) -> None:
        heading = _PROVES_HEADING.fullmatch(text)
        if text.startswith("TAP version "):
            if self._open[0].points or self._open[0].plan is not None:
                self.end_stream()
            self._has_begun = True
        elif heading and ("/" in heading[1] or heading[1].endswith(".t")):
            self.end_stream()
            self._file = heading[1]
            self._has_begun = True
            if heading[2]:
                self._open[0].plan = 0

    def _take_plan(self, count: int, depth: int) -> None:
        if depth == 0 and self._open[0].plan is not None:
            self.end_stream()
        stream = self._stream_at(depth)
        stream.plan = count
        stream.plan_came_last = bool(stream.points)

    def _take_point(self, found: re.Match[str], depth: int) -> None:
        failed, number, description = found.groups()
        if number is None and self._is_prose(depth, description):
            return
        top = self._open[0]
        is_full = top.plan_came_last or top.plan == len(top.points)
        if is_full and number == "1":
            self.end_stream()
        stream = self._stream_at(depth)
        name, is_excused = _name_and_directive(description or "")
        outcome = "passed"
        if is_excused:
            outcome = "skipped"
        elif failed:
            outcome = "failed"
        point = _Point(name or str(len(stream.points) + 1), outcome)
        if len(self._open) > depth + 1:
            self._adopt_orphans(depth + 1)
            point.subtests = self._open.pop()
        stream.points.append(point)
        self._last_point = point

    def _is_prose(self, depth: int, description: str | None) -> bool:
        """Tell whether an "ok" with no number is indented text, or prove's word on a whole file."""
        if depth >= len(self._open):
            return True
        return bool(self._file) and depth == 0 and not description

    def _stream_at(self, depth: int) -> _Stream:
        if depth > MAX_DEPTH:
            raise UnreadableReport(f"its subtests are nested more than {MAX_DEPTH} deep")
        self._has_begun = True
        self._part_count += max(1, depth + 1 - len(self._open))
        require_few_enough(self._part_count)
        while len(self._open) <= depth:
            self._open.append(_Stream())
        return self._open[depth]

    def _adopt_orphans(self, depth: int) -> None:
        """Close the streams below `depth`, whose own tests never ended."""
        while len(self._open) > depth + 1:
            orphans = self._open.pop()
            self._open[-1].points.append(_Point("(a test that did not end)", "error", orphans))

    def _add(self, stream: _Stream, suites: tuple[str, ...]) -> bool:
        """Keep a stream's tests, and tell whether any of them failed."""
        has_failure = False
        for point in stream.points:
            subtest_failed = False
            if point.subtests:
                subtest_failed = self._add(point.subtests, (*suites, point.name))
            has_failure = has_failure or subtest_failed or point.outcome in FAILURES
            if not point.is_suite:
                self.tally.add(ReportedTest("", point.name, point.outcome, suites))
            elif point.outcome != "passed" and not subtest_failed:
                self.tally.add(suite_fault(point.name, "", point.outcome, suites))
        flaw = stream.flaw()
        group = "".join(suites[-1:])
        if flaw:
            self.tally.add(suite_fault(group, flaw, "error", suites[:-1]))
        elif stream.plan == 0 and stream is self._open[0]:
            self.tally.add(suite_fault(group, "", "skipped", suites[:-1]))
        return has_failure or flaw is not None


def _name_and_directive(description: str) -> tuple[str, bool]:
    """Return a test's name, and whether it is marked as SKIP or TODO."""
    directive = _DIRECTIVE.search(description)
    name = description
    if directive:
        name = description[: directive.start()]
    if name == "-" or name.startswith("- "):
        name = name[1:]
    return _ESCAPE.sub(r"\1", name.strip()), bool(directive and directive[1])
