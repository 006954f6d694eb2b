"""Gathering what the gate needs from the chain and from today's files, and asking it.

Nothing here writes a file or starts a container.
"""

from codegenie.benches.bench import BenchReading, require
from codegenie.benches.cases import Case
from codegenie.benches.suts import ModelMissing, find_sut, name_of_sut
from codegenie.benches.validation import did_you_mean
from codegenie.core.errors import CodegenieError, SutNotFound
from codegenie.core.record import BenchRunReport, SutRef
from codegenie.evidence import gate
from codegenie.evidence.gate import Judgement, Refusal
from codegenie.evidence.history import History
from codegenie.evidence.lists import listed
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
    group: str | None = None,
) -> Judgement | Refusal:
    """Judge one record of a chain, as things stand today.

    `target` is by default the next tier up. `sut` says where the SUT is today, if not where the record says.
    """
    minimums = require(bench.task_class).min_cases_for_promotion
    history.require_chained(record)
    history.require_nothing_waiting(record)
    if sut is not None:
        as_it_ran = sut.model_copy(update={"version": record.sut.version})
        record = record.model_copy(update={"sut": as_it_ran})
    today = read_todays_sources(record, bench)
    target = target or tiers.next_for(record.task_class, minimums)
    runs = history.of_any_version(record)
    return gate.judge(record, runs, today, minimums, tiers, target, history.waivers_for(record), group)


def judge_latest(
    history: History,
    bench: BenchReading,
    tiers: Tiers,
    target: str | None,
    sut_name: str | None,
    model: str | None = None,
    group: str | None = None,
) -> Judgement | Refusal:
    """Judge the latest run of the SUT that `sut_name` and `model` mean. With neither, the bench's latest."""
    task_class = require(bench.task_class)
    if group is not None:
        _require_group(bench, group)
    sut = None
    if sut_name is not None:
        if model is None:
            model = _model_meant(name_of_sut(bench.folder, sut_name), history)
        record, sut = _latest_of(sut_name, model, history, bench)
    elif model is not None:
        record = history.latest_with(model, None)
    else:
        record = history.latest()
    if record is not None:
        if group is not None:
            record = history.latest_in_group(record, group)
        return judge_record(history, record, bench, tiers, target, sut, group)
    target = target or tiers.next_for(task_class.name, task_class.min_cases_for_promotion)
    return gate.judge_without_a_run(task_class.name, sut_name, tiers, target, model)


def _require_group(bench: BenchReading, group: str) -> None:
    cases = [case for case in require(bench.completed_cases).values() if isinstance(case, Case)]
    known = sorted({case.spec.group for case in cases if case.spec.group})
    if group in known:
        return
    remedy = "Set group in each case.toml, or leave --group out."
    if known:
        remedy = f"Choose one of {listed(known, most=20)}."
    raise CodegenieError(f"{bench.folder} has no group {group!r}{did_you_mean(group, known)}.", remedy)


def _model_meant(sut_name: str, history: History) -> str | None:
    """The model of a SUT that is asked for without one: none if it ever ran so, or else its only one."""
    used = history.models_of(sut_name)
    if not used or None in used:
        return None
    models = sorted(model for model in used if model)
    if len(models) > 1:
        raise CodegenieError(
            f"{sut_name} ran with several models, and each has evidence of its own: {listed(models)}.",
            "Choose one with --model NAME.",
        )
    return models[0]


def _latest_of(
    sut_name: str, model: str | None, history: History, bench: BenchReading
) -> tuple[BenchRunReport | None, SutRef | None]:
    """A SUT's latest run if it has one, and where that SUT is today if it can be found."""
    try:
        sut = find_sut(bench, sut_name, model)
    except (SutNotFound, ModelMissing):
        record = history.latest_with(model, sut_name)  # A name from the list of runs will do as well.
        if record is None:
            raise
        return record, None
    # The content comes first, because a folder's name says nothing of what is in it.
    record = history.latest(sut_digest=sut_sources(sut).digest)
    if record is None:
        record = history.latest_with(model, sut.ref.name)
    return record, sut.ref
