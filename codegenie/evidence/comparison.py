"""Comparing two runs of one bench, case by case. Nothing here touches the disk."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import mean
from typing import Literal

from codegenie.core.errors import CodegenieError
from codegenie.core.merge import MergeCounts
from codegenie.core.record import BenchRunReport, CaseResult, Group
from codegenie.evidence import groups, paired, staleness
from codegenie.evidence.lists import some_cases
from codegenie.evidence.repeats import finished
from codegenie.evidence.sources import CaseSources, NamedSources, RunSources

Change = Literal["regression", "fix", "lower", "higher", "same", "unfinished"]


@dataclass(frozen=True)
class Pair:
    """One case in both runs."""

    a: CaseResult
    b: CaseResult

    @property
    def difference(self) -> float:
        """B's score less A's. It is rounded, so that repeats averaged in another order show no change."""
        return round(self.b.score - self.a.score, 12)

    @cached_property
    def change(self) -> Change:
        """What became of the case. One that a run could not finish is neither a regression nor a fix."""
        attempts = self.a.attempts + self.b.attempts
        if not all(finished(attempt) for attempt in attempts):
            return "unfinished"
        if self.a.passed and not self.b.passed:
            return "regression"
        if self.b.passed and not self.a.passed:
            return "fix"
        if self.difference < 0:
            return "lower"
        if self.difference > 0:
            return "higher"
        return "same"

    @property
    def is_judged(self) -> bool:
        """Whether both runs judged the case for merging."""
        return self.a.mergeable is not None and self.b.mergeable is not None

    @property
    def mergeable_changed(self) -> bool:
        """Whether the case is mergeable in one run, and was found not to be in the other."""
        return self.is_judged and self.a.mergeable != self.b.mergeable


@dataclass(frozen=True)
class ComparedFigures:
    """The statistics of the cases that both runs finished. A difference is B's score less A's."""

    case_count: int
    changed_count: int
    mean_a: float
    mean_b: float
    mean_difference: float
    interval_95: tuple[float, float]
    p_value: float
    cases_needed: int | None

    @property
    def conclusion(self) -> Literal["better", "worse", "inconclusive"]:
        """What the permutation test shows of run B."""
        if self.p_value >= paired.ALPHA or not self.mean_difference:
            return "inconclusive"
        if self.mean_difference > 0:
            return "better"
        return "worse"


@dataclass(frozen=True)
class Comparison:
    """What changed from run A to run B. The last two fields name what, besides the SUT, was not the same."""

    a: BenchRunReport
    b: BenchRunReport
    pairs: tuple[Pair, ...]
    figures: ComparedFigures
    only_in_a: tuple[str, ...]
    only_in_b: tuple[str, ...]
    grading_differences: tuple[str, ...]
    other_differences: tuple[str, ...]

    def cases(self, change: Change) -> list[str]:
        """The ids of the cases that show this change."""
        return [pair.a.case_id for pair in self.pairs if pair.change == change]

    def became_mergeable(self, mergeable: bool) -> list[str]:
        """The ids of the cases that are mergeable in B and were not in A, or with False, the reverse."""
        changed = [pair.b for pair in self.pairs if pair.mergeable_changed]
        return [case.case_id for case in changed if case.mergeable is mergeable]

    def merge_counts(self) -> tuple[MergeCounts, MergeCounts]:
        """The counts of run A and of run B, over the cases that both judged."""
        judged = [pair for pair in self.pairs if pair.is_judged]
        of_a = groups.merge_counts([pair.a for pair in judged])
        of_b = groups.merge_counts([pair.b for pair in judged])
        return of_a, of_b

    def by_group(self) -> dict[str, tuple[Group, Group]]:
        """Each group's figures in A and in B, over the cases that both finished.

        A case's group is that of B, or else that of A, so that a run from before the groups can be compared.
        """
        members: dict[str, list[Pair]] = {}
        for pair in self.pairs:
            name = pair.b.group or pair.a.group
            if name and pair.change != "unfinished":
                members.setdefault(name, []).append(pair)
        figures = {}
        for name, pairs in sorted(members.items()):
            of_a = groups.group_of([pair.a for pair in pairs])
            of_b = groups.group_of([pair.b for pair in pairs])
            figures[name] = (of_a, of_b)
        return figures


def compare(a: BenchRunReport, b: BenchRunReport) -> Comparison:
    """Pair the cases of two runs. Raises if there is nothing to pair."""
    both = f"Runs {a.sequence} and {b.sequence}"
    if a.task_class != b.task_class:
        raise CodegenieError(
            f"{both} are of different benches: {a.task_class} and {b.task_class}.",
            "Choose two runs of one bench: see `codegenie runs`.",
        )
    in_a = {case.case_id: case for case in a.per_case}
    in_b = {case.case_id: case for case in b.per_case}
    pairs = tuple(Pair(case, in_b[case_id]) for case_id, case in in_a.items() if case_id in in_b)
    remedy = "Run both on the same cases, to the end."
    if not pairs:
        raise CodegenieError(f"{both} have no case in common.", remedy)
    finished_pairs = [pair for pair in pairs if pair.change != "unfinished"]
    if not finished_pairs:
        raise CodegenieError(f"{both} have no case that both finished.", remedy)
    return Comparison(
        a,
        b,
        pairs,
        _figures(finished_pairs),
        only_in_a=tuple(case_id for case_id in in_a if case_id not in in_b),
        only_in_b=tuple(case_id for case_id in in_b if case_id not in in_a),
        grading_differences=tuple(_grading_differences(a, b, pairs)),
        other_differences=tuple(_other_differences(a, b, pairs)),
    )


def _figures(pairs: Sequence[Pair]) -> ComparedFigures:
    differences = [pair.difference for pair in pairs]
    return ComparedFigures(
        case_count=len(pairs),
        changed_count=sum(difference != 0 for difference in differences),
        mean_a=mean(pair.a.score for pair in pairs),
        mean_b=mean(pair.b.score for pair in pairs),
        mean_difference=round(mean(differences), 12),
        interval_95=paired.interval_95(differences),
        p_value=paired.sign_flip_p(differences),
        cases_needed=paired.cases_needed(differences),
    )


def _grading_differences(a: BenchRunReport, b: BenchRunReport, pairs: Sequence[Pair]) -> Iterator[str]:
    of_a = RunSources.from_record(a.sources)
    of_b = RunSources.from_record(b.sources)
    for difference in staleness.rubric_differences(of_a.rubric, of_b.rubric):
        yield difference.label
    for difference in staleness.keyed_differences(of_a.unknown, of_b.unknown):
        yield difference.label
    yield from _differences_in_cases(pairs, _own_grading)
    if a.rubric_timeout_s != b.rubric_timeout_s:
        yield f"the rubric's timeout ({a.rubric_timeout_s:g} s, then {b.rubric_timeout_s:g} s)"


def _other_differences(a: BenchRunReport, b: BenchRunReport, pairs: Sequence[Pair]) -> Iterator[str]:
    if a.sut.model != b.sut.model:
        yield f"the model ({a.sut.model or 'none chosen'}, then {b.sut.model or 'none chosen'})"
    if _source_of_replies(a) != _source_of_replies(b):
        yield f"the upstream ({_source_of_replies(a)}, then {_source_of_replies(b)})"
    yield from _differences_in_cases(pairs, _task_of_any_sut)
    limited_otherwise = [pair.a.case_id for pair in pairs if pair.a.limits != pair.b.limits]
    if limited_otherwise:
        yield f"the limits of {some_cases(limited_otherwise)}"
    if a.isolation_class != b.isolation_class:
        yield f"the isolation ({a.isolation_class}, then {b.isolation_class})"
    elif a.engine.runtime != b.engine.runtime:
        yield f"the runtime ({a.engine.runtime}, then {b.engine.runtime})"
    if a.repeats != b.repeats:
        yield f"the repeats ({a.repeats}, then {b.repeats}), all of which a case must pass"


def _source_of_replies(record: BenchRunReport) -> str:
    if record.gateway_mode == "replay":
        return "cassettes"
    return record.upstream or "none"


def _own_grading(sources: CaseSources) -> NamedSources:
    return replace(
        sources.grading, regraded_instruction=None, regraded_wheels=None, regraded_environment=None
    )


def _task_of_any_sut(sources: CaseSources) -> NamedSources:
    """The task without what comes with the SUT, and without the limits, which are compared as applied."""
    return replace(sources.task.with_known_solver(), sut_image=None, prepared_answer=None, limits=None)


def _differences_in_cases(pairs: Sequence[Pair], part_of: Callable[[CaseSources], NamedSources]) -> list[str]:
    by_case = {}
    for pair in pairs:
        in_a = part_of(CaseSources.from_record(pair.a.sources))
        in_b = part_of(CaseSources.from_record(pair.b.sources))
        by_case[pair.a.case_id] = list(staleness.named_differences(in_a, in_b))
    return [difference.label for difference in staleness.merged_over_cases(by_case)]
