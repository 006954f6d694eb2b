"""A run in words, the same in every format. All of it is untrusted text, which each format must escape."""

import math
import shlex
from collections.abc import Iterator
from pathlib import Path

from codegenie.core.record import BenchRunReport, CaseResult, Group
from codegenie.evidence import repeats
from codegenie.evidence.bounds import MIN_CASES_FOR_BOOTSTRAP
from codegenie.report.text import counted

_MOST_NAMED = 10
_WORST_FIRST = ("error", "fail", "flaky", "pass")


def summary(record: BenchRunReport) -> Iterator[str]:
    """A run's figures as sentences, then all that qualifies them."""
    total = len(record.per_case)
    subset = f" (the bench has {record.bench_case_count})" if total < record.bench_case_count else ""
    passed = f"{record.passed_count} of {counted(total, 'case')} passed{subset}."
    yield f"{passed} Mean score {record.mean_score:.2f}."
    too_few = f", as it needs {MIN_CASES_FOR_BOOTSTRAP} cases" if total < MIN_CASES_FOR_BOOTSTRAP else ""
    bootstrap = floored(record.lower_bound_95) + too_few
    yield (
        f"On tasks like these, the true mean score is at least {floored(bound(record))}, with 95% confidence "
        f"(safe bound {floored(record.safe_lower_bound_95)}, bootstrap bound {bootstrap})."
    )
    yield from remarks(record)


def remarks(record: BenchRunReport) -> Iterator[str]:
    """What a reader must know besides the mean and its bounds."""
    if record.repeats > 1:
        yield from _repeats(record)
    if record.block_severity_failure_modes:
        yield f"Blocking failures: {', '.join(record.block_severity_failure_modes)}."
    if cached := sum(case.cached for case in record.per_case):
        yield f"{counted(cached, 'case')} came from the cache."
    if record.regraded_from:
        yield f"This is a regrade of the answers in record {record.regraded_from[:8]}."
    if record.gateway_mode:
        yield f"Model calls ({record.gateway_mode}) cost ${record.total_cost_usd:.4f}."
    if record.isolation_class != "container":
        yield "This run was not isolated: it used --isolation subprocess."
    elif record.engine.unenforced:
        yield f"The engine could not enforce: {', '.join(record.engine.unenforced)}."
    if errored := sum(repeats.result_of(case) == "error" for case in record.per_case):
        yield f"{counted(errored, 'case')} ended in an error, which counts as 0 but is no failure of the SUT."
    if not record.complete:
        yield f"The run is incomplete: {record.incomplete_reason}"


def bound(record: BenchRunReport) -> float:
    """The smaller of the two bounds, which is the one that the gate uses."""
    return min(record.lower_bound_95, record.safe_lower_bound_95)


def floored(lower_bound: float) -> str:
    """Two decimals, rounded down: 0.696 must not look as if it reached 0.70."""
    return f"{math.floor(lower_bound * 100 + 1e-9) / 100:.2f}"


def caveats(record: BenchRunReport) -> list[str]:
    """Why a run cannot be read at face value, a word each."""
    applies = {
        "incomplete": not record.complete,
        "subset": len(record.per_case) < record.bench_case_count,
        "regrade": record.regraded_from is not None,
        "replay": record.gateway_mode == "replay",
        "subprocess": record.isolation_class == "subprocess",
    }
    return [word for word, holds in applies.items() if holds]


def result(case: CaseResult) -> str:
    """pass, fail or error; or `flaky 2/3`, with the repeats that passed."""
    word = repeats.result_of(case)
    return f"{word} {repeats.passes(case)}/{len(case.attempts)}" if word == "flaky" else word


def why(case: CaseResult) -> str:
    """The reason that it did not pass, or else its warnings."""
    return case.reason or ", ".join(dict.fromkeys(mode.code for mode in case.failure_modes))


def spending(input_tokens: int, output_tokens: int, cost_usd: float) -> str:
    """What model calls took; empty if there were none."""
    spent = f"{input_tokens:,} tokens in, {output_tokens:,} out, ${cost_usd:.4f}"
    return spent if input_tokens or output_tokens or cost_usd else ""


def passed_of(group: Group) -> str:
    """`3 of 5`, or `3 of 5 (1 error)`."""
    errors = f" ({counted(group.errored_count, 'error')})" if group.errored_count else ""
    return f"{group.passed_count:,} of {group.case_count:,}{errors}"


def worst_first(record: BenchRunReport) -> list[CaseResult]:
    """The cases in the order in which they deserve a report's room."""
    return sorted(record.per_case, key=lambda case: _WORST_FIRST.index(repeats.result_of(case)))


def show_command(record: BenchRunReport, case_id: str, out: Path) -> str:
    """The command that shows one case."""
    elsewhere = [] if out == Path(".codegenie/eval/runs") else ["--out", str(out)]
    return shlex.join(["codegenie", "show", str(record.sequence), case_id, *elsewhere])


def _repeats(record: BenchRunReport) -> Iterator[str]:
    k, cases = record.repeats, record.per_case
    once, every = repeats.reliability(cases, 1), repeats.reliability(cases, k)
    yield (
        f"Over {k} repeats: pass@1 {once.pass_at_k:.2f}, pass@{k} {every.pass_at_k:.2f} (some repeat passed),"
        f" pass^{k} {every.pass_hat_k:.2f} (all passed)."
    )
    flaky = repeats.flaky_cases(cases)
    more = f" and {len(flaky) - _MOST_NAMED:,} more" if len(flaky) > _MOST_NAMED else ""
    yield f"Flaky: {', '.join(flaky[:_MOST_NAMED])}{more}." if flaky else "No case was flaky."
