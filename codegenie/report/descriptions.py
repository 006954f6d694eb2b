"""The sentences and table cells that describe a run, so that every format says the same.

They quote what a SUT, a rubric or a bench wrote. Each format must therefore escape them.
"""

import math
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from codegenie.core.merge import ConcernCode, MergeCounts
from codegenie.core.record import BenchRunReport, CaseResult, Group, Qualities
from codegenie.core.score import Assurance
from codegenie.evidence import groups, repeats
from codegenie.evidence.bounds import MIN_CASES_FOR_BOOTSTRAP
from codegenie.report.text import counted

PRUNED = "The answers, diffs and logs of this run were pruned."
ASSURANCE_MEANINGS: dict[Assurance, str] = {
    "open": "the checks run with no guard against the answer",
    "guarded": "the tests share a process with the answer, under the guard",
    "sealed": "passing needs a test that the answer cannot reach",
}
_MAX_FLAKY_CASES_NAMED = 10
_RESULTS_WORST_FIRST = ("error", "fail", "flaky", "pass")
_DEFAULT_OUT = Path(".codegenie/eval/runs")
# 0.29 * 100 is 28.999999999999996, which must not be rounded down to 28.
_FLOAT_ERROR = 1e-9


def summary(record: BenchRunReport, *, beside_a_verdict: bool = False) -> Iterator[str]:
    """Yield the run's figures as sentences, and then every remark that qualifies them.

    Beside a verdict, which has the result and the bound, they are marked as this run's.
    """
    if beside_a_verdict:
        yield f"This run passed {_passes(record)}, with a mean score of {record.mean_score:.2f}."
    else:
        yield _score_sentence(record)
        yield _bound_sentence(record)
    if record.merge_judged_count:
        yield merge_sentence(record)
    concerns = groups.by_concern(record.per_case)
    if concerns:
        yield concerns_sentence({code: len(case_ids) for code, case_ids in concerns.items()})
    yield from remarks(record)


def merge_sentence(counts: MergeCounts) -> str:
    """Say how many of the cases that were judged are mergeable."""
    judged = counted(counts.merge_judged_count, "judged case")
    return (
        f"Mergeable: {counts.mergeable_count:,} of {judged}."
        f" Both passed and mergeable: {counts.passed_and_mergeable_count:,}."
    )


def concerns_sentence(case_counts: Mapping[ConcernCode, int]) -> str:
    """Say how many cases have each concern."""
    parts = [f"{code} in {counted(count, 'case')}" for code, count in case_counts.items()]
    return f"Concerns: {', '.join(parts)}."


def _score_sentence(record: BenchRunReport) -> str:
    passed = f"{record.passed_count} of {counted(len(record.per_case), 'case')} passed"
    if is_subset(record):
        passed += f" (the bench has {record.bench_case_count})"
    return f"{passed}. Mean score {record.mean_score:.2f}."


def _passes(record: BenchRunReport) -> str:
    return f"{record.passed_count:,} of its {counted(len(record.per_case), 'case')}"


def _bound_sentence(record: BenchRunReport) -> str:
    bound = floored(smaller_bound(record))
    sentence = f"On tasks like these, the true mean score is at least {bound}, with 95% confidence."
    if len(record.per_case) < MIN_CASES_FOR_BOOTSTRAP:
        sentence += f" A higher bound takes {MIN_CASES_FOR_BOOTSTRAP} cases."
    return sentence


def remarks(record: BenchRunReport) -> Iterator[str]:
    """Yield what a reader must know about the run besides its mean and its bounds."""
    if record.repeats > 1:
        yield _reliability_sentence(record)
        yield _flaky_sentence(record)
    if record.block_severity_failure_modes:
        yield f"Blocking failures: {', '.join(record.block_severity_failure_modes)}."
    if record.assurance:
        yield _assurance_sentence(record)
    lenient_count = sum(bool(case.patch_leniency) for case in record.per_case)
    if lenient_count:
        yield f"{counted(lenient_count, 'patch', 'patches')} applied only with leniency."

    cached_count = sum(case.cached for case in record.per_case)
    if cached_count:
        yield f"{counted(cached_count, 'case')} came from the cache."
    if record.regraded_from:
        yield f"This is a regrade of the answers in record {record.regraded_from[:8]}."
    if record.gateway_mode:
        yield f"Model calls ({record.gateway_mode}) cost ${record.total_cost_usd:.4f}."
    if record.allowed_parameters:
        yield f"The gateway also allowed: {', '.join(record.allowed_parameters)}."

    if record.isolation_class != "container":
        yield "This run was not isolated: it used --isolation subprocess."
    elif record.engine.unenforced:
        yield f"The engine could not enforce: {', '.join(record.engine.unenforced)}."

    error_count = sum(repeats.result_of(case) == "error" for case in record.per_case)
    if error_count:
        errored = counted(error_count, "case")
        yield f"{errored} ended in an error, which counts as 0 but is no failure of the SUT."
    if not record.complete:
        yield f"The run is incomplete: {record.incomplete_reason}"


def _assurance_sentence(record: BenchRunReport) -> str:
    parts = []
    for level, meaning in ASSURANCE_MEANINGS.items():
        count = sum(case.assurance == level for case in record.per_case)
        if count:
            parts.append(f"{level} in {counted(count, 'case')} ({meaning})")
    return f"Assurance: {'; '.join(parts)}."


def _reliability_sentence(record: BenchRunReport) -> str:
    k = record.repeats
    one_try = repeats.reliability(record.per_case, 1)
    k_tries = repeats.reliability(record.per_case, k)
    return (
        f"Over {k} repeats: pass@1 {one_try.pass_at_k:.2f},"
        f" pass@{k} {k_tries.pass_at_k:.2f} (some repeat passed),"
        f" pass^{k} {k_tries.pass_hat_k:.2f} (all passed)."
    )


