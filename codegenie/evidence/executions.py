"""Every execution of a case in a chain, counted once, so that rerunning until lucky does not help.

- An execution is known by its id, which cache hits and regrades keep. A replay has none.
- It belongs to a case if the same SUT files met the same task in the same isolation class. Names, the
  operator's flags and the grading play no part in that, since all are free to change between two tries.
- The worst of its grades under the judged run's grading stands. If it has no such grade, its worst older
  grade stands until it is regraded, and can only lower the case's score.
"""

import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from codegenie.core.case import Limits
from codegenie.core.merge import Concern
from codegenie.core.record import BenchRunReport, CaseResult
from codegenie.core.score import BenchScore, FailureMode
from codegenie.evidence.sources import CaseSources

CANCELLED = "sut.cancelled"
_TIMED_OUT = "sut.timeout"
_OUT_OF_RESOURCES = "sut.resource_limit"
_RESOURCES = ("memory_mb", "pids", "disk_mb")


@dataclass(frozen=True)
class GradedExecution:
    """One execution of the SUT on a case, with the grade that a record gave it."""

    sequence: int  # of that record
    score: BenchScore
    limits: Limits
    graded_alike: bool  # with the checks and the rubric of the judged run
    in_whole_run: bool  # that record is complete, and covered every case of its bench
    concerns: tuple[Concern, ...] = ()

    @property
    def codes(self) -> set[str]:
        """The codes of this execution's failure modes."""
        return {mode.code for mode in self.score.failure_modes}

    @property
    def rubric_failed(self) -> bool:
        """Whether the grade tells of a fault in the rubric, and so says nothing of the answer."""
        return any(code.startswith("rubric.") for code in self.codes)

    @property
    def may_be_regraded(self) -> bool:
        """Whether a regrade would replace this grade, and could improve on it."""
        sut_failed = any(code.startswith("sut.") for code in self.codes)
        if sut_failed:
            return False
        return self.rubric_failed or not self.graded_alike


@dataclass(frozen=True)
class PooledCase:
    """A case of the judged run, with all its executions in the chain."""

    result: CaseResult
    executions: tuple[GradedExecution, ...]

    @property
    def executed(self) -> bool:
        """Whether the SUT has really run on this case, with a grade under the judged run's grading."""
        return any(execution.graded_alike for execution in self.executions)

    @property
    def passed(self) -> bool:
        """Whether the case passed in the judged run, and in every other execution."""
        return self.result.passed and all(execution.score.passed for execution in self.executions)

    @property
    def score(self) -> float:
        """The mean score of the case's executions. Older grades count only where they lower it."""
        current = [execution.score.score for execution in self.executions if execution.graded_alike]
        if not current:
            return self.result.score
        current_and_older = [execution.score.score for execution in self.executions]
        return min(statistics.mean(current), statistics.mean(current_and_older))

    def as_result(self) -> CaseResult:
        """The case as all its executions show it. One that was not mergeable makes the case so."""
        concerns = list(self.result.concerns)
        for execution in self.executions:
            if execution.graded_alike:
                concerns += execution.concerns
        pooled: dict[str, object] = {"passed": self.passed, "score": self.score}
        if concerns:
            pooled |= {"mergeable": False, "concerns": tuple(dict.fromkeys(concerns))}
        return self.result.model_copy(update=pooled)

    def blocking_codes(self) -> set[str]:
        """The codes of the case's blocking failures. A cancellation, the operator's doing, is left out."""
        modes = list(self.result.failure_modes)
        for execution in self.executions:
            modes += execution.score.failure_modes
        codes = {mode.code for mode in modes if mode.severity == "block"}
        return codes - {CANCELLED}


@dataclass(frozen=True)
class _SourcedCase:
    """A case of a record, with its sources read."""

    result: CaseResult
    sources: CaseSources


def pool(judged: BenchRunReport, records: Iterable[BenchRunReport]) -> list[PooledCase]:
    """The judged run's cases, each with its executions in `records`, which must include that run."""
    judged_cases = _cases_by_id(judged)
    # For each case, every grade of each execution, by the execution's id.
    grades: dict[str, dict[str, list[GradedExecution]]] = {case_id: {} for case_id in judged_cases}
    for record in records:
        if not _same_subject(record, judged):
            continue
        same_rubric = record.rubric_digest == judged.rubric_digest
        whole_run = record.complete and len(record.per_case) >= record.bench_case_count
        for other, case in _pairs_with_the_same_task(_cases_by_id(record), judged_cases):
            graded_alike = same_rubric and _same_grading(other.sources, case.sources)
            for attempt in other.result.attempts:
                if attempt.kind != "graded" or not attempt.execution_id:
                    continue
                grade = GradedExecution(
                    record.sequence or 0,
                    attempt.score,
                    other.result.limits,
                    graded_alike,
                    whole_run,
                    attempt.concerns,
                )
                grades[case.result.case_id].setdefault(attempt.execution_id, []).append(grade)

    pooled = []
    for case_id, case in judged_cases.items():
        executions = [_grade_that_stands(of_one) for of_one in grades[case_id].values()]
        counted = _without_those_cut_short(executions, case.result.limits)
        pooled.append(PooledCase(case.result, counted))
    return pooled


