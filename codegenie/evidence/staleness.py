"""Whether a record is still about today's files. This only compares: the runner reads and hashes them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum
from typing import Literal

from codegenie.core.record import BenchRunReport
from codegenie.evidence.lists import listed, some_cases
from codegenie.evidence.sources import (
    NO_ENVIRONMENT,
    CaseSources,
    GradingSources,
    NamedSources,
    RubricSources,
    RunSources,
    SutSources,
    TodaysSources,
    Unreadable,
)

_UNKNOWN_SOURCE = Unreadable("This release of codegenie does not know that source. Upgrade it, or rerun.")

# A source that is not listed here is called by its key, as in "the input".
_LABELS = {
    "solver": "codegenie's solving version",
    "sut_image": "the SUT's image",
    "prepared_answer": "the prepared answer",
    "checks_image": "the checks' image",
    "expected": "the expected/ files",
    "regraded_instruction": "the regrade's instruction",
    "regraded_wheels": "the regrade's wheels",
    "regraded_environment": "the regrade's environment",
    "environment_image": "the environment's image",
    "grader": "codegenie's grading version",
    "taxonomy": "the taxonomy (failure_modes.yaml)",
    "rubric_gateway": "the rubric's [gateway]",
    "rubric_image": "the rubric's image",
}


class Change(Enum):
    """What became of a source. The value ends a sentence about it."""

    CHANGED = "changed"
    ADDED = "was added"
    REMOVED = "was removed"
    UNRECORDED = "was not recorded"
    UNREADABLE = "is unreadable"


@dataclass(frozen=True)
class Difference:
    """One source that is not as it was recorded."""

    source: str  # in a user's words
    change: Change
    why_unreadable: Unreadable | None = None
    needs_rerun: bool = False  # False if a regrade is enough
    case_ids: tuple[str, ...] = ()  # empty for a source of the whole run

    @property
    def label(self) -> str:
        """The source, with the cases in which it differs."""
        if not self.case_ids:
            return self.source
        return f"{self.source} of {some_cases(self.case_ids)}"

    def __str__(self) -> str:
        return f"{self.label} {self.change.value}"


@dataclass(frozen=True)
class Staleness:
    """How a record stands to today's files."""

    changed: tuple[Difference, ...]
    unreadable: tuple[Difference, ...]
    not_covered: tuple[str, ...]  # the ids of today's cases that the record lacks

    @property
    def state(self) -> Literal["stale", "unreadable", "fresh"]:
        """A record is fresh only if every source was read, and none differs."""
        if self.changed:
            return "stale"
        if self.unreadable:
            return "unreadable"
        return "fresh"

    @property
    def needs_rerun(self) -> bool:
        """Whether something changed that a regrade cannot bring up to date."""
        return any(difference.needs_rerun for difference in self.changed)

    def what_changed(self) -> str:
        """The changes as one clause. Those that need a rerun come first."""
        ordered = sorted(self.changed, key=lambda difference: not difference.needs_rerun)
        return listed([str(difference) for difference in ordered], "; ", most=10)

    def what_is_unreadable(self) -> dict[Unreadable, str]:
        """For each cause, the list of the sources that it hides."""
        labels_by_cause: dict[Unreadable, list[str]] = {}
        for difference in self.unreadable:
            cause = difference.why_unreadable or Unreadable()
            labels_by_cause.setdefault(cause, []).append(difference.label)
        return {cause: listed(labels, "; ") for cause, labels in labels_by_cause.items()}


def staleness_of(record: BenchRunReport, today: TodaysSources) -> Staleness:
    """Compare a record with today's sources. A case that has since been removed does not matter."""
    found = list(_run_differences(RunSources.from_record(record.sources), today.run))
    by_case = {}
    for case in record.per_case:
        if case.case_id in today.cases:
            recorded = CaseSources.from_record(case.sources)
            by_case[case.case_id] = list(_case_differences(recorded, today.cases[case.case_id]))
    found += merged_over_cases(by_case)
    recorded_ids = {case.case_id for case in record.per_case}
    return Staleness(
        changed=tuple(difference for difference in found if difference.change is not Change.UNREADABLE),
        unreadable=tuple(difference for difference in found if difference.change is Change.UNREADABLE),
        not_covered=tuple(sorted(today.case_ids - recorded_ids)),
    )


