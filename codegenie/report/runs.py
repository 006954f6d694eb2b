"""The list of a chain's runs, as a table and as JSON Lines."""

from collections.abc import Iterable

from codegenie.core.record import BenchRunReport
from codegenie.report import descriptions

_RECORD_FIELDS = {
    "sequence",
    "chain_head",
    "run_id",
    "task_class",
    "sut",
    "sut_digest",
    "ended_at",
    "complete",
    "mean_score",
    "lower_bound_95",
    "safe_lower_bound_95",
    "passed_count",
    "merge_judged_count",
    "mergeable_count",
    "passed_and_mergeable_count",
    "assurance",
    "bench_case_count",
    "repeats",
    "total_cost_usd",
    "isolation_class",
    "regraded_from",
    "signed_by",
}


def run_fields(record: BenchRunReport) -> dict[str, object]:
    """Return the fields of the run's line in `runs --format jsonl`."""
    fields = record.model_dump(mode="json", include=_RECORD_FIELDS)
    fields["case_count"] = len(record.per_case)
    return fields


def print_runs(records: Iterable[BenchRunReport], only_bench: str | None) -> None:
    """Print a row for each run.

    If all runs are of one bench, `only_bench` names it once above the table, so that rows fit 80 columns.
    """
    # JSON Lines output uses this module too, and should not wait for rich to load.
    from codegenie.report.terminal import console, plain, table

    numbers = ("run", "passed", "mean", "bound")
    rows = table("run", "head", "ended (UTC)", "SUT", "passed", "mean", "bound", "notes", right=numbers)
    for column in rows.columns:
        column.no_wrap = column.header not in ("SUT", "notes")
    ended_column = rows.columns[2]

    for record in records:
        sut = record.sut.label
        if record.sut.model:  # The time goes below the date, which leaves room for the model's whole name.
            ended_column.no_wrap = False
            ended_column.max_width = len("YYYY-MM-DD")
        if not only_bench:
            sut += f" on {record.task_class}"
        notes = plain(_notes(record))
        if not record.complete:
            notes.style = "magenta"
        rows.add_row(
            str(record.sequence),
            str(record.chain_head)[:8],
            f"{record.ended_at:%Y-%m-%d %H:%M}",
            plain(sut),
            f"{record.passed_count}/{len(record.per_case)}",
            f"{record.mean_score:.2f}",
            descriptions.floored(descriptions.smaller_bound(record)),
            notes,
        )

    screen = console()
    if only_bench:
        screen.print(plain(f"Runs of {only_bench}\n", "bold"))
    screen.print(rows)


def _notes(record: BenchRunReport) -> str:
    notes = descriptions.caveats(record)
    if record.repeats > 1:
        notes.append(f"{record.repeats} repeats")
    return ", ".join(notes)
