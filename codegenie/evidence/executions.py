"""Every execution of a case in a chain, counted once, so that rerunning until lucky does not help.

- An execution is known by its id, which cache hits and regrades keep. A replay has none.
- It belongs to a case if the same SUT files met the same task in the same isolation class. Names,
  operators' flags and the grading are left out of that: all are free to change between two tries.
- Of its grades, the worst under the judged run's grading stands. If it has none, its worst older
  grade stands until it is regraded, and can only lower the case's score.
"""

import statistics
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from codegenie.core.case import Limits
from codegenie.core.record import BenchRunReport, CaseResult
from codegenie.core.score import BenchScore

_RESOURCES = ("memory_mb", "pids", "disk_mb")
CANCELLED = "sut.cancelled"


@dataclass(frozen=True)
class Execution:
    """One execution, with the grade that a record gave it."""

    sequence: int
    score: BenchScore
    limits: Limits
    graded_alike: bool  # with the checks and the rubric of the judged run
    in_whole_run: bool

    @property
    def codes(self) -> set[str]:
        """Those of its failure modes."""
        return {mode.code for mode in self.score.failure_modes}

    @property
    def rubric_failed(self) -> bool:
        """Whether the grade tells of the rubric, not of the answer."""
        return any(code.startswith("rubric.") for code in self.codes)

    @property
    def may_be_regraded(self) -> bool:
        """Whether a regrade would replace this grade, and could improve on it."""
        sut_failed = any(code.startswith("sut.") for code in self.codes)
        return not sut_failed and (self.rubric_failed or not self.graded_alike)


@dataclass(frozen=True)
class PooledCase:
    """A case of the judged run, over all its executions."""

    result: CaseResult
    executions: tuple[Execution, ...]

    @property
    def executed(self) -> bool:
        """Whether the SUT has really run on it, with a grade that is current."""
        return any(execution.graded_alike for execution in self.executions)

    @property
    def passed(self) -> bool:
        """Only if every repeat did."""
        return self.result.passed and all(execution.score.passed for execution in self.executions)

    @property
    def score(self) -> float:
        """The mean of its repeats. Older grades count only where they lower it."""
        alike = [execution.score.score for execution in self.executions if execution.graded_alike]
        every = [execution.score.score for execution in self.executions]
        return min(statistics.mean(alike), statistics.mean(every)) if alike else self.result.score

    def blocking(self) -> set[str]:
        """The codes that block. Being cancelled is the operator's doing, and does not."""
        scores = [self.result, *(execution.score for execution in self.executions)]
        codes = {mode.code for score in scores for mode in score.failure_modes if mode.severity == "block"}
        return codes - {CANCELLED}


def pool(
    judged: BenchRunReport, records: Iterable[BenchRunReport], answer_sources: Collection[str]
) -> list[PooledCase]:
    """The judged run's cases, each with its executions in `records`, which must include that run."""
    cases = {case.case_id: case for case in judged.per_case}
    grades: dict[str, dict[str, list[Execution]]] = {case_id: {} for case_id in cases}
    for record in filter(lambda record: _who(record) == _who(judged), records):
        whole = record.complete and len(record.per_case) >= record.bench_case_count
        for old, case in _same_tasks(record, cases, answer_sources):
            alike = record.rubric_digest == judged.rubric_digest
            alike &= _without(old, answer_sources) == _without(case, answer_sources)
            for attempt in old.attempts:
                if attempt.kind == "graded" and attempt.execution_id:
                    execution = Execution(record.sequence or 0, attempt.score, old.limits, alike, whole)
                    grades[case.case_id].setdefault(attempt.execution_id, []).append(execution)
    return [
        PooledCase(case, _given_a_chance([_standing(g) for g in grades[case_id].values()], case.limits))
        for case_id, case in cases.items()
    ]


def _who(record: BenchRunReport) -> tuple[str, str, str]:
    return record.task_class, record.sut_digest, record.isolation_class


def _same_tasks(
    record: BenchRunReport, cases: Mapping[str, CaseResult], answer_sources: Collection[str]
) -> Iterator[tuple[CaseResult, CaseResult]]:
    """Pairs of a record's case and the judged run's. One that was only renamed is the same case."""
    ids = {old.case_id for old in record.per_case}
    gone = [old for old in record.per_case if old.case_id not in cases]
    newer = {_without(c, ["labels"]): c for c in cases.values() if c.case_id not in ids} if gone else {}
    for old in record.per_case:
        case = cases.get(old.case_id) or newer.get(_without(old, ["labels"]))
        if case and all(old.sources.get(name) == case.sources.get(name) for name in answer_sources):
            yield old, case


def _without(case: CaseResult, names: Collection[str]) -> frozenset[tuple[str, str]]:
    return frozenset(source for source in case.sources.items() if source[0] not in names)


def _standing(grades: Sequence[Execution]) -> Execution:
    """The grade that stands, with what the execution cost: its cache hits were free."""
    peers = [grade for grade in grades if CANCELLED not in grade.codes] or grades
    peers = [grade for grade in peers if grade.graded_alike] or peers
    peers = [grade for grade in peers if not grade.rubric_failed] or peers
    worst = min(peers, key=lambda grade: (grade.score.passed, grade.score.score))
    facts = {
        "score": min(grade.score.score for grade in peers),
        "failure_modes": tuple(dict.fromkeys(mode for grade in peers for mode in grade.score.failure_modes)),
        "cost_usd": max(grade.score.cost_usd for grade in grades),
    }
    return replace(worst, score=worst.score.model_copy(update=facts))


def _given_a_chance(executions: Sequence[Execution], limits: Limits) -> tuple[Execution, ...]:
    """Leave out those that the operator stopped before they had what the SUT is known to need.

    Leaving out every stopped one would let a cap weed out the long, failing tries. Counting every one
    would hold a mistyped flag or a small budget against the SUT for good.
    """
    finished = [e.score for e in executions if not e.codes & {CANCELLED, "sut.timeout"}]
    needs_usd = max((score.cost_usd for score in finished), default=0)
    needs_s = max((score.wall_clock_ms for score in finished), default=0) / 1000

    def cut_short(execution: Execution) -> bool:
        had = execution.limits
        if CANCELLED in execution.codes:
            return execution.score.cost_usd <= needs_usd
        if "sut.timeout" in execution.codes:
            return (had.timeout_s or 0) < min(needs_s, limits.timeout_s or 0)
        starved = any(2 * getattr(had, name) <= getattr(limits, name) for name in _RESOURCES)
        return starved and "sut.resource_limit" in execution.codes

    return tuple(execution for execution in executions if not cut_short(execution))
