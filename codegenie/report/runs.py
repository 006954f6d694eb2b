"""The list of a chain's runs."""

from collections.abc import Iterable

from codegenie.core.record import BenchRunReport
from codegenie.report import words

_FIELDS = {
    *("sequence", "chain_head", "run_id", "task_class", "sut", "sut_digest", "ended_at", "complete"),
    *("mean_score", "lower_bound_95", "safe_lower_bound_95", "passed_count", "bench_case_count", "repeats"),
    *("total_cost_usd", "isolation_class", "regraded_from", "signed_by"),
}


def run_fields(record: BenchRunReport) -> dict[str, object]:
    """A run's line, for programs."""
    return record.model_dump(mode="json", include=_FIELDS) | {"case_count": len(record.per_case)}


def print_runs(records: Iterable[BenchRunReport], only_bench: str | None) -> None:
    """A row for each run. If all are of one bench, it is named once, so that rows fit 80 columns."""
    from codegenie.report.terminal import console, plain, table

    numbers = ("run", "passed", "mean", "bound")
    rows = table("run", "head", "ended (UTC)", "SUT", "passed", "mean", "bound", "notes", right=numbers)
    for column in rows.columns:
        column.no_wrap = column.header not in ("SUT", "notes")
    for record in records:
        repeats = [f"{record.repeats} repeats"] if record.repeats > 1 else []
        rows.add_row(
            str(record.sequence),
            str(record.chain_head)[:8],
            f"{record.ended_at:%Y-%m-%d %H:%M}",
            plain(record.sut.name if only_bench else f"{record.sut.name} on {record.task_class}"),
            f"{record.passed_count}/{len(record.per_case)}",
            f"{record.mean_score:.2f}",
            words.floored(words.bound(record)),
            plain(", ".join(words.caveats(record) + repeats), "" if record.complete else "magenta"),
        )
    if only_bench:
        console().print(plain(f"Runs of {only_bench}\n", "bold"))
    console().print(rows)
