"""Reading what `cargo test` prints, with cargo's own lines and those of each test program in one stream.

A test can print anything, so the lines of each program must add up to the summary that ends them.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from codegenie.grading.outcomes import (
    ReportedTest,
    Tally,
    UnreadableReport,
    require_few_enough,
    suite_fault,
    worst,
)

_PROGRAM = r"\S*[/\\](?P<program>[^\s/\\]+)-[0-9a-f]{16}(?:\.exe)?"
_TARGET_LINES = (
    re.compile(rf" +Running (?:unittests )?(?P<source>\S+) \({_PROGRAM}\)"),
    re.compile(rf" +Running `?{_PROGRAM}(?: .*)?`?"),  # with --verbose, and in older releases
    re.compile(r" +(?P<program>Doc-tests \S+)"),
)
_MAX_TARGET_LINE = 1000
_START = re.compile(r"running (\d{1,9}) tests?")
_SUMMARY = re.compile(
    r"test result: \w+\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored; (\d{1,9}) measured"
)
_PROGRAM_FAILED = re.compile(r"error: (?:doc)?test failed, to rerun pass ")
_STATUS = re.compile(r"(ok|FAILED|ignored|bench:)(?:$|, | +[\d(<])")
_OUTCOME_BY_STATUS = {"ok": "passed", "bench:": "passed", "FAILED": "failed", "ignored": "skipped"}
_MODES = (" - should panic", " - compile fail", " - compile")
_DOC_TEST = re.compile(r" \(line (\d{1,9})\)$")
_RUST_PATH = re.compile(r"[\w:#]+")


@dataclass
class _Claim:
    """A line that has the form of a result. `outcome` is None while the test has not ended."""

    name: str
    outcome: str | None
    inside_a_test: bool = False


@dataclass(frozen=True)
class _Summary:
    failed: frozenset[str]
    ignored_count: int


@dataclass
class _Program:
    """One run of a test program, from "running N tests" to its summary."""

    target: str
    announced: int
    claims: list[_Claim] = field(default_factory=list)
    section: str = "results"  # then "successes:" or "failures:", which repeat what tests printed
    unended: int | None = None  # the place of the claim whose test is printing


def read(lines: Sequence[str]) -> list[ReportedTest]:
    """Return the tests of every target."""
    tally = Tally()
    target = ""
    program: _Program | None = None
    failure_is_explained = False
    for number, line in enumerate(lines):
        new_target = _target_in(line)
        gave_up = _PROGRAM_FAILED.search(line) is not None
        if program and program.section == "results" and (new_target or gave_up):
            _add_crashed(program, line, tally)
            program = None
            failure_is_explained = True
        if program:
            summary = _summary_at(lines, number, program)
            if summary:
                _add_finished(program, summary, tally)
                program = None
                failure_is_explained = bool(summary.failed)
            else:
                _note(program, line, lines[number - 1])
            continue
        start = _START.fullmatch(line)
        if new_target:
            target = new_target
            failure_is_explained = False
        elif start:
            program = _Program(target, int(start[1]))
        elif gave_up and not failure_is_explained:
            tally.add(suite_fault(target, "it failed, although none of its tests did"))
            failure_is_explained = True
    if program:
        _add_crashed(program, "", tally)
    # Doc tests of one item are twins, and are numbered in the order of their lines.
    return sorted(tally.tests, key=_line_of_doc_test)


def _target_in(line: str) -> str | None:
    """Name the target that a line of cargo's announces, without the hash that changes from build to build."""
    if len(line) > _MAX_TARGET_LINE or not line.startswith("  "):
        return None
    for pattern in _TARGET_LINES:
        found = pattern.fullmatch(line)
        if found and "source" in found.groupdict():
            return f"{found['source']} ({found['program']})"
        if found:
            return found["program"]
    return None


