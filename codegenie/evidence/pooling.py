"""Gathering every execution in a chain under the case that it speaks of.

A case stays the same case when it is renamed, copied, edited, regraded or removed, and whatever flags a run
had. All of those can be chosen after an outcome was seen, so none of them gives a fresh start.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from codegenie.core.record import BenchRunReport, CaseResult
from codegenie.evidence import executions
from codegenie.evidence.executions import ChainedExecution, Likeness
from codegenie.evidence.sources import CaseSources, TodaysSources

_Content = tuple[str | None, ...]


@dataclass(frozen=True)
class PooledCase:
    """A case with all its executions that count, oldest first."""

    result: CaseResult  # as the judged run has it, or else the last run that had it
    executions: tuple[ChainedExecution, ...]
    is_dropped: bool = False  # it fell short, and has since left the bench
    was_held_out: bool = False  # in any run

    @property
    def case_id(self) -> str:
        """The id that the case has today, or had last."""
        return self.result.case_id

    @property
    def current(self) -> list[ChainedExecution]:
        """The executions on the judged run's task, under its grading."""
        return [execution for execution in self.executions if execution.is_current]

    @property
    def scoring(self) -> list[ChainedExecution]:
        """The current executions that passed, or got any credit."""
        return [execution for execution in self.current if execution.score.passed or execution.score.score]

    @property
    def is_only_replayed(self) -> bool:
        """Whether a replay is all that the judged run and the chain have of this case."""
        return not self.current and all(attempt.execution_id is None for attempt in self.result.attempts)

    @property
    def passed(self) -> bool:
        """Whether the case passed in every execution."""
        if self.is_dropped:
            return False
        if self.is_only_replayed:
            return self.result.passed
        return bool(self.current) and all(execution.score.passed for execution in self.executions)

    @property
    def is_held_out(self) -> bool:
        """Whether the case counts among the held-out ones. A new label does not take a failure from them."""
        return self.result.curation_class == "held-out" or (self.was_held_out and not self.passed)

    def as_result(self) -> CaseResult:
        """The case as all its executions show it. One that was not mergeable makes the case so."""
        concerns = [concern for execution in self.current for concern in execution.qualities.concerns]
        pooled: dict[str, object] = {"passed": self.passed, "attempts": ()}
        if concerns:
            pooled |= {"mergeable": False, "concerns": tuple(dict.fromkeys(concerns))}
        return self.result.model_copy(update=pooled)


@dataclass(frozen=True)
class Pool:
    """What the chain holds on one SUT and one bench, or one group of its cases."""

    cases: tuple[PooledCase, ...]  # in the order of their ids
    first_run_id: str  # seeds the bootstrap, so that no later run can fish for a better bound
    earlier_version_count: int
    dropped_after_earlier_versions: tuple[str, ...]  # the ids of cases that only those versions failed


@dataclass(frozen=True)
class Scope:
    """What is being judged."""

    judged: BenchRunReport
    today: TodaysSources  # with a group, of its cases alone
    group: str | None = None
    waived_ids: Collection[str] = ()
    require_mergeable: bool = False


@dataclass(frozen=True)
class _SourcedCase:
    """A case of a record, with its sources read."""

    result: CaseResult
    sources: CaseSources

    @classmethod
    def of(cls, result: CaseResult) -> "_SourcedCase":
        sources = CaseSources.from_record(result.sources)
        # A failure must not leave the pool only because its record is older than the solver's number.
        return cls(result, replace(sources, task=sources.task.with_known_solver()))

    @cached_property
    def content(self) -> _Content:
        """What the SUT is given, which a case keeps when it is renamed or copied."""
        task = self.sources.task
        return task.input, task.instruction, task.wheels, task.environment, task.environment_image

    @property
    def surroundings(self) -> tuple[str | None, str | None]:
        """What the SUT runs in. When that is new in every case, so is the SUT."""
        return self.sources.task.solver, self.sources.task.sut_image


@dataclass
class _Gathered:
    result: CaseResult
    sightings: dict[str, list[ChainedExecution]] = field(default_factory=dict)  # by the execution's id
    was_held_out: bool = False


def pool(scope: Scope, records: Iterable[BenchRunReport]) -> Pool:
    """Pool the runs of the judged SUT and of its other versions. They must include the judged run."""
    gatherer = _Gatherer(scope)
    for record in records:
        gatherer.add(record)
    return gatherer.pool()


