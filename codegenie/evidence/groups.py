"""A run's cases, gathered by their labels and by their failure codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean

from codegenie.core.record import CaseResult, Group
from codegenie.evidence.repeats import result_of

LABELS = {
    "curation_class": ("held-out", "rag-corpus-derived"),
    "difficulty": ("easy", "medium", "hard"),
    "disposition": ("positive", "negative", "ambiguous"),
}
_SEVERITIES = ("block", "warn", "info")


@dataclass(frozen=True)
class Failure:
    """One failure code, and the cases that have it."""

    code: str
    severity: str
    case_ids: tuple[str, ...]


def by_label(cases: Sequence[CaseResult]) -> dict[str, dict[str, Group]]:
    """Group the cases by each label. A value that no case has gets no group."""
    return {label: _by_value(cases, label) for label in LABELS}


def by_code(cases: Sequence[CaseResult]) -> list[Failure]:
    """List the failure codes: blocking ones first, then the commonest. A case counts once for each code."""
    case_ids: dict[tuple[str, str], list[str]] = {}
    for case in cases:
        distinct = {(mode.code, mode.severity) for mode in case.failure_modes}
        for code_and_severity in distinct:
            case_ids.setdefault(code_and_severity, []).append(case.case_id)
    failures = [Failure(code, severity, tuple(ids)) for (code, severity), ids in case_ids.items()]
    return sorted(failures, key=_rank)


def _rank(failure: Failure) -> tuple[int, int, str]:
    return _SEVERITIES.index(failure.severity), -len(failure.case_ids), failure.code


def _by_value(cases: Sequence[CaseResult], label: str) -> dict[str, Group]:
    groups = {}
    for value in LABELS[label]:
        members = [case for case in cases if getattr(case, label) == value]
        if members:
            groups[value] = _group(members)
    return groups


def _group(cases: Sequence[CaseResult]) -> Group:
    results = [result_of(case) for case in cases]
    return Group(
        case_count=len(cases),
        passed_count=results.count("pass"),
        errored_count=results.count("error"),
        mean_score=mean(case.score for case in cases),
    )