def _note(program: _Program, line: str, previous_line: str) -> None:
    if line in ("failures:", "successes:") and not previous_line:
        program.section = line
    if program.section != "results":
        return
    claim = _claim_in(line)
    if claim:
        if claim.outcome is None and program.unended is None:
            program.unended = len(program.claims)
        program.claims.append(claim)
        require_few_enough(len(program.claims))
    elif program.unended is not None and line.endswith(("ok", "FAILED")):
        # With one thread, what a test prints stands between its name and its status.
        unended, *printed = program.claims[program.unended :]
        unended.outcome = "passed" if line.endswith("ok") else "failed"
        for claim in printed:
            claim.inside_a_test = True
        program.unended = None


def _claim_in(line: str) -> _Claim | None:
    head, dots, rest = line.partition(" ... ")
    if not dots or "test " not in head:
        return None
    name = head.removeprefix("test ")
    if name == head:  # Another thread has printed something without a line end.
        name = head.rpartition("test ")[2]
    for mode in _MODES:
        name = name.rstrip().removesuffix(mode)
    status = _STATUS.match(rest)
    if status is None:
        return _Claim(name, None)
    return _Claim(name, _OUTCOME_BY_STATUS[status[1]])


def _summary_at(lines: Sequence[str], number: int, program: _Program) -> _Summary | None:
    """Read the program's summary from this line, unless it is another line or one that a test printed."""
    found = _SUMMARY.match(lines[number])
    if found is None:
        return None
    passed, failed, ignored, measured = map(int, found.groups())
    if passed + failed + ignored + measured != program.announced:
        return None
    if not failed:
        if program.section == "failures:":
            return None
        return _Summary(frozenset(), ignored)
    # The names of the failed tests stand just above, between "failures:" and an empty line.
    heading = number - failed - 2
    if heading < 0 or lines[heading] != "failures:":
        return None
    names = set()
    for place in range(number - 2, heading, -1):
        if not lines[place].startswith("    "):
            return None
        names.add(lines[place].strip())
    return _Summary(frozenset(names), ignored)


def _add_finished(program: _Program, summary: _Summary, tally: Tally) -> None:
    if program.announced > len(summary.failed) and not program.claims:
        raise UnreadableReport("it does not name its tests: run cargo test without --quiet")
    outcomes = _outcomes(program.claims, summary)
    if len(outcomes) > program.announced:
        outcomes = _outcomes([claim for claim in program.claims if not claim.inside_a_test], summary)
    if len(outcomes) > program.announced:  # trybuild, for one, prints such a line for each of its files.
        outcomes = {name: outcome for name, outcome in outcomes.items() if _RUST_PATH.fullmatch(name)}
    for name, outcome in outcomes.items():
        tally.add(_reported(program.target, name, outcome))
    ignored_count = list(outcomes.values()).count("skipped")
    if len(outcomes) != program.announced or ignored_count != summary.ignored_count:
        tally.add(suite_fault(program.target, "its result lines do not add up to its summary"))


def _outcomes(claims: Sequence[_Claim], summary: _Summary) -> dict[str, str]:
    """The summary alone says which tests failed. Any other that ran has passed."""
    outcomes: dict[str, str] = {}
    for claim in claims:
        if claim.outcome == "skipped" and summary.ignored_count:
            outcomes[claim.name] = "skipped"
        elif claim.outcome in ("passed", None):
            outcomes.setdefault(claim.name, "passed")
    return outcomes | dict.fromkeys(sorted(summary.failed), "failed")


def _add_crashed(program: _Program, last_line: str, tally: Tally) -> None:
    claims = list(program.claims)
    last_claim = _claim_in(last_line)
    if last_claim:
        claims.append(last_claim)
    outcomes: dict[str, str] = {}
    for claim in claims:
        outcomes[claim.name] = worst([outcomes.get(claim.name, "passed"), claim.outcome or "error"])
    for name, outcome in outcomes.items():
        tally.add(_reported(program.target, name, outcome))
    tally.add(suite_fault(program.target, "it stopped before its summary"))


def _reported(target: str, printed_name: str, outcome: str) -> ReportedTest:
    """Leave the line number out of a doc test's name, since any edit above the test changes it."""
    name = _DOC_TEST.sub("", printed_name)
    return ReportedTest(target, name, outcome, printed=(printed_name,))


def _line_of_doc_test(test: ReportedTest) -> int:
    found = _DOC_TEST.search("".join(test.printed))
    if found is None:
        return 0
    return int(found[1])