def _same_subject(record: BenchRunReport, judged: BenchRunReport) -> bool:
    return (
        record.task_class == judged.task_class
        and record.sut_digest == judged.sut_digest
        and record.isolation_class == judged.isolation_class
    )


def _same_grading(one: CaseSources, other: CaseSources) -> bool:
    return one.grading == other.grading and one.unknown == other.unknown


def _cases_by_id(record: BenchRunReport) -> dict[str, _SourcedCase]:
    cases = {}
    for result in record.per_case:
        sources = CaseSources.from_record(result.sources)
        # A failure must not leave the pool only because its record is older than the solver's number.
        sources = replace(sources, task=sources.task.with_known_solver())
        cases[result.case_id] = _SourcedCase(result, sources)
    return cases


def _pairs_with_the_same_task(
    other_cases: Mapping[str, _SourcedCase], judged_cases: Mapping[str, _SourcedCase]
) -> Iterator[tuple[_SourcedCase, _SourcedCase]]:
    """Pair another record's cases with the judged run's. A case that was only renamed is the same case."""
    new_by_content = {}
    if other_cases.keys() - judged_cases.keys():
        for case_id, judged_case in judged_cases.items():
            if case_id not in other_cases:
                new_by_content[_content(judged_case.sources)] = judged_case
    for case_id, other in other_cases.items():
        case = judged_cases.get(case_id) or new_by_content.get(_content(other.sources))
        if case and other.sources.task == case.sources.task:
            yield other, case


def _content(sources: CaseSources) -> frozenset[tuple[str, str]]:
    """What a case keeps when it is renamed: every source but its labels, which hold its id."""
    unlabelled = replace(sources, grading=replace(sources.grading, labels=None))
    return frozenset(unlabelled.as_record().items())


def _grade_that_stands(grades: Sequence[GradedExecution]) -> GradedExecution:
    """The worst of one execution's most telling grades, with the execution's cost: a cache hit shows none."""
    telling = _preferring(grades, lambda grade: CANCELLED not in grade.codes)
    telling = _preferring(telling, lambda grade: grade.graded_alike)
    telling = _preferring(telling, lambda grade: not grade.rubric_failed)
    worst = min(telling, key=lambda grade: (grade.score.passed, grade.score.score))
    failure_modes: list[FailureMode] = []
    for grade in telling:
        failure_modes += grade.score.failure_modes
    combined = {
        "score": min(grade.score.score for grade in telling),
        "failure_modes": tuple(dict.fromkeys(failure_modes)),
        "cost_usd": max(grade.score.cost_usd for grade in grades),
    }
    concerns = tuple(concern for grade in telling for concern in grade.concerns)
    return replace(worst, score=worst.score.model_copy(update=combined), concerns=concerns)


def _preferring(
    grades: Sequence[GradedExecution], is_preferred: Callable[[GradedExecution], bool]
) -> Sequence[GradedExecution]:
    """The preferred grades, or all of them if none is."""
    preferred = [grade for grade in grades if is_preferred(grade)]
    return preferred or grades


def _without_those_cut_short(
    executions: Sequence[GradedExecution], judged_limits: Limits
) -> tuple[GradedExecution, ...]:
    """Leave out the executions that the operator stopped before they had what the SUT is known to need.

    Leaving out every stopped one would let a cap weed out the long, failing tries. Counting every one
    would hold a mistyped flag or a small budget against the SUT for good.
    """
    stopped = {CANCELLED, _TIMED_OUT}
    finished = [execution.score for execution in executions if execution.codes.isdisjoint(stopped)]
    needed_usd = max((score.cost_usd for score in finished), default=0)
    longest_ms = max((score.wall_clock_ms for score in finished), default=0)
    needed_s = min(longest_ms / 1000, judged_limits.timeout_s or 0)

    def was_cut_short(execution: GradedExecution) -> bool:
        if CANCELLED in execution.codes:
            return execution.score.cost_usd <= needed_usd
        if _TIMED_OUT in execution.codes:
            allowed_s = execution.limits.timeout_s or 0
            return allowed_s < needed_s
        if _OUT_OF_RESOURCES in execution.codes:
            return _had_half_or_less(execution.limits, judged_limits)
        return False

    return tuple(execution for execution in executions if not was_cut_short(execution))


def _had_half_or_less(limits: Limits, judged_limits: Limits) -> bool:
    """Whether some resource was limited to at most half of what the judged run had."""
    return any(2 * getattr(limits, name) <= getattr(judged_limits, name) for name in _RESOURCES)
