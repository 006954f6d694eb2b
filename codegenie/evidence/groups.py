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
    """For each label, a group for each value that some case has."""
    return {
        label: {
            value: _group(members)
            for value in values
            if (members := [case for case in cases if getattr(case, label) == value])
        }
        for label, values in LABELS.items()
    }


def by_code(cases: Sequence[CaseResult]) -> list[Failure]:
    """Blocking codes first, then the commonest. A case counts once for a code, however often it has it."""
    found: dict[tuple[str, str], list[str]] = {}
    for case in cases:
        for key in {(mode.code, mode.severity) for mode in case.failure_modes}:
            found.setdefault(key, []).append(case.case_id)
    failures = [Failure(code, severity, tuple(ids)) for (code, severity), ids in found.items()]
    return sorted(failures, key=lambda f: (_SEVERITIES.index(f.severity), -len(f.case_ids), f.code))


def _group(cases: Sequence[CaseResult]) -> Group:
    results = [result_of(case) for case in cases]
    return Group(
        case_count=len(cases),
        passed_count=results.count("pass"),
        errored_count=results.count("error"),
        mean_score=mean(case.score for case in cases),
    )
