"""Gathering what the gate needs from the chain and from today's files, and asking it.

Nothing here writes a file or starts a container.
"""

from codegenie.benches.bench import BenchReading, require
from codegenie.benches.suts import find_sut
from codegenie.core.errors import SutNotFound
from codegenie.core.record import BenchRunReport, SutRef
from codegenie.evidence import gate
from codegenie.evidence.gate import Judgement, Refusal
from codegenie.evidence.history import History
from codegenie.evidence.tiers import Tiers
from codegenie.runner.sources import sut_sources
from codegenie.runner.todays_sources import read_todays_sources


def judge_record(
    history: History,
    record: BenchRunReport,
    bench: BenchReading,
    tiers: Tiers,
    target: str | None,
    sut: SutRef | None = None,
) -> Judgement | Refusal:
    """Judge one record of a chain, as things stand today.

    `target` is by default the next tier up. `sut` says where the SUT is today, if not where the record says.
    """
    minimums = require(bench.task_class).min_cases_for_promotion
    history.require_chained(record)
    history.require_nothing_waiting(record)
    if sut is not None:
        record = record.model_copy(update={"sut": sut})
    today = read_todays_sources(record, bench)
    target = target or tiers.next_for(record.task_class, minimums)
    return gate.judge(record, history.of_same_sut(record), today, minimums, tiers, target)


def judge_latest(
    history: History, bench: BenchReading, tiers: Tiers, target: str | None, sut_name: str | None
) -> Judgement | Refusal:
    """Judge the latest run of the SUT that `sut_name` means. With no name, judge the bench's latest run."""
    task_class = require(bench.task_class)
    if sut_name is None:
        record, sut = history.latest(), None
    else:
        record, sut = _latest_of(sut_name, history, bench)
    if record is not None:
        return judge_record(history, record, bench, tiers, target, sut)
    target = target or tiers.next_for(task_class.name, task_class.min_cases_for_promotion)
    return gate.judge_without_a_run(task_class.name, sut_name, tiers, target)


def _latest_of(
    sut_name: str, history: History, bench: BenchReading
) -> tuple[BenchRunReport | None, SutRef | None]:
    """A SUT's latest run if it has one, and where that SUT is today if it can be found."""
    try:
        sut = find_sut(bench, sut_name)
    except SutNotFound:
        record = history.latest(sut_name=sut_name)  # A name from the list of runs will do as well.
        if record is None:
            raise
        return record, None
    # The content comes first, because a folder's name says nothing of what is in it.
    record = history.latest(sut_digest=sut_sources(sut).digest)
    if record is None:
        record = history.latest(sut_name=sut.ref.name)
    return record, sut.ref
