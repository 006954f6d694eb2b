"""`lint`."""

from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from codegenie.cli.exits import Code, Exit
from codegenie.cli.options import RUNS, BenchRoot, Out, Output, command
from codegenie.cli.output import tell
from codegenie.core.errors import ChainTamperDetected

if TYPE_CHECKING:
    from codegenie.benches.lint import LintFinding
    from codegenie.evidence.chain import Chain

app = typer.Typer()


@command(app)
def lint(
    output: Output,
    task_class: Annotated[str | None, Option(metavar="NAME", help="The bench. [default: all]")] = None,
    bench_root: BenchRoot = None,
    out: Out = RUNS,
) -> None:
    """Check benches for faults and for stale evidence."""
    from codegenie.benches.lint import benches_to_lint, lint_bench
    from codegenie.evidence.chain import Chain

    chain, tampered, failed = Chain(out), None, False
    for bench in benches_to_lint(task_class, bench_root):
        found = lint_bench(bench, datetime.now(UTC).date())
        try:
            of_evidence, state, sequence = _evidence(chain, bench)
        except ChainTamperDetected as error:  # the findings of the benches are still worth having
            of_evidence, state, sequence, tampered = [], "tampered", None, error
        failed |= not _show(bench.name, found + of_evidence, state, sequence, output)
    if tampered:
        raise tampered
    if failed:
        raise Exit(Code.BAR_NOT_MET)


def _evidence(chain: "Chain", bench: Path) -> "tuple[list[LintFinding], str, int | None]":
    from codegenie.benches.bench import read_bench
    from codegenie.evidence import freshness
    from codegenie.evidence.commands import Commands, is_signed
    from codegenie.evidence.staleness import staleness_of
    from codegenie.runner.todays_sources import read_todays_sources

    record = freshness.newest_record(chain, bench.name)
    if record is None:
        return [], "none", None
    reading = read_bench(bench)
    today = read_todays_sources(record, reading, record.sut)
    staleness, file = staleness_of(record, today), chain.folder / chain.find(record.chain_head).name
    found = freshness.findings(record, file, staleness, Commands(bench, chain.folder, is_signed(reading)))
    return list(found), staleness.state, record.sequence


def _show(
    task_class: str, found: "list[LintFinding]", state: str, sequence: int | None, output: Output
) -> bool:
    from codegenie.report.jsonl import emit
    from codegenie.report.verdict import lint_summary, print_findings

    ok = state != "tampered" and all(finding.severity != "error" for finding in found)
    summary = lint_summary(task_class, found, state, sequence)
    if output.jsonl:
        for finding in found:
            emit("finding", {"task_class": task_class, **asdict(finding)})
        emit("lint", {"task_class": task_class, "ok": ok, "evidence": state, "sequence": sequence})
        tell(summary)
    else:
        print_findings(found, summary)
    return ok
