"""What an attempt left behind, cut to a size that can be read. All of it is untrusted text."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from codegenie.core.record import BenchRunReport, ErroredAttempt, GradedAttempt
from codegenie.core.score import shorten
from codegenie.core.tree import Entry
from codegenie.evidence.chain import Chain
from codegenie.gateway.conversation import Turn, read_turns
from codegenie.grading import diff
from codegenie.grading.answer import CONVERSATION, STDERR, STDOUT
from codegenie.grading.results import CHECKS, DIFF, JUDGE_CONVERSATION, RUBRIC_LOG, CheckResult

LineKind = Literal["file", "hunk", "added", "removed", "context", "note"]

_LOGS = {STDOUT: "SUT stdout", STDERR: "SUT stderr", RUBRIC_LOG: "Rubric log"}
_CONVERSATIONS = {CONVERSATION: "SUT conversation", JUDGE_CONVERSATION: "Rubric conversation"}
_MOST_TESTS = 20
_LEAST_PER_TURN = 500
_MARKS: dict[str, LineKind] = {"+": "added", "-": "removed", " ": "context", "@": "hunk"}


@dataclass(frozen=True)
class CheckDetails:
    """One check. `not_passed` has the first of its tests that did not pass, each with its result."""

    name: str
    passed: bool
    reason: str | None
    exit_code: int | None
    test_count: int
    passed_test_count: int
    not_passed: list[str]
    stdout: str
    stderr: str

    @property
    def outcome(self) -> str:
        """How it ended, in a few words."""
        tests = f"{self.passed_test_count:,} of {self.test_count:,} tests passed" if self.test_count else ""
        return self.reason or tests


@dataclass(frozen=True)
class Details:
    """`diff` is None when the attempt never got that far. Logs and conversations go by their titles."""

    diff: str | None
    checks: list[CheckDetails]
    logs: Mapping[str, str]
    conversations: Mapping[str, list[Turn]]


def read_details(
    chain: Chain, record: BenchRunReport, attempt: GradedAttempt | ErroredAttempt, limit: int
) -> Details:
    """The diff, and each log and conversation, keep about `limit` bytes, and say how much is left out."""

    def artifact(name: str) -> Entry | None:
        return chain.artifact(record, f"{attempt.folder}/{name}")

    changes, checks = artifact(DIFF), artifact(CHECKS)
    return Details(
        diff=None if changes is None else diff.cap(_ends(changes.chunks(), limit)[0], changes.size, limit),
        checks=[_check(name, CheckResult(**row), limit) for name, row in json.loads(checks.read()).items()]
        if checks
        else [],
        logs={title: _log(log, limit) for name, title in _LOGS.items() if (log := artifact(name))},
        conversations={
            title: _turns(read_turns(log.read()), limit)
            for name, title in _CONVERSATIONS.items()
            if (log := artifact(name))
        },
    )


def diff_lines(text: str) -> Iterator[tuple[LineKind, str]]:
    """Each line with its kind. Inside a hunk, `--- x` is a removed line, not a header."""
    in_hunk = False
    for line in text.removesuffix("\n").split("\n"):
        in_hunk = line.startswith("@@") or (in_hunk and not line.startswith("diff "))
        yield _MARKS.get(line[:1], "note") if in_hunk else "note" if line[:1] == "[" else "file", line


def clipped(text: str, limit: int) -> str:
    """The start and the end of a long text: what went wrong is usually at one of them."""
    half = limit // 2
    if len(text) <= limit:
        return text
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters omitted]\n{text[-half:]}"


def _ends(chunks: Iterable[bytes], size: int) -> tuple[bytes, bytes]:
    """The first and the last `size` bytes. All are read, since only the whole can be verified."""
    head = tail = b""
    for chunk in chunks:
        head, tail = head + chunk[: size - len(head)], (tail + chunk)[-size:]
    return head, tail


def _log(log: Entry, limit: int) -> str:
    if log.size <= limit:
        return log.read().decode(errors="replace")
    head, tail = _ends(log.chunks(), limit // 2)
    marker = f"\n[{log.size - len(head) - len(tail):,} bytes omitted]\n".encode()
    return (head + marker + tail).decode(errors="replace")


def _check(name: str, result: CheckResult, limit: int) -> CheckDetails:
    others = [(test, state) for test, state in result.tests.items() if state != "passed"]
    not_passed = [f"{state}: {shorten(test)}" for test, state in others[:_MOST_TESTS]]
    not_passed += [f"and {len(others) - _MOST_TESTS:,} more"] if len(others) > _MOST_TESTS else []
    return CheckDetails(
        name=name,
        passed=result.passed,
        reason=result.reason and clipped(result.reason, limit // 4),
        exit_code=result.exit_code,
        test_count=len(result.tests),
        passed_test_count=len(result.tests) - len(others),
        not_passed=not_passed,
        stdout=clipped(result.stdout, limit // 2),
        stderr=clipped(result.stderr, limit // 2),
    )


def _turns(turns: list[Turn], limit: int) -> list[Turn]:
    """Long turns are shortened first. If there are too many even so, the middle ones go."""
    half = max(2, limit // _LEAST_PER_TURN // 2)
    if len(turns) > 2 * half + 1:
        turns = [*turns[:half], Turn("…", f"[{len(turns) - 2 * half:,} turns omitted]"), *turns[-half:]]
    if sum(len(turn.text) for turn in turns) <= limit:
        return turns
    return [Turn(turn.role, clipped(turn.text, max(_LEAST_PER_TURN, limit // len(turns)))) for turn in turns]
