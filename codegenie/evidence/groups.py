"""A run's cases, gathered by their labels, their failure codes and their concerns."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean
from typing import get_args

from codegenie.core.merge import ConcernCode, MergeCounts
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
    """Group the cases by each label, and first by `group` if any has one. No group is empty."""
    labels = {}
    by_group = _by_value(cases, "group", sorted({case.group for case in cases if case.group}))
    if by_group:
        labels["group"] = by_group
    for label, values in LABELS.items():
        labels[label] = _by_value(cases, label, values)
    return labels


def merge_counts(cases: Sequence[CaseResult]) -> MergeCounts:
    """Count the cases that were judged for merging, those that are mergeable, and those that also passed."""
    mergeable = [case for case in cases if case.mergeable]
    return MergeCounts(
        merge_judged_count=sum(case.mergeable is not None for case in cases),
        mergeable_count=len(mergeable),
        passed_and_mergeable_count=sum(case.passed for case in mergeable),
    )


def by_concern(cases: Sequence[CaseResult]) -> dict[ConcernCode, list[str]]:
    """List the ids of the cases that have each concern. A concern that no case has is left out."""
    case_ids: dict[ConcernCode, list[str]] = {code: [] for code in get_args(ConcernCode)}
    for case in cases:
        for code in {concern.code for concern in case.concerns}:
            case_ids[code].append(case.case_id)
    return {code: ids for code, ids in case_ids.items() if ids}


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


def _by_value(cases: Sequence[CaseResult], label: str, values: Sequence[str]) -> dict[str, Group]:
    members: dict[str | None, list[CaseResult]] = {}
    for case in cases:
        members.setdefault(getattr(case, label), []).append(case)
    return {value: group_of(members[value]) for value in values if value in members}


def group_of(cases: Sequence[CaseResult]) -> Group:
    """Sum up some cases, of which there is at least one."""
    results = [result_of(case) for case in cases]
    return Group(
        **dict(merge_counts(cases)),
        case_count=len(cases),
        passed_count=results.count("pass"),
        errored_count=results.count("error"),
        mean_score=mean(case.score for case in cases),
    )
