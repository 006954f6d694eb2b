"""The promotion gate: from verified records, today's sources and the tiers to a judgement.

The gate is pure. It reads no file, writes none and changes no tier. Its remedies are values, which the
command line words when it turns a judgement into the public `PromotionVerdict`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from codegenie.core.record import BenchRunReport, CaseResult, sut_label
from codegenie.evidence import conditions
from codegenie.evidence.conditions import Evidence
from codegenie.evidence.executions import GradedExecution, pool
from codegenie.evidence.lists import listed, some_cases
from codegenie.evidence.remedies import FirstRun, Purpose, Reason, RegradeInOrder, Rerun
from codegenie.evidence.sources import TodaysSources
from codegenie.evidence.staleness import staleness_of
from codegenie.evidence.tiers import DEFAULT_THRESHOLDS, Tiers


@dataclass(frozen=True)
class Judgement:
    """What the gate concludes for one tier. Its figures cover every execution in the chain."""

    task_class: str
    sut: str | None
    current_tier: str | None
    target_tier: str
    threshold: float | None
    unmet: tuple[Reason, ...]
    demotion: Reason | None = None  # given when the evidence no longer upholds the current tier
    notes: tuple[Reason, ...] = ()  # worth knowing, but no condition
    sut_version: str | None = None
    model: str | None = None
    supported_tier: str | None = None  # the highest tier that this evidence carries
    sequence: int | None = None  # of the judged record
    lower_bound: float = 0.0
    case_count: int = 0
    passed_count: int = 0
    execution_count: int = 0
    cases: tuple[CaseResult, ...] = ()  # each as all its executions show it

    @property
    def sufficient(self) -> bool:
        """Whether the evidence carries the target tier."""
        return not self.unmet


@dataclass(frozen=True)
class Refusal:
    """The gate's answer to an incomplete run, which it does not judge at all."""

    problem: str
    remedy: Rerun


def judge(
    record: BenchRunReport,
    history: Iterable[BenchRunReport],
    today: TodaysSources,
    minimums: Mapping[str, int],
    tiers: Tiers,
    target: str,
) -> Judgement | Refusal:
    """Judge one verified record for the target tier.

    `history` holds every verified record of the same SUT, that one included. Later runs count too, or one
    could pick the lucky run. `minimums` gives the passed cases that each of the bench's tiers needs.
    """
    if not record.complete:
        problem = f"Run {record.sequence} is incomplete, so it is no evidence: {record.incomplete_reason}"
        return Refusal(problem, Rerun(record, Purpose.FINISH))
    cases = [case for case in pool(record, history) if case.result.case_id in today.case_ids]
    evidence = Evidence(record, cases, staleness_of(record, today), minimums, tiers)
    return _weigh(evidence, target)


def judge_without_a_run(
    task_class: str, sut: str | None, tiers: Tiers, target: str, model: str | None = None
) -> Judgement:
    """The judgement when the chain holds no run of the SUT, or with no `sut`, none of the bench."""
    subject = task_class
    if sut:
        subject = f"{sut_label(sut, None, model)} on {task_class}"
    elif model:
        subject = f"{task_class} with {model}"
    return Judgement(
        task_class=task_class,
        sut=sut,
        model=model,
        current_tier=tiers.current.get(task_class),
        target_tier=target,
        threshold=tiers.thresholds.get(target),
        unmet=(Reason(f"The chain holds no run of {subject}.", FirstRun(sut, model)),),
    )


def _weigh(evidence: Evidence, target: str) -> Judgement:
    record = evidence.record
    inadmissible = _reasons(condition(evidence) for condition in conditions.ADMISSION)
    doubts = _reasons(condition(evidence) for condition in conditions.CURRENCY)
    reached = [tier for tier in evidence.tiers.thresholds if _performs_well_enough(evidence, tier)]

    supported_tier = None
    if reached and not inadmissible and not doubts:
        supported_tier = reached[-1]
    demotion = None
    if not inadmissible:  # A run that cannot speak for the SUT does not speak against it either.
        demotion = _demotion(evidence, target, reached, doubted=bool(doubts))
    return Judgement(
        task_class=record.task_class,
        sut=record.sut.name,
        sut_version=record.sut.version,
        model=record.sut.model,
        current_tier=evidence.tiers.current.get(record.task_class),
        target_tier=target,
        threshold=evidence.tiers.thresholds.get(target),
        unmet=inadmissible + doubts + _shortfalls(evidence, target),
        demotion=demotion,
        notes=tuple(_notes_on_failures_elsewhere(evidence) + _notes_on_circumstances(evidence, target)),
        supported_tier=supported_tier,
        sequence=record.sequence,
        lower_bound=evidence.bounds.smaller,
        case_count=len(evidence.cases),
        passed_count=evidence.passed_count,
        execution_count=sum(len(case.executions) for case in evidence.cases),
        cases=tuple(case.as_result() for case in evidence.cases),
    )


