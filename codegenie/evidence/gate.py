"""The promotion gate: from a verified chain to a verdict. It advises, and changes no tier."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from os.path import normpath
from pathlib import Path

from codegenie.core.errors import ChainTamperDetected, IncompleteReportForPromotion
from codegenie.core.files import replacing
from codegenie.core.record import BenchRunReport
from codegenie.core.verdict import PromotionVerdict
from codegenie.evidence import conditions, links
from codegenie.evidence.chain import Chain
from codegenie.evidence.commands import Commands
from codegenie.evidence.conditions import Evidence
from codegenie.evidence.executions import pool
from codegenie.evidence.lists import listed, some_cases
from codegenie.evidence.sources import TodaysSources
from codegenie.evidence.staleness import staleness_of
from codegenie.evidence.tiers import DEFAULT_THRESHOLDS, Tiers


def gather(
    chain: Chain,
    record: BenchRunReport,
    current: TodaysSources,
    minimums: Mapping[str, int],
    tiers: Tiers,
    commands: Commands,
) -> Evidence:
    """All that the chain knows of a record's SUT. Later runs count too, or one could pick the lucky one."""
    verified = chain.verify()
    own = next((link for link in verified if link.head == record.chain_head), None)
    if own is None or chain.open(own) != record:
        raise ChainTamperDetected(f"That record is not in the chain in {chain.folder}.", links.REMEDY)
    if not record.complete:
        raise IncompleteReportForPromotion(
            f"Run {record.sequence} is incomplete, so it is no evidence: {record.incomplete_reason}",
            f"Finish it; cases that are done come from the cache: `{commands.rerun(record)}`",
        )
    related = (
        chain.open(link)
        for link in verified
        if (link.task_class, link.sut_digest) == (record.task_class, record.sut_digest)
    )
    cases = [c for c in pool(record, related) if c.result.case_id in current.case_ids]
    return Evidence(record, cases, staleness_of(record, current), minimums, tiers, commands)


def decide(evidence: Evidence, target: str) -> PromotionVerdict:
    """The verdict for one tier. Pure."""
    record, tiers = evidence.record, evidence.tiers
    inadmissible = [why for condition in conditions.ADMISSION if (why := condition(evidence))]
    doubts = [why for condition in conditions.CURRENCY if (why := condition(evidence))]
    shortfalls = {tier: _shortfalls(evidence, tier) for tier in {*evidence.minimums, target}}
    reached = [tier for tier in tiers.thresholds if shortfalls.get(tier) == []]
    unmet = [*inadmissible, *doubts, *shortfalls[target]]
    demotion = [] if inadmissible else _demotion(evidence, target, reached, doubted=bool(doubts))
    return PromotionVerdict(
        task_class=record.task_class,
        current_tier=tiers.current.get(record.task_class),
        target_tier=target,
        evidence_sufficient=not unmet,
        reasons=(*unmet, *demotion),
        lower_bound_95=min(evidence.bounds),
        threshold_at_target=tiers.thresholds.get(target),
        supported_tier=reached[-1] if reached and not (inadmissible or doubts) else None,
        sut=record.sut.name,
        sequence=record.sequence,
        case_count=len(evidence.cases),
        passed_count=evidence.passed_count,
        execution_count=sum(len(case.executions) for case in evidence.cases),
        notes=tuple(_notes(evidence, target)),
    )


def without_evidence(commands: Commands, tiers: Tiers, target: str, sut: str | None) -> PromotionVerdict:
    """The verdict when the chain holds no run to judge."""
    task_class = commands.bench.name
    whose = f"{sut} on {task_class}" if sut else task_class
    return PromotionVerdict(
        task_class=task_class,
        current_tier=tiers.current.get(task_class),
        target_tier=target,
        evidence_sufficient=False,
        reasons=(f"{commands.out} holds no run of {whose}. Make one: `{commands.first_run(sut)}`",),
        lower_bound_95=0,
        threshold_at_target=tiers.thresholds.get(target),
        sut=sut,
    )


def save(verdict: PromotionVerdict, out: Path) -> Path:
    """Write a verdict to a new file under recommendations/, beside the chain's folder."""
    folder = Path(normpath(out / ".." / "recommendations"))
    folder.mkdir(0o700, parents=True, exist_ok=True)
    path = folder / f"{datetime.now(UTC):%Y%m%dT%H%M%S%fZ}-{verdict.task_class}.json"
    with replacing(path) as file:
        file.write(verdict.model_dump_json(indent=2).encode() + b"\n")
    return path


def _shortfalls(evidence: Evidence, tier: str) -> list[str]:
    checked = (conditions.tier_is_known, *conditions.PERFORMANCE)
    return [why for condition in checked if (why := condition(evidence, tier))]


def _demotion(evidence: Evidence, target: str, reached: list[str], *, doubted: bool) -> list[str]:
    held, ladder = evidence.tiers.current.get(evidence.record.task_class), list(evidence.tiers.thresholds)
    if held is None or (held in reached and not doubted):
        return []
    if held in reached:
        return [f"The current tier, {held}, rests on the same evidence: renew it, or consider demotion."]
    lower = [tier for tier in reached if ladder.index(tier) < ladder.index(held)]
    why = "as above." if held == target else " ".join(["", *_shortfalls(evidence, held)]).strip()
    return [
        f"Demotion is advised, {f'to {lower[-1]}' if lower else 'to no tier'}: the current tier, {held},"
        f" no longer holds{', ' if held == target else '. '}{why}"
    ]


def _notes(evidence: Evidence, target: str) -> Iterator[str]:
    record = evidence.record
    failures = {
        case.result.case_id: failed
        for case in evidence.cases
        if case.result.passed and (failed := [e for e in case.executions if not e.score.passed])
    }
    every = [execution for failed in failures.values() for execution in failed]
    if failures:
        runs = [str(number) for number in sorted({execution.sequence for execution in every})]
        yield (
            f"Every execution is a repeat: {some_cases(list(failures))} passed in run {record.sequence},"
            f" but failed in run {listed(runs)}."
        )
    if outdated := {e.sequence: e.in_whole_run for e in every if e.may_be_regraded}:
        # The latest run is the one that is judged, so a whole one must come last.
        order = [*sorted(outdated), *([] if outdated[max(outdated)] else [record.sequence])]
        signed = replace(evidence.commands, signed=True)
        lines = listed([f"`{signed.regrade(record, sequence)}`" for sequence in order], ", then ")
        yield f"Failures under an earlier or failed grading stand until they are regraded: {lines}"
    if removed := len(record.per_case) - len(evidence.cases):
        yield f"The figures leave out the cases that have since been removed from the bench: {removed}."
    if record.upstream:
        yield f"The SUT's model calls went to {record.upstream}."
    if record.isolation_class == "container" and record.engine.unenforced:
        yield f"The engine could not enforce: {', '.join(record.engine.unenforced)}."
    if target in DEFAULT_THRESHOLDS and evidence.tiers.thresholds[target] == DEFAULT_THRESHOLDS[target]:
        yield f"The {target} threshold is codegenie's default, which is uncalibrated."