def merged_over_cases(by_case: Mapping[str, list[Difference]]) -> list[Difference]:
    """Turn the differences of each case into one list, in which each difference names all its cases."""
    case_ids: dict[Difference, list[str]] = {}
    for case_id, differences in by_case.items():
        for difference in differences:
            case_ids.setdefault(difference, []).append(case_id)
    return [replace(difference, case_ids=tuple(ids)) for difference, ids in case_ids.items()]


def rubric_differences(then: RubricSources, now: RubricSources) -> Iterator[Difference]:
    """How two rubrics differ, in their files and then in their settings."""
    for path in _differing(then.files, now.files):
        label = f"the rubric's file {path}"
        if path == "rubric.py":
            label = "the rubric (rubric.py)"
        yield _difference(label, then.files.get(path), now.files.get(path))
    yield from named_differences(then.settings, now.settings)


def named_differences(then: NamedSources, now: NamedSources) -> Iterator[Difference]:
    """How two sets of sources of the same kind differ."""
    return keyed_differences(then.as_record(), now.as_record())


def keyed_differences(then: Mapping[str, str], now: Mapping[str, str]) -> Iterator[Difference]:
    """How two sets of sources differ, given by their keys in a record."""
    for key in _differing(then, now):
        label = _LABELS.get(key, f"the {key}")
        yield _difference(label, then.get(key), now.get(key))


def _run_differences(recorded: RunSources, today: RunSources) -> Iterator[Difference]:
    yield from rubric_differences(recorded.rubric, today.rubric)
    for difference in _sut_differences(recorded.sut, today.sut):
        yield replace(difference, needs_rerun=True)
    yield from _never_fresh(recorded.unknown)


def _sut_differences(then: SutSources, now: SutSources) -> Iterator[Difference]:
    if then.agent_version != now.agent_version:
        yield _difference("the agent's version", then.agent_version, now.agent_version)
    for path in _differing(then.files, now.files):
        yield _difference(f"the SUT's file {path}", then.files.get(path), now.files.get(path))


def _case_differences(recorded: CaseSources, today: CaseSources) -> Iterator[Difference]:
    yield from named_differences(recorded.grading, _as_a_regrade_would_see(today, recorded.grading))
    todays_task = today.task
    if recorded.task.solver is None:
        yield Difference(_LABELS["solver"], Change.UNRECORDED, needs_rerun=True)
        todays_task = replace(todays_task, solver=None)
    for difference in named_differences(recorded.task, todays_task):
        yield replace(difference, needs_rerun=True)
    yield from _never_fresh(recorded.unknown)


def _as_a_regrade_would_see(today: CaseSources, recorded: GradingSources) -> GradingSources:
    """Today's grading, with a part of today's task wherever a regrade recorded its own."""
    grading = today.grading
    if recorded.regraded_instruction is not None:
        grading = replace(grading, regraded_instruction=today.task.instruction)
    if recorded.regraded_wheels is not None:
        grading = replace(grading, regraded_wheels=today.task.wheels)
    if recorded.regraded_environment is not None:
        grading = replace(grading, regraded_environment=today.task.environment or NO_ENVIRONMENT)
    return grading


def _never_fresh(unknown: Mapping[str, str]) -> Iterator[Difference]:
    return keyed_differences(unknown, dict.fromkeys(unknown, _UNKNOWN_SOURCE))


def _differing(then: Mapping[str, str], now: Mapping[str, str]) -> Iterator[str]:
    for key in sorted(then.keys() | now.keys()):
        if isinstance(now.get(key), Unreadable) or then.get(key) != now.get(key):
            yield key


def _difference(label: str, then: str | None, now: str | None) -> Difference:
    if isinstance(now, Unreadable):
        return Difference(label, Change.UNREADABLE, why_unreadable=now)
    if then is None:
        return Difference(label, Change.ADDED)
    if now is None:
        return Difference(label, Change.REMOVED)
    return Difference(label, Change.CHANGED)
