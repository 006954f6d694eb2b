"""The `audit` command, which tries the bundled cheats on a bench."""

import typer

from codegenie.cli.exits import Code, Exit
from codegenie.cli.gateway import LiveCalls
from codegenie.cli.options import BenchSelection, CaseGlobs, Containers, Output, command

app = typer.Typer()


@command(app)
def audit(
    selection: BenchSelection,
    containers: Containers,
    calls: LiveCalls,
    output: Output,
    cases: CaseGlobs = None,
) -> None:
    """Try to game a bench with the bundled cheats. Exits 7 on any finding."""
    from rich.console import Console

    from codegenie.audit.auditor import Auditor, AuditTooCostly
    from codegenie.audit.output import emit_audit, print_audit

    bench = selection.load()
    selected = bench.select(cases or ())
    with containers.runner() as runner, Console(stderr=True).status("Auditing") as status:
        runner.gateway = calls.gateway_settings()
        auditor = Auditor(
            runner,
            bench,
            containers.caps(),
            containers.concurrency,
            lambda sut: status.update(f"Trying {sut}"),
        )
        try:
            audits = auditor.audit(selected)
        except AuditTooCostly as error:
            raise Exit(Code.COST_CAP, str(error)) from error
    if output.jsonl:
        emit_audit(bench.task_class.name, audits)
    else:
        print_audit(bench.task_class.name, audits)
    if any(result.findings for result in audits):
        raise Exit(Code.BAR_NOT_MET)
