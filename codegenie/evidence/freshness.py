"""What `codegenie lint` says of a bench's evidence."""

from collections.abc import Iterator
from pathlib import Path

from codegenie.benches.lint import LintFinding
from codegenie.core.record import BenchRunReport
from codegenie.evidence.chain import Chain
from codegenie.evidence.commands import Commands
from codegenie.evidence.lists import some_cases
from codegenie.evidence.sources import Unreachable
from codegenie.evidence.staleness import Staleness


def newest_record(chain: Chain, task_class: str) -> BenchRunReport | None:
    """The newest of a SUT that ran, so that an oracle run cannot hide it; failing that, the newest."""
    newest = None
    for link in reversed(chain.verify()):
        if link.task_class == task_class:
            record = chain.open(link)
            if record.sut.kind not in ("oracle", "patches"):
                return record
            newest = newest or record
    return newest


def findings(
    record: BenchRunReport, file: Path, staleness: Staleness, commands: Commands
) -> Iterator[LintFinding]:
    """How the record in `file` falls short of today's files. A missing engine is only a warning."""
    run = f"Run {record.sequence} ({record.sut.name})"
    if staleness.changed:
        problem = f"{run} is stale: {staleness.what_changed()}."
        yield LintFinding("stale", file, problem, commands.refresh(record, staleness.needs_rerun))
    for why, sources in staleness.what_is_unreadable().items():
        problem = f"{run} may be stale. Unreadable: {sources}."
        yield LintFinding(
            "unreadable", file, problem, str(why), "warning" if isinstance(why, Unreachable) else "error"
        )
    rerun = f"`{commands.rerun(record)}`"
    if staleness.not_covered:
        problem = f"{run} leaves {some_cases(staleness.not_covered)} not covered."
        yield LintFinding("not-covered", file, problem, f"Run every case: {rerun}", "warning")
    if not record.complete:
        problem = f"{run} is incomplete: {record.incomplete_reason}"
        yield LintFinding("incomplete", file, problem, f"Finish it: {rerun}", "warning")