def _flaky_sentence(record: BenchRunReport) -> str:
    case_ids = repeats.flaky_cases(record.per_case)
    if not case_ids:
        return "No case was flaky."
    named = ", ".join(case_ids[:_MAX_FLAKY_CASES_NAMED])
    unnamed_count = len(case_ids) - _MAX_FLAKY_CASES_NAMED
    if unnamed_count > 0:
        return f"Flaky: {named} and {unnamed_count:,} more."
    return f"Flaky: {named}."


def is_subset(record: BenchRunReport) -> bool:
    """Return whether the run left out some of the bench's cases."""
    return len(record.per_case) < record.bench_case_count


def caveats(record: BenchRunReport) -> list[str]:
    """Return one word for each reason why the run cannot be read at face value."""
    found = []
    if not record.complete:
        found.append("incomplete")
    if is_subset(record):
        found.append("subset")
    if record.regraded_from is not None:
        found.append("regrade")
    if record.gateway_mode == "replay":
        found.append("replay")
    if record.isolation_class == "subprocess":
        found.append("subprocess")
    return found


def smaller_bound(record: BenchRunReport) -> float:
    """Return the smaller of the run's two lower bounds, which is the one that the gate uses."""
    return min(record.lower_bound_95, record.safe_lower_bound_95)


def floored(lower_bound: float) -> str:
    """Format a bound with two decimals, rounded down: 0.696 must not look as if it reached 0.70."""
    hundredths = math.floor(lower_bound * 100 + _FLOAT_ERROR)
    return f"{hundredths / 100:.2f}"


def case_result(case: CaseResult) -> str:
    """Return `pass`, `fail` or `error`, or `flaky 2/3` for a case that passed two repeats of three."""
    result = repeats.result_of(case)
    if result == "flaky":
        return f"flaky {repeats.passes(case)}/{len(case.attempts)}"
    return result


def case_reason(case: CaseResult) -> str:
    """Return why the case did not pass. A case with no reason is described by its failure codes."""
    if case.reason:
        return case.reason
    distinct_codes = dict.fromkeys(mode.code for mode in case.failure_modes)
    return ", ".join(distinct_codes)


def mergeable_word(answer: Qualities) -> str:
    """Return `yes` or `no`, or a dash for an answer that was not judged."""
    return {True: "yes", False: "no", None: "-"}[answer.mergeable]


def concern_codes(answer: Qualities) -> str:
    """List the codes of an answer's concerns, each once."""
    return ", ".join(dict.fromkeys(concern.code for concern in answer.concerns))


def case_remark(case: CaseResult) -> str:
    """Return why the case did not pass, and why it is not mergeable, as far as either is so."""
    parts = [case_reason(case), concern_codes(case)]
    return "; ".join(part for part in parts if part)


def quality_lines(answer: Qualities) -> Iterator[str]:
    """Yield a line for each thing that is known of an answer besides its score and its concerns."""
    if answer.mergeable is not None:
        yield f"Mergeable: {mergeable_word(answer)}"
    if answer.assurance:
        yield f"Assurance: {answer.assurance} ({ASSURANCE_MEANINGS[answer.assurance]})"
    for leniency in answer.patch_leniency:
        yield f"The patch took leniency: {leniency}"


def spending(input_tokens: int, output_tokens: int, cost_usd: float) -> str:
    """Describe the tokens and the money that model calls took. The text is empty if they took none."""
    if not (input_tokens or output_tokens or cost_usd):
        return ""
    return f"{input_tokens:,} tokens in, {output_tokens:,} out, ${cost_usd:.4f}"


def spending_cells(case: CaseResult) -> list[str]:
    """Return the case's cells for the columns `tokens` and `cost`."""
    tokens = case.input_tokens + case.output_tokens
    return [f"{tokens:,}", f"${case.cost_usd:.4f}"]


def group_passes(group: Group) -> str:
    """Say how many of a group's cases passed, as in `3 of 5` or `3 of 5 (1 error)`."""
    text = f"{group.passed_count:,} of {group.case_count:,}"
    if group.errored_count:
        text += f" ({counted(group.errored_count, 'error')})"
    return text


def group_merges(group: MergeCounts) -> str:
    """Say how many of a group's judged cases are mergeable, as in `3 of 5`, or give a dash."""
    if not group.merge_judged_count:
        return "-"
    return f"{group.mergeable_count:,} of {group.merge_judged_count:,}"


def group_headings(record: BenchRunReport) -> list[str]:
    """Return the headings of the figures that `group_cells` gives."""
    if record.merge_judged_count:
        return ["passed", "mergeable", "mean"]
    return ["passed", "mean"]


def group_cells(record: BenchRunReport, group: Group) -> list[str]:
    """Return a group's figures, for a row of a table."""
    cells = {
        "passed": group_passes(group),
        "mergeable": group_merges(group),
        "mean": f"{group.mean_score:.2f}",
    }
    return [cells[heading] for heading in group_headings(record)]


def worst_first(record: BenchRunReport) -> list[CaseResult]:
    """Return the run's cases, errors first and passes last. A report that is short of room drops the last."""
    return sorted(record.per_case, key=_rank)


def _rank(case: CaseResult) -> tuple[int, bool]:
    return _RESULTS_WORST_FIRST.index(repeats.result_of(case)), not case.concerns


def show_command(record: BenchRunReport, case_id: str, out: Path) -> str:
    """Return the command that shows one case of the run."""
    command = ["codegenie", "show", str(record.sequence), case_id]
    if out != _DEFAULT_OUT:
        command += ["--out", str(out)]
    return shlex.join(command)