def _reasons(outcomes: Iterable[Reason | None]) -> tuple[Reason, ...]:
    return tuple(outcome for outcome in outcomes if outcome is not None)


def _shortfalls(evidence: Evidence, tier: str) -> tuple[Reason, ...]:
    return _reasons(condition(evidence, tier) for condition in conditions.FOR_A_TIER)


def _performs_well_enough(evidence: Evidence, tier: str) -> bool:
    # The reason for a low bound is costly to work out, and nobody would read this one.
    if not conditions.reaches(evidence.bounds.smaller, evidence.threshold(tier)):
        return False
    return not _shortfalls(evidence, tier)


def _demotion(evidence: Evidence, target: str, reached: Sequence[str], *, doubted: bool) -> Reason | None:
    """Advice on the tier that the task class holds, if this evidence does not uphold it."""
    held = evidence.tiers.current.get(evidence.record.task_class)
    if held is None:
        return None
    if held in reached:
        if not doubted:
            return None
        return Reason(
            f"The current tier, {held}, rests on the same evidence: renew it, or consider demotion."
        )

    ladder = list(evidence.tiers.thresholds)
    fallback = "no tier"
    for tier in ladder[: ladder.index(held)]:
        if tier in reached:
            fallback = tier
    advice = f"Demotion is advised, to {fallback}: the current tier, {held}, no longer holds"
    if held == target:
        return Reason(f"{advice}, as above.")
    return Reason(f"{advice}.", because=_shortfalls(evidence, held))


def _notes_on_failures_elsewhere(evidence: Evidence) -> list[Reason]:
    """Explain why cases that passed in the judged run do not count as passed."""
    record = evidence.record
    case_ids = []
    failures: list[GradedExecution] = []
    for case in evidence.cases:
        failed = [execution for execution in case.executions if not execution.score.passed]
        if case.result.passed and failed:
            case_ids.append(case.result.case_id)
            failures += failed
    if not failures:
        return []

    sequences = sorted({failure.sequence for failure in failures})
    runs = listed([str(sequence) for sequence in sequences])
    statement = (
        f"Every execution is a repeat: {some_cases(case_ids)} passed in run {record.sequence},"
        f" but failed in run {runs}."
    )
    notes = [Reason(statement)]
    regradable = [failure for failure in failures if failure.may_be_regraded]
    if regradable:
        statement = "Failures under an earlier or failed grading stand until they are regraded."
        notes.append(Reason(statement, _regrades_for(regradable, record)))
    return notes


def _regrades_for(failures: Sequence[GradedExecution], judged: BenchRunReport) -> RegradeInOrder:
    sequences = sorted({failure.sequence for failure in failures})
    latest = max(failures, key=lambda failure: failure.sequence)
    if not latest.in_whole_run:  # The latest run is the one that is judged, so a whole one must come last.
        sequences.append(judged.sequence or 0)
    return RegradeInOrder(tuple(sequences), like=judged)


def _notes_on_circumstances(evidence: Evidence, target: str) -> list[Reason]:
    record = evidence.record
    notes = []
    removed = len(record.per_case) - len(evidence.cases)
    if removed:
        notes.append(
            f"The figures leave out the cases that have since been removed from the bench: {removed}."
        )
    if record.upstream:
        notes.append(f"The SUT's model calls went to {record.upstream}.")
    if record.isolation_class == "container" and record.engine.unenforced:
        notes.append(f"The engine could not enforce: {', '.join(record.engine.unenforced)}.")
    if target in DEFAULT_THRESHOLDS and evidence.tiers.thresholds[target] == DEFAULT_THRESHOLDS[target]:
        notes.append(f"The {target} threshold is codegenie's default, which is uncalibrated.")
    return [Reason(note) for note in notes]