class _Gatherer:
    """Takes one record at a time, so that a long chain need not fit in memory."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        every_case = [_SourcedCase.of(result) for result in scope.judged.per_case]
        self._surroundings = {case.surroundings for case in every_case}
        judged = [case for case in every_case if case.result.case_id in scope.today.case_ids]
        self._by_id = {case.result.case_id: case for case in judged}
        self._by_content = {case.content: case for case in reversed(judged)}
        self._present: dict[str, _Gathered] = {}  # by the id of the original, for all its copies
        for case in judged:
            self._present.setdefault(self._original_of(case), _Gathered(case.result))
        self._first_run = scope.judged
        self._gone: dict[str, _Gathered] = {}
        self._earlier_versions: set[tuple[str | None, ...]] = set()
        self._failed_by_earlier_versions: set[str] = set()

    def add(self, record: BenchRunReport) -> None:
        judged = self._scope.judged
        cases = [_SourcedCase.of(result) for result in record.per_case]
        is_same_sut = (
            record.sut_digest == judged.sut_digest
            and record.isolation_class == judged.isolation_class
            and any(case.surroundings in self._surroundings for case in cases)
        )
        if is_same_sut:
            if record.started_at < self._first_run.started_at:
                self._first_run = record
            for case in cases:
                self._add_case(record, case)
        elif record.started_at < judged.started_at:
            self._add_earlier_version(record, cases)

    def pool(self) -> Pool:
        cases = [self._pooled(gathered) for gathered in self._present.values()]
        for gathered in self._gone.values():
            case = replace(self._pooled(gathered), is_dropped=True)
            if not all(execution.is_flawless for execution in case.executions):
                cases.append(case)
        only_theirs = self._failed_by_earlier_versions - self._gone.keys()
        cases.sort(key=lambda case: case.case_id)
        return Pool(
            tuple(cases), self._first_run.run_id, len(self._earlier_versions), tuple(sorted(only_theirs))
        )

    def _add_case(self, record: BenchRunReport, case: _SourcedCase) -> None:
        today = self._in_judged_run(case)
        likeness = Likeness()
        if today is not None:
            if case.sources.task.prepared_answer != today.sources.task.prepared_answer:
                return  # Other patches are another SUT's work.
            gathered = self._present[self._original_of(today)]
            likeness = _likeness(case, today, record.rubric_digest == self._scope.judged.rubric_digest)
        elif self._has_left(case.result):
            gathered = self._gone.setdefault(case.result.case_id, _Gathered(case.result))
            gathered.result = case.result
        else:
            return
        gathered.was_held_out |= case.result.curation_class == "held-out"
        for attempt in case.result.attempts:
            seen = executions.sighting(record, case.result, attempt, likeness)
            if seen and seen.id not in self._scope.waived_ids:
                gathered.sightings.setdefault(seen.id, []).append(seen)

    def _add_earlier_version(self, record: BenchRunReport, cases: list[_SourcedCase]) -> None:
        self._earlier_versions.add((record.sut_digest, record.isolation_class, cases[0].sources.task.solver))
        for case in cases:
            if self._in_judged_run(case) or not self._has_left(case.result):
                continue
            sightings = [
                executions.sighting(record, case.result, attempt, Likeness())
                for attempt in case.result.attempts
            ]
            counted = [seen for seen in sightings if seen and seen.id not in self._scope.waived_ids]
            if not all(seen.is_flawless or seen.was_stopped for seen in counted):
                self._failed_by_earlier_versions.add(case.result.case_id)

    def _in_judged_run(self, case: _SourcedCase) -> _SourcedCase | None:
        """Find a case by what it holds, or else, if it was edited, by its id."""
        namesake = self._by_id.get(case.result.case_id)
        if namesake and namesake.content == case.content:
            return namesake
        return self._by_content.get(case.content, namesake)

    def _has_left(self, result: CaseResult) -> bool:
        return self._scope.group in (None, result.group) and result.case_id not in self._scope.today.case_ids

    def _original_of(self, case: _SourcedCase) -> str:
        return self._scope.today.originals.get(case.result.case_id, case.result.case_id)

    def _pooled(self, gathered: _Gathered) -> PooledCase:
        standing = _standing(gathered.sightings)
        if self._scope.require_mergeable:
            standing = [_failed_if_unmergeable(execution) for execution in standing]
        settled = tuple(executions.with_stand_ins(standing))
        return PooledCase(gathered.result, settled, was_held_out=gathered.was_held_out)


def _standing(sightings: Mapping[str, list[ChainedExecution]]) -> list[ChainedExecution]:
    return [executions.as_it_stands(of_one) for of_one in sightings.values()]


def _likeness(case: _SourcedCase, today: _SourcedCase, same_rubric: bool) -> Likeness:
    one, other = case.sources, today.sources
    return Likeness(
        same_task=one.task == other.task,
        same_grading=same_rubric and one.grading == other.grading and one.unknown == other.unknown,
        timeout_s=today.result.limits.timeout_s or 0,
    )


def _failed_if_unmergeable(execution: ChainedExecution) -> ChainedExecution:
    if execution.qualities.mergeable is not False:
        return execution
    return replace(execution, score=execution.score.model_copy(update={"passed": False, "score": 0.0}))
