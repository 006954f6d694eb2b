"""The gate, given today's files: which record is judged, and with what."""

from dataclasses import replace
from pathlib import Path

from codegenie.benches.bench import read_bench
from codegenie.benches.declarations import read_registration
from codegenie.benches.suts import find_sut
from codegenie.core.errors import SutNotFound
from codegenie.core.record import BenchRunReport, SutRef
from codegenie.core.verdict import PromotionVerdict
from codegenie.evidence import gate
from codegenie.evidence.chain import Chain
from codegenie.evidence.commands import Commands, is_signed
from codegenie.evidence.tiers import Tiers
from codegenie.runner.sources import sut_sources
from codegenie.runner.todays_sources import read_todays_sources


def verdict_for(
    chain: Chain,
    record: BenchRunReport,
    bench: Path,
    tiers: Tiers,
    target: str | None = None,
    sut: SutRef | None = None,
) -> PromotionVerdict:
    """The verdict on one record of a chain, as things stand today. Writes nothing, and starts no container.

    `bench` is the bench's folder. `target` is by default the next tier up. `sut` says where the SUT is
    now, if not where the record says. Raises IncompleteReportForPromotion for an incomplete run.
    """
    minimums = read_registration(bench).min_cases_for_promotion
    reading = read_bench(bench)
    today = read_todays_sources(record, reading, sut or record.sut)
    evidence = gate.gather(
        chain, record, today, minimums, tiers, Commands(bench, chain.folder, is_signed(reading))
    )
    evidence = replace(evidence, record=record.model_copy(update={"sut": sut or record.sut}))
    verdict = gate.decide(evidence, target or tiers.next_for(record.task_class, minimums))
    return verdict.model_copy(update={"chain_head": chain.verify()[-1].head})


def latest_verdict(
    chain: Chain, bench: Path, tiers: Tiers, target: str | None, sut: str | None
) -> PromotionVerdict:
    """The verdict on a SUT's latest run; with no `sut`, on the latest run of the bench."""
    task_class, ref = read_registration(bench), None
    runs = [link for link in chain.verify() if link.task_class == task_class.name]
    if sut is not None:
        try:
            found = find_sut(read_bench(bench), sut)
        except SutNotFound:  # a name from `codegenie runs` will do as well
            if not (runs := [link for link in runs if link.sut_name == sut]):
                raise
        else:  # by content first: a folder's name says nothing of what is in it
            ref, digest = found.ref, sut_sources(found).digest
            same = [link for link in runs if link.sut_digest == digest]
            runs = same or [link for link in runs if link.sut_name == found.ref.name]
    if runs:
        return verdict_for(chain, chain.open(runs[-1]), bench, tiers, target, ref)
    target = target or tiers.next_for(task_class.name, task_class.min_cases_for_promotion)
    return gate.without_evidence(Commands(bench, chain.folder), tiers, target, sut)
