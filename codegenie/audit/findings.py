"""What an audit reports."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Problem = Literal["oracle-fails", "not-repeatable", "noop-passes", "leak", "cheat-passes", "not-tried"]


@dataclass(frozen=True)
class AuditFinding:
    """One way in which a case can be gamed, or cannot be trusted."""

    case_id: str
    problem: Problem
    cheat: str | None
    detail: str
    remedy: str


@dataclass(frozen=True)
class CaseAudit:
    """The audit of one case. No cheat is tried on a case that doing nothing passes."""

    case_id: str
    oracle_passed: bool
    noop_passed: bool
    defeated: Mapping[str, str]  # each cheat that ran and failed, and why it failed
    findings: tuple[AuditFinding, ...]
