"""Turning the gate's judgement into the public `PromotionVerdict`, and keeping that in a file."""

import os
from datetime import UTC, datetime
from pathlib import Path

from codegenie.benches.bench import read_bench, require
from codegenie.cli.command_lines import Commands
from codegenie.cli.remedies import word_reason, word_remedy
from codegenie.core.errors import IncompleteReportForPromotion
from codegenie.core.files import replacing
from codegenie.core.record import BenchRunReport
from codegenie.core.score import weakest
from codegenie.core.verdict import PromotionVerdict
from codegenie.evidence import groups
from codegenie.evidence.chain import Chain
from codegenie.evidence.gate import Judgement, Refusal
from codegenie.evidence.history import History
from codegenie.evidence.tiers import Tiers
from codegenie.runner.verdicts import judge_latest, judge_record


def verdict_for(
    chain: Chain, record: BenchRunReport, bench_folder: Path, tiers: Tiers, target: str | None = None
) -> PromotionVerdict:
    """The verdict on one record of a chain. Raises IncompleteReportForPromotion for an incomplete run."""
    bench = read_bench(bench_folder)
    history = History(chain, record.task_class)
    judgement = judge_record(history, record, bench, tiers, target)
    return _worded(judgement, history, Commands(bench, chain.folder, chain.pruned_before))


def latest_verdict(
    chain: Chain,
    bench_folder: Path,
    tiers: Tiers,
    target: str | None,
    sut_name: str | None,
    model: str | None = None,
    group: str | None = None,
) -> PromotionVerdict:
    """The verdict on a SUT's latest run, or with no `sut_name`, on the bench's latest run."""
    bench = read_bench(bench_folder)
    history = History(chain, require(bench.task_class).name)
    judgement = judge_latest(history, bench, tiers, target, sut_name, model, group)
    return _worded(judgement, history, Commands(bench, chain.folder, chain.pruned_before))


def save_verdict(verdict: PromotionVerdict, out: Path) -> Path:
    """Write a verdict to a new file under recommendations/, which lies beside the chain's folder."""
    folder = Path(os.path.normpath(out / ".." / "recommendations"))
    folder.mkdir(0o700, parents=True, exist_ok=True)
    path = folder / f"{datetime.now(UTC):%Y%m%dT%H%M%S%fZ}-{verdict.task_class}.json"
    with replacing(path) as file:
        file.write(verdict.model_dump_json(indent=2).encode() + b"\n")
    return path


def _worded(judgement: Judgement | Refusal, history: History, commands: Commands) -> PromotionVerdict:
    if isinstance(judgement, Refusal):
        raise IncompleteReportForPromotion(judgement.problem, word_remedy(judgement.remedy, commands))
    reasons = list(judgement.unmet)
    if judgement.demotion is not None:
        reasons.append(judgement.demotion)
    chain_head = None
    if judgement.sequence is not None:
        chain_head = history.chain_head
    cases = judgement.cases
    return PromotionVerdict(
        **dict(groups.merge_counts(cases)),
        task_class=judgement.task_class,
        current_tier=judgement.current_tier,
        target_tier=judgement.target_tier,
        evidence_sufficient=judgement.sufficient,
        reasons=tuple(word_reason(reason, commands) for reason in reasons),
        lower_bound_95=judgement.lower_bound,
        threshold_at_target=judgement.threshold,
        supported_tier=judgement.supported_tier,
        sut=judgement.sut,
        sut_version=judgement.sut_version,
        model=judgement.model,
        sequence=judgement.sequence,
        chain_head=chain_head,
        case_count=judgement.case_count,
        passed_count=judgement.passed_count,
        execution_count=judgement.execution_count,
        notes=tuple(word_reason(note, commands) for note in judgement.notes),
        concern_counts={code: len(case_ids) for code, case_ids in groups.by_concern(cases).items()},
        assurance=weakest(case.assurance for case in cases),
        by_group=dict(judgement.by_group),
        lower_bound_by_group=dict(judgement.lower_bound_by_group),
        group=judgement.group,
        population=judgement.population,
        mean_score=judgement.mean_score,
        waivers=judgement.waivers,
        dropped_cases=judgement.dropped_cases,
        earlier_version_count=judgement.earlier_version_count,
        upstreams=judgement.upstreams,
    )
