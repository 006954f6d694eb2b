"""The `lint` command, which checks benches and whether their evidence is current."""

from dataclasses import asdict, dataclass, field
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
    from codegenie.report.verdict import EvidenceState

app = typer.Typer()


@dataclass(frozen=True)
class _LintedEvidence:
    """What the chain shows of one bench."""

    state: "EvidenceState"
    sequence: int | None = None  # of the run that was compared with today's files
    findings: "list[LintFinding]" = field(default_factory=list)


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

    chain = Chain(out)
    tampering = None
    all_ok = True
    for folder in benches_to_lint(task_class, bench_root):
        findings = lint_bench(folder, datetime.now(UTC).date())
        try:
            evidence = _lint_evidence(chain, folder)
        except ChainTamperDetected as error:  # The findings on the benches are still worth having.
            tampering = error
            evidence = _LintedEvidence("tampered")
        findings += evidence.findings
        has_errors = any(finding.severity == "error" for finding in findings)
        ok = not has_errors and evidence.state != "tampered"
        _show(folder.name, findings, evidence, output, ok=ok)
        if not ok:
            all_ok = False
    if tampering:
        raise tampering
    if not all_ok:
        raise Exit(Code.BAR_NOT_MET)


def _lint_evidence(chain: "Chain", folder: Path) -> _LintedEvidence:
    from codegenie.benches.bench import read_bench
    from codegenie.benches.lint import LintFinding
    from codegenie.cli.command_lines import Commands
    from codegenie.cli.remedies import word_remedy
    from codegenie.evidence.freshness import lapses
    from codegenie.evidence.history import History
    from codegenie.evidence.pending import chain_killed_runs
    from codegenie.evidence.staleness import staleness_of
    from codegenie.runner.todays_sources import read_todays_sources

    chain_killed_runs(chain)
    history = History(chain, folder.name)
    record = history.latest_of_a_real_sut()
    if record is None:
        return _LintedEvidence("none")
    bench = read_bench(folder)
    staleness = staleness_of(record, read_todays_sources(record, bench))
    commands = Commands(bench, chain.folder, chain.pruned_before)
    file = history.file_of(record)
    findings = []
    for lapse in lapses(record, staleness):
        remedy = word_remedy(lapse.remedy, commands)
        findings.append(LintFinding(lapse.rule, file, lapse.problem, remedy, lapse.severity))
    return _LintedEvidence(staleness.state, record.sequence, findings)


def _show(
    task_class: str, findings: "list[LintFinding]", evidence: _LintedEvidence, output: Output, *, ok: bool
) -> None:
    from codegenie.report.jsonl import emit
    from codegenie.report.verdict import lint_summary, print_findings

    summary = lint_summary(task_class, findings, evidence.state, evidence.sequence)
    if not output.jsonl:
        print_findings(findings, summary)
        return
    for finding in findings:
        emit("finding", {"task_class": task_class, **asdict(finding)})
    result = {"task_class": task_class, "ok": ok, "evidence": evidence.state, "sequence": evidence.sequence}
    emit("lint", result)
    tell(summary)
