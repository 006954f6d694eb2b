"""What an attempt left behind, cut to a size that can be read. All of it is untrusted text."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from codegenie.core.answer import Artifact
from codegenie.core.record import Attempt, BenchRunReport
from codegenie.core.score import shorten
from codegenie.core.tree import Entry
from codegenie.evidence.chain import Chain
from codegenie.gateway.conversation import Turn, read_turns
from codegenie.grading import diff
from codegenie.grading.values import CheckResult

LineKind = Literal["file", "hunk", "added", "removed", "context", "note"]

_LOG_TITLES = {
    Artifact.SETUP_LOG: "Setup output",
    Artifact.SUT_STDOUT: "SUT stdout",
    Artifact.SUT_STDERR: "SUT stderr",
    Artifact.SUITE_LOG: "The suite as submitted",
    Artifact.RUBRIC_LOG: "Rubric log",
}
_CONVERSATION_TITLES = {
    Artifact.SUT_CONVERSATION: "SUT conversation",
    Artifact.RUBRIC_CONVERSATION: "Rubric conversation",
}
_MOST_TESTS = 20
_LEAST_PER_TURN = 500
_KINDS_IN_A_HUNK: dict[str, LineKind] = {"+": "added", "-": "removed", " ": "context", "@": "hunk"}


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
        """How the check ended, in a few words."""
        if self.reason:
            return self.reason
        if self.test_count:
            return f"{self.passed_test_count:,} of {self.test_count:,} tests passed"
        return ""


@dataclass(frozen=True)
class Details:
    """`diff` is None when the attempt never got that far. Logs and conversations go by their titles."""

    diff: str | None
    checks: list[CheckDetails]
    logs: Mapping[str, str]
    conversations: Mapping[str, list[Turn]]
    pruned: bool = False


def read_details(chain: Chain, record: BenchRunReport, attempt: Attempt, limit: int) -> Details:
    """Read an attempt's artifacts. Each keeps about `limit` bytes, and says how much is left out."""
    artifacts = chain.artifacts(record, attempt)
    changes = None
    if Artifact.DIFF in artifacts:
        changes = diff.capped(artifacts[Artifact.DIFF], limit)
    checks = []
    if Artifact.CHECKS in artifacts:
        results = json.loads(artifacts[Artifact.CHECKS].read())
        checks = [_check_details(name, CheckResult(**result), limit) for name, result in results.items()]
    logs = {
        title: _log_text(artifacts[name], limit) for name, title in _LOG_TITLES.items() if name in artifacts
    }
    conversations = {
        title: _shortened_turns(read_turns(artifacts[name].read()), limit)
        for name, title in _CONVERSATION_TITLES.items()
        if name in artifacts
    }
    return Details(changes, checks, logs, conversations, chain.is_pruned(record))


def diff_lines(text: str) -> Iterator[tuple[LineKind, str]]:
    """Yield each line with its kind. Inside a hunk, `--- x` is a removed line, not a header."""
    in_hunk = False
    for line in text.removesuffix("\n").split("\n"):
        if line.startswith("@@"):
            in_hunk = True
        elif line.startswith("diff "):
            in_hunk = False
        if in_hunk:
            yield _KINDS_IN_A_HUNK.get(line[:1], "note"), line
        elif line.startswith("["):
            yield "note", line
        else:
            yield "file", line


def clipped(text: str, limit: int) -> str:
    """Return the start and the end of a long text, since what went wrong is usually at one of them."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters omitted]\n{text[-half:]}"


def _log_text(log: Entry, limit: int) -> str:
    content = log.read()
    if len(content) > limit:
        half = limit // 2
        marker = f"\n[{len(content) - 2 * half:,} bytes omitted]\n".encode()
        content = content[:half] + marker + content[-half:]
    return content.decode(errors="replace")


def _check_details(name: str, result: CheckResult, limit: int) -> CheckDetails:
    others = [(test, state) for test, state in result.tests.items() if state != "passed"]
    not_passed = [f"{state}: {shorten(test)}" for test, state in others[:_MOST_TESTS]]
    if len(others) > _MOST_TESTS:
        not_passed.append(f"and {len(others) - _MOST_TESTS:,} more")
    reason = result.reason
    if reason:
        reason = clipped(reason, limit // 4)
    return CheckDetails(
        name=name,
        passed=result.passed,
        reason=reason,
        exit_code=result.exit_code,
        test_count=len(result.tests),
        passed_test_count=len(result.tests) - len(others),
        not_passed=not_passed,
        stdout=clipped(result.stdout, limit // 2),
        stderr=clipped(result.stderr, limit // 2),
    )


def _shortened_turns(turns: list[Turn], limit: int) -> list[Turn]:
    """Leave out the middle turns if there are too many, and shorten the long ones."""
    half = max(2, limit // _LEAST_PER_TURN // 2)
    if len(turns) > 2 * half + 1:
        omission = Turn("…", f"[{len(turns) - 2 * half:,} turns omitted]")
        turns = [*turns[:half], omission, *turns[-half:]]
    if sum(len(turn.text) for turn in turns) <= limit:
        return turns
    limit_per_turn = max(_LEAST_PER_TURN, limit // len(turns))
    return [Turn(turn.role, clipped(turn.text, limit_per_turn)) for turn in turns]
