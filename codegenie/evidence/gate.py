"""The promotion gate: from verified records, today's sources and the tiers to a judgement.

The gate is pure. It reads no file, writes none and changes no tier. Its remedies are values, which the
command line words when it turns a judgement into the public `PromotionVerdict`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from codegenie.core.record import BenchRunReport, CaseResult, Group, sut_label
from codegenie.core.waiver import Waiver
from codegenie.evidence import conditions, groups, notes
from codegenie.evidence.conditions import Evidence
from codegenie.evidence.pooling import Scope, pool
from codegenie.evidence.remedies import FirstRun, Purpose, Reason, Rerun
from codegenie.evidence.sources import TodaysSources
from codegenie.evidence.staleness import staleness_of
from codegenie.evidence.standing import Standing
from codegenie.evidence.tiers import Tiers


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
    mean_score: float = 0.0
    case_count: int = 0
    passed_count: int = 0
    execution_count: int = 0
    cases: tuple[CaseResult, ...] = ()  # each as all its executions show it
    group: str | None = None  # if only one was judged
    population: str | None = None
    by_group: Mapping[str, Group] = field(default_factory=dict)
    lower_bound_by_group: Mapping[str, float] = field(default_factory=dict)
    dropped_cases: tuple[str, ...] = ()
    earlier_version_count: int = 0
    upstreams: tuple[str, ...] = ()
    waivers: tuple[Waiver, ...] = ()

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
    waivers: Sequence[Waiver] = (),
    group: str | None = None,
) -> Judgement | Refusal:
    """Judge one verified record for the target tier, on all of the bench or on one group of its cases.

    `history` holds every verified run of any version of the SUT, that one included. Later runs count too, or
    one could pick the lucky run. `minimums` gives the passed cases that each of the bench's tiers needs.
    """
    if not record.complete:
        problem = f"Run {record.sequence} is incomplete, so it is no evidence: {record.incomplete_reason}"
        return Refusal(problem, Rerun(record, Purpose.FINISH))
    if group is not None:
        today = today.of_group(group)
    waived_ids = {execution.execution_id for waiver in waivers for execution in waiver.executions}
    pooled = pool(Scope(record, today, group, waived_ids, tiers.require_mergeable), history)
    evidence = Evidence(record, pooled, today, staleness_of(record, today), minimums, tiers, waivers, group)
    return _with_figures(_weigh(evidence, target), evidence)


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
    # A run that cannot speak for the SUT on the whole bench does not speak against it either.
    if not inadmissible and evidence.group is None:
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
        notes=notes.notes_on(evidence, target),
        supported_tier=supported_tier,
        sequence=record.sequence,
    )


def _with_figures(judgement: Judgement, evidence: Evidence) -> Judgement:
    standing = evidence.standing
    return replace(
        judgement,
        lower_bound=standing.bound,
        mean_score=standing.mean,
        case_count=len(standing.cases),
        passed_count=standing.passed_count,
        execution_count=len({execution.id for case in standing.cases for execution in case.executions}),
        cases=tuple(case.as_result() for case in standing.cases if not case.is_dropped),
        group=evidence.group,
        population=notes.population(evidence),
        by_group={name: _as_group(members) for name, members in evidence.by_group.items()},
        lower_bound_by_group={name: members.bound for name, members in evidence.by_group.items()},
        dropped_cases=tuple(case.case_id for case in standing.cases if case.is_dropped),
        earlier_version_count=evidence.pool.earlier_version_count,
        upstreams=notes.upstreams(evidence),
        waivers=tuple(evidence.waivers),
    )


def _as_group(members: Standing) -> Group:
    group = groups.group_of([case.as_result() for case in members.cases])
    return group.model_copy(update={"mean_score": members.mean})


def _reasons(outcomes: Iterable[Reason | None]) -> tuple[Reason, ...]:
    return tuple(outcome for outcome in outcomes if outcome is not None)


def _shortfalls(evidence: Evidence, tier: str) -> tuple[Reason, ...]:
    return _reasons(condition(evidence, tier) for condition in conditions.FOR_A_TIER)


def _performs_well_enough(evidence: Evidence, tier: str) -> bool:
    # The reason for a low bound is costly to work out, and nobody would read this one.
    if not conditions.reaches(evidence.standing.bound, evidence.threshold(tier)):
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
