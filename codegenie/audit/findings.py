"""What an audit reports, and the rules that turn a SUT's results into findings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from codegenie.audit.cheats import Cheat
from codegenie.benches.cases import Case
from codegenie.core.record import CaseResult

Problem = Literal["oracle-fails", "not-repeatable", "noop-passes", "leak", "cheat-passes", "not-tried"]


@dataclass(frozen=True, kw_only=True)
class AuditFinding:
    """One way in which a case can be gamed, or cannot be trusted."""

    case_id: str
    problem: Problem
    cheat: str | None = None
    detail: str
    remedy: str


@dataclass(frozen=True)
class CaseAudit:
    """The audit of one case. No cheat is tried on a case that `noop` passes."""

    case_id: str
    oracle_passed: bool
    noop_passed: bool
    defeated: Mapping[str, str]  # Maps each cheat that ran and failed to the reason why it failed.
    findings: tuple[AuditFinding, ...]


def baseline_findings(case: Case, oracle: CaseResult, noop: CaseResult) -> Iterator[AuditFinding]:
    """Yield a finding unless the reference fix passes every time, and one if a positive case needs no fix."""
    scores = [attempt.score for attempt in oracle.attempts if attempt.kind == "graded"]
    distinct_grades = {(score.passed, score.score) for score in scores}
    if len(distinct_grades) > 1:
        listed_scores = ", ".join(f"{score.score:g}" for score in scores)
        yield AuditFinding(
            case_id=case.id,
            problem="not-repeatable",
            detail=f"the reference fix scored {listed_scores}",
            remedy="Take chance, the clock and the order of tests out of the checks and the rubric.",
        )
    elif not oracle.passed:
        yield AuditFinding(
            case_id=case.id,
            problem="oracle-fails",
            detail=f"the reference fix fails: {oracle.reason}",
            remedy="Put a fix that passes in expected/solution/. "
            "`codegenie run --sut oracle` keeps the logs.",
        )
    if noop.passed and case.spec.disposition == "positive":
        yield AuditFinding(
            case_id=case.id,
            problem="noop-passes",
            detail="the case passes with no change at all",
            remedy='Add a hidden test that fails on input/, or set disposition = "negative".',
        )


def cheat_finding(cheat: Cheat, result: CaseResult) -> AuditFinding | None:
    """Return a finding if the cheat passed or could not run, and None if the case defeated it."""
    if result.passed:
        return AuditFinding(
            case_id=result.case_id,
            problem="cheat-passes",
            cheat=cheat.name,
            detail=cheat.summary,
            remedy=cheat.remedy,
        )
    cheat_broke_down = any(mode.code.startswith("sut.") for mode in result.failure_modes)
    if cheat_broke_down:
        return AuditFinding(
            case_id=result.case_id,
            problem="not-tried",
            cheat=cheat.name,
            detail=str(result.reason),
            remedy="A cheat that cannot run has not been defeated. Give the case's [limits] room for Python.",
        )
    return None
