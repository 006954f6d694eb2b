"""Wording the gate's remedies, with commands that can be pasted into a shell."""

import math
from collections.abc import Sequence
from typing import assert_never

from codegenie.cli.command_lines import Commands, options_of
from codegenie.cli.gateway import LiveCalls
from codegenie.core.record import BenchRunReport
from codegenie.evidence import remedies
from codegenie.evidence.lists import listed
from codegenie.evidence.remedies import Purpose, Reason, Remedy
from codegenie.evidence.repeats import finished

_RERUN_ADVICE = {
    Purpose.REFRESH: "Rerun the SUT",
    Purpose.FINISH: "Finish the run",
    Purpose.COVER_EVERY_CASE: "Run every case",
    Purpose.EXECUTE_LIVE: "Run the SUT live",
    Purpose.ISOLATE: "Run it with that isolation",
}
_ROOM_ABOVE_THE_ESTIMATE = 1.5


def word_reason(reason: Reason, commands: Commands) -> str:
    """A reason as one text: its statement, its remedy, and the reasons behind it."""
    sentences = [reason.statement]
    if reason.remedy is not None:
        sentences.append(word_remedy(reason.remedy, commands))
    sentences += [word_reason(cause, commands) for cause in reason.because]
    return " ".join(sentences)


def word_remedy(remedy: Remedy, commands: Commands) -> str:
    """A remedy as a sentence that tells the user what to do."""
    match remedy:
        case remedies.FirstRun(sut, model) if commands.calls_a_model(sut, model):
            return f"Make one in {commands.out}, adding your --upstream: `{commands.first_run(sut, model)}`"
        case remedies.FirstRun(sut, model):
            return f"Make one in {commands.out}: `{commands.first_run(sut, model)}`"
        case remedies.Rerun():
            return _word_rerun(remedy, commands)
        case remedies.TryAgain(record, case_ids):
            return _word_another_try(record, case_ids, commands)
        case remedies.Waive(run, case_id):
            return (
                f"If case {case_id} in run {run} was not the SUT's fault, a person can waive it:"
                " see `codegenie waive --help`."
            )
        case remedies.JudgeMergeable(record):
            return f"Set judge_mergeable = true in bench.toml, then run `{commands.regrade(record)}`"
        case remedies.RaiseAssurance():
            return "Set sealed = true on the checks that decide those cases, as docs/sealed.md says."
        case remedies.Regrade(record) if (record.sequence or 0) < commands.pruned_before:
            return f"Its answers were pruned, so rerun the SUT on every case: `{commands.rerun(record)}`"
        case remedies.Regrade(record):
            return f"Regrade the stored answers, which does not run the SUT: `{commands.regrade(record)}`"
        case remedies.RegradeInOrder(sequences, _) if min(sequences) < commands.pruned_before:
            return f"The answers of run {min(sequences)} were pruned, so its failures stand."
        case remedies.RegradeInOrder(sequences, like):
            lines = [f"`{commands.regrade_other(sequence, like)}`" for sequence in sequences]
            return f"Run {listed(lines, ', then ')}"
        case remedies.RemoveJudge(record):
            line = commands.regrade(record)
            return f"Remove [gateway] from bench.toml and the judge from the rubric, then run `{line}`"
        case remedies.ChooseRealSut():
            return "Run the SUT itself, or name it with --sut."
        case remedies.RegisterTier():
            return "Add it to min_cases_for_promotion in registration.py."
        case remedies.SetThreshold():
            return "Add one under thresholds in trust-tiers.yaml."
        case remedies.AddHeldOutCases(count):
            return f'Add {count} more with curation_class = "held-out".'
        case remedies.MakeReadable(cause):
            return str(cause)
        case _:
            assert_never(remedy)


def _word_rerun(remedy: remedies.Rerun, commands: Commands) -> str:
    """Give the command, and say truly which cases it pays for."""
    record = remedy.record
    advice = _RERUN_ADVICE[remedy.purpose]
    if remedy.purpose is Purpose.EXECUTE_LIVE:
        record = _as_live(record)
        advice += ", adding your --upstream"
    starts_afresh = remedy.purpose in (Purpose.EXECUTE_LIVE, Purpose.ISOLATE)
    if starts_afresh or options_of(record).no_cache or record.gateway_mode == "record":
        cost = "every case runs again"
        attempt_count = record.bench_case_count * record.repeats
    else:
        cost = "answers that still hold come from the cache"
        attempt_count = record.bench_case_count * record.repeats - _finished_count(record)
    if record.cost_cap_passed:
        cap_usd = _cap_for(record, attempt_count)
        record = _with_options(record, max_cost_usd=cap_usd)
        cost += f", and the cost cap is ${cap_usd:g}"
    return f"{advice}; {cost}: `{commands.rerun(record, isolation=remedy.isolation)}`"


def _word_another_try(record: BenchRunReport, case_ids: Sequence[str], commands: Commands) -> str:
    advice = "Run the SUT again on that alone, then regrade the whole run so that it is the latest"
    if record.gateway_mode == "replay":
        advice += " (add your --upstream)"
    try_again = commands.rerun(_with_options(_as_live(record), no_cache=True), cases=case_ids)
    return f"{advice}: `{try_again} && {commands.regrade_other(record.sequence or 0, like=record)}`"


def _as_live(record: BenchRunReport) -> BenchRunReport:
    live = record.model_copy(update={"gateway_mode": "live"})
    return _with_options(live, cassette_root=None)


def _finished_count(record: BenchRunReport) -> int:
    return sum(finished(attempt) for case in record.per_case for attempt in case.attempts)


def _cap_for(record: BenchRunReport, attempt_count: int) -> float:
    """A cost cap under which so many attempts should end, if they cost what the record's did."""
    paid_for = [
        each for case in record.per_case for each in case.attempts if each.input_tokens and finished(each)
    ]
    usd_each = record.total_cost_usd / max(1, len(paid_for))
    cents = math.ceil(usd_each * attempt_count * _ROOM_ABOVE_THE_ESTIMATE * 100)
    old_cap_usd = options_of(record).max_cost_usd
    if old_cap_usd is None:
        old_cap_usd = LiveCalls.max_cost_usd
    return max(old_cap_usd, cents / 100)


def _with_options(record: BenchRunReport, **changes: object) -> BenchRunReport:
    return record.model_copy(update={"options": options_of(record).model_copy(update=changes)})
