"""The `audit` command, which tries the bundled cheats on a bench."""

from contextlib import closing

import typer

from codegenie.cli.exits import Code, Exit
from codegenie.cli.gateway import LiveCalls
from codegenie.cli.options import (
    CACHE,
    BenchSelection,
    CacheDir,
    CaseGlobs,
    Containers,
    NoCache,
    Output,
    TiersFile,
    command,
)
from codegenie.cli.output import tell
from codegenie.report.text import counted

app = typer.Typer()


@command(app)
def audit(
    selection: BenchSelection,
    containers: Containers,
    calls: LiveCalls,
    output: Output,
    cases: CaseGlobs = None,
    tiers: TiersFile = None,
    no_cache: NoCache = False,
    cache_dir: CacheDir = CACHE,
) -> None:
    """Try to game a bench with cheats and wrong fixes. Exits 7 on any finding."""
    from codegenie.audit import output as shown
    from codegenie.audit.auditor import Auditor
    from codegenie.evidence.tiers import load_tiers
    from codegenie.runner.trials import CostCapPassed

    bench = selection.load()
    selected = bench.select(cases or ())
    min_assurance = load_tiers(tiers).min_assurance
    show_case = shown.emit_case if output.jsonl else shown.print_case
    tell(f"Auditing {counted(len(selected), 'case')} of {bench.task_class.name}. Each is printed as it ends.")
    audits = []
    with containers.runner(None if no_cache else cache_dir) as runner:
        runner.gateway = calls.gateway_settings()
        auditor = Auditor(runner, bench, containers.caps(), containers.concurrency, min_assurance)
        try:
            with closing(auditor.audit(selected)) as ended:
                for result in ended:
                    show_case(result)
                    audits.append(result)
        except CostCapPassed as error:
            raise Exit(Code.COST_CAP, str(error)) from error
    if output.jsonl:
        shown.emit_totals(bench.task_class.name, audits)
    else:
        shown.print_totals(audits)
    if any(result.findings for result in audits):
        raise Exit(Code.BAR_NOT_MET)
